"""Domain randomization: masses, friction, motors, noise and delays that vary by env and by episode."""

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
    """A quantity that can be randomized: the range for `randomize=True`, and the widest that is allowed."""

    default: Range
    valid: Range
    meaning: str
    each: str = "robot"  # what has a value of its own: the "robot", or each "link", "joint" or "axis"


SETTINGS = {
    "mass": Setting((0.85, 1.15), (0.25, 4), "a factor on every link's mass and inertia"),
    "friction": Setting((0.5, 1.0), (0.05, 3), "the friction coefficient between the robot and the ground"),
    "motor_strength": Setting((0.85, 1.15), (0.1, 3), "a factor on all PD gains and torque limits"),
    "sensor_noise": Setting((0.0, 1.0), (0, 20), "a factor on the noise of each observation term"),
    "action_delay": Setting((0.0, 0.02), (0, 0.2), "the time until an action reaches the actuators, s"),
}

PART_SETTINGS = {
    "link_mass": Setting((0.9, 1.1), (0.25, 4), "a factor on its mass and inertia", "link"),
    "com_offset": Setting((-0.03, 0.03), (-0.5, 0.5), "a shift of the trunk's centre of mass, m", "axis"),
    "kp": Setting((0.9, 1.1), (0.1, 3), "a factor on its proportional gain", "joint"),
    "kd": Setting((0.8, 1.2), (0, 3), "a factor on its derivative gain", "joint"),
    "joint_friction": Setting((0.0, 0.2), (0, 100), "dry friction, added to its own, N m", "joint"),
    "armature": Setting((0.8, 1.2), (0, 10), "a factor on its rotor's reflected inertia", "joint"),
    "encoder_bias": Setting((-0.015, 0.015), (-0.5, 0.5), "the error of its encoder's zero, rad", "joint"),
    "imu_bias": Setting((-0.02, 0.02), (-0.2, 0.2), "the error of the IMU's attitude, rad", "axis"),
    "gyro_bias": Setting((-0.01, 0.01), (-1, 1), "the gyroscope's reading at rest, rad/s", "axis"),
}
"""The settings that `hardware.py` draws. `randomize="full"` has them, and `randomize=True` does not."""

ALL_SETTINGS = SETTINGS | PART_SETTINGS

_FIELD_OF = {name: name for name in SETTINGS} | {"mass": "mass_factor"}  # A term would take "mass" for kg.

RANDOM_FIELDS = {_FIELD_OF[name]: Field((), f"per episode: {s.meaning}") for name, s in SETTINGS.items()}

_STRENGTH_FIELDS = ("actuator_gainprm", "actuator_biasprm", "actuator_forcerange")


def choose_ranges(choice: Any) -> dict[str, Range]:
    """The range of each setting that the option `randomize=choice` names."""
    if choice is None or isinstance(choice, bool):
        choice = dict.fromkeys(SETTINGS, choice)
    elif isinstance(choice, str) and choice == "full":
        choice = dict.fromkeys(ALL_SETTINGS, True)
    if not isinstance(choice, Mapping):
        names = ", ".join(ALL_SETTINGS)
        raise InputError(f"randomize must be None, True or a dict of {names}, or 'full'; got {choice!r}")
    check_names("setting of randomize", choice, ALL_SETTINGS)
    return {
        name: default if choice[name] is True else check_range(f"randomize's {name}", choice[name], *valid)
        for name, (default, valid, *_) in ALL_SETTINGS.items()
        if choice.get(name) is not None and choice[name] is not False
    }


class Randomizer:
    """Draws the settings into the states at each reset, and applies them to each env's model."""

    def __init__(self, robot: Robot, ranges: Mapping[str, Range], physics: Physics, states: Array) -> None:
        self._physics, self._states, self.ranges = physics, states, ranges
        model = physics.model
        friction = robot.soles[0].friction
        nominal = {"mass": 1, "friction": friction, "motor_strength": 1, "sensor_noise": 0, "action_delay": 0}
        self._bounds = np.array([ranges.get(name, (nominal[name],) * 2) for name in SETTINGS], float)
        for name, value in nominal.items():
            states[_FIELD_OF[name]] = value

        bodies = np.flatnonzero(model.body_rootid == model.body(robot.trunk).id)
        is_robot, is_fixed = np.isin(model.geom_bodyid, bodies), model.body_weldid[model.geom_bodyid] == 0
        self._geoms, self._pairs = np.flatnonzero(is_robot), np.zeros(0, int)
        self._own_delays = model.actuator_delay.copy() * bool(robot.scene)
        scaled = {
            "mass": {"body_mass": bodies, "body_inertia": bodies},
            "motor_strength": dict.fromkeys(_STRENGTH_FIELDS, np.arange(model.nactuator)),
        }
        if robot.scene:  # Its floor has a friction of its own, and its joints may limit the torque.
            self._geoms = np.flatnonzero(is_robot | is_fixed)
            self._pairs = np.flatnonzero(is_fixed[model.pair_geom1] | is_fixed[model.pair_geom2])
            scaled["motor_strength"]["jnt_actfrcrange"] = np.arange(model.njnt)
        self._scaled = [  # (the state's factor, the model's field, its entries, their nominal values)
            (_FIELD_OF[name], field, entries, getattr(model, field)[entries])
            for name in scaled.keys() & ranges
            for field, entries in scaled[name].items()
        ]

    def draw(self, env_mask: Array) -> None:
        """Draw new settings for these envs, and apply them."""
        values = _draw_settings(self._states, self._bounds, env_mask)
        for name, column in zip(RANDOM_FIELDS, values.T, strict=True):
            np.copyto(self._states[name], column, where=env_mask)
        self.update_models(env_mask)

    def update_models(self, env_mask: Array) -> None:
        """Apply the states' settings to these envs' models. Set their physical state afterwards."""
        if not self.ranges:
            return
        physics, envs = self._physics, np.flatnonzero(env_mask)[:, None]
        drawn = {name: self._states[name][env_mask] for name in RANDOM_FIELDS}
        for name, field, entries, nominal in self._scaled:
            physics.model_field(field)[envs, entries] = np.multiply.outer(drawn[name], nominal)
        if "friction" in self.ranges:
            physics.model_field("geom_friction")[envs, self._geoms, 0] = drawn["friction"][:, None]
            if self._pairs.size:
                physics.model_field("pair_friction")[envs, self._pairs, :2] = drawn["friction"][:, None, None]
        if "action_delay" in self.ranges:
            physics.model_field("actuator_delay")[env_mask] = (
                self._own_delays + drawn["action_delay"][:, None]
            )
        if "mass" in self.ranges:
            physics.update_constants(env_mask)


def delay_samples(ranges: Mapping[str, Range], timestep: float, further_delay: float = 0.0) -> int:
    """How many past controls each actuator must keep for the longest action delay, and a further one in s."""
    longest = ranges.get("action_delay", (0, 0))[1] + further_delay
    return math.ceil(longest / timestep) + 1 if longest else 0


def constant_ctrl_history(model: mujoco.MjModel, ctrl: Array) -> Array:
    """MuJoCo's `history` buffer for actuators that have always had these controls."""
    data = mujoco.MjData(model)
    for actuator, samples in enumerate(model.actuator_history[:, 0]):
        if samples:
            controls = ctrl[model.actuator_ctrladr[actuator] :][: model.actuator_ctrlnum[actuator]]
            mujoco.mj_initCtrlHistory(model, data, actuator, None, np.tile(controls, samples))
    return data.history.copy()


@kernel
def _draw_settings(states: Array, bounds: Array, env_mask: Array) -> Array:
    """Draw every setting, even a fixed one, so that one's values do not depend on which others vary."""
    values = np.zeros((len(states), len(bounds)))
    for i in range(len(states)):
        if env_mask[i]:
            for setting in range(len(bounds)):
                values[i, setting] = uniform(states[i].scene_stream, bounds[setting, 0], bounds[setting, 1])
    return values
