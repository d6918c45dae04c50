"""Running a scene. Walkers plan one at a time, in the order in which their plans run out."""

import dataclasses
import heapq
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from ipgym.core.errors import check_count
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed
from ipgym.navigation.collision import MARGIN, box_distance, enclose, file_others, hits_others, wall_gap
from ipgym.navigation.crossings import widest_crossing
from ipgym.navigation.ground import Ground, boxes_near, make_ground
from ipgym.navigation.pedestrian import Pedestrian
from ipgym.navigation.planner import is_landing, limits_of, reach_of, standing_on
from ipgym.navigation.scene import Scene, Trip
from ipgym.navigation.step import FOREVER, STEP, wait
from ipgym.navigation.traffic import Traffic
from ipgym.navigation.walker import Walker

_FAULTS = (None, "start_in_wall", "start_in_hole", "start_on_walker")
_SIMILAR = 0.02  # metres of the widest hole that a stride crosses


@dataclasses.dataclass(frozen=True, eq=False)
class Run:
    scene: Scene
    outcomes: list[str]
    """For each walker: `arrived`, or why it did not."""
    steps: Array
    """A record for each footstep, by walker and then by time: walker, time, foot, x, y, heading."""
    body: Array
    """A record for each parabola of a centre of mass, and each wait, in the same order."""
    plans: int
    generated: int
    """Nodes, over all the plans."""
    expanded: int
    seconds: float
    """Of processor time."""

    @property
    def duration(self) -> float:
        return float(np.max(self.body["time"] + self.body["duration"], initial=0))


def navigate(scene: Scene, seed: int = 0, progress: Callable[[int], Any] | None = None) -> Run:
    """Walk everyone to their goals. `progress` is told how many have finished."""
    began, random = time.process_time(), np.random.default_rng(check_count("seed", seed, 0))
    crowd, plans, generated, expanded = _Crowd(scene), 0, 0, 0
    people = [crowd.admit(number, trip) for number, trip in enumerate(scene.trips)]
    queue = [(0.0, number) for number, person in enumerate(people) if person.status is None]
    while queue:
        now, number = heapq.heappop(queue)
        person = people[number]
        if person.status is None and now < scene.time_limit:
            others = crowd.traffic.near(number, person.position, now)
            outcome = person.replan(boxes_near(person.ground, person.position, crowd.reach), others, random)
            plans, generated, expanded = plans + 1, generated + outcome.generated, expanded + outcome.expanded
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
    def __init__(self, scene: Scene) -> None:
        self._walker = scene.walker
        speeds = sorted({trip.speed or scene.walker.speed for trip in scene.trips})
        walkers = [dataclasses.replace(scene.walker, speed=speed) for speed in speeds]
        self._limits = {walker.speed: limits_of(walker) for walker in walkers}
        self._grounds = _grounds(scene, walkers)
        self.traffic, self.reach = Traffic(len(scene.trips), walkers[-1]), reach_of(walkers[-1])

    def admit(self, number: int, trip: Trip) -> Pedestrian:
        """One that cannot set out has a status at once, and is never in anyone's way."""
        start, heading, side = complex(*trip.start), trip.heading or 0.0, 1 - 2 * (number % 2)
        foot = start + side * 1j * np.exp(1j * heading) * self._walker.step_width / 2
        standing = standing_on(foot, heading, side, self._walker).repeat(2)
        speed = trip.speed or self._walker.speed
        limits, ground = self._limits[speed], self._grounds[speed]
        boxes = boxes_near(ground, start, 3.0)
        fault = _FAULTS[_stand(standing, limits, boxes, self.traffic.near(number, start, 0.0))]
        person = Pedestrian(trip, limits, ground, standing)
        person.status = fault or person.find_route()
        if person.status is None:
            self.traffic.publish(number, start, person.ahead)
        return person


def _grounds(scene: Scene, walkers: list[Walker]) -> dict[float, Ground]:
    """By speed, since faster walkers cross wider holes. They come slowest first, and similar ones share."""
    grounds, crossed = {}, -np.inf
    for walker in walkers:
        widest = widest_crossing(walker) if len(scene.holes) else 0.0
        if widest > crossed + _SIMILAR:
            ground, crossed = make_ground(scene.walls, scene.holes, walker), widest
        grounds[walker.speed] = ground
    return grounds


@kernel
def _stand(standing: Array, boxed: Boxed, boxes: Array, others: Array) -> int:
    """Make the second step a wait for ever. Returns what is wrong with standing there, in `_FAULTS`."""
    walker, step = boxed[()], standing[1]
    wait(step, standing[0], FOREVER)
    enclose(step, walker)
    if wall_gap(step, walker, boxes) < MARGIN - 1e-9:
        return 1
    for box in boxes:
        if min(box_distance(box, step.foot), box_distance(box, step.behind)) < walker.foot_radius:
            return 1 if box.is_wall else 2
    return 3 if hits_others(step, walker, file_others(others, step.start), MARGIN) else 0


def _tables(people: list[Pedestrian]) -> tuple[Array, Array]:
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
    return np.rec.fromarrays(list(columns.values()), names=list(columns)).view(np.ndarray)  # type: ignore
