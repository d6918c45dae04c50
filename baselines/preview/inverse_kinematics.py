"""Closed-form inverse kinematics for a leg with hip yaw, roll and pitch, a knee, and ankle pitch and roll.

`preview` solves each leg three times an action, for which the general solver is too slow.
"""

import math
from typing import NamedTuple

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, compose, from_axis_angle, inverse, rotate
from ipgym.core.vectors import FORWARD, UP, Vector, add, clamp, norm, subtract, vector

LINKS = (2, 3, 5)
"""The thigh, the shank and the foot, in the chain."""

_LEFT = (0.0, 1.0, 0.0)
_LONGEST = 0.997  # of a straight leg, whose knee would have to move infinitely fast
_SHORTEST = 0.4


class Solution(NamedTuple):
    trunk: Quaternion
    thigh: Quaternion
    shank: Quaternion
    foot: Quaternion
    lower_angles: Vector
    """The knee's, and the ankle's pitch and roll."""


@kernel
def solve_leg(chain: Record, trunk: Quaternion, ankle: Vector, foot: Quaternion) -> Solution:
    """Put the ankle at this point from the trunk's origin, or toward it, with the foot turned to `foot`."""
    thigh, shank = chain.anchor[0, 2] - chain.anchor[3, 2], chain.anchor[3, 2] - chain.anchor[5, 2]
    to_hip = rotate(inverse(foot), subtract(rotate(trunk, vector(chain.anchor[0])), ankle))
    length = clamp(norm(to_hip), _SHORTEST * (thigh + shank), _LONGEST * (thigh + shank))

    knee = math.acos((length**2 - thigh**2 - shank**2) / (2 * thigh * shank))
    roll = math.atan2(to_hip[1], to_hip[2])
    lean = math.atan2(to_hip[0], math.sqrt(to_hip[1] ** 2 + to_hip[2] ** 2))
    pitch = -lean - math.acos((length**2 + shank**2 - thigh**2) / (2 * length * shank))
    rolled = compose(foot, from_axis_angle(FORWARD, -roll))
    upper, lower = (
        compose(rolled, from_axis_angle(_LEFT, -pitch - knee)),
        compose(rolled, from_axis_angle(_LEFT, -pitch)),
    )
    return Solution(trunk, upper, lower, foot, (knee, pitch, roll))


@kernel
def joint_angles(chain: Record, leg: Solution) -> tuple[float, ...]:
    hip, axis = compose(inverse(leg.trunk), leg.thigh), chain.axis
    left, up = rotate(hip, _LEFT), rotate(inverse(hip), UP)
    knee, pitch, roll = leg.lower_angles
    return (
        math.atan2(-left[0], left[1]) * axis[0, 2],
        math.asin(clamp(left[2], -1.0, 1.0)) * axis[1, 0],
        math.atan2(-up[0], up[2]) * axis[2, 1],
        knee * axis[3, 1],
        pitch * axis[4, 1],
        roll * axis[5, 0],
    )


@kernel
def link_centres(chain: Record, leg: Solution) -> tuple[Vector, Vector, Vector]:
    """The centres of mass of the links in `LINKS`, from the trunk's origin."""
    hip, knee, ankle = vector(chain.anchor[0]), vector(chain.anchor[3]), vector(chain.anchor[5])
    at_hip = rotate(leg.trunk, hip)
    at_knee = add(at_hip, rotate(leg.thigh, subtract(knee, hip)))
    at_ankle = add(at_knee, rotate(leg.shank, subtract(ankle, knee)))
    return (
        add(at_hip, rotate(leg.thigh, subtract(vector(chain.com[2]), hip))),
        add(at_knee, rotate(leg.shank, subtract(vector(chain.com[3]), knee))),
        add(at_ankle, rotate(leg.foot, subtract(vector(chain.com[5]), ankle))),
    )
