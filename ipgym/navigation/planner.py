"""Footstep planning for one walker, from the measured state of a real robot."""

import dataclasses
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_names, check_number
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, box, record
from ipgym.core.vectors import clamp
from ipgym.navigation.actions import top_speed
from ipgym.navigation.collision import LEEWAY, MARGIN, is_free, make_step_grid, wall_gap
from ipgym.navigation.geometry import bearing, unit
from ipgym.navigation.ground import boxes_near, check_boxes, check_point, make_ground
from ipgym.navigation.route import Failure, find_route
from ipgym.navigation.search import SearchTask, search
from ipgym.navigation.step import HALT, STEP, STRIDE, SWAY, WAIT, start
from ipgym.navigation.walker import Walker

Foot = Literal["left", "right"]
Status = Literal["arrived", "arriving", "under_way", "blocked", "start_in_wall", "start_in_hole"] | Failure
_HEURISTIC_WEIGHT = 1.5
_SIDES = {"left": 1, "right": -1}


class Footstep(NamedTuple):
    """One planned landing of a foot, in the world frame.

    Attributes:
        time: When it lands, in s from now.
        foot: "left" or "right".
        x: Of the foot's centre, in m.
        y: Of the foot's centre, in m.
        heading: The foot's yaw from the x axis, in rad. It is not wrapped, but continuous with the stance
            foot's.
    """

    time: float
    foot: Foot
    x: float
    y: float
    heading: float


class Plan(NamedTuple):
    """The result of `Planner.plan`.

    Attributes:
        steps: The footsteps. The feet alternate, beginning with the one that is not the stance foot, and the
            last steps are a stop.
        status: With steps, "arriving" if they stop at the goal, or "under_way" if short of it. With none, the
            reason: "arrived", "blocked", "unreachable", "no_route_found", "start_in_wall" or "start_in_hole".
    """

    steps: tuple[Footstep, ...]
    status: Status


class Planner:
    """Plans footsteps among fixed walls and holes. It keeps no state, so call `plan` at every step.

    Args:
        walls: Boxes that neither the torso nor a foot may touch, as rows of (xmin, ymin, xmax, ymax) in m.
        holes: Boxes in which no foot may land, likewise. The torso may pass over them.
        walker: The robot's size and the limits on its steps. By default they are a person's.

    Attributes:
        walker: The `Walker` that it plans for.

    Example:
        >>> from ipgym.navigation import Planner, Walker
        >>> planner = Planner(walls=[(2, -1, 2.2, 1)], walker=Walker(speed=0.6))
        >>> steps, status = planner.plan((8, 0), stance="left", foot=(0, 0.1, 0))
        >>> steps[0].foot, status
        ('right', 'under_way')
    """

    def __init__(self, walls: ArrayLike = (), holes: ArrayLike = (), walker: Walker | None = None) -> None:
        if not isinstance(walker, Walker | None):
            raise InputError(f"walker must be a Walker, such as Walker(speed=1); got {walker!r}")
        self.walker = walker or Walker()
        self._walls, self._holes = check_boxes("walls", walls), check_boxes("holes", holes)
        self._ground = make_ground(self._walls, self._holes, self.walker)
        self._limits = walker_record(self.walker)

    def plan(
        self,
        goal: ArrayLike,
        *,
        stance: Foot,
        foot: ArrayLike,
        position: ArrayLike | None = None,
        velocity: ArrayLike = (0, 0),
        remaining: float | None = None,
        radius: float = 0.2,
    ) -> Plan:
        """Plan the next footsteps towards a goal. Everything is in the world frame.

        Args:
            goal: (x, y), in m.
            stance: The foot that carries the robot, "left" or "right". The other one lands next.
            foot: The stance foot's x and y in m, and its heading from the x axis in rad.
            position: The (x, y) of the centre of mass, in m. By default it stands beside the foot.
            velocity: The (x, y) velocity of the centre of mass, in m/s. Its forward part limits the speed of
                the first stride.
            remaining: The time until the next foot lands, in s. By default it is the walker's `step_time`.
            radius: How near the goal the centre of mass must stop, in m.

        Returns:
            The footsteps up to the walker's `horizon` and a stop, and a status.
        """
        check_names("stance foot", [stance], _SIDES)
        x, y, heading = check_array("foot", foot, (3,))
        remaining = self.walker.step_time if remaining is None else remaining
        remaining = check_number("remaining", remaining, 0, 60)
        radius, target = check_number("radius", radius, 0.01), check_point("goal", goal)
        now = standing_step(check_point("foot", (x, y)), heading, _SIDES[stance], self.walker)
        is_there = abs(now["end"][0] - target) <= radius
        if position is not None:
            now["start"] = now["end"] = check_point("position", position)
        here, moving = complex(now["end"][0]), check_point("velocity", velocity)
        if _is_inside(self._walls, here):
            return Plan((), "start_in_wall")
        if is_there and abs(here - target) <= radius and abs(moving) < 0.1:
            return Plan((), "arrived")
        route = find_route(self._ground, here, target, radius)
        if isinstance(route, str):
            return Plan((), "start_in_hole" if _is_inside(self._holes, complex(x, y)) else route)
        boxes = boxes_near(self._ground, here, plan_radius(self.walker))
        roots = _root_steps(now, self._limits, moving, max(remaining, 0.01), route[0], boxes)
        if not len(roots):
            return Plan((), "blocked")
        radius = max(radius - abs(route[-1] - target), 0.01)  # The route may end beside the goal.
        task = SearchTask(route, radius, False, MARGIN, _HEURISTIC_WEIGHT)
        result = search(roots, self._limits, task, boxes, np.empty(0, STEP))
        landings = result.steps[is_landing(result.steps)]
        steps = tuple(
            Footstep(time, "left" if side > 0 else "right", place.real, place.imag, angle)
            for place, time, angle, side in landings[["foot", "time", "heading", "side"]].tolist()
        )
        if result.arrives:
            return Plan(steps, "arriving" if steps else "arrived")
        return Plan(steps, "under_way" if steps else "blocked")


def walker_record(walker: Walker) -> Boxed:
    """A walker's fields as a boxed record, for kernels."""
    return box(record(**dataclasses.asdict(walker)))


def plan_radius(walker: Walker) -> float:
    """How far from its start any part of a plan can be, in m."""
    braking = np.ceil(walker.speed / walker.max_speed_change)
    time = walker.horizon + (2 + braking) * walker.max_step_time
    return float(walker.speed * time + max(walker.torso_width / 2, walker.step_width + walker.foot_radius))


def is_landing(steps: Array) -> Array:
    """For each `STEP` record, whether a foot lands as it begins."""
    return (steps["kind"] == STRIDE) | (steps["kind"] == HALT)


def _is_inside(boxes: Array, point: complex) -> bool:
    place = (point.real, point.imag)
    return bool(((boxes[:, :2] < place) & (place < boxes[:, 2:])).all(axis=1).any())


def standing_step(foot: complex, heading: float, side: int, walker: Walker) -> Array:
    """An array of one step, which ends at time 0 with the walker at rest on `foot` and its feet together."""
    step = np.zeros(1, STEP)
    across = -side * 1j * np.exp(1j * heading) * walker.step_width
    step["kind"], step["side"], step["clearance"] = WAIT, side, MARGIN
    step["time"], step["duration"], step["foot"], step["prev_foot"] = -1, 1, foot, foot + across
    step["start"] = step["end"] = foot + across / 2
    for name in ("axis", "facing", "course", "low", "high", "heading"):
        step[name] = heading
    return step


@kernel
def _root_steps(
    measured: Array, boxed: Boxed, velocity: complex, remaining: float, target: complex, boxes: Array
) -> Array:
    """The roots of the search: the free ways to finish the present step, at the speeds within reach.

    `measured` holds one step, which ends at the robot's present state.
    """
    walker, now, roots, count = boxed[()], measured[0], np.empty(8, STEP), 0
    top, here = top_speed(walker, walker.step_time), now.start
    no_others = make_step_grid(np.empty(0, STEP), here)
    forward_speed = clamp((velocity * unit(-now.axis)).real, 0.0, top)
    aimed = clamp(SWAY - now.side * bearing(target - here, now.axis), SWAY / 4, min(0.5, walker.max_turn))
    start(roots[0], now, walker, 0.0, 0.0, remaining)
    gap = min(wall_gap(now, walker, boxes), wall_gap(roots[0], walker, boxes))
    now.clearance = min(MARGIN, gap - LEEWAY)
    fastest = min(forward_speed + walker.max_speed_change, top)
    slowest = max(forward_speed - walker.max_speed_change, 0.0)
    for fraction in (1.0, 0.66, 0.33, 0.0):
        for sway in (aimed, SWAY):
            speed = slowest + fraction * (fastest - slowest)
            start(roots[count], now, walker, speed, sway if speed > 0 else 0.0, remaining)
            count += is_free(roots[count], walker, boxes, no_others)
    return roots[:count]
