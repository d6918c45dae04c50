"""Inverse kinematics (IK) for a leg with any joint axes, order and signs.

Both solvers start from the pose that they are given, so they follow a moving goal smoothly.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, compose, from_axis_angle, quaternion, rotate, rotation_error
from ipgym.core.vectors import UP, Vector, add, clamp, cross, dot, norm, scale, subtract, vector
from ipgym.kinematics.chain import forward_kinematics

_ITERATIONS = 3


@kernel
def solve_orientation(chain: Record, pose: Record, first: int, stop: int, goal: Quaternion) -> None:
    """Turn joints `first` to `stop - 1`, within their limits, to bring the last one's link nearest `goal`.

    The axes of a hip or an ankle are nearly at right angles, so each joint can take its own share of the
    error, and a few iterations converge.
    """
    for _ in range(_ITERATIONS):
        error = rotation_error(goal, quaternion(pose.rotation[stop - 1]))
        for k in range(first, stop):
            angle = pose.angles[k] + dot(error, vector(pose.axis[k]))
            pose.angles[k] = clamp(angle, chain.limits[k, 0], chain.limits[k, 1])
        forward_kinematics(chain, pose)


@kernel
def solve_leg_ik(chain: Record, pose: Record, ankle: Vector, yaw: float) -> None:
    """Set the hip and knee to put the ankle at this point, or toward it, with the knee facing `yaw`.

    If the hip's axes do not meet, it corrects its target by the miss and solves again.
    """
    target = ankle
    for _ in range(_ITERATIONS if chain.is_offset else 1):
        _solve_as_ball_hip(chain, pose, target, yaw)
        target = add(target, subtract(ankle, vector(pose.anchor[-1])))


@kernel
def _solve_as_ball_hip(chain: Record, pose: Record, ankle: Vector, yaw: float) -> None:
    """Analytic IK for a hip whose axes meet. If they do not, it misses by about their distance."""
    knee = chain.knee
    hip_to_ankle = subtract(ankle, vector(pose.anchor[0]))
    pose.angles[knee] = _knee_angle(chain, norm(hip_to_ankle))

    hip, joint = vector(chain.anchor[0]), vector(chain.anchor[knee])
    bend = from_axis_angle(vector(chain.axis[knee]), pose.angles[knee])
    shank = rotate(bend, subtract(vector(chain.anchor[-1]), joint))
    facing = from_axis_angle(UP, yaw)
    bent_leg = rotate(facing, subtract(shank, subtract(hip, joint)))
    solve_orientation(chain, pose, 0, knee, compose(_rotation_between(bent_leg, hip_to_ankle), facing))


@kernel
def _knee_angle(chain: Record, distance: float) -> float:
    """The knee angle that puts the ankle this far from the hip, by the law of cosines about its axis."""
    knee = chain.knee
    axis = vector(chain.axis[knee])
    thigh = subtract(vector(chain.anchor[knee]), vector(chain.anchor[0]))
    shank = subtract(vector(chain.anchor[-1]), vector(chain.anchor[knee]))
    on_axis = dot(thigh, axis) * dot(shank, axis)
    cosine, sine = dot(thigh, shank) - on_axis, dot(thigh, cross(axis, shank))
    wanted = (distance**2 - dot(thigh, thigh) - dot(shank, shank)) / 2 - on_axis
    straight = math.atan2(sine, cosine)
    bend = math.acos(clamp(wanted / math.sqrt(cosine**2 + sine**2), -1.0, 1.0))
    low, high = chain.limits[knee, 0], chain.limits[knee, 1]
    return clamp(straight + math.copysign(bend, (low + high) / 2 - straight), low, high)


@kernel
def _rotation_between(start: Vector, end: Vector) -> Quaternion:
    """The shortest rotation that turns the direction `start` to the direction `end`."""
    normal = cross(start, end)
    sine = norm(normal)
    return from_axis_angle(scale(normal, 1 / max(sine, 1e-12)), math.atan2(sine, dot(start, end)))
