"""Walks of a whole body that are made from formulas, for the tests and where no capture is needed."""

import itertools
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from ipgym.core.records import Array
from ipgym.gait.animation import Animation
from ipgym.gait.bvh import write_bvh
from ipgym.gait.poses import ANGLES, side_columns
from ipgym.gait.skeleton import animate

_STRIDE = {  # Degrees, evenly spaced from a leg's landing: the shape of the curves in any text on gait.
    "thigh": (23, 19, 6, -7, -17, -7, 17, 26),
    "knee": (4, 19, 12, 6, 12, 43, 60, 26),
    "ankle": (0, -2, 6, 10, 8, -16, -5, 1),
    "arm": (-18, -14, -3, 8, 12, 8, -3, -14),
    "elbow": (15, 16, 22, 32, 38, 32, 22, 16),
}


def made_up_poses(times: Array, step_time: float = 0.55, size: float = 1.0) -> Array:
    """The left foot lands at time 0. `size` is a factor on every angle."""
    poses = np.zeros((len(times), len(ANGLES)))
    for name, knots in _STRIDE.items():
        curve = CubicSpline(np.linspace(0, 2, len(knots) + 1), [*knots, knots[0]], bc_type="periodic")
        poses[:, side_columns(name)] = size * np.radians(curve(times[:, None] / step_time + (0, 1)))
    return poses


def made_up_walk(
    seconds: float = 4.0, rate: float = 60, step_time: float = 0.55, size: float = 1.0
) -> Animation:
    return animate(made_up_poses(np.arange(round(seconds * rate)) / rate, step_time, size), 1 / rate)


def write_made_up_people(folder: Path) -> Path:
    """A clip for each of nine walkers, with three lengths of step at three cadences."""
    folder.mkdir(parents=True, exist_ok=True)
    for size, step_time in itertools.product((0.7, 0.9, 1.1), (0.48, 0.55, 0.65)):
        write_bvh(folder / f"{size}-{step_time}.bvh", made_up_walk(3, 60, step_time, size))
    return folder
