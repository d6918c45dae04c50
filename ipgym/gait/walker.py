"""The kneed walker's path in the phase plane of the thighs."""

import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.gait.polar import time_scale_of, to_polar
from ipgym.templates.kneed import DrivenWalker
from ipgym.templates.motion import simulate

PERIOD = 0.02


class KneedWalk(NamedTuple):
    """The kneed walker's motion, with a frame every `PERIOD` seconds.

    Attributes:
        polar: (frames, 2): its (r, phi), in rad.
        legs: (frames, legs, 3, 2): the (x, z) of each leg's hip, knee and foot, in m.
    """

    polar: Array
    legs: Array


def kneed_walk(seconds: float) -> KneedWalk:
    """Simulate the kneed walker on level ground, driven by its oscillator."""
    model = DrivenWalker()
    times = PERIOD * np.arange(math.floor(seconds / PERIOD))
    tracks = model.legs(simulate(model, seconds=seconds, tolerance=1e-8), times)
    time_scale = time_scale_of(model.thigh_length + model.shank_length)
    plane = np.stack([tracks.thigh_angles, time_scale * tracks.thigh_rates], axis=1) @ (1, -1)

    def below(top: Array, length: float, angles: Array) -> Array:
        return top + length * np.stack([np.sin(angles), -np.cos(angles)], axis=-1)

    hips = np.stack([tracks.hip] * 2, axis=1)
    knees = below(hips, model.thigh_length, tracks.thigh_angles)
    feet = below(knees, model.shank_length, tracks.thigh_angles - tracks.knee_angles)
    return KneedWalk(to_polar(plane), np.stack([hips, knees, feet], axis=2))
