"""The phase plane of the thighs, which is the latent space of the gait database.

The *spread* is the left thigh's forward angle minus the right's. A point of the *plane* is (spread, time
scale * its rate), in rad. (r, phi) is its polar form, as in `ipgym.balance.pendulum.gait_polar`.
"""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ipgym.core.records import Array

GRAVITY = 9.81
LEG_LENGTH = 0.84
"""The reference leg length to which all steps are scaled, from hip to ankle, in m: the built-in biped's."""
TIME_SCALE = 1.5 * math.sqrt(0.91 / GRAVITY) / math.pi
"""The typical step time at that size over pi, in s. With it, a stride draws nearly a circle."""


def time_scale_of(leg_length: float) -> float:
    """The time scale for a leg length in m. Similar bodies move alike if time goes with the root of size."""
    return TIME_SCALE * math.sqrt(leg_length / LEG_LENGTH)


def to_polar(plane: Array) -> Array:
    """(r, phi) from points of the plane, along the last axis."""
    spread, rate = np.moveaxis(plane, -1, 0)
    return np.stack([np.hypot(spread, rate), np.arctan2(-rate, spread)], axis=-1)


def to_plane(polar: Array) -> Array:
    """Points of the plane from (r, phi), along the last axis."""
    r, phi = np.moveaxis(polar, -1, 0)
    return np.stack([r * np.cos(phi), -r * np.sin(phi)], axis=-1)


def plane_of(spread: Array, period: float) -> Array:
    """The points of the plane for a spread that is sampled every `period` seconds, at the reference size."""
    return np.stack([spread, TIME_SCALE * np.gradient(spread, period)], axis=-1)


def zero_crossings(spread: Array) -> Array:
    """The fractional frames at which the thighs pass each other. A step lies between two of them."""
    before = np.flatnonzero((spread[:-1] >= 0) != (spread[1:] >= 0))
    return before + spread[before] / (spread[before] - spread[before + 1])


def smooth(values: Array, frames: float) -> Array:
    """Gaussian smoothing along the first axis, with a standard deviation of `frames`.

    The ends keep their values and slopes.
    """
    if frames < 0.1:
        return values
    margin = math.ceil(4 * frames)
    widths = [(margin, margin)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]
