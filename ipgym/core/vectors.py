"""Scalars and 3-vectors in kernels. Results are tuples, which need no allocation; inputs may be arrays."""

import math
from typing import Any, TypeAlias

from ipgym.core.kernel import kernel
from ipgym.core.records import Array

Vector: TypeAlias = Any
"""Anything that can be indexed: a tuple or an array."""

ZERO = (0.0, 0.0, 0.0)
FORWARD = (1.0, 0.0, 0.0)
UP = (0.0, 0.0, 1.0)


@kernel(inline=True)
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel(inline=True)
def lerp(start: float, end: float, fraction: float) -> float:
    """Linear interpolation: `start` at a fraction of 0, and `end` at 1."""
    return start + fraction * (end - start)


@kernel(inline=True)
def smoothstep(fraction: float) -> float:
    """From 0 to 1 as `fraction` goes from 0 to 1, with no slope at either end."""
    fraction = clamp(fraction, 0.0, 1.0)
    return fraction * fraction * (3 - 2 * fraction)


@kernel(inline=True)
def deadband(value: float, limit: float) -> float:
    """The part of a value that lies outside [-limit, limit]."""
    return value - clamp(value, -limit, limit)


@kernel(inline=True)
def wrap_angle(angle: float) -> float:
    """The same angle in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


@kernel(inline=True)
def vector(a: Vector) -> Vector:
    """The first three values of an array, as a tuple."""
    return (float(a[0]), float(a[1]), float(a[2]))


@kernel(inline=True)
def add(a: Vector, b: Vector) -> Vector:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


@kernel(inline=True)
def subtract(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


@kernel(inline=True)
def scale(a: Vector, factor: float) -> Vector:
    return (a[0] * factor, a[1] * factor, a[2] * factor)


@kernel(inline=True)
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel(inline=True)
def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@kernel(inline=True)
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@kernel(inline=True)
def xy_distance(a: Vector, b: Vector) -> float:
    """The horizontal distance between two points."""
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


@kernel(inline=True)
def assign(target: Array, values: Vector) -> None:
    """`target[:] = values[:len(target)]`, for a tuple or an array."""
    for index in range(len(target)):
        target[index] = values[index]
