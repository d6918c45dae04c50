"""Cutting a motion into single steps: from one passing of the thighs to the next."""

import dataclasses
import itertools

import numpy as np

from ipgym.core.records import Array
from ipgym.gait.motion import Motion
from ipgym.gait.polar import LEG, TIME_SCALE, passings, plane_of, smooth
from ipgym.gait.poses import ANGLES, both, mirror, poses_of, spread_of

SAMPLES = 33
"""Evenly spaced in a step's time, with one at each end."""

DURATIONS = (0.2, 1.5)  # seconds
SHARPEST_TURN = 0.7  # radians in a step

_NOISE_TIME = 0.012  # seconds
_LEAST_SPREAD = 0.12  # radians
_LEAST_RADIUS = 0.2  # of a step's widest spread: nearer to the origin, the legs have paused
_SHORTEST = 0.05  # metres
_MOST_LEAN = 1.0  # radians


@dataclasses.dataclass(frozen=True, eq=False)
class Walk:
    """A take with its steps found. Lengths and times are those of an adult of the usual size."""

    period: float
    poses: Array
    plane: Array
    travel: Array
    """The distance that the pelvis has gone forward, at each frame."""
    steps: list[tuple[float, float]]
    """The frames at which each begins and ends."""

    def sampled(self, values: Array) -> Array:
        """(steps, samples, ...) from values for each frame."""
        ends = np.reshape(self.steps, (-1, 2))
        return read_between(values, np.linspace(ends[:, 0], ends[:, 1], SAMPLES, axis=1))

    def left_leading(self) -> tuple[Array, Array]:
        """The poses and the plane of each step, mirrored if its right leg leads."""
        poses, plane = self.sampled(self.poses), self.sampled(self.plane)
        is_right = plane[:, SAMPLES // 2, None, :1] < 0
        return np.where(is_right, mirror(poses), poses), np.where(is_right, -plane, plane)


def walk_of(take: Motion) -> Walk:
    """Standing, starting, stopping, sharp turns and backward steps are not among its steps."""
    period, heading = take.period * TIME_SCALE / take.time_scale, take.heading()
    poses = smooth(poses_of(take), _NOISE_TIME / period)
    plane = plane_of(spread_of(poses), period)
    dx, dy, _ = np.gradient(take.pelvis, axis=0).T
    travel = np.cumsum(dx * np.cos(heading) + dy * np.sin(heading)) * LEG / take.leg_length

    def is_step(start: float, end: float) -> bool:
        first, last = int(start), int(np.ceil(end))
        span = slice(first, last + 1)
        widest = np.abs(plane[span, 0]).max()
        return bool(
            DURATIONS[0] <= (end - start) * period <= DURATIONS[1]
            and widest >= _LEAST_SPREAD
            and np.linalg.norm(plane[span], axis=1).min() >= _LEAST_RADIUS * widest
            and np.ptp(heading[span]) <= SHARPEST_TURN
            and travel[last] - travel[first] >= _SHORTEST
            and np.abs(poses[span, ANGLES.index("lean")]).max() <= _MOST_LEAN
        )

    steps = [ends for ends in itertools.pairwise(passings(plane[:, 0]).tolist()) if is_step(*ends)]
    if steps:
        _level_feet(poses, plane, np.round(steps).astype(int).ravel())
    return Walk(period, poses, plane, travel, steps)


def read_between(values: Array, places: Array) -> Array:
    """The rows of `values` at fractional places, by linear interpolation."""
    before = np.clip(places.astype(int), 0, len(values) - 2)
    share = (places - before).reshape(places.shape + (1,) * (values.ndim - 1))
    return (1 - share) * values[before] + share * values[before + 1]


def _level_feet(poses: Array, plane: Array, passing: Array) -> None:
    """Skeletons put the toe at any height, so an ankle's zero is found where its foot is surely flat."""
    soles = poses[:, both("thigh")] - poses[:, both("knee")] + poses[:, both("ankle")]
    stance = (plane[passing, 1] > 0).astype(int)
    poses[:, both("ankle")] -= [np.median(soles[passing[stance == side], side]) for side in range(2)]
