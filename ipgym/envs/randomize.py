"""Bodies that differ from the nominal one, in each env and each episode."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, check_range
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array
from ipgym.simulation.physics import Physics
from ipgym.simulation.state import Field

Range = tuple[float, float]


class Setting(NamedTuple):
    usual: Range
    """What `randomize=True` draws from."""
    valid: Range
    meaning: str


SETTINGS = {
    "mass": Setting((0.85, 1.15), (0.25, 4), "a factor on every part's mass and inertia"),
    "friction": Setting((0.5, 1.0), (0.05, 3), "the coefficient between the body and the ground"),
    "motor_strength": Setting((0.85, 1.15), (0.1, 3), "a factor on every actuator's gains and torque limit"),
    "sensor_noise": Setting((0.0, 1.0), (0, 20), "a factor on the noise of each observation term"),
    "action_delay": Setting((0.0, 0.02), (0, 0.2), "seconds until an action reaches the actuators"),
}

_IN_STATE = {name: name for name in SETTINGS} | {"mass": "mass_factor"}  # A term would take "mass" for kg.

RANDOM_FIELDS = {_IN_STATE[name]: Field((), f"this episode's: {s.meaning}") for name, s in SETTINGS.items()}


def choose_ranges(choice: Any) -> dict[str, Range]:
    """The range of each setting that the option `randomize=choice` names."""
    if choice is None or isinstance(choice, bool):
        choice = dict.fromkeys(SETTINGS, choice)
    if not isinstance(choice, Mapping):
        raise InputError(f"randomize must be None, True or a dict of {', '.join(SETTINGS)}; got {choice!r}")
    check_names("setting of randomize", choice, SETTINGS)
    return {
        name: usual if choice[name] is True else check_range(f"randomize's {name}", choice[name], *valid)
        for name, (usual, valid, _) in SETTINGS.items()
        if choice.get(name) is not None and choice[name] is not False
    }


class Randomizer:
    """Draws the settings into the states, and makes each row's model agree with its state."""

    def __init__(self, robot: Robot, ranges: Mapping[str, Range], physics: Physics, states: Array) -> None:
        self._physics, self._states, self.ranges = physics, states, ranges
        model = physics.model
        friction = robot.soles[0].friction
        nominal = {"mass": 1, "friction": friction, "motor_strength": 1, "sensor_noise": 0, "action_delay": 0}
        self._bounds = np.array([ranges.get(name, (nominal[name],) * 2) for name in SETTINGS], float)
        for name, value in nominal.items():
            states[_IN_STATE[name]] = value

        parts = np.flatnonzero(model.body_rootid == model.body(robot.trunk).id)
        self._geoms, actuators = np.flatnonzero(np.isin(model.geom_bodyid, parts)), np.arange(model.nu)
        scaled = {
            "mass": {"body_mass": parts, "body_inertia": parts},
            "motor_strength": {
                f"actuator_{name}": actuators for name in ("gainprm", "biasprm", "forcerange")
            },
        }
        self._scaled = [
            (_IN_STATE[name], field, entries, getattr(model, field)[entries])
            for name in scaled.keys() & ranges
            for field, entries in scaled[name].items()
        ]

    def draw(self, env_mask: Array) -> None:
        values = _draw(self._states, self._bounds, env_mask)
        for name, column in zip(RANDOM_FIELDS, values.T, strict=True):
            self._states[name][env_mask] = column[env_mask]
        self.apply(env_mask)

    def apply(self, env_mask: Array) -> None:
        """Do this before the rows' physical state is set: it does not keep it."""
        physics, states, chosen = self._physics, self._states[env_mask], np.flatnonzero(env_mask)[:, None]
        for name, field, entries, nominal in self._scaled:
            physics.vary(field)[chosen, entries] = np.multiply.outer(states[name], nominal)
        if "friction" in self.ranges:
            physics.vary("geom_friction")[chosen, self._geoms, 0] = states["friction"][:, None]
        if "action_delay" in self.ranges:
            physics.vary("actuator_delay")[env_mask] = states["action_delay"][:, None]
        if "mass" in self.ranges:
            physics.update_constants(env_mask)


def delay_samples(ranges: Mapping[str, Range], timestep: float) -> int:
    """How many past controls each actuator must keep."""
    longest = ranges.get("action_delay", (0, 0))[1]
    return math.ceil(longest / timestep) + 1 if longest else 0


def resting_history(model: mujoco.MjModel, ctrl: Array) -> Array:
    """The history of actuators that have always had these controls."""
    data = mujoco.MjData(model)
    for actuator, samples in enumerate(model.actuator_history[:, 0]):
        if samples:
            mujoco.mj_initCtrlHistory(model, data, actuator, None, np.full(samples, ctrl[actuator]))
    return data.history.copy()


@kernel
def _draw(states: Array, bounds: Array, env_mask: Array) -> Array:
    """Every setting is drawn, so that one's values do not depend on which others are random."""
    values = np.zeros((len(states), len(bounds)))
    for i in range(len(states)):
        if env_mask[i]:
            for setting in range(len(bounds)):
                values[i, setting] = uniform(states[i].scene_stream, bounds[setting, 0], bounds[setting, 1])
    return values
