"""What turns a pendulum into a character's legs: a region to stand on, and a path for the swing foot."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BPoly

from ipgym.core.errors import InputError, check_array, check_number
from ipgym.core.records import Array
from ipgym.templates.model import length

_CONTROL_POINTS = 9


def within(offset: Array, radius: float) -> Array:
    """The nearest point to `offset` in a disc about the origin."""
    distance = length(offset)
    return offset if distance <= radius else offset * (radius / distance)


def nearest_support(point: ArrayLike, feet: ArrayLike, radius: float) -> Array:
    """The nearest place to `point` at which one or two round feet can press on the ground.

    Two feet also span the ground between them. A capture point inside this region needs no step.
    """
    wanted = check_array("the point", point, (1,), (2,))
    centres = check_array("feet", feet, (1, len(wanted)), (2, len(wanted)))
    span = centres[-1] - centres[0]
    share = np.clip((wanted - centres[0]) @ span / max(span @ span, 1e-18), 0, 1)
    centre = centres[0] + share * span
    return centre + within(wanted - centre, check_number("radius", radius, 0))


def swing_path(
    lift_off: ArrayLike,
    landing: ArrayLike,
    side: int,
    phases: ArrayLike,
    clearance: float = 0.15,
    height: float = 0.08,
) -> Array:
    """The swing foot's (x, y, z) at phases from 0 to 1. It starts and ends at rest.

    Points are from the stance foot, with x forward. `side` is 1 if the left foot swings, and -1 if the right.
    The path is a Bezier curve in the angle around the stance foot and the distance from it. Such a curve
    stays between its control points, so the foot goes round on its own side, even to a cross-over step, and
    comes no nearer than `clearance` unless one of its ends is. It rises `height` over the straight line.
    """
    ends = np.array([check_array("lift_off", lift_off, (3,)), check_array("landing", landing, (3,))])
    times = check_array("phases", phases, (np.asarray(phases, object).size,), ())
    if side not in (1, -1):
        raise InputError(f"side must be 1 for the left foot or -1 for the right; got {side!r}")
    if ((times < 0) | (times > 1)).any():
        raise InputError(f"phases must be from 0 to 1; got {times.min():g} to {times.max():g}")
    clearance, height = check_number("clearance", clearance, 0), check_number("height", height, 0)

    line = np.linspace(ends[0], ends[1], _CONTROL_POINTS)
    angles = np.arctan2(line[:, 0], side * line[:, 1])  # 0 on the foot's own side
    radii = np.hypot(line[:, 0], line[:, 1])
    if abs(angles[-1] - angles[0]) >= math.pi:  # The straight line passes on the wrong side.
        angles, radii[1:-1] = np.linspace(angles[0], angles[-1], _CONTROL_POINTS), clearance
    radii[1:-1] = np.maximum(radii[1:-1], clearance)

    eased = times**2 * (3 - 2 * times)
    angle, radius, z = BPoly(np.transpose([angles, radii, line[:, 2]])[:, None], [0, 1])(eased).T
    lift = height * (4 * times * (1 - times)) ** 2
    return np.array([radius * np.sin(angle), side * radius * np.cos(angle), z + lift]).T
