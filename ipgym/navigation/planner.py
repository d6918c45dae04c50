"""Footsteps for one walker, from the measured state of a real body."""

import dataclasses
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_names, check_number
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, box, record
from ipgym.navigation.actions import top_speed
from ipgym.navigation.collision import LEEWAY, MARGIN, file_others, is_free, wall_gap
from ipgym.navigation.ground import boxes_near, check_boxes, check_point, make_ground
from ipgym.navigation.route import Failure, find_route
from ipgym.navigation.search import Task, search
from ipgym.navigation.step import HALT, STEP, STRIDE, SWAY, WAIT, bearing, clip, start, unit
from ipgym.navigation.walker import Walker

Foot = Literal["left", "right"]
Status = Literal["arrived", "arriving", "under_way", "blocked", "start_in_wall", "start_in_hole"] | Failure
_GREED = 1.5  # the heuristic's weight
_SIDES = {"left": 1, "right": -1}


class Footstep(NamedTuple):
    time: float
    """When it lands, in seconds from now."""
    foot: Foot
    x: float
    y: float
    heading: float
    """Radians from the x axis, continuous with the stance foot's."""


class Plan(NamedTuple):
    steps: tuple[Footstep, ...]
    """The feet alternate, beginning with the one that is not the stance foot. The last steps are a stop."""
    status: Status
    """With steps: they stop at the goal (`arriving`) or short of it (`under_way`). With none: the reason."""


class Planner:
    """Plans among fixed walls and holes, each given as xmin, ymin, xmax, ymax. It keeps no state."""

    def __init__(self, walls: ArrayLike = (), holes: ArrayLike = (), walker: Walker | None = None) -> None:
        if not isinstance(walker, Walker | None):
            raise InputError(f"walker must be a Walker, such as Walker(speed=1); got {walker!r}")
        self.walker = walker or Walker()
        self._walls, self._holes = check_boxes("walls", walls), check_boxes("holes", holes)
        self._ground = make_ground(self._walls, self._holes, self.walker)
        self._limits = limits_of(self.walker)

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
        """The next footsteps towards `goal`, in the world frame.

        Args:
            goal: x, y.
            stance: The foot that bears the body. The other one lands next.
            foot: The stance foot's x, y and heading.
            position: The centre of mass's x, y. By default it stands beside the foot.
            velocity: The centre of mass's. Its forward part limits the speed of the first stride.
            remaining: Seconds until the next foot lands. By default, the usual step time.
            radius: How near the goal the centre of mass must stop.
        """
        check_names("stance foot", [stance], _SIDES)
        x, y, heading = check_array("foot", foot, (3,))
        remaining = (
            self.walker.step_time if remaining is None else check_number("remaining", remaining, 0, 60)
        )
        radius, target = check_number("radius", radius, 0.01), check_point("goal", goal)
        now = standing_on(check_point("foot", (x, y)), heading, _SIDES[stance], self.walker)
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
        boxes = boxes_near(self._ground, here, reach_of(self.walker))
        roots = _lead_ins(now, self._limits, moving, max(remaining, 0.01), route[0], boxes)
        if not len(roots):
            return Plan((), "blocked")
        task = Task(route, max(radius - abs(route[-1] - target), 0.01), False, MARGIN, _GREED)
        outcome = search(roots, self._limits, task, boxes, np.empty(0, STEP))
        landings = outcome.steps[is_landing(outcome.steps)]
        steps = tuple(
            Footstep(time, "left" if side > 0 else "right", place.real, place.imag, angle)
            for place, time, angle, side in landings[["foot", "time", "heading", "side"]].tolist()
        )
        if outcome.arrives:
            return Plan(steps, "arriving" if steps else "arrived")
        return Plan(steps, "under_way" if steps else "blocked")


def limits_of(walker: Walker) -> Boxed:
    return box(record(**dataclasses.asdict(walker)))


def reach_of(walker: Walker) -> float:
    """How far from its start any part of a plan can be."""
    braking = np.ceil(walker.speed / walker.max_speed_change)
    time = walker.horizon + (2 + braking) * walker.max_step_time
    return float(walker.speed * time + max(walker.torso_width / 2, walker.step_width + walker.foot_radius))


def is_landing(steps: Array) -> Array:
    return (steps["kind"] == STRIDE) | (steps["kind"] == HALT)


def _is_inside(boxes: Array, point: complex) -> bool:
    place = (point.real, point.imag)
    return bool(((boxes[:, :2] < place) & (place < boxes[:, 2:])).all(axis=1).any())


def standing_on(foot: complex, heading: float, side: int, walker: Walker) -> Array:
    """One step, which ends at time 0 with the walker at rest and its feet together."""
    step = np.zeros(1, STEP)
    across = -side * 1j * np.exp(1j * heading) * walker.step_width
    step["kind"], step["side"], step["clearance"] = WAIT, side, MARGIN
    step["time"], step["duration"], step["foot"], step["behind"] = -1, 1, foot, foot + across
    step["start"] = step["end"] = foot + across / 2
    for name in ("axis", "facing", "course", "low", "high", "heading"):
        step[name] = heading
    return step


@kernel
def _lead_ins(
    measured: Array, boxed: Boxed, velocity: complex, remaining: float, target: complex, boxes: Array
) -> Array:
    """The ways to finish the present step, at the speeds that the body can change to."""
    walker, now, roots, count = boxed[()], measured[0], np.empty(8, STEP), 0
    top, here = top_speed(walker, walker.step_time), now.start
    nobody = file_others(np.empty(0, STEP), here)
    present = clip((velocity * unit(-now.axis)).real, 0.0, top)
    aimed = clip(SWAY - now.side * bearing(target - here, now.axis), SWAY / 4, min(0.5, walker.max_turn))
    start(roots[0], now, walker, 0.0, 0.0, remaining)
    gap = min(wall_gap(now, walker, boxes), wall_gap(roots[0], walker, boxes))
    now.clearance = min(MARGIN, gap - LEEWAY)
    fastest, slowest = (
        min(present + walker.max_speed_change, top),
        max(present - walker.max_speed_change, 0.0),
    )
    for share in (1.0, 0.66, 0.33, 0.0):
        for sway in (aimed, SWAY):
            speed = slowest + share * (fastest - slowest)
            start(roots[count], now, walker, speed, sway if speed > 0 else 0.0, remaining)
            count += is_free(roots[count], walker, boxes, nobody)
    return roots[:count]
