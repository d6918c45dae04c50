"""The built-in bodies."""

import functools
import math
from typing import NamedTuple

import numpy as np

from ipgym.bodies.assets import load_description, load_spec
from ipgym.bodies.morphology import SHAPED_KINDS, Morphology, build_biped
from ipgym.bodies.robot import Robot, build_robot
from ipgym.core.errors import check_names
from ipgym.core.records import Array

KINDS = {
    "biped": "IPBiped-v0",
    "biped2d": "IPBiped2D-v0",
    "quadruped": "IPQuadruped-v0",
    "humanoid": "IPHumanoid-v0",
}
"""Each kind of body, and the plainest env for it."""


@functools.cache
def builtin_robot(kind: str) -> Robot:
    """The body of this kind that an env has by default. Tasks and gaits give their figures for it."""
    check_names("body", [kind], KINDS)
    if kind in SHAPED_KINDS:
        return build_biped(Morphology(), kind)
    return build_robot(functools.partial(load_spec, kind), load_description(kind))


def size_ratios(robot: Robot) -> tuple[float, float]:
    """A robot's lengths and times, over those of the stock body of its kind."""
    stock = builtin_robot(robot.kind)
    return robot.leg_length / stock.leg_length, robot.time_scale / stock.time_scale


def extra_width(robot: Robot) -> float:
    """How much farther apart a user's robot has its legs than the stock body would at its size, in metres."""

    def width(body: Robot) -> float:
        left, right = (sole.place(body.posed(0.0))[1] for sole in body.soles[:2])
        return float(left - right)

    if robot.description is None:
        return 0.0
    return max(width(robot) - width(builtin_robot(robot.kind)) * size_ratios(robot)[0], 0.0)


class Servo(NamedTuple):
    action_range: float
    kp: float
    kv: float
    torque_limit: float


def scaled_servos(kind: str, mass: float, leg_length: float, knee: int, axes: Array) -> list[Servo]:
    """What the stock body would have at this size, for a leg with these axes and its knee at this index.

    Each joint takes after the one of the same hip, knee or ankle whose axis is nearest to its own.
    """
    stock = builtin_robot(kind)
    leg, data, length = stock.legs[0], stock.posed(0.0), leg_length / stock.leg_length
    torque = mass / stock.mass * length
    figures = np.column_stack([stock.action_range, stock.kp, stock.kv, stock.torque_limits])
    servos = []
    for index, axis in enumerate(axes):
        names = leg.hip if index < knee else (leg.ankle if index > knee and leg.ankle else (leg.knee,))
        nearest = names[np.argmax([abs(data.joint(name).xaxis @ axis) for name in names])]
        scale = (1, torque, torque * math.sqrt(length), torque)
        servos.append(Servo(*figures[stock.joint_names.index(nearest)] * scale))
    return servos
