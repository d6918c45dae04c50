"""The latent space: the angle between the thighs, and its rate.

A point of the *plane* is (spread, time scale * rate), where the spread is the left thigh's angle less the
right's. (r, phi) is its polar form, as in `ipgym.balance.pendulum.gait_polar`.
"""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ipgym.core.records import Array

GRAVITY = 9.81
LEG = 0.84
"""From hip to ankle, in metres, of the adult to whose size all steps are brought. It is the stock biped's."""
TIME_SCALE = 1.5 * math.sqrt(0.91 / GRAVITY) / math.pi
"""That adult's usual step time over pi, in seconds, with which a stride draws nearly a circle."""


def time_scale_of(leg_length: float) -> float:
    """Similar bodies move alike when time goes with the root of their size."""
    return TIME_SCALE * math.sqrt(leg_length / LEG)


def to_polar(plane: Array) -> Array:
    spread, rate = np.moveaxis(plane, -1, 0)
    return np.stack([np.hypot(spread, rate), np.arctan2(-rate, spread)], axis=-1)


def to_plane(polar: Array) -> Array:
    r, phi = np.moveaxis(polar, -1, 0)
    return np.stack([r * np.cos(phi), -r * np.sin(phi)], axis=-1)


def plane_of(spread: Array, period: float) -> Array:
    return np.stack([spread, TIME_SCALE * np.gradient(spread, period)], axis=-1)


def passings(spread: Array) -> Array:
    """The frames, with their fractions, at which the thighs pass each other. A step lies between two."""
    before = np.flatnonzero((spread[:-1] >= 0) != (spread[1:] >= 0))
    return before + spread[before] / (spread[before] - spread[before + 1])


def smooth(values: Array, frames: float) -> Array:
    """A Gaussian mean along the first axis, with this deviation. The ends keep their values and slopes."""
    if frames < 0.1:
        return values
    margin = math.ceil(4 * frames)
    widths = [(margin, margin)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, widths, "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]
