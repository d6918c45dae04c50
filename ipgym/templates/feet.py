"""The feet of a pendulum: their support region and their swing trajectory."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BPoly

from ipgym.core.errors import InputError, check_array, check_number
from ipgym.core.records import Array
from ipgym.templates.model import norm

_CONTROL_POINTS = 9


def clip_norm(offset: Array, radius: float) -> Array:
    """Shorten a vector to a length of `radius`, if it is longer."""
    distance = norm(offset)
    return offset if distance <= radius else offset * (radius / distance)


def nearest_support(point: ArrayLike, feet: ArrayLike, radius: float) -> Array:
    """The point nearest to a given one at which one or two round feet can press on the ground.

    Two feet also span the ground between them. A capture point inside this region needs no step.

    Args:
        point: (x, y) on the ground, or (x,) for a model in the plane, in m.
        feet: A row for each of one or two feet: its centre, in the same frame.
        radius: Of each foot, in m.

    Returns:
        The nearest point of the support region, which is `point` itself if it is inside.

    Example:
        >>> from ipgym.templates import nearest_support
        >>> nearest_support((0.5, 0.0), [(0.0, 0.1), (0.0, -0.1)], radius=0.1).round(3).tolist()
        [0.1, 0.0]
    """
    wanted = check_array("the point", point, (1,), (2,))
    centres = check_array("feet", feet, (1, len(wanted)), (2, len(wanted)))
    span = centres[-1] - centres[0]
    along = np.clip((wanted - centres[0]) @ span / max(span @ span, 1e-18), 0, 1)
    centre = centres[0] + along * span
    return centre + clip_norm(wanted - centre, check_number("radius", radius, 0))


def swing_path(
    lift_off: ArrayLike,
    landing: ArrayLike,
    side: int,
    phases: ArrayLike,
    clearance: float = 0.15,
    height: float = 0.08,
) -> Array:
    """The trajectory of a swing foot, which starts and ends at rest.

    It is a Bezier curve in the angle around the stance foot and the distance from it. Such a curve stays
    between its control points, so the foot goes round on its own side, even to a cross-over step.

    Args:
        lift_off: The (x, y, z) at which it starts, in m from the stance foot, with x forward and z up.
        landing: The (x, y, z) at which it ends, likewise.
        side: 1 if the left foot swings, and -1 if the right.
        phases: One or more fractions of the swing's time, from 0 to 1.
        clearance: How near it may come to the stance foot, unless one of its ends is nearer, in m.
        height: How far it rises over the straight line, in m.

    Returns:
        The foot's (x, y, z) at each phase, in the frame of `lift_off`, in m.

    Example:
        >>> from ipgym.templates import swing_path
        >>> swing_path((-0.3, 0.2, 0), (0.3, 0.2, 0), side=1, phases=[0, 1]).round(3).tolist()
        [[-0.3, 0.2, 0.0], [0.3, 0.2, 0.0]]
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
