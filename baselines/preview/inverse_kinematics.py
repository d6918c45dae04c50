"""Closed-form inverse kinematics for a leg with hip yaw, roll and pitch, a knee, and ankle pitch and roll.

`preview` solves each leg three times in a control step, for which the iterative solver is too slow.
"""

import math
from typing import NamedTuple

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, compose, from_axis_angle, inverse, rotate
from ipgym.core.vectors import FORWARD, UP, Vector, add, clamp, norm, scale, subtract, vector

from .geometry import rotated_by

LINKS = (2, 3, 5)
"""The indices of the thigh, the shank and the foot in a leg's chain."""

_LEFT = (0.0, 1.0, 0.0)
_MIN_EXTENSION = 0.4  # the distance from hip to ankle, relative to a straight leg's
_MAX_EXTENSION = 0.997  # a straight leg is singular: its knee would have to move infinitely fast


class Motion(NamedTuple):
    """The state of the trunk or of a foot (at its ankle) now, from which nearby instants are extrapolated."""

    position: Vector
    velocity: Vector
    acceleration: Vector
    rotation: Quaternion
    angular_velocity: Vector


class LegPose(NamedTuple):
    """A leg's pose, as the orientations of its links."""

    trunk: Quaternion
    thigh: Quaternion
    shank: Quaternion
    foot: Quaternion
    lower_angles: Vector
    """The knee's bend, and the ankle's pitch and roll, in rad."""


@kernel
def solve_leg(chain: Record, trunk: Quaternion, ankle: Vector, foot: Quaternion) -> LegPose:
    """The pose that puts the ankle at `ankle` from the trunk's origin, or toward it if it is out of reach.

    `trunk` and `foot` are those links' orientations.
    """
    thigh, shank = chain.anchor[0, 2] - chain.anchor[3, 2], chain.anchor[3, 2] - chain.anchor[5, 2]
    to_hip = rotate(inverse(foot), subtract(rotate(trunk, vector(chain.anchor[0])), ankle))
    length = clamp(norm(to_hip), _MIN_EXTENSION * (thigh + shank), _MAX_EXTENSION * (thigh + shank))

    knee = math.acos((length**2 - thigh**2 - shank**2) / (2 * thigh * shank))
    roll = math.atan2(to_hip[1], to_hip[2])
    lean = math.atan2(to_hip[0], math.sqrt(to_hip[1] ** 2 + to_hip[2] ** 2))
    pitch = -lean - math.acos((length**2 + shank**2 - thigh**2) / (2 * length * shank))
    rolled = compose(foot, from_axis_angle(FORWARD, -roll))
    thigh_rotation = compose(rolled, from_axis_angle(_LEFT, -pitch - knee))
    shank_rotation = compose(rolled, from_axis_angle(_LEFT, -pitch))
    return LegPose(trunk, thigh_rotation, shank_rotation, foot, (knee, pitch, roll))


@kernel
def solve_leg_at(chain: Record, trunk: Motion, foot: Motion, time: float) -> LegPose:
    """The leg's pose `time` seconds from now, if the trunk and the foot keep up their motions."""
    trunk_rotation = rotated_by(trunk.rotation, scale(trunk.angular_velocity, time))
    foot_rotation = rotated_by(foot.rotation, scale(foot.angular_velocity, time))
    ankle = subtract(_position_at(foot, time), _position_at(trunk, time))
    return solve_leg(chain, trunk_rotation, ankle, foot_rotation)


@kernel
def _position_at(motion: Motion, time: float) -> Vector:
    return add(motion.position, scale(add(motion.velocity, scale(motion.acceleration, time / 2)), time))


@kernel
def joint_angles(chain: Record, leg: LegPose) -> tuple[float, ...]:
    """A pose's six joint angles, from the hip down, in the signs of the chain's axes."""
    hip, axis = compose(inverse(leg.trunk), leg.thigh), chain.axis
    left, up = rotate(hip, _LEFT), rotate(inverse(hip), UP)
    knee, pitch, roll = leg.lower_angles
    hip_yaw = math.atan2(-left[0], left[1]) * axis[0, 2]
    hip_roll = math.asin(clamp(left[2], -1.0, 1.0)) * axis[1, 0]
    hip_pitch = math.atan2(-up[0], up[2]) * axis[2, 1]
    return hip_yaw, hip_roll, hip_pitch, knee * axis[3, 1], pitch * axis[4, 1], roll * axis[5, 0]


@kernel
def link_centres(chain: Record, leg: LegPose) -> tuple[Vector, Vector, Vector]:
    """The centres of mass of the links in `LINKS`, from the trunk's origin."""
    hip, knee, ankle = vector(chain.anchor[0]), vector(chain.anchor[3]), vector(chain.anchor[5])
    at_hip = rotate(leg.trunk, hip)
    at_knee = add(at_hip, rotate(leg.thigh, subtract(knee, hip)))
    at_ankle = add(at_knee, rotate(leg.shank, subtract(ankle, knee)))
    thigh = add(at_hip, rotate(leg.thigh, subtract(vector(chain.com[2]), hip)))
    shank = add(at_knee, rotate(leg.shank, subtract(vector(chain.com[3]), knee)))
    foot = add(at_ankle, rotate(leg.foot, subtract(vector(chain.com[5]), ankle)))
    return thigh, shank, foot
