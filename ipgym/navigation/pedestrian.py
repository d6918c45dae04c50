"""One member of a crowd: it follows its route, replans as it goes, and gives way when it is held up."""

import cmath
import itertools
import math

import numpy as np

from ipgym.core.records import Array, Boxed
from ipgym.navigation.ground import Ground, find_blocker
from ipgym.navigation.route import Failure, find_route
from ipgym.navigation.scene import Trip
from ipgym.navigation.search import SearchResult, SearchTask, next_waypoint, search
from ipgym.navigation.step import FOREVER
from ipgym.navigation.traffic import lane_angle

_HEURISTIC_WEIGHT = 2.0
_LANE_LOOKAHEAD = 7.0  # metres to the point that it aims at to keep in lane
_REPLAN_FRACTION = 0.2  # of the horizon, which it walks before it plans again
_END_MARGIN = 0.02  # metres kept from others where a plan ends
_SIGHT_INFLATION = 0.5  # A point is in sight if the line to it clears each box by this fraction of its berth.
_MIN_PROGRESS = 0.3  # metres nearer along the route that count as progress
_PATIENCE = (2.0, 6.0)  # the range of seconds without progress after which it gives way
_GIVE_WAY_TIME = (2.0, 4.0)  # the range of seconds for which it does
_STUCK_TIME = 120.0  # seconds without progress after which it is taken out


class Pedestrian:
    """One walker of a crowd, as it goes.

    Args:
        trip: Its start and its goals.
        limits: Its `Walker`, as a boxed record.
        ground: The obstacles, inflated for that walker.
        standing: Two steps: one that ends at time 0, and an endless wait.

    Attributes:
        ahead: The steps of its plan that it has yet to take.
        walked: The bytes of the `STEP` records that it has taken.
        status: Its outcome, or None while it is still on its way.
    """

    def __init__(self, trip: Trip, limits: Boxed, ground: Ground, standing: Array) -> None:
        self.limits, self.ground, self._radius = limits, ground, trip.radius
        self._goals = [complex(*goal) for goal in trip.goals]
        self._last, self.ahead = standing[:1], standing[1:]
        self.time, self.position = 0.0, complex(standing["end"][0])
        self.status: str | None = None
        self.walked: list[bytes] = []
        self._route = self._give_way_route = np.empty(0, np.complex128)
        self._best_distance, self._arrives = math.inf, False
        self._progress_time = self._gives_way_at = self._resumes_at = 0.0

    def find_route(self) -> Failure | None:
        """Find the coarse path to the next goal. Returns None, or why there is no path."""
        route = find_route(self.ground, self.position, self._goals[0], self._radius)
        if isinstance(route, str):
            return route
        self._route = route
        return None

    def replan(self, boxes: Array, others: Array, random: np.random.Generator) -> SearchResult:
        """Search for a new plan among the nearby boxes and other walkers' steps.

        If the search finds nothing, the old plan stands: it is safe, since others have kept off it.
        """
        self._follow_route(boxes)
        self._watch_progress(random)
        gives_way = self.time < self._resumes_at
        if gives_way:
            route, radius, vanishes = self._give_way_route, 0.3, False
        else:
            radius = max(self._radius - abs(self._route[-1] - self._goals[0]), 0.01)
            route, vanishes = self._in_lane(others), len(self._goals) == 1
        task = SearchTask(route, radius, vanishes, _END_MARGIN, _HEURISTIC_WEIGHT)
        result = search(self._last, self.limits, task, boxes, others)
        if len(result.steps):
            self.ahead, self._arrives = result.steps[1:], result.arrives and not gives_way
        return result

    def walk(self, time_limit: float) -> None:
        """Take the first steps of the plan, or all that there is time for if it ends at a goal.

        If only the endless wait is left, it stands for one step's time.
        """
        times, durations = self.ahead["time"], self.ahead["duration"]
        until = math.inf if self._arrives else self.time + _REPLAN_FRACTION * float(self.limits["horizon"])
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
        elif self.time > self._progress_time + _STUCK_TIME:
            self.status = "stuck"

    def _next_goal(self) -> None:
        self._goals.pop(0)
        self._arrives, self._best_distance = False, math.inf
        self.status = self.find_route() if self._goals else "arrived"

    def _follow_route(self, boxes: Array) -> None:
        """Drop the waypoints that it no longer needs, and find a new route if the next is out of sight."""
        if len(self._route) > 1:
            self._route = self._route[next_waypoint(self._route, 0, self.position, boxes) :]
        while len(self._route) > 1 and find_blocker(self.ground, 1.0, self.position, self._route[1]) < 0:
            self._route = self._route[1:]
        if find_blocker(self.ground, _SIGHT_INFLATION, self.position, self._route[0]) >= 0:
            self.find_route()

    def _in_lane(self, others: Array) -> Array:
        """The route, led by a point to one side of it if the traffic ahead calls for that."""
        offset = complex(self._route[0]) - self.position
        if abs(offset) > _LANE_LOOKAHEAD:
            angle = lane_angle(others, self.position, offset / abs(offset), self.time)
            while abs(angle) > 0.05:
                lane = self.position + cmath.rect(_LANE_LOOKAHEAD, cmath.phase(offset) + angle)
                if find_blocker(self.ground, 1.0, self.position, lane) < 0:
                    return np.concatenate([[lane], self._route])
                angle /= 2
        return self._route

    def _watch_progress(self, random: np.random.Generator) -> None:
        """Note any progress, or after a while without it pick a place nearby at which to give way."""
        points = [self.position, *self._route.tolist()]
        remaining = sum(abs(after - before) for before, after in itertools.pairwise(points))
        if remaining < self._best_distance - _MIN_PROGRESS:
            self._best_distance, self._progress_time = remaining, self.time
            self._gives_way_at = self.time + random.uniform(*_PATIENCE)
        elif self.time > self._gives_way_at:
            backwards = np.angle(self.position - points[1])
            for turn, distance in random.uniform((-2, 0.8), (2, 2), (10, 2)):
                aside = self.position + distance * np.exp(1j * (backwards + turn))
                if find_blocker(self.ground, _SIGHT_INFLATION, self.position, aside) < 0:
                    self._give_way_route = np.array([aside])
                    self._resumes_at = self.time + random.uniform(*_GIVE_WAY_TIME)
                    self._gives_way_at = self._resumes_at + random.uniform(*_PATIENCE)
                    break
