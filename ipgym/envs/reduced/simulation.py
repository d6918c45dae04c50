"""The base of the simulations of reduced models, in which one action is one step of the legs."""

import abc
import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_names, check_number
from ipgym.core.records import Array, layout, record_type
from ipgym.envs.commands import check_command
from ipgym.envs.options import ReducedOptions
from ipgym.envs.reduced.clock import TICK, draw_uniform
from ipgym.envs.simulation import Simulation, Snapshot
from ipgym.envs.terms.observations import consecutive

_FIELDS: list[tuple[str, Any, tuple[int, ...]]] = [
    *((name, float, ()) for name in ("time", "began")),  # `began`: when the present step began
    *((name, np.int64, ()) for name in ("steps", "ticks", "stance_foot")),
    *((name, bool, ()) for name in ("fallen", "diverged", "is_moving", "has_ticked")),
    *((name, float, (3,)) for name in ("com", "com_velocity", "push_force", "command", "task_command")),
    ("foot_position", float, (2, 3)),
    ("foot_ground", float, (2,)),
    ("stream", np.uint64, (1,)),
]

WEIGHTS = {"upright": 0.5, "speed": 1.0, "effort": -0.2}
"""The weights of the reward terms, each of which is from 0 to 1."""


class ReducedSimulation(Simulation):
    """A batch of one reduced model. A subclass gives its dynamics, its actions and its observations."""

    options: ReducedOptions
    model: ClassVar[Any]
    """The model of `ipgym.templates` whose equations the kernels integrate."""
    term_sizes: ClassVar[dict[str, int]]
    """The size of each observation term, in order."""
    model_fields: ClassVar[list[tuple[str, Any, tuple[int, ...]]]]
    speed_range: ClassVar[tuple[float, float]]
    """The range from which each episode draws its forward command, in m/s."""
    command_limits: ClassVar[tuple[tuple[float, float, float], tuple[float, float, float]]]
    speed_tolerance: ClassVar[float]
    """The velocity error at which the `speed` reward is one half, in m/s."""
    is_pushable: ClassVar[bool] = False
    robot = None
    dt = TICK

    def __init__(self, count: int, options: Mapping[str, Any]) -> None:
        check_names("option", options, [field.name for field in dataclasses.fields(ReducedOptions)])
        self.options = ReducedOptions(**options)
        self.disturbance = check_number("disturbance", self.options.disturbance, 0, 10)
        self.robot_description = f"the {self.kind} model"
        self._snapshot_kind = f"{count} of {self.robot_description} with disturbance={self.disturbance:g}"
        if self.options.render_mode is not None:
            check_names("render mode", [self.options.render_mode], ["rgb_array"])
        fields = [*_FIELDS, *self.model_fields, ("has_user_command", bool, ())]
        states = np.zeros(count, layout(fields))
        super().__init__(states, states.view(np.recarray))
        self.observation_terms = consecutive(self.term_sizes)
        self.observations = np.zeros((count, sum(self.term_sizes.values())), np.float32)
        self.reward_names = list(WEIGHTS)
        self.reward_terms, self.rewards = np.zeros((count, len(WEIGHTS))), np.zeros(count)
        self.last_steps = np.zeros(count, record_type({"velocity": (2,), "duration": ()}))
        """Each env's last step, kept across a reset. Its velocity is the one that the command asks for."""
        self.on_tick: Callable[[Array], None] | None = None
        """Called within a step, with the mask of the envs that have just reached a tick or fallen."""
        self.set_command(self.options.command)

    @abc.abstractmethod
    def _reset_model(self, env_mask: Array) -> None:
        """Set the first state of these envs, which are all zero but for their command."""

    @abc.abstractmethod
    def _apply_actions(self, actions: Array, env_mask: Array) -> Array | float:
        """Start a step in each of these envs, and return each action's effort from 0 to 1."""

    @abc.abstractmethod
    def _advance(self, by_tick: bool) -> None:
        """Move each moving env to the end of its step or, if `by_tick`, no further than its next tick."""

    @abc.abstractmethod
    def _observe(self) -> list[Array]:
        """The observation terms, in order."""

    def _step_velocity(self, travel: Array, env_mask: Array) -> Array:
        """The velocity to compare with the command: by default the mean over the step's `travel`."""
        return travel / np.maximum(self.last_steps["duration"], TICK)[env_mask, None]

    def reset(self, env_mask: Array) -> None:
        states = self.states
        for name in states.dtype.names or ():
            if name not in ("stream", "command", "has_user_command"):
                states[name][env_mask] = 0
        self.pushes[env_mask] = 0
        states["task_command"][env_mask, 0] = draw_uniform(states, env_mask, *self.speed_range)
        drawn = env_mask & ~states["has_user_command"]
        states["command"][drawn] = states["task_command"][drawn]
        self._reset_model(env_mask)
        self.observations[env_mask] = np.column_stack(self._observe())[env_mask]
        self.is_started = True

    def step(self, actions: ArrayLike, env_mask: Array, expected_shape: tuple[int, ...]) -> None:
        """Take one step of the legs in these envs. One that has fallen stays as it is."""
        self.require_started("step")
        actions = check_array("the action", actions, expected_shape).reshape(self.num_envs, -1).clip(-1, 1)
        states = self.states
        env_mask = env_mask & ~states["fallen"]
        states["began"][env_mask] = states["time"][env_mask]
        states["is_moving"], origin = env_mask, states["com"][env_mask]
        effort = self._apply_actions(actions[env_mask], env_mask)
        while states["is_moving"].any():
            self._advance(self.on_tick is not None)
            if self.on_tick:
                self.on_tick(states["has_ticked"].copy())
        states["steps"] += env_mask
        self.last_steps["duration"][env_mask] = (states["time"] - states["began"])[env_mask]
        travel = (states["com"][env_mask] - origin)[:, :2]
        self.last_steps["velocity"][env_mask] = velocity = self._step_velocity(travel, env_mask)
        self.observations[env_mask] = np.column_stack(self._observe())[env_mask]

        upright = ~states["fallen"][env_mask]
        error = ((velocity - states["command"][env_mask, :2]) ** 2).sum(axis=1) / self.speed_tolerance**2
        terms = np.broadcast_arrays(upright, upright / (1 + error), effort)
        self.reward_terms[:] = 0
        self.reward_terms[env_mask] = np.column_stack(terms) * list(WEIGHTS.values())
        self.rewards[:] = self.reward_terms.sum(axis=1)

    def push(
        self, impulse: ArrayLike, degrees: ArrayLike, duration: ArrayLike, delay: ArrayLike = 0.0
    ) -> None:
        if not self.is_pushable:
            name = self.robot_description
            raise InputError(f"{name} cannot be pushed: of the reduced envs, only IPLipm-v0 can")
        super().push(impulse, degrees, duration, delay)

    def set_command(self, command: ArrayLike | None) -> None:
        states, name, (low, high) = self.states, self.robot_description, self.command_limits
        if command is not None:
            values = check_command(command, self.num_envs)
            if ((values < low) | (values > high)).any():
                raise InputError(f"{name} takes commands from {low} to {high}; got {command!r}")
        states["has_user_command"] = command is not None
        states["command"] = states["task_command"] if command is None else values

    def restore(self, saved: Snapshot) -> None:
        if not isinstance(saved, Snapshot) or saved.kind != self._snapshot_kind:
            given = f"one of {saved.kind}" if isinstance(saved, Snapshot) else type(saved).__name__
            raise InputError(f"restore takes a snapshot of {self._snapshot_kind}; got {given}")
        self.states[:], self.observations[:] = saved.states, saved.observations
        self.pushes, self.is_started = saved.pushes.copy(), True
