"""A scene for navigation: its walls, its holes, and who walks where."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_count, check_number
from ipgym.core.records import Array
from ipgym.navigation.ground import MAX_COORDINATE, check_boxes, check_point, find_blocker, make_ground
from ipgym.navigation.walker import Walker

MAX_WALKERS = 10_000
MAX_GOALS = 100
Place = Sequence[float]
"""A point (x, y), or a box (xmin, ymin, xmax, ymax) in which one is drawn at random."""
Boxes = Array | Sequence[Sequence[float]]
"""Rows of (xmin, ymin, xmax, ymax)."""


@dataclasses.dataclass(frozen=True)
class Trip:
    """One walker's journey: it stands at `start`, stops at each goal in turn, and vanishes at the last.

    Attributes:
        start: The (x, y) of its centre of mass, in m.
        goals: One or more points (x, y), in m.
        heading: Its yaw from the x axis at the start, in rad. By default it faces its first goal.
        radius: How near each goal it must stop, in m.
        speed: Its preferred and highest speed, in m/s. By default it is that of the scene's walker.
    """

    start: Sequence[float]
    goals: Sequence[Sequence[float]]
    heading: float | None = None
    radius: float = 0.5
    speed: float | None = None

    def __post_init__(self) -> None:
        check_count("the number of goals", len(self.goals), 1, MAX_GOALS)
        start, (first, *_) = check_point("start", self.start), [check_point("goal", g) for g in self.goals]
        check_number("radius", self.radius, 0.05, MAX_COORDINATE)
        if self.heading is None:
            object.__setattr__(self, "heading", float(np.angle(first - start)))
        check_number("heading, in radians,", self.heading, -7, 7)
        if self.speed is not None:
            check_number("speed", self.speed, 0.1, 3)


@dataclasses.dataclass(frozen=True, eq=False)
class Scene:
    """Walkers, and the obstacles among which `navigate` steers them.

    Attributes:
        trips: One for each walker.
        walls: Boxes that neither a torso nor a foot may touch, as rows of (xmin, ymin, xmax, ymax) in m. They
            are stored as an array.
        holes: Boxes in which no foot may land, likewise. A torso may pass over them.
        walker: The size and the step limits that all the walkers share.
        time_limit: After how long the run ends, in simulated s.
        name: For the picture and the summary.

    Example:
        >>> from ipgym.navigation import Scene, Trip, navigate
        >>> scene = Scene([Trip(start=(0, 0), goals=[(5, 0)])], walls=[(2, -1, 2.2, 1)])
        >>> navigate(scene).outcomes
        ['arrived']
    """

    trips: Sequence[Trip]
    walls: Boxes = ()
    holes: Boxes = ()
    walker: Walker = dataclasses.field(default_factory=Walker)
    time_limit: float = 1000
    name: str = "scene"

    def __post_init__(self) -> None:
        check_count("the number of walkers", len(self.trips), 1, MAX_WALKERS)
        check_number("time_limit", self.time_limit, 1, 3600)
        for name in ("walls", "holes"):
            object.__setattr__(self, name, check_boxes(name, getattr(self, name)))


class PointSampler:
    """Draws random points that are clear of walls and holes, and starts that are also clear of each other."""

    def __init__(self, walls: Array, holes: Array, walker: Walker, seed: int) -> None:
        self.random = np.random.default_rng(check_count("seed", seed, 0))
        self._ground = make_ground(np.vstack([walls, holes]), np.empty((0, 4)), walker)
        self._spacing = max(walker.torso_width, walker.step_width + 2 * walker.foot_radius) + 0.3
        self._taken: dict[tuple[int, int], list[complex]] = {}

    def point(self, place: Place, is_start: bool = False) -> tuple[float, float]:
        """Draw a free point in a box. A `place` that is a point is returned as it is.

        Later starts keep clear of a start.
        """
        for _ in range(1000):
            x, y = self.random.uniform(place[:2], place[2:]).tolist() if len(place) == 4 else place
            point, column, row = complex(x, y), math.floor(x / self._spacing), math.floor(y / self._spacing)
            cells = itertools.product((column - 1, column, column + 1), (row - 1, row, row + 1))
            near = (other for cell in cells for other in self._taken.get(cell, ()))
            is_crowded = is_start and any(abs(point - other) < self._spacing for other in near)
            if len(place) == 2 or not (is_crowded or find_blocker(self._ground, 1.0, point, point) >= 0):
                if is_start:
                    self._taken.setdefault((column, row), []).append(point)
                return x, y
        rule = f"walkers stand {self._spacing:g} m apart," if is_start else "a goal must be"
        raise InputError(f"there is no room left in {list(place)}: {rule} clear of walls and holes")

    def group(self, count: int, start: Place, goals: Sequence[Place], **options: Any) -> list[Trip]:
        """Draw `count` trips. The options are those of a `Trip`, and the heading may be "random"."""
        check_count("the number of goals", len(goals), 1, MAX_GOALS)
        trips = []
        for _ in range(count):
            drawn = {"heading": self.random.uniform(-math.pi, math.pi)}
            chosen = options | drawn if options.get("heading") == "random" else options
            trips.append(Trip(self.point(start, True), [self.point(goal) for goal in goals], **chosen))
        return trips
