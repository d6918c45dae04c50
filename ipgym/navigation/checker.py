"""An independent check of a run, from its two tables alone.

It imports nothing of the planner's and uses other methods, so that the two cannot share a mistake.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

_SLACK = 1e-6  # for rounding
_Array = NDArray[Any]


class Findings(NamedTuple):
    """What `check` found in a run. A sound run has no step beyond a limit and no collision.

    Attributes:
        steps: How many footsteps there are.
        at_goal: How many walkers reached each of their goals in turn, and ended at the last.
        beyond_limits: For each limit that was broken, such as "step_length", how many steps broke it.
        in_holes: How many footsteps are in a hole.
        in_walls: In how many steps a foot or the torso enters a wall.
        overlapping: In how many steps a walker overlaps another.
    """

    steps: int
    at_goal: int
    beyond_limits: dict[str, int]
    in_holes: int
    in_walls: int
    overlapping: int


class RunTables(Protocol):
    """What the checker reads of a `Run`, which it must not import."""

    @property
    def scene(self) -> Any: ...
    @property
    def steps(self) -> _Array: ...
    @property
    def body(self) -> _Array: ...


class Bodies:
    """The five collision circles of every walker, at any time. A *piece* is a row of the run's `body`.

    Attributes:
        first: For each walker that moved, the index of its first piece.
        last: Likewise, of its last.
        ends: The time at which each piece ends.
        stance: For each piece, the index of its stance foot among the footprints.
        foot: The (x, y) of each footprint. `landed`, `side` and `heading` have its time, side and yaw.
    """

    def __init__(self, run: RunTables) -> None:
        self.rows, steps, limits = run.body, run.steps, run.scene.walker
        self.radii = np.array([limits.torso_depth / 2] * 3 + [limits.foot_radius] * 2)
        self.ends = self.rows["time"] + self.rows["duration"]
        self.first = np.flatnonzero(np.diff(self.rows["walker"], prepend=-1))
        self.last = np.flatnonzero(np.diff(self.rows["walker"], append=-1))
        self._shoulder = (limits.torso_width - limits.torso_depth) / 2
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
            across = side * limits.step_width / 2 * _left_of(np.array(trip.heading))
            stood = [(-np.inf, sign * side, *(trip.start + sign * across), trip.heading) for sign in (1, -1)]
            stepped = np.column_stack([own["time"], sides, own["x"], own["y"], own["heading"]])
            prints.append(np.vstack([stood, stepped]))
            times = self.rows["time"][first : last + 1] + _SLACK
            self.stance[first : last + 1] = offset + np.searchsorted(prints[-1][:, 0], times) - 1
            offset += len(prints[-1])
        table = np.vstack(prints)
        self.landed, self.side, self.foot, self.heading = table[:, 0], table[:, 1], table[:, 2:4], table[:, 4]

    def centre(self, pieces: _Array | slice, elapsed: _Array) -> _Array:
        """The (x, y) of the centre of mass, `elapsed` seconds into each piece."""
        time = elapsed[:, None]
        return self.start[pieces] + self.velocity[pieces] * time + self.acceleration[pieces] * time**2 / 2

    def circles(self, pieces: _Array, elapsed: _Array) -> _Array:
        """The centres, as (pieces, 5, 2): the torso's middle, its ends, the stance foot and the other."""
        middle, turned = self.centre(pieces, elapsed), elapsed / self.rows["duration"][pieces]
        arm = self._shoulder * _left_of(self.rows["facing"][pieces] + self.rows["turn"][pieces] * turned)
        feet = self.foot[self.stance[pieces]], self.foot[self.stance[pieces] - 1]
        return np.stack([middle, middle + arm, middle - arm, *feet], axis=1)

    def frames(self, period: float) -> Iterator[tuple[_Array, _Array]]:
        """Yield the pieces that are under way, and their circles, every `period` seconds."""
        pieces, last = self.first.copy(), self.last
        for time in np.arange(0, self.ends.max(initial=0), period):
            present = self.ends[last] > time
            if not present.any():  # Rounding can put the last frame at the very end.
                return
            pieces, last = pieces[present], last[present]
            while (is_over := self.ends[pieces] <= time).any():
                pieces = pieces + is_over
            yield pieces, self.circles(pieces, time - self.rows["time"][pieces])


def check(run: RunTables, period: float = 0.04) -> Findings:
    """Check a run's footsteps and paths against the walker's limits, the obstacles and each other.

    Args:
        run: A `Run`, as from `navigate`.
        period: The longest time between two collision tests of a walker, in s.

    Returns:
        The counts of steps, of walkers at their goals, and of each kind of fault.

    Example:
        >>> from ipgym.navigation import check, load_scene, navigate
        >>> findings = check(navigate(load_scene("doorway")))
        >>> findings.at_goal, findings.beyond_limits, findings.overlapping
        (2, {}, 0)
    """
    bodies, scene = Bodies(run), run.scene
    broken = {name: int(np.sum(~holds)) for name, holds in _check_limits(bodies, run) if not holds.all()}
    feet = bodies.foot[:, None]
    in_walls = _touching(feet, scene.walker.foot_radius, scene.walls)
    durations, pieces = bodies.rows["duration"], np.arange(len(bodies.rows))
    fractions = np.linspace(0, 1, int(durations.max(initial=0) / period) + 2)
    reach = _max_travel(bodies) + scene.walker.torso_width / 2
    near = pieces[_touching(bodies.start[:, None], reach, scene.walls)]
    torsos = np.hstack([bodies.circles(near, fraction * durations[near])[:, :3] for fraction in fractions])
    in_walls[bodies.stance[near[_touching(torsos, scene.walker.torso_depth / 2, scene.walls)]]] = True
    in_holes = _touching(feet, scene.walker.foot_radius, scene.holes)
    counts = (int(np.sum(faults)) for faults in (in_holes, in_walls, _overlapping(bodies, period)))
    return Findings(len(run.steps), _at_goal(bodies, run), broken, *counts)


def _left_of(angles: _Array) -> _Array:
    """The unit vectors that point to the left of these headings."""
    return np.stack([-np.sin(angles), np.cos(angles)], axis=-1)


def _norm(vectors: _Array) -> _Array:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _max_travel(bodies: Bodies) -> float:
    """An upper bound on how far any centre of mass goes in one piece."""
    time = bodies.rows["duration"]
    return np.max(_norm(bodies.velocity) * time + _norm(bodies.acceleration) * time**2 / 2, initial=0)


def _within(values: _Array, low: float, high: _Array | float) -> _Array:
    return (values >= low - _SLACK) & (values <= high + _SLACK)


def _check_limits(bodies: Bodies, run: RunTables) -> Iterator[tuple[str, _Array]]:
    """Yield the name of each limit, and whether each step keeps it."""
    rows, limits, trips = bodies.rows, run.scene.walker, run.scene.trips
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
    top_speed = np.array([trip.speed or limits.speed for trip in trips])[rows["walker"]]
    yield "speed", _within(np.maximum(_norm(bodies.velocity), _norm(final)), 0, top_speed)
    yield "speed_change", _within(abs(after["speed"] - before["speed"]), 0, limits.max_speed_change)
    yield "twist", _within(abs(after["facing"] - rows["axis"]), 0, limits.max_twist)

    new, axis = bodies.stance[lands], rows["axis"][lands]
    yield "a piece for each step", np.array([len(new) == len(run.steps)])
    side, reach = bodies.side[new], bodies.foot[new] - bodies.foot[new - 1]
    yield "alternation", side == -bodies.side[new - 1]
    yield "step_time", _within(duration[lands], limits.min_step_time, limits.max_step_time)
    yield "step_length", _within(_norm(reach), limits.min_step_length, limits.max_step_length)
    width = side * np.vecdot(reach, _left_of((axis + before["axis"][lands]) / 2))
    yield "step_width", _within(width, limits.min_step_width, limits.max_step_width)
    toe_out = side * (bodies.heading[new] - bodies.heading[new - 1])
    yield "turn", _within(toe_out, -limits.max_toe_in, limits.max_turn)

    outwards, forwards = side[:, None] * _left_of(axis), _left_of(axis - np.pi / 2)
    velocity, acceleration = bodies.velocity[lands], bodies.acceleration[lands]
    ahead, aside, bending = np.vecdot(velocity, forwards), np.vecdot(velocity, outwards), _norm(acceleration)
    yield "back_step", _within(ahead * duration[lands], -limits.back_step, np.inf)
    yield "heading", _within(side * (bodies.heading[new] - axis), 0, np.arctan2(abs(aside), ahead))
    # Rounding hides the apex of a piece that is all but straight. That is a stop, with its apex last.
    to_apex = np.divide(aside, bending, out=duration[lands].copy(), where=bending > _SLACK)
    misplaced = _norm(bodies.centre(lands, to_apex) + limits.step_width / 2 * outwards - bodies.foot[new])
    yield "parabola", misplaced + _norm(acceleration + bending[:, None] * outwards) < _SLACK


def _touching(points: _Array, radius: float, boxes: _Array) -> _Array:
    """For each row of (rows, points, 2), whether a circle about any of them enters a box."""
    touches, order = np.zeros(len(points), bool), np.argsort(points[:, 0, 0])
    xs, ys = points[order, 0].T
    spread = radius + abs(points - points[:, :1]).max(initial=0)
    for box in boxes:
        strip = slice(*np.searchsorted(xs, (box[0] - spread, box[2] + spread)))
        rows = order[strip][_within(ys[strip], box[1] - spread, box[3] + spread)]
        distances = _norm(points[rows] - points[rows].clip(box[:2], box[2:]))
        touches[rows] |= (distances < radius - _SLACK).any(axis=1)
    return touches


def _overlapping(bodies: Bodies, period: float) -> _Array:
    """For each footprint, whether its walker overlaps another while it stands on it."""
    overlaps = np.zeros(len(bodies.foot), bool)
    for pieces, circles in bodies.frames(period):
        extent = _norm(circles - circles[:, :1]).max() + bodies.radii.max()
        pairs = KDTree(circles[:, 0], balanced_tree=False).query_pairs(2 * extent, output_type="ndarray")
        apart = _norm(circles[pairs[:, 0], :, None] - circles[pairs[:, 1], None])
        meet = (apart < np.add.outer(bodies.radii, bodies.radii) - _SLACK).any(axis=(1, 2))
        overlaps[bodies.stance[pieces[pairs[meet]]]] = True
    return overlaps


def _at_goal(bodies: Bodies, run: RunTables) -> int:
    """How many walkers came within the radius of each goal in turn, and ended at the last."""
    places, walkers = bodies.centre(slice(None), bodies.rows["duration"]), bodies.rows["walker"]
    count, bounds = 0, np.searchsorted(walkers, np.arange(len(run.scene.trips) + 1))
    for number, trip in enumerate(run.scene.trips):
        path = np.vstack([trip.start, places[bounds[number] : bounds[number + 1]]])
        for goal in trip.goals:
            is_near = _within(_norm(path - goal), 0, trip.radius)
            path = path[np.argmax(is_near) :] if is_near.any() else np.full((1, 2), np.inf)
        count += bool(is_near[-1])
    return count
