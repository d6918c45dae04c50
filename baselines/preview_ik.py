"""Closed-form inverse kinematics for a leg with hip yaw, roll and pitch, a knee, and ankle pitch and roll.

`preview` solves each leg three times an action, for which the general solver is too slow.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, about, compose, inverse, quaternion, rotate
from ipgym.core.vectors import FORWARD, UP, Vector, clamp, norm, subtract, vector
from ipgym.kinematics.chain import place

_LEFT = (0.0, 1.0, 0.0)
_AXES = (2, 0, 1, 1, 1, 0)
_LONGEST = 0.997  # of a straight leg, whose knee would have to move infinitely fast
_SHORTEST = 0.4


@kernel
def solve_leg(chain: Record, pose: Record, ankle: Vector, foot: Quaternion) -> None:
    """Put the ankle at this point from the trunk's origin, or toward it, with the foot turned to `foot`."""
    trunk = quaternion(pose.base)
    thigh, shank = chain.anchor[0, 2] - chain.anchor[3, 2], chain.anchor[3, 2] - chain.anchor[5, 2]
    to_hip = rotate(inverse(foot), subtract(rotate(trunk, vector(chain.anchor[0])), ankle))
    length = clamp(norm(to_hip), _SHORTEST * (thigh + shank), _LONGEST * (thigh + shank))

    knee = math.acos((length**2 - thigh**2 - shank**2) / (2 * thigh * shank))
    roll = math.atan2(to_hip[1], to_hip[2])
    lean = math.atan2(to_hip[0], math.sqrt(to_hip[1] ** 2 + to_hip[2] ** 2))
    pitch = -lean - math.acos((length**2 + shank**2 - thigh**2) / (2 * length * shank))

    hip = compose(compose(inverse(trunk), foot), compose(about(FORWARD, -roll), about(_LEFT, -pitch - knee)))
    left, up = rotate(hip, _LEFT), rotate(inverse(hip), UP)
    hip_yaw, hip_roll = math.atan2(-left[0], left[1]), math.asin(clamp(left[2], -1.0, 1.0))
    angles = (hip_yaw, hip_roll, math.atan2(-up[0], up[2]), knee, pitch, roll)
    for k in range(len(angles)):
        pose.angles[k] = angles[k] * chain.axis[k, _AXES[k]]
    place(chain, pose)
