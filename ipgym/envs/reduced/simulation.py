"""A batch of reduced models: what `RobotSimulation` is to the bodies."""

import abc
import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_array, check_names, check_number
from ipgym.core.random import streams_from
from ipgym.core.records import Array, layout, record_type
from ipgym.envs.reduced.clock import TICK, draw
from ipgym.envs.robot_simulation import Snapshot
from ipgym.simulation.pushes import no_pushes
from ipgym.viewing.moment import Moment

_FIELDS: list[tuple[str, Any, tuple[int, ...]]] = [
    *((name, float, ()) for name in ("time", "began")),  # The step began then.
    *((name, np.int64, ()) for name in ("steps", "ticks", "stance_foot")),
    *((name, bool, ()) for name in ("fallen", "diverged", "is_moving", "has_ticked")),
    *((name, float, (3,)) for name in ("com", "com_velocity", "push_force", "command", "task_command")),
    ("foot_position", float, (2, 3)),
    ("foot_ground", float, (2,)),
    ("stream", np.uint64, (1,)),
]

WEIGHTS = {"upright": 0.5, "speed": 1.0, "effort": -0.2}
"""Each reward term is from 0 to 1."""


@dataclasses.dataclass(frozen=True)
class ReducedOptions:
    command: Any = None
    disturbance: float = 1.0
    render_mode: str | None = None
    control: ClassVar[str] = "once a step"
    control_hz: ClassVar[float] = 0


class _Observer(NamedTuple):
    terms: dict[str, slice]
    latest: Array


class _Scorer(NamedTuple):
    names: list[str]
    terms: Array
    totals: Array


class ReducedSimulation(abc.ABC):
    """Every array here has a leading batch axis, and `rows` is a mask over it."""

    kind: ClassVar[str]
    model: ClassVar[Any]
    """The template whose motion the kernels follow."""
    action_names: ClassVar[tuple[str, ...]]
    term_sizes: ClassVar[dict[str, int]]
    own_fields: ClassVar[list[tuple[str, Any, tuple[int, ...]]]]
    usual_speeds: ClassVar[tuple[float, float]]
    """Each episode draws its forward command from these."""
    command_limits: ClassVar[tuple[tuple[float, float, float], tuple[float, float, float]]]
    speed_tolerance: ClassVar[float]
    """The error in the velocity at which its reward has dropped to a half."""
    info_fields: ClassVar[tuple[str, ...]] = ()
    robot = None
    dt = TICK

    def __init__(self, count: int, options: Mapping[str, Any]) -> None:
        check_names("option", options, [field.name for field in dataclasses.fields(ReducedOptions)])
        self.options = ReducedOptions(**options)
        self.disturbance = check_number("disturbance", self.options.disturbance, 0, 10)
        if self.options.render_mode is not None:
            check_names("render mode", [self.options.render_mode], ["rgb_array"])
        self.num_envs, self.all_envs = count, np.ones(count, bool)
        fields = [*_FIELDS, *self.own_fields, ("has_user_command", bool, ())]
        self.states = np.zeros(count, layout(fields))
        self.public_states = self.states.view(np.recarray)
        self.pushes = no_pushes(count)
        edges = [0, *itertools.accumulate(self.term_sizes.values())]
        terms = dict(zip(self.term_sizes, map(slice, edges, edges[1:]), strict=True))
        self.observer = _Observer(terms, np.zeros((count, edges[-1]), np.float32))
        self.scorer = _Scorer(list(WEIGHTS), np.zeros((count, len(WEIGHTS))), np.zeros(count))
        self.observation_terms, self.observations = self.observer
        self.reward_names, self.reward_terms, self.rewards = self.scorer
        self.last_steps = np.zeros(count, record_type({"velocity": (2,), "duration": ()}))
        """Of each row's last step, even if it has since been reset. The command is for that velocity."""
        self.on_tick: Callable[[Array], None] | None = None
        """Called within a step, with the rows that have just reached a tick or fallen."""
        self.is_started = False
        self.set_command(self.options.command)

    @abc.abstractmethod
    def _start(self, env_mask: Array) -> None:
        """Set up these rows, which are all zero but for their command."""

    @abc.abstractmethod
    def _begin(self, actions: Array, env_mask: Array) -> Array | float:
        """Take an action for each of these rows, and return its effort from 0 to 1."""

    @abc.abstractmethod
    def _advance(self, by_tick: bool) -> None:
        """Move each moving row to the end of its step or, if `by_tick`, no further than its next tick."""

    @abc.abstractmethod
    def _observe(self) -> list[Array]:
        """The observation terms, in order."""

    def _velocity(self, travel: Array, env_mask: Array) -> Array:
        return travel / np.maximum(self.last_steps["duration"], TICK)[env_mask, None]

    def seed(self, seeds: Sequence[int | None]) -> None:
        streams = {row: streams_from(seed, 1) for row, seed in enumerate(seeds) if seed is not None}
        for row, stream in streams.items():
            self.states["stream"][row] = stream

    def reset(self, env_mask: Array) -> None:
        states = self.states
        for name in states.dtype.names or ():
            if name not in ("stream", "command", "has_user_command"):
                states[name][env_mask] = 0
        self.pushes[env_mask] = 0
        states["task_command"][env_mask, 0] = draw(states, env_mask, *self.usual_speeds)
        drawn = env_mask & ~states["has_user_command"]
        states["command"][drawn] = states["task_command"][drawn]
        self._start(env_mask)
        self.observations[env_mask] = np.column_stack(self._observe())[env_mask]
        self.is_started = True

    def step(self, actions: Any, env_mask: Array, shape: tuple[int, ...]) -> None:
        """Apply actions of this shape to these rows. The others stay as they are, as do the fallen."""
        self.require_started("step")
        actions = check_array("the action", actions, shape).reshape(self.num_envs, -1).clip(-1, 1)
        states, scorer = self.states, self.scorer
        env_mask = env_mask & ~states["fallen"]
        states["began"][env_mask], states["is_moving"], origin = (
            states["time"][env_mask],
            env_mask,
            states["com"][env_mask],
        )
        effort = self._begin(actions[env_mask], env_mask)
        while states["is_moving"].any():
            self._advance(self.on_tick is not None)
            if self.on_tick:
                self.on_tick(states["has_ticked"].copy())
        states["steps"] += env_mask
        self.last_steps["duration"][env_mask] = (states["time"] - states["began"])[env_mask]
        self.last_steps["velocity"][env_mask] = velocity = self._velocity(
            (states["com"][env_mask] - origin)[:, :2], env_mask
        )
        self.observations[env_mask] = np.column_stack(self._observe())[env_mask]

        upright = ~states["fallen"][env_mask]
        error = ((velocity - states["command"][env_mask, :2]) ** 2).sum(axis=1) / self.speed_tolerance**2
        terms = np.broadcast_arrays(upright, upright / (1 + error), effort)
        scorer.terms[:] = 0
        scorer.terms[env_mask] = np.column_stack(terms) * list(WEIGHTS.values())
        scorer.totals[:] = scorer.terms.sum(axis=1)

    def terminated(self) -> Array:
        return self.states["fallen"].copy()

    def moment(self, row: int) -> Moment:
        return Moment(np.zeros(0), self.public_states[row : row + 1].copy()[0])

    def push(self, impulse: Any, degrees: Any, duration: Any, delay: Any = 0.0) -> None:
        raise InputError(
            f"{self.robot_description} cannot be pushed: of the reduced envs, only IPLipm-v0 can"
        )

    def set_command(self, command: Any) -> None:
        states, (low, high) = self.states, self.command_limits
        if command is not None:
            name = "the command (forward m/s, leftward m/s, turn rad/s)"
            values = check_array(name, command, (3,), (self.num_envs, 3))
            if ((values < low) | (values > high)).any():
                raise InputError(
                    f"{self.robot_description} takes commands from {low} to {high}; got {command!r}"
                )
        states["has_user_command"] = command is not None
        states["command"] = states["task_command"] if command is None else values

    def snapshot(self) -> Snapshot:
        self.require_started("snapshot")
        copies = (self.states.copy(), self.pushes.copy(), self.observations.copy())
        return Snapshot(self._description, np.zeros(0), *copies)

    def restore(self, saved: Snapshot) -> None:
        if not isinstance(saved, Snapshot) or saved.kind != self._description:
            given = f"one of {saved.kind}" if isinstance(saved, Snapshot) else type(saved).__name__
            raise InputError(f"restore takes a snapshot of {self._description}; got {given}")
        self.states[:], self.observations[:] = saved.states, saved.observations
        self.pushes, self.is_started = saved.pushes.copy(), True

    @property
    def robot_description(self) -> str:
        """In words, as a robot's."""
        return f"the {self.kind} model"

    @property
    def _description(self) -> str:
        return f"{self.num_envs} of {self.robot_description} with disturbance={self.disturbance:g}"

    def require_started(self, call: str) -> None:
        if not self.is_started:
            raise InputError(f"call reset() before {call}")
