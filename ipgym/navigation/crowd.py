"""Running a scene, by prioritised planning: walkers plan one at a time, as their plans run out."""

import dataclasses
import heapq
import time
from collections.abc import Callable

import numpy as np

from ipgym.core.errors import check_count
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed
from ipgym.navigation.collision import MARGIN, box_distance, hits_others, make_step_grid, set_bounds, wall_gap
from ipgym.navigation.ground import Ground, boxes_near, make_ground, widest_crossing
from ipgym.navigation.pedestrian import Pedestrian
from ipgym.navigation.planner import is_landing, plan_radius, standing_step, walker_record
from ipgym.navigation.scene import Scene, Trip
from ipgym.navigation.step import FOREVER, STEP, wait
from ipgym.navigation.traffic import Traffic
from ipgym.navigation.walker import Walker

_START_FAULTS = (None, "start_in_wall", "start_in_hole", "start_on_walker")
_CROSSING_TOLERANCE = 0.02  # metres: walkers whose widest crossings differ by no more share one `Ground`


@dataclasses.dataclass(frozen=True, eq=False)
class Run:
    """What happened in a scene. `navigate` returns one. Units are m, s and rad, in the world frame.

    Attributes:
        scene: The scene that was run.
        outcomes: For each walker, "arrived" or why it did not: "start_in_wall", "start_in_hole",
            "start_on_walker", "unreachable", "no_route_found", "stuck" or "out_of_time".
        steps: A structured array with a record for each footstep, by walker and then by time. Its fields are
            `walker` (from 0), `time` of landing, `foot` ("left" or "right"), `x`, `y` and `heading`.
        body: Likewise, a record for each parabola of a walker's centre of mass, and each wait. From `time`,
            for `duration`, that `walker` is at (`x`, `y`) + (`vx`, `vy`) t + (`ax`, `ay`) t² / 2. `axis` is
            the parabola's orientation, and the torso turns evenly from `facing` by `turn`.
        plans: How many searches were run.
        generated: How many nodes they generated in all.
        expanded: How many nodes they expanded in all.
        seconds: The processor time that the run took.
    """

    scene: Scene
    outcomes: list[str]
    steps: Array
    body: Array
    plans: int
    generated: int
    expanded: int
    seconds: float

    @property
    def duration(self) -> float:
        """The simulated time until the last walker finished, in s."""
        return float(np.max(self.body["time"] + self.body["duration"], initial=0))


def navigate(scene: Scene, seed: int = 0, progress: Callable[[int], object] | None = None) -> Run:
    """Walk every walker of a scene to its goals, around the obstacles and each other.

    Args:
        scene: As from `load_scene`, or made by hand.
        seed: For the random choices of when and where a walker gives way.
        progress: Is called as each walker finishes, with how many have finished so far.

    Returns:
        Everyone's footsteps, paths and outcomes.

    Example:
        >>> from ipgym.navigation import load_scene, navigate
        >>> navigate(load_scene("doorway")).outcomes
        ['arrived', 'arrived']
    """
    began, random = time.process_time(), np.random.default_rng(check_count("seed", seed, 0))
    crowd, plans, generated, expanded = _Crowd(scene), 0, 0, 0
    people = [crowd.admit(number, trip) for number, trip in enumerate(scene.trips)]
    queue = [(0.0, number) for number, person in enumerate(people) if person.status is None]
    while queue:
        now, number = heapq.heappop(queue)
        person = people[number]
        if person.status is None and now < scene.time_limit:
            others = crowd.traffic.near(number, person.position, now)
            result = person.replan(boxes_near(person.ground, person.position, crowd.reach), others, random)
            plans, generated, expanded = plans + 1, generated + result.generated, expanded + result.expanded
            if len(person.ahead):
                crowd.traffic.publish(number, person.position, person.ahead)
            person.walk(scene.time_limit)
            heapq.heappush(queue, (person.time, number))
        else:
            crowd.traffic.remove(number)
            if progress:
                progress(len(people) - len(queue))
    outcomes = [person.status or "out_of_time" for person in people]
    return Run(scene, outcomes, *_tables(people), plans, generated, expanded, time.process_time() - began)


class _Crowd:
    """What a scene's walkers share: their published plans, and the limits and the ground for each speed."""

    def __init__(self, scene: Scene) -> None:
        self._walker = scene.walker
        speeds = sorted({trip.speed or scene.walker.speed for trip in scene.trips})
        walkers = [dataclasses.replace(scene.walker, speed=speed) for speed in speeds]
        self._limits = {walker.speed: walker_record(walker) for walker in walkers}
        self._grounds = _grounds(scene, walkers)
        self.traffic, self.reach = Traffic(len(scene.trips), walkers[-1]), plan_radius(walkers[-1])

    def admit(self, number: int, trip: Trip) -> Pedestrian:
        """Place a walker at its start.

        One that cannot set out has a status at once, and is in nobody's way.
        """
        start, heading, side = complex(*trip.start), trip.heading or 0.0, 1 - 2 * (number % 2)
        foot = start + side * 1j * np.exp(1j * heading) * self._walker.step_width / 2
        standing = standing_step(foot, heading, side, self._walker).repeat(2)
        speed = trip.speed or self._walker.speed
        limits, ground = self._limits[speed], self._grounds[speed]
        boxes = boxes_near(ground, start, 3.0)
        fault = _START_FAULTS[_check_start(standing, limits, boxes, self.traffic.near(number, start, 0.0))]
        person = Pedestrian(trip, limits, ground, standing)
        person.status = fault or person.find_route()
        if person.status is None:
            self.traffic.publish(number, start, person.ahead)
        return person


def _grounds(scene: Scene, walkers: list[Walker]) -> dict[float, Ground]:
    """A `Ground` for each speed, since faster walkers cross wider holes.

    `walkers` come slowest first, and similar ones share.
    """
    grounds, crossed = {}, -np.inf
    for walker in walkers:
        widest = widest_crossing(walker) if len(scene.holes) else 0.0
        if widest > crossed + _CROSSING_TOLERANCE:
            ground, crossed = make_ground(np.asarray(scene.walls), np.asarray(scene.holes), walker), widest
        grounds[walker.speed] = ground
    return grounds


@kernel
def _check_start(standing: Array, boxed: Boxed, boxes: Array, others: Array) -> int:
    """Make the second step of `standing` an endless wait, and test it for collisions.

    Returns the index in `_START_FAULTS` of what is wrong with standing there.
    """
    walker, step = boxed[()], standing[1]
    wait(step, standing[0], FOREVER)
    set_bounds(step, walker)
    if wall_gap(step, walker, boxes) < MARGIN - 1e-9:
        return 1
    for box in boxes:
        if min(box_distance(box, step.foot), box_distance(box, step.prev_foot)) < walker.foot_radius:
            return 1 if box.is_wall else 2
    return 3 if hits_others(step, walker, make_step_grid(others, step.start), MARGIN) else 0


def _tables(people: list[Pedestrian]) -> tuple[Array, Array]:
    """The `steps` and the `body` of a `Run`."""
    walks = [b"".join(person.walked) for person in people]
    walker = np.repeat(np.arange(len(walks)), [len(walk) // STEP.itemsize for walk in walks])
    moves = np.frombuffer(b"".join(walks), STEP)
    lands = is_landing(moves)
    landings = moves[lands]
    steps = {
        "walker": walker[lands],
        "time": landings["time"],
        "foot": np.where(landings["side"] > 0, "left", "right"),
        "x": landings["foot"].real,
        "y": landings["foot"].imag,
        "heading": landings["heading"],
    }
    body = {"walker": walker, "time": moves["time"], "duration": moves["duration"]}
    for prefix, name in (("", "start"), ("v", "velocity"), ("a", "acceleration")):
        body |= {f"{prefix}x": moves[name].real, f"{prefix}y": moves[name].imag}
    body |= {name: moves[name] for name in ("axis", "facing", "turn")}
    return _records(steps), _records(body)


def _records(columns: dict[str, Array]) -> Array:
    """A structured array with these columns."""
    return np.rec.fromarrays(list(columns.values()), names=list(columns)).view(np.ndarray)  # type: ignore
