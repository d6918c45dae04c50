"""Checks a run from its two tables alone. It imports nothing of the planner's, and works in other ways."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

_SLACK = 1e-6  # for rounding
_Array = NDArray[Any]


class Findings(NamedTuple):
    """Counts of steps, except for `at_goal`, which counts walkers."""

    steps: int
    at_goal: int
    beyond_limits: dict[str, int]
    """By limit; only those that were broken."""
    in_holes: int
    in_walls: int
    overlapping: int


class Bodies:
    """The five circles of every walker, at any time. A piece is a row of the run's `body`."""

    def __init__(self, run: Any) -> None:
        self.rows, steps, size = run.body, run.steps, run.scene.walker
        self.radii = np.array([size.torso_depth / 2] * 3 + [size.foot_radius] * 2)
        self.ends = self.rows["time"] + self.rows["duration"]
        self.first = np.flatnonzero(np.diff(self.rows["walker"], prepend=-1))
        self.last = np.flatnonzero(np.diff(self.rows["walker"], append=-1))
        self._shoulder = (size.torso_width - size.torso_depth) / 2
        self.start, self.velocity, self.acceleration = (
            np.column_stack([self.rows[f"{kind}x"], self.rows[f"{kind}y"]]) for kind in ("", "v", "a")
        )
        # Each walker's footprints begin with the two that it stood on, the one that moves first in front.
        prints, self.stance = [np.empty((0, 5))], np.empty(len(self.rows), int)
        offset, bounds = 0, np.searchsorted(steps["walker"], np.arange(len(run.scene.trips) + 1))
        for first, last in zip(self.first, self.last, strict=True):
            number = self.rows["walker"][first]
            trip, own = run.scene.trips[number], steps[bounds[number] : bounds[number + 1]]
            sides = np.where(own["foot"] == "left", 1, -1)
            side = sides[0] if len(own) else 1
            across = side * size.step_width / 2 * _left_of(np.array(trip.heading))
            stood = [(-np.inf, sign * side, *(trip.start + sign * across), trip.heading) for sign in (1, -1)]
            prints.append(
                np.vstack([stood, np.column_stack([own["time"], sides, own["x"], own["y"], own["heading"]])])
            )
            times = self.rows["time"][first : last + 1] + _SLACK
            self.stance[first : last + 1] = offset + np.searchsorted(prints[-1][:, 0], times) - 1
            offset += len(prints[-1])
        table = np.vstack(prints)
        self.landed, self.side, self.foot, self.heading = table[:, 0], table[:, 1], table[:, 2:4], table[:, 4]

    def centre(self, pieces: Any, elapsed: _Array) -> _Array:
        time = elapsed[:, None]
        return self.start[pieces] + self.velocity[pieces] * time + self.acceleration[pieces] * time**2 / 2

    def circles(self, pieces: _Array, elapsed: _Array) -> _Array:
        """(pieces, 5, 2): the middle of the torso, the shoulders, the stance foot and the other."""
        middle, turned = self.centre(pieces, elapsed), elapsed / self.rows["duration"][pieces]
        arm = self._shoulder * _left_of(self.rows["facing"][pieces] + self.rows["turn"][pieces] * turned)
        feet = self.foot[self.stance[pieces]], self.foot[self.stance[pieces] - 1]
        return np.stack([middle, middle + arm, middle - arm, *feet], axis=1)

    def frames(self, period: float) -> Iterator[tuple[_Array, _Array]]:
        """The pieces under way, and their circles, every `period` seconds."""
        pieces, last = self.first.copy(), self.last
        for time in np.arange(0, self.ends.max(initial=0), period):
            present = self.ends[last] > time
            if not present.any():  # Rounding can put the last frame at the very end.
                return
            pieces, last = pieces[present], last[present]
            while (is_over := self.ends[pieces] <= time).any():
                pieces = pieces + is_over
            yield pieces, self.circles(pieces, time - self.rows["time"][pieces])


def check(run: Any, period: float = 0.04) -> Findings:
    """Bodies are compared with walls and with each other at least every `period` seconds."""
    bodies, scene = Bodies(run), run.scene
    broken = {name: int(np.sum(~holds)) for name, holds in _limits(bodies, run) if not holds.all()}
    feet = bodies.foot[:, None]
    in_walls = _touching(feet, scene.walker.foot_radius, scene.walls)
    durations, pieces = bodies.rows["duration"], np.arange(len(bodies.rows))
    shares = np.linspace(0, 1, int(durations.max(initial=0) / period) + 2)
    near = pieces[
        _touching(bodies.start[:, None], _travel(bodies) + scene.walker.torso_width / 2, scene.walls)
    ]
    torsos = np.concatenate(
        [bodies.circles(near, share * durations[near])[:, :3] for share in shares], axis=1
    )
    in_walls[bodies.stance[near[_touching(torsos, scene.walker.torso_depth / 2, scene.walls)]]] = True
    in_holes = _touching(feet, scene.walker.foot_radius, scene.holes)
    counts = (int(np.sum(faults)) for faults in (in_holes, in_walls, _overlapping(bodies, period)))
    return Findings(len(run.steps), _at_goal(bodies, run), broken, *counts)


def _left_of(angles: _Array) -> _Array:
    return np.stack([-np.sin(angles), np.cos(angles)], axis=-1)


def _norm(vectors: _Array) -> _Array:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _travel(bodies: Bodies) -> float:
    """No centre of mass goes further in one piece."""
    time = bodies.rows["duration"]
    return np.max(_norm(bodies.velocity) * time + _norm(bodies.acceleration) * time**2 / 2, initial=0)


def _within(values: _Array, low: Any, high: Any) -> _Array:
    return (values >= low - _SLACK) & (values <= high + _SLACK)


def _limits(bodies: Bodies, run: Any) -> Iterator[tuple[str, _Array]]:
    """Each limit, and whether each step keeps it."""
    rows, size, trips = bodies.rows, run.scene.walker, run.scene.trips
    every, duration = slice(None), rows["duration"]
    final = bodies.velocity + bodies.acceleration * duration[:, None]
    lands = abs(bodies.landed[bodies.stance] - rows["time"]) < _SLACK
    ends_at_apex = abs(np.vecdot(final, _left_of(rows["axis"]))) < 1e-9
    after = {
        "place": bodies.centre(every, duration),
        "time": bodies.ends,
        "speed": np.where(ends_at_apex, 0, _norm(final)),  # A step that ends there ends at rest.
        "facing": rows["facing"] + rows["turn"],
        "axis": rows["axis"],
    }
    before = {name: np.roll(values, 1, axis=0) for name, values in after.items()}
    for first in bodies.first:
        trip = trips[rows["walker"][first]]
        before["place"][first], before["time"][first], before["speed"][first] = trip.start, 0, 0
        before["facing"][first] = before["axis"][first] = trip.heading
    gaps = _norm(before["place"] - bodies.start) + abs(before["time"] - rows["time"])
    yield "continuity", gaps + abs(before["facing"] - rows["facing"]) < _SLACK
    top = np.array([trip.speed or size.speed for trip in trips])[rows["walker"]]
    yield "speed", _within(np.maximum(_norm(bodies.velocity), _norm(final)), 0, top)
    yield "speed_change", _within(abs(after["speed"] - before["speed"]), 0, size.max_speed_change)
    yield "twist", _within(abs(after["facing"] - rows["axis"]), 0, size.max_twist)

    new, axis = bodies.stance[lands], rows["axis"][lands]
    yield "a piece for each step", np.array([len(new) == len(run.steps)])
    side, reach = bodies.side[new], bodies.foot[new] - bodies.foot[new - 1]
    yield "alternation", side == -bodies.side[new - 1]
    yield "step_time", _within(duration[lands], size.min_step_time, size.max_step_time)
    yield "step_length", _within(_norm(reach), size.min_step_length, size.max_step_length)
    width = side * np.vecdot(reach, _left_of((axis + before["axis"][lands]) / 2))
    yield "step_width", _within(width, size.min_step_width, size.max_step_width)
    yield (
        "turn",
        _within(side * (bodies.heading[new] - bodies.heading[new - 1]), -size.max_toe_in, size.max_turn),
    )

    outwards, forwards = side[:, None] * _left_of(axis), _left_of(axis - np.pi / 2)
    velocity, acceleration = bodies.velocity[lands], bodies.acceleration[lands]
    ahead, aside, push = np.vecdot(velocity, forwards), np.vecdot(velocity, outwards), _norm(acceleration)
    yield "back_step", _within(ahead * duration[lands], -size.back_step, np.inf)
    yield "heading", _within(side * (bodies.heading[new] - axis), 0, np.arctan2(abs(aside), ahead))
    # Rounding hides the apex of a piece that is all but straight. That is a stop, with its apex last.
    to_apex = np.divide(aside, push, out=duration[lands].copy(), where=push > _SLACK)
    misplaced = _norm(bodies.centre(lands, to_apex) + size.step_width / 2 * outwards - bodies.foot[new])
    yield "parabola", misplaced + _norm(acceleration + push[:, None] * outwards) < _SLACK


def _touching(points: _Array, radius: float, boxes: _Array) -> _Array:
    """For each row of (rows, points, 2), whether a circle about any of them enters a box."""
    touches, order = np.zeros(len(points), bool), np.argsort(points[:, 0, 0])
    xs, ys = points[order, 0].T
    spread = radius + abs(points - points[:, :1]).max(initial=0)
    for box in boxes:
        strip = slice(*np.searchsorted(xs, (box[0] - spread, box[2] + spread)))
        rows = order[strip][_within(ys[strip], box[1] - spread, box[3] + spread)]
        touches[rows] |= (_norm(points[rows] - points[rows].clip(box[:2], box[2:])) < radius - _SLACK).any(
            axis=1
        )
    return touches


def _overlapping(bodies: Bodies, period: float) -> _Array:
    overlaps = np.zeros(len(bodies.foot), bool)
    for pieces, circles in bodies.frames(period):
        extent = _norm(circles - circles[:, :1]).max() + bodies.radii.max()
        pairs = KDTree(circles[:, 0], balanced_tree=False).query_pairs(2 * extent, output_type="ndarray")
        apart = _norm(circles[pairs[:, 0], :, None] - circles[pairs[:, 1], None])
        meet = (apart < np.add.outer(bodies.radii, bodies.radii) - _SLACK).any(axis=(1, 2))
        overlaps[bodies.stance[pieces[pairs[meet]]]] = True
    return overlaps


def _at_goal(bodies: Bodies, run: Any) -> int:
    """Those who came within the radius of each goal in turn, and ended at the last."""
    places, walkers = bodies.centre(slice(None), bodies.rows["duration"]), bodies.rows["walker"]
    count, bounds = 0, np.searchsorted(walkers, np.arange(len(run.scene.trips) + 1))
    for number, trip in enumerate(run.scene.trips):
        path = np.vstack([trip.start, places[bounds[number] : bounds[number + 1]]])
        for goal in trip.goals:
            is_near = _within(_norm(path - goal), 0, trip.radius)
            path = path[np.argmax(is_near) :] if is_near.any() else np.full((1, 2), np.inf)
        count += bool(is_near[-1])
    return count
