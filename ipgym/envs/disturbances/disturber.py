"""The task component that runs disturbances: one at a time in each env, at random or as a protocol says."""

import copy
import dataclasses
import hashlib
import math
import pickle
from collections.abc import Sequence

import mujoco
import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.bodies.obstacles import compile_with_objects
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.disturbances.base import MEMORY_SIZE, Disturbance, DisturbanceEvent, EnvData, SceneDisturbance
from ipgym.envs.disturbances.choice import DISTURBANCES, DrawnDisturbance
from ipgym.envs.disturbances.loads import ActionDelay
from ipgym.envs.disturbances.model_edits import ModelEdits
from ipgym.envs.tasks.component import Component
from ipgym.envs.terms.extra_terms import Context
from ipgym.simulation.physics import Physics
from ipgym.simulation.state import Field

SCHEDULED, WAITING, ACTING = range(3)

_INTERVAL = (2.0, 5.0)  # s between two disturbances of the built-in robots, which scales with the leg length
_LONGEST_WAIT = 3.0  # s
_TRAINING_DURATION = 5.0  # s, of a disturbance that has no end of its own
_EPSILON = 1e-6  # s: the allowance for rounding when times are compared
_PER_STEP = ("ctrl", "qfrc_applied", "xfrc_applied")

_FIELDS = {
    "disturbance": Field((), "the index of the present or the next one, in the option's order", np.int64),
    "disturbance_stage": Field((), "0 before it starts, 1 until the robot meets it, and then 2", np.int64),
    "disturbance_magnitude": Field((), "in its own unit"),
    "disturbance_direction": Field((), "from the heading, rad"),
    "disturbance_bearing": Field((), "that direction in the world frame, rad"),
    "disturbance_start": Field((), "when it starts, s"),
    "disturbance_onset": Field((), "when the robot met it, s"),
    "disturbance_memory": Field((MEMORY_SIZE,), "what it remembers"),
    "obstacle": Field((7,), "for the viewer: a box's centre, half sizes and yaw"),
    "floor_drop": Field((), "for the viewer: how far the floor is lowered, m"),
}


class Disturber(Component):
    """Starts, runs and ends the disturbances of an env.

    Attributes:
        is_random: Whether it draws each next disturbance. A protocol turns that off, and uses `schedule`.
    """

    fields = _FIELDS

    def __init__(self, drawn: Sequence[DrawnDisturbance]) -> None:
        self.drawn, self.is_random = drawn, True
        self._disturbances = [copy.copy(each.disturbance) for each in drawn]
        self._with_objects = [each for each in self._disturbances if isinstance(each, SceneDisturbance)]

    @property
    def has_objects(self) -> bool:
        """Whether `build_model` adds anything to the scene."""
        return bool(self._with_objects)

    def longest_delay(self, robot: Robot) -> float:
        """For how long the actuators must keep their controls, in s."""
        return sum(each.limits(robot)[1] for each in self._disturbances if isinstance(each, ActionDelay))

    def build_model(self, robot: Robot) -> mujoco.MjModel | None:
        def add_objects(spec: mujoco.MjSpec) -> None:
            for disturbance in self._with_objects:
                disturbance.add_objects(spec, robot)

        return compile_with_objects(robot, add_objects) if self.has_objects else None

    def attach(self, context: Context, physics: Physics) -> None:
        self._physics, self._states, self._dt = physics, context.states, context.dt
        self._robot = robot = dataclasses.replace(context.robot, model=copy.copy(physics.model))
        self._interval = np.multiply(_INTERVAL, scale_factors(robot).time)
        is_users = [each.name not in DISTURBANCES for each in self._disturbances]
        self._nominal_digest = _digest(robot.model) if any(is_users) else None
        self._unchecked = set(np.flatnonzero(is_users).tolist())
        for disturbance in self._disturbances:
            disturbance.prepare(robot)
        self._instances = [list(self._disturbances) for _ in self._states]  # for each env
        arrays, records = [physics.bind(name) for name in EnvData._fields], self._states.view(np.recarray)
        self._events = [
            DisturbanceEvent(robot, records[env], EnvData(*(array[env] for array in arrays)))
            for env in range(len(records))
        ]
        self._per_step = [physics.bind(name) for name in _PER_STEP]
        self._writable = {name: physics.bind(name) for name in ("qpos", "qvel", *_PER_STEP)}
        self._saved_per_step: list[Array] = []
        self._saved_models: list[dict[str, Array]] = [{} for _ in self._events]
        self._applied_memory = np.zeros((len(records), MEMORY_SIZE))  # that for which each model was changed
        self._changes_model = [_overrides(each, "change_model") for each in self._disturbances]

    def detach(self) -> None:
        del self._events, self._instances, self._per_step, self._writable

    def schedule(self, env: int, start: float, magnitude: float, direction: float, index: int = 0) -> None:
        """Set an env's next disturbance. `start` is in s, and `direction` in rad from the heading."""
        state = self._events[env].state
        for name in _FIELDS:
            state[name] = 0
        state["disturbance"], state["disturbance_start"] = index, start
        state["disturbance_magnitude"], state["disturbance_direction"] = magnitude, direction

    def release_models(self, env_mask: Array) -> None:
        for env in np.flatnonzero(env_mask).tolist():
            self._check_nominal_model(env)
            self._undo_model(env)

    def before_reset(self, env_mask: Array) -> None:
        if any(self._changes_model):  # Every episode gets the same constants, whatever the last one did.
            self._physics.update_constants(env_mask)

    def reset(self, env_mask: Array) -> None:
        for env in np.flatnonzero(env_mask).tolist():
            self._draw(env)

    def update_models(self, env_mask: Array) -> None:
        for env in np.flatnonzero(env_mask & (self._states["disturbance_stage"] != SCHEDULED)).tolist():
            self._change_model(env)
        self.before_reset(env_mask)

    def before_step(self, actions: Array, env_mask: Array) -> None:
        states = self._states
        is_under_way = env_mask & (states["time"] + self._dt > states["disturbance_start"] + _EPSILON)
        if not is_under_way.any():
            return
        self._saved_per_step = [array.copy() for array in self._per_step]
        has_changed = np.zeros(len(states), bool)
        for env in np.flatnonzero(is_under_way).tolist():
            has_changed[env] = self._advance(env)
        if self._nominal_digest:  # Some disturbance is a user's own.
            self._refuse_nan(is_under_way & ~states["diverged"])
        if has_changed.any():
            self._physics.update_constants(has_changed)

    def sense(self, env_mask: Array, elapsed: float) -> None:
        if not self._saved_per_step:
            return
        for array, saved in zip(self._per_step, self._saved_per_step, strict=True):
            array[:] = saved
        self._saved_per_step, states = [], self._states
        for env in np.flatnonzero(env_mask & (states["disturbance_stage"] != SCHEDULED)).tolist():
            self._instances[env][states["disturbance"][env]].after_step(self._events[env])

    def _advance(self, env: int) -> bool:
        """Run one env's hooks before a step. It returns whether its model has changed."""
        event, state = self._events[env], self._events[env].state
        index, stage, time = state["disturbance"], state["disturbance_stage"], state["time"]
        if stage == SCHEDULED:  # What a hook sets on `self` then belongs to this one event.
            self._instances[env][index] = copy.copy(self._disturbances[index])
        disturbance = self._instances[env][index]
        if math.isinf(duration := disturbance.duration) and self.is_random:
            duration = _TRAINING_DURATION
        if stage == ACTING and time >= state["disturbance_onset"] + duration - _EPSILON:
            disturbance.stop(event)
            self._check_nominal_model(env)
            self._undo_model(env)
            self._draw(env)
            return self._changes_model[index]
        if stage == SCHEDULED:
            state["disturbance_start"] = time
            state["disturbance_bearing"] = state["trunk_angles"][2] + state["disturbance_direction"]
            disturbance.start(event)
        disturbance.before_step(event)
        if stage != ACTING:
            is_waiting = event.elapsed < _LONGEST_WAIT - _EPSILON and disturbance.is_waiting(event)
            state["disturbance_stage"], state["disturbance_onset"] = WAITING if is_waiting else ACTING, time
        if not self._changes_model[index]:
            return False
        if is_stale := stage == SCHEDULED or event.memory.tobytes() != self._applied_memory[env].tobytes():
            self._undo_model(env)
            self._change_model(env)
        return bool(is_stale)

    def _change_model(self, env: int) -> None:
        event, model = self._events[env], ModelEdits(self._physics, env, self._saved_models[env])
        self._instances[env][event.state["disturbance"]].change_model(model, event)
        self._applied_memory[env] = event.memory
        for field in self._saved_models[env] if self._nominal_digest else ():
            if np.isnan(self._physics.model_field(field)[env]).any():
                raise self._nan_error(env, f"the model's {field}")

    def _refuse_nan(self, env_mask: Array) -> None:
        """MuJoCo does not always diverge on a NaN: the robot may just fall, and the policy be blamed."""
        for name, values in self._writable.items():
            if (is_bad := env_mask & np.isnan(values).reshape(len(values), -1).any(axis=1)).any():
                raise self._nan_error(int(is_bad.argmax()), name)

    def _nan_error(self, env: int, where: str) -> InputError:
        event = self._events[env]
        name = self._disturbances[event.state["disturbance"]].name
        return InputError(
            f"{name} put a NaN in {where}, {event.elapsed:.2f} s after it started at a magnitude of "
            f"{event.magnitude:g}: correct its hooks, or narrow its limits"
        )

    def _check_nominal_model(self, env: int) -> None:
        """Refuse a user's disturbance that wrote to `robot.model`. It looks once, as the first event ends."""
        state = self._events[env].state
        if (
            state["disturbance_stage"] == SCHEDULED
            or (index := int(state["disturbance"])) not in self._unchecked
        ):
            return
        if _digest(self._robot.model) != self._nominal_digest:
            raise InputError(
                f"{self._disturbances[index].name} changed robot.model, which is not simulated, so that has "
                "no effect: write to the `model` that its change_model(model, event) is given"
            )
        self._unchecked.remove(index)

    def _undo_model(self, env: int) -> None:
        for field, values in self._saved_models[env].items():
            self._physics.model_field(field)[env] = values
        self._saved_models[env].clear()

    def _draw(self, env: int) -> None:
        """Draw an env's next disturbance: which one, when, how large and which way.

        It draws even if `is_random` is off, so that the random stream does not depend on when that was set.
        """
        event = self._events[env]
        index = int(event.random() * len(self.drawn))
        disturbance, low, high = self.drawn[index]
        start = event.state["time"] + np.interp(event.random(), (0, 1), self._interval)
        magnitude, angles = low + event.random() * (high - low), disturbance.directions
        if self._robot.is_planar:
            angles = tuple(angle for angle in angles if angle % 180 == 0)
        direction = math.radians(angles[int(event.random() * len(angles))])
        self.schedule(env, start if self.is_random else math.inf, magnitude, direction, index)


def _digest(model: mujoco.MjModel) -> bytes:
    return hashlib.sha256(pickle.dumps(model)).digest()


def _overrides(disturbance: Disturbance, hook: str) -> bool:
    return getattr(type(disturbance), hook) is not getattr(Disturbance, hook)
