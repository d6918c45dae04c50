"""The built-in robots, and scaling their values to a robot of another size."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from ipgym.bodies.assets import load_description, load_spec
from ipgym.bodies.morphology import MORPHOLOGY_KINDS, Morphology, scaled_description, scaled_spec
from ipgym.bodies.robot import Robot, build_robot
from ipgym.core.errors import check_names
from ipgym.core.records import Array

KINDS = {
    "biped": "IPBiped-v0",
    "biped2d": "IPBiped2D-v0",
    "quadruped": "IPQuadruped-v0",
    "humanoid": "IPHumanoid-v0",
}
"""Each kind of robot, with the id of its basic walking env."""


@functools.cache
def builtin_robot(kind: str) -> Robot:
    """The default robot of this kind. Tasks and gait files give their values for it."""
    check_names("body", [kind], KINDS)
    if kind in MORPHOLOGY_KINDS:
        return build_biped(Morphology(), kind)
    return build_robot(functools.partial(load_spec, kind), load_description(kind))


@functools.lru_cache(maxsize=16)
def build_biped(morphology: Morphology, kind: str = "biped") -> Robot:
    """The built-in biped or humanoid, scaled to these proportions."""
    new_spec = functools.partial(scaled_spec, morphology, kind)
    robot = build_robot(new_spec, scaled_description(morphology, kind))
    return dataclasses.replace(robot, morphology=morphology)


class ScaleFactors(NamedTuple):
    """A robot's leg length and its time scale, each over that of the built-in robot of its kind."""

    length: float
    time: float


def scale_factors(robot: Robot) -> ScaleFactors:
    """The factors that turn lengths and times that were chosen for the built-in robot into this robot's."""
    builtin = builtin_robot(robot.kind)
    return ScaleFactors(robot.leg_length / builtin.leg_length, robot.time_scale / builtin.time_scale)


def extra_stance_width(robot: Robot) -> float:
    """How much farther apart an imported robot's feet are than the built-in robot's at its size, in m."""
    if robot.description is None:
        return 0.0
    scaled = _stance_width(builtin_robot(robot.kind)) * scale_factors(robot).length
    return max(_stance_width(robot) - scaled, 0.0)


def _stance_width(robot: Robot) -> float:
    left, right = (sole.place(robot.posed(0.0))[1] for sole in robot.soles[:2])
    return float(left - right)


class ActuatorSettings(NamedTuple):
    """A position actuator: its action range (rad), PD gains (N m/rad, N m s/rad) and torque limit (N m)."""

    action_range: float
    kp: float
    kv: float
    torque_limit: float


def scaled_actuators(
    kind: str, mass: float, leg_length: float, knee: int, axes: Array
) -> list[ActuatorSettings]:
    """The built-in robot's leg actuators, scaled to this mass (kg) and leg length (m).

    There is one for each row of `axes`, the joint axes of a leg from the hip outward; `knee` is the knee's
    index. Each copies the built-in joint of the same group (hip, knee or ankle) whose axis is nearest.
    """
    builtin = builtin_robot(kind)
    leg, data, length = builtin.legs[0], builtin.posed(0.0), leg_length / builtin.leg_length
    torque = mass / builtin.mass * length
    scale = (1, torque, torque * math.sqrt(length), torque)
    settings = np.column_stack([builtin.action_range, builtin.kp, builtin.kv, builtin.torque_limits]) * scale
    actuators = []
    for index, axis in enumerate(axes):
        names = leg.hip if index < knee else (leg.ankle if index > knee and leg.ankle else (leg.knee,))
        nearest = names[np.argmax([abs(data.joint(name).xaxis @ axis) for name in names])]
        actuators.append(ActuatorSettings(*settings[builtin.joint_names.index(nearest)]))
    return actuators
