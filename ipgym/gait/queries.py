"""From a path in the polar space to whole poses: the three queries of Southern, Guo, Liu and Zhang."""

import itertools
import operator
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_count, check_names, check_number
from ipgym.core.records import Array
from ipgym.gait.database import Database
from ipgym.gait.polar import passings, smooth, to_plane, to_polar
from ipgym.gait.poses import ANGLES, both, mirror, spread_of
from ipgym.gait.steps import DURATIONS, SAMPLES, read_between

METHODS = ("nearest", "icp", "mls")

_SHARES = np.linspace(0, 1, SAMPLES)
_NEAR = 0.05  # radians: matches that are nearer than this weigh about the same
_TIMING = 2.0  # radians: what a whole step's difference in time counts for, beside a distance in the plane
_ITERATIONS = 6
_FINE_SHARES = np.linspace(0, 1, 4 * SAMPLES)
_BANDWIDTH = 0.04  # of a step


def rebuild(
    database: Database,
    polar: ArrayLike,
    period: float,
    method: str = "mls",
    neighbours: int = 16,
    smoothing: float = 0.02,
) -> Array:
    """The poses, with a column for each of `ANGLES`, whose thighs follow a path.

    Args:
        polar: (r, phi) for each frame.
        period: The seconds between frames.
        method: "nearest" neighbours, "icp" for iterative closest point, or "mls" for moving least squares.
        neighbours: How many steps are blended; for "nearest", how many samples.
        smoothing: The deviation in seconds of the Gaussian that smooths the result. 0 turns it off.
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
        pieces = _pieces(plane[:, 0], points, period)
        poses = np.concatenate([_blend(database, piece, neighbours, project) for piece in pieces])
    poses = np.where(is_right, mirror(poses), poses)
    poses[:, both("thigh")] += np.outer(plane[:, 0] - spread_of(poses), (0.5, -0.5))
    return smooth(poses, smoothing / period)


def mean_cycle(database: Database, polar: Array, period: float) -> Array:
    """What the queries must beat: the mean of all steps, played in time with each step of the path."""
    plane = to_plane(polar)
    is_right = plane[:, :1] < 0
    shares = np.concatenate(list(_pieces(plane[:, 0], np.where(is_right, -plane, plane), period)))[:, 2]
    poses = read_between(database.poses.mean(axis=0), shares / _TIMING * (SAMPLES - 1))
    return np.where(is_right, mirror(poses), poses)


def _nearest_samples(database: Database, points: Array, count: int) -> Array:
    distances, samples = _look_up(database, points, count)
    found = database.poses.reshape(-1, len(ANGLES))[samples]
    return np.einsum("fn,fna->fa", _weights(distances), found)


def _look_up(database: Database, points: Array, count: int) -> tuple[Array, Array]:
    return database.tree.query(points, np.arange(min(count, database.tree.n)) + 1)


def _weights(distances: Array) -> Array:
    weights = 1 / (distances**2 + _NEAR**2)
    return weights / weights.sum(axis=-1, keepdims=True)


def _pieces(spread: Array, points: Array, period: float) -> Iterator[Array]:
    """The path's steps, with the time as a third coordinate. Where a step is not whole, phi stands for it."""
    longest = int(np.ceil(DURATIONS[1] / period))
    edges = [-np.inf, *passings(spread), np.inf]
    firsts = [0, *np.flatnonzero(np.diff(spread >= 0)) + 1, len(spread)]
    for (start, end), (first, stop) in zip(
        itertools.pairwise(edges), itertools.pairwise(firsts), strict=True
    ):
        if 0 < end - start <= longest:
            shares = (np.arange(first, stop) - start) / (end - start)
        else:
            shares = to_polar(points[first:stop])[:, 1] / np.pi + 0.5
        piece = np.column_stack([points[first:stop], _TIMING * np.clip(shares, 0, 1)])
        yield from np.split(piece, range(longest, len(piece), longest))


def _blend(database: Database, piece: Array, count: int, project: Callable[..., Array]) -> Array:
    """The mean of the poses that a piece of the path finds on each of the steps nearest to it."""
    candidates = np.unique(_look_up(database, piece[:, :2], count)[1] // SAMPLES)
    in_time = read_between(database.plane[candidates].swapaxes(0, 1), piece[:, 2] / _TIMING * (SAMPLES - 1))
    distances = np.sqrt(np.mean(np.sum((in_time - piece[:, None, :2]) ** 2, axis=-1), axis=0))
    nearest = np.argsort(distances, kind="stable")[:count]
    steps = candidates[nearest]
    times = np.broadcast_to(_TIMING * _SHARES[:, None], (len(steps), SAMPLES, 1))
    poses = project(np.concatenate([database.plane[steps], times], axis=-1), database.poses[steps], piece)
    return np.einsum("n,nfa->fa", _weights(distances[nearest]), poses)


def _iterative_closest_point(curves: Array, poses: Array, piece: Array) -> Array:
    """Move, turn and scale the piece in the plane until it lies on each curve, and take the closest poses."""
    fine = read_between(curves.swapaxes(0, 1), _FINE_SHARES * (SAMPLES - 1)).swapaxes(0, 1)
    targets, source = fine[..., 0] + 1j * fine[..., 1], piece[:, 0] + 1j * piece[:, 1]
    lateness = (piece[:, 2, None] - _TIMING * _FINE_SHARES) ** 2
    centred = source - source.mean()
    extent = np.mean(np.abs(centred) ** 2) + _NEAR**2  # A piece that has no extent is only moved.
    moved = np.tile(source, (len(curves), 1))
    for _ in range(_ITERATIONS):
        closest = np.argmin(np.abs(moved[..., None] - targets[:, None]) ** 2 + lateness, axis=-1)
        matched = np.take_along_axis(targets, closest, axis=1)
        factor = (np.mean(matched * centred.conj(), axis=1, keepdims=True) + _NEAR**2) / extent
        moved = matched.mean(axis=1, keepdims=True) + factor * centred
    return np.array(list(map(read_between, poses, _FINE_SHARES[closest] * (SAMPLES - 1))))


def _moving_least_squares(curves: Array, poses: Array, piece: Array) -> Array:
    """Project each point onto the line that fits a curve near it, again and again, and fit the pose there."""
    shares = np.tile(piece[:, 2] / _TIMING, (len(curves), 1))
    for _ in range(_ITERATIONS):
        value, slope = _local_line(shares)
        tangents = slope @ curves
        along = np.sum((piece - value @ curves) * tangents, axis=-1) / np.sum(tangents**2, axis=-1)
        shares = np.clip(shares + np.clip(along, -_BANDWIDTH, _BANDWIDTH), 0, 1)
    return _local_line(shares)[0] @ poses


def _local_line(shares: Array) -> tuple[Array, Array]:
    """The weights on a step's samples that give the value and slope of its best line near each share."""
    offsets = _SHARES - shares[..., None]
    weights = np.exp(-((offsets / _BANDWIDTH) ** 2) / 2)
    weights /= weights.sum(axis=-1, keepdims=True)
    mean = np.sum(weights * offsets, axis=-1, keepdims=True)
    slope = weights * (offsets - mean) / np.sum(weights * (offsets - mean) ** 2, axis=-1, keepdims=True)
    return weights - mean * slope, slope
