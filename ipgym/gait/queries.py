"""From a path in the phase plane to whole poses: the three queries of Southern, Guo, Liu and Zhang.

A *phase* here is the fraction of a step's time that has passed, from 0 to 1.
"""

import itertools
import operator
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_count, check_names, check_number
from ipgym.core.records import Array
from ipgym.gait.database import Database
from ipgym.gait.polar import smooth, to_plane, to_polar, zero_crossings
from ipgym.gait.poses import ANGLES, mirror, side_columns, spread_of
from ipgym.gait.steps import DURATIONS, SAMPLES, interpolate

METHODS = ("nearest", "icp", "mls")

_PHASES = np.linspace(0, 1, SAMPLES)
_NEAR = 0.05  # radians: matches that are nearer than this weigh about the same
_PHASE_WEIGHT = 2.0  # radians: the distance in the plane that a phase difference of a whole step counts for
_ITERATIONS = 6
_FINE_PHASES = np.linspace(0, 1, 4 * SAMPLES)
_BANDWIDTH = 0.04  # of a step


def rebuild(
    database: Database,
    polar: ArrayLike,
    period: float,
    method: str = "mls",
    neighbours: int = 16,
    smoothing: float = 0.02,
) -> Array:
    """Reconstruct whole-body poses from the motion of the thighs alone, by blending a database's steps.

    Args:
        database: The steps to blend.
        polar: (frames, 2): the path of the thighs as (r, phi) in rad, like an env's `gait_polar`. The left
            thigh's angle minus the right's is r cos(phi), and phi grows by pi in each step.
        period: The time between frames, in s.
        method: "nearest" neighbours, "icp" for iterative closest point, or "mls" for moving least squares.
        neighbours: How many steps are blended; for "nearest", how many samples.
        smoothing: The standard deviation of the Gaussian that smooths the result, in s. 0 turns it off.

    Returns:
        The poses in rad, with a row for each frame and a column for each of `ANGLES`.

    Example:
        >>> import numpy as np
        >>> from ipgym.gait import load_database, rebuild
        >>> phi = np.arange(200) * 0.02 * np.pi / 0.55  # a step every 0.55 s
        >>> polar = np.column_stack([np.full(200, 0.7), phi])
        >>> rebuild(load_database("people.npz"), polar, period=0.02).shape
        (200, 26)
    """
    check_names("query", [method], METHODS)
    check_number("period", period, 1e-4, 1)
    check_count("neighbours", neighbours, 1, 256)
    check_number("smoothing", smoothing, 0, 1)
    if not (frames := operator.length_hint(polar)):
        raise InputError("the path must have an (r, phi) for each of one or more frames")
    plane = to_plane(check_array("the path's (r, phi)", polar, (frames, 2)))

    is_right = plane[:, :1] < 0
    points = np.where(is_right, -plane, plane)
    if method == "nearest":
        poses = _nearest_samples(database, points, neighbours)
    else:
        project = _iterative_closest_point if method == "icp" else _moving_least_squares
        pieces = _split_steps(plane[:, 0], points, period)
        poses = np.concatenate([_blend(database, piece, neighbours, project) for piece in pieces])
    poses = np.where(is_right, mirror(poses), poses)
    poses[:, side_columns("thigh")] += np.outer(plane[:, 0] - spread_of(poses), (0.5, -0.5))
    return smooth(poses, smoothing / period)


def mean_cycle(database: Database, polar: Array, period: float) -> Array:
    """The baseline that the queries must beat: the mean of all steps, in time with each step of the path."""
    plane = to_plane(polar)
    is_right = plane[:, :1] < 0
    pieces = _split_steps(plane[:, 0], np.where(is_right, -plane, plane), period)
    phases = np.concatenate(list(pieces))[:, 2]
    poses = interpolate(database.poses.mean(axis=0), phases / _PHASE_WEIGHT * (SAMPLES - 1))
    return np.where(is_right, mirror(poses), poses)


def _nearest_samples(database: Database, points: Array, count: int) -> Array:
    """For each point, the weighted mean of the poses of the `count` nearest samples."""
    distances, samples = _query_tree(database, points, count)
    found = database.poses.reshape(-1, len(ANGLES))[samples]
    return np.einsum("fn,fna->fa", _weights(distances), found)


def _query_tree(database: Database, points: Array, count: int) -> tuple[Array, Array]:
    """The distances and the flat indices of the `count` samples nearest to each point."""
    return database.tree.query(points, np.arange(min(count, database.tree.n)) + 1)


def _weights(distances: Array) -> Array:
    """Inverse-square weights that sum to 1 along the last axis."""
    weights = 1 / (distances**2 + _NEAR**2)
    return weights / weights.sum(axis=-1, keepdims=True)


def _split_steps(spread: Array, points: Array, period: float) -> Iterator[Array]:
    """Cut a path into steps, each with its weighted phase as a third coordinate.

    Where a step is not whole, its phase is taken from phi.
    """
    longest = int(np.ceil(DURATIONS[1] / period))
    step_spans = itertools.pairwise([-np.inf, *zero_crossings(spread), np.inf])
    frame_spans = itertools.pairwise([0, *np.flatnonzero(np.diff(spread >= 0)) + 1, len(spread)])
    for (start, end), (first, stop) in zip(step_spans, frame_spans, strict=True):
        if 0 < end - start <= longest:
            phases = (np.arange(first, stop) - start) / (end - start)
        else:
            phases = to_polar(points[first:stop])[:, 1] / np.pi + 0.5
        piece = np.column_stack([points[first:stop], _PHASE_WEIGHT * np.clip(phases, 0, 1)])
        yield from np.split(piece, range(longest, len(piece), longest))


def _blend(database: Database, piece: Array, count: int, project: Callable[..., Array]) -> Array:
    """The weighted mean of the poses that a piece of the path finds on each of the `count` nearest steps."""
    candidates = np.unique(_query_tree(database, piece[:, :2], count)[1] // SAMPLES)
    samples = piece[:, 2] / _PHASE_WEIGHT * (SAMPLES - 1)
    at_same_phase = interpolate(database.plane[candidates].swapaxes(0, 1), samples)
    distances = np.sqrt(np.mean(np.sum((at_same_phase - piece[:, None, :2]) ** 2, axis=-1), axis=0))
    nearest = np.argsort(distances, kind="stable")[:count]
    steps = candidates[nearest]
    times = np.broadcast_to(_PHASE_WEIGHT * _PHASES[:, None], (len(steps), SAMPLES, 1))
    poses = project(np.concatenate([database.plane[steps], times], axis=-1), database.poses[steps], piece)
    return np.einsum("n,nfa->fa", _weights(distances[nearest]), poses)


def _iterative_closest_point(curves: Array, poses: Array, piece: Array) -> Array:
    """Move, turn and scale the piece in the plane until it lies on each curve, and take the closest poses."""
    fine = interpolate(curves.swapaxes(0, 1), _FINE_PHASES * (SAMPLES - 1)).swapaxes(0, 1)
    targets, source = fine[..., 0] + 1j * fine[..., 1], piece[:, 0] + 1j * piece[:, 1]
    phase_cost = (piece[:, 2, None] - _PHASE_WEIGHT * _FINE_PHASES) ** 2
    centred = source - source.mean()
    extent = np.mean(np.abs(centred) ** 2) + _NEAR**2  # A piece that has no extent is only moved.
    moved = np.tile(source, (len(curves), 1))
    for _ in range(_ITERATIONS):
        closest = np.argmin(np.abs(moved[..., None] - targets[:, None]) ** 2 + phase_cost, axis=-1)
        matched = np.take_along_axis(targets, closest, axis=1)
        factor = (np.mean(matched * centred.conj(), axis=1, keepdims=True) + _NEAR**2) / extent
        moved = matched.mean(axis=1, keepdims=True) + factor * centred
    return np.array(list(map(interpolate, poses, _FINE_PHASES[closest] * (SAMPLES - 1))))


def _moving_least_squares(curves: Array, poses: Array, piece: Array) -> Array:
    """Project each point onto the line that fits a curve near it, again and again, and fit the pose there."""
    phases = np.tile(piece[:, 2] / _PHASE_WEIGHT, (len(curves), 1))
    for _ in range(_ITERATIONS):
        value, slope = _local_linear_fit(phases)
        tangents = slope @ curves
        along = np.sum((piece - value @ curves) * tangents, axis=-1) / np.sum(tangents**2, axis=-1)
        phases = np.clip(phases + np.clip(along, -_BANDWIDTH, _BANDWIDTH), 0, 1)
    return _local_linear_fit(phases)[0] @ poses


def _local_linear_fit(phases: Array) -> tuple[Array, Array]:
    """Weights on a step's samples that give the value and slope of its local linear fit at each phase."""
    offsets = _PHASES - phases[..., None]
    weights = np.exp(-((offsets / _BANDWIDTH) ** 2) / 2)
    weights /= weights.sum(axis=-1, keepdims=True)
    mean = np.sum(weights * offsets, axis=-1, keepdims=True)
    slope = weights * (offsets - mean) / np.sum(weights * (offsets - mean) ** 2, axis=-1, keepdims=True)
    return weights - mean * slope, slope
