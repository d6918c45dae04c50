"""Cutting a motion into single steps: from one passing of the thighs to the next."""

import dataclasses
import itertools

import numpy as np

from ipgym.core.records import Array
from ipgym.gait.motion import Motion
from ipgym.gait.polar import LEG_LENGTH, TIME_SCALE, plane_of, smooth, zero_crossings
from ipgym.gait.poses import ANGLES, mirror, poses_of, side_columns, spread_of

SAMPLES = 33
"""How many samples a step has. They are evenly spaced in time, with one at each end."""

DURATIONS = (0.2, 1.5)  # the shortest and the longest step, in seconds
_MAX_TURN = 0.7  # radians in a step

_SMOOTHING_TIME = 0.012  # seconds: the standard deviation of the smoothing
_MIN_SPREAD = 0.12  # radians
_MIN_RADIUS = 0.2  # of a step's widest spread: nearer to the origin, the legs have paused
_MIN_STEP_LENGTH = 0.05  # metres
_MAX_LEAN = 1.0  # radians


@dataclasses.dataclass(frozen=True, eq=False)
class Walk:
    """A continuous motion with its steps found. Lengths and times are scaled to the reference leg length.

    Attributes:
        period: The time between frames, in s.
        poses: (frames, `ANGLES`), in rad.
        plane: (frames, 2): the points in the phase plane of the thighs, in rad.
        travel: (frames,): the distance that the pelvis has gone forward, in m.
        steps: The fractional frames at which each step begins and ends.
    """

    period: float
    poses: Array
    plane: Array
    travel: Array
    steps: list[tuple[float, float]]

    def sampled(self, values: Array) -> Array:
        """Resample values that are given for each frame, as (steps, `SAMPLES`, ...)."""
        ends = np.reshape(self.steps, (-1, 2))
        return interpolate(values, np.linspace(ends[:, 0], ends[:, 1], SAMPLES, axis=1))

    def left_leading(self) -> tuple[Array, Array]:
        """The poses and the plane of each step, mirrored if its right leg leads."""
        poses, plane = self.sampled(self.poses), self.sampled(self.plane)
        is_right = plane[:, SAMPLES // 2, None, :1] < 0
        return np.where(is_right, mirror(poses), poses), np.where(is_right, -plane, plane)


def find_steps(segment: Motion) -> Walk:
    """Find a continuous motion's steps, leaving out standing, starts, stops, sharp turns and back steps."""
    period, heading = segment.period * TIME_SCALE / segment.time_scale, segment.heading()
    poses = smooth(poses_of(segment), _SMOOTHING_TIME / period)
    plane = plane_of(spread_of(poses), period)
    dx, dy, _ = np.gradient(segment.pelvis, axis=0).T
    travel = np.cumsum(dx * np.cos(heading) + dy * np.sin(heading)) * LEG_LENGTH / segment.leg_length

    def is_step(start: float, end: float) -> bool:
        first, last = int(start), int(np.ceil(end))
        span = slice(first, last + 1)
        widest = np.abs(plane[span, 0]).max()
        return bool(
            DURATIONS[0] <= (end - start) * period <= DURATIONS[1]
            and widest >= _MIN_SPREAD
            and np.linalg.norm(plane[span], axis=1).min() >= _MIN_RADIUS * widest
            and np.ptp(heading[span]) <= _MAX_TURN
            and travel[last] - travel[first] >= _MIN_STEP_LENGTH
            and np.abs(poses[span, ANGLES.index("lean")]).max() <= _MAX_LEAN
        )

    steps = [ends for ends in itertools.pairwise(zero_crossings(plane[:, 0]).tolist()) if is_step(*ends)]
    if steps:
        _level_feet(poses, plane, np.round(steps).astype(int).ravel())
    return Walk(period, poses, plane, travel, steps)


def interpolate(values: Array, indices: Array) -> Array:
    """The rows of `values` at fractional indices, by linear interpolation."""
    before = np.clip(indices.astype(int), 0, len(values) - 2)
    fraction = (indices - before).reshape(indices.shape + (1,) * (values.ndim - 1))
    return (1 - fraction) * values[before] + fraction * values[before + 1]


def _level_feet(poses: Array, plane: Array, passing: Array) -> None:
    """Offset each ankle's angle, in place, so that its sole is level in mid-stance.

    Skeletons put the toe at any height, so the zero is found at the frames `passing`, where the thighs pass
    and the stance foot is surely flat.
    """
    soles = poses[:, side_columns("thigh")] - poses[:, side_columns("knee")] + poses[:, side_columns("ankle")]
    stance = (plane[passing, 1] > 0).astype(int)
    poses[:, side_columns("ankle")] -= [np.median(soles[passing[stance == side], side]) for side in range(2)]
