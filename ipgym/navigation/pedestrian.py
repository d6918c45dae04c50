"""One member of a crowd: it follows its route, replans as it goes, and gives way when it is held up."""

import cmath
import itertools
import math

import numpy as np

from ipgym.core.records import Array, Boxed
from ipgym.navigation.ground import Ground, blocker
from ipgym.navigation.route import Failure, find_route
from ipgym.navigation.scene import Trip
from ipgym.navigation.search import Outcome, Task, next_waypoint, search
from ipgym.navigation.step import FOREVER
from ipgym.navigation.traffic import lane_angle

_GREED = 2.0  # the heuristic's weight
_LANE = 7.0  # metres to the point that it aims at to keep in lane
_FOLLOWED = 0.2  # of the horizon, before it plans again
_ROOM = 0.02  # metres kept from others where a plan ends
_SIGHT = 0.5  # A point is in sight if the line to it keeps this share of each box's berth.
_PROGRESS = 0.3  # metres
_PATIENCE = (2.0, 6.0)  # seconds without progress, after which it gives way
_GIVING_WAY = (2.0, 4.0)  # seconds
_DESPAIR = 120.0  # seconds without progress


class Pedestrian:
    def __init__(self, trip: Trip, limits: Boxed, ground: Ground, standing: Array) -> None:
        """`standing` is two steps: one that ends at time 0, and a wait for ever."""
        self.limits, self.ground, self._radius = limits, ground, trip.radius
        self._goals = [complex(*goal) for goal in trip.goals]
        self._last, self.ahead = standing[:1], standing[1:]
        self.time, self.position = 0.0, complex(standing["end"][0])
        self.status: str | None = None
        self.walked: list[bytes] = []
        self._route = self._aside = np.empty(0, np.complex128)
        self._nearest, self._progressed, self._gives_way_at, self._resumes_at = math.inf, 0.0, 0.0, 0.0
        self._arrives = False

    def find_route(self) -> Failure | None:
        route = find_route(self.ground, self.position, self._goals[0], self._radius)
        if isinstance(route, str):
            return route
        self._route = route
        return None

    def replan(self, boxes: Array, others: Array, random: np.random.Generator) -> Outcome:
        """If the search finds nothing, the old plan stands: it is safe, since others have kept off it."""
        self._follow_route(boxes)
        self._watch_progress(random)
        gives_way = self.time < self._resumes_at
        if gives_way:
            task = Task(self._aside, 0.3, False, _ROOM, _GREED)
        else:
            radius = max(self._radius - abs(self._route[-1] - self._goals[0]), 0.01)
            task = Task(self._in_lane(others), radius, len(self._goals) == 1, _ROOM, _GREED)
        outcome = search(self._last, self.limits, task, boxes, others)
        if len(outcome.steps):
            self.ahead, self._arrives = outcome.steps[1:], outcome.arrives and not gives_way
        return outcome

    def walk(self, time_limit: float) -> None:
        """Take the first steps of the plan, or all that there is time for if it ends at a goal."""
        times, durations = self.ahead["time"], self.ahead["duration"]
        until = math.inf if self._arrives else self.time + _FOLLOWED * float(self.limits["horizon"])
        count = np.count_nonzero((times < min(until, time_limit)) & (durations < FOREVER))
        if count:
            taken, self.ahead = self.ahead[:count], self.ahead[count:]
        elif len(self.ahead):
            taken = self.ahead.copy()
            taken["time"], taken["duration"] = self.time, self.limits["step_time"]
        if count or len(self.ahead):
            self.walked.append(taken.tobytes())
            self._last, last = taken[-1:], taken[-1]
            self.time, self.position = float(last["time"] + last["duration"]), complex(last["end"])
        if self._arrives and self.time < time_limit:
            self._next_goal()
        elif self.time > self._progressed + _DESPAIR:
            self.status = "stuck"

    def _next_goal(self) -> None:
        self._goals.pop(0)
        self._arrives, self._nearest = False, math.inf
        self.status = self.find_route() if self._goals else "arrived"

    def _follow_route(self, boxes: Array) -> None:
        if len(self._route) > 1:
            self._route = self._route[next_waypoint(self._route, 0, self.position, boxes) :]
        while len(self._route) > 1 and blocker(self.ground, 1.0, self.position, self._route[1]) < 0:
            self._route = self._route[1:]
        if blocker(self.ground, _SIGHT, self.position, self._route[0]) >= 0:
            self.find_route()

    def _in_lane(self, others: Array) -> Array:
        """The route, led by a point to one side of it if the traffic ahead calls for that."""
        way = complex(self._route[0]) - self.position
        if abs(way) > _LANE:
            angle = lane_angle(others, self.position, way / abs(way), self.time)
            while abs(angle) > 0.05:
                lane = self.position + cmath.rect(_LANE, cmath.phase(way) + angle)
                if blocker(self.ground, 1.0, self.position, lane) < 0:
                    return np.concatenate([[lane], self._route])
                angle /= 2
        return self._route

    def _watch_progress(self, random: np.random.Generator) -> None:
        points = [self.position, *self._route.tolist()]
        remaining = sum(abs(after - before) for before, after in itertools.pairwise(points))
        if remaining < self._nearest - _PROGRESS:
            self._nearest, self._progressed = remaining, self.time
            self._gives_way_at = self.time + random.uniform(*_PATIENCE)
        elif self.time > self._gives_way_at:
            backwards = np.angle(self.position - points[1])
            for turn, distance in random.uniform((-2, 0.8), (2, 2), (10, 2)):
                aside = self.position + distance * np.exp(1j * (backwards + turn))
                if blocker(self.ground, _SIGHT, self.position, aside) < 0:
                    self._aside, self._resumes_at = (
                        np.array([aside]),
                        self.time + random.uniform(*_GIVING_WAY),
                    )
                    self._gives_way_at = self._resumes_at + random.uniform(*_PATIENCE)
                    break
