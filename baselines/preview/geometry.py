"""Geometry helpers for `preview`, which does its planning on the ground in complex numbers.

A point or an offset is x + iy, in m. A heading is a complex number of length 1, so multiplying by it rotates.
"""

import cmath
import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import Quaternion, compose, from_axis_angle, quaternion, rotate
from ipgym.core.vectors import FORWARD, Vector, clamp, norm, scale


@kernel
def horizontal(point: Vector) -> complex:
    """A vector's x and y, as x + iy."""
    return complex(point[0], point[1])


@kernel
def to_local(offset: complex, heading: complex) -> complex:
    """An offset as forward + i leftward, in the frame that has this heading."""
    return offset * heading.conjugate()


@kernel
def angle_between(start: complex, end: complex) -> float:
    """The leftward angle from one heading to another, in rad."""
    return cmath.phase(to_local(end, start))


@kernel
def clamp_length(offset: complex, length: float) -> complex:
    """The offset, shortened to `length` if it is longer."""
    return offset * (length / abs(offset)) if abs(offset) > abs(length) else offset


@kernel
def clamp_to_box(offset: complex, heading: complex, half_length: float, half_width: float) -> complex:
    """The nearest point of a rectangle that is centred on the origin and lies along `heading`."""
    point = to_local(offset, heading)
    ahead, aside = clamp(point.real, -half_length, half_length), clamp(point.imag, -half_width, half_width)
    return complex(ahead, aside) * heading


@kernel
def foot_heading(model: Record, leg: int) -> complex:
    """Which way a foot points, in the robot's heading frame."""
    x, y, _ = rotate(quaternion(model.pose[leg].rotation[-1]), FORWARD)
    return complex(x, y) * (1 / max(math.sqrt(x * x + y * y), 1e-12))


@kernel
def rotated_by(rotation: Quaternion, turn: Vector) -> Quaternion:
    """An orientation after a further `turn`, which is a rotation vector."""
    angle = norm(turn)
    return compose(from_axis_angle(scale(turn, 1 / angle), angle), rotation) if angle > 0 else rotation
