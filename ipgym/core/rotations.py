"""Rotations in kernels, as unit quaternions (w, x, y, z)."""

import math
from typing import Any, TypeAlias

from ipgym.core.kernel import kernel
from ipgym.core.vectors import UP, Vector, add, cross, norm, scale

Quaternion: TypeAlias = Any

IDENTITY = (1.0, 0.0, 0.0, 0.0)


@kernel(inline=True)
def quaternion(q: Quaternion) -> Quaternion:
    """The first four values of an array, as a tuple."""
    return (q[0], q[1], q[2], q[3])


@kernel(inline=True)
def from_axis_angle(axis: Vector, angle: float) -> Quaternion:
    """The rotation by `angle` about a unit axis."""
    x, y, z = scale(axis, math.sin(angle / 2))
    return (math.cos(angle / 2), x, y, z)


@kernel(inline=True)
def compose(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation `b` followed by `a`."""
    return (
        a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
        a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
        a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
        a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0],
    )


@kernel(inline=True)
def inverse(q: Quaternion) -> Quaternion:
    return (q[0], -q[1], -q[2], -q[3])


@kernel(inline=True)
def rotate(q: Quaternion, v: Vector) -> Vector:
    """Rotate a vector by a quaternion."""
    axis = (q[1], q[2], q[3])
    twist = scale(cross(axis, v), 2.0)
    return add(add(v, scale(twist, q[0])), cross(axis, twist))


@kernel(inline=True)
def rotation_error(goal: Quaternion, current: Quaternion) -> Vector:
    """The shortest rotation from `current` to `goal`, as axis times angle in the fixed frame."""
    w, x, y, z = compose(goal, inverse(current))
    sine = norm((x, y, z))
    angle = math.copysign(2 * math.atan2(sine, abs(w)), w)
    return scale((x, y, z), angle / max(sine, 1e-12))


@kernel(inline=True)
def from_euler(roll: float, pitch: float, yaw: float) -> Quaternion:
    """Roll about x, then pitch about y (nose down is positive), then yaw about z."""
    return compose(
        from_axis_angle(UP, yaw),
        compose(from_axis_angle((0.0, 1.0, 0.0), pitch), from_axis_angle((1.0, 0.0, 0.0), roll)),
    )


@kernel(inline=True)
def to_euler(q: Quaternion) -> Vector:
    """Roll, pitch and yaw: the inverse of `from_euler`."""
    w, x, y, z = quaternion(q)
    roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = math.asin(min(max(2 * (w * y - z * x), -1.0), 1.0))
    yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return (roll, pitch, yaw)


@kernel(inline=True)
def to_heading_frame(facing: Vector, v: Vector) -> Vector:
    """A world vector in the heading frame (forward, left, up), given the unit heading direction `facing`."""
    return (facing[0] * v[0] + facing[1] * v[1], facing[0] * v[1] - facing[1] * v[0], v[2])
