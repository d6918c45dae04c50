"""Points and vectors in the ground plane, as complex numbers x + iy. Angles are in rad."""

import cmath
import math

from ipgym.core.kernel import kernel
from ipgym.core.vectors import wrap_angle


@kernel
def unit(angle: float) -> complex:
    """The unit vector at an angle from the x axis."""
    return complex(math.cos(angle), math.sin(angle))


@kernel
def length2(vector: complex) -> float:
    """The squared length."""
    return vector.real**2 + vector.imag**2


@kernel
def length(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@kernel
def bearing(vector: complex, reference: float) -> float:
    """The angle from the direction `reference` to `vector`, from -pi to pi."""
    return wrap_angle(cmath.phase(vector) - reference)
