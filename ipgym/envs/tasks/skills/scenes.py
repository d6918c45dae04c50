"""The scene of each skill, drawn for a body that starts at the origin and faces along x.

Lengths are in metres whatever the body, but for where it is to stand.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ipgym.bodies.props import Crate, Kit, Role
from ipgym.envs.tasks.skills.state import Errand

Point = tuple[float, float, float]

LANE = 1.0
"""How far to either side of the x axis the body may be while it passes stairs and bars."""
TREAD = 0.32
BAR_RADIUS = 0.02

_BOX = Crate((0.15, 0.14, 0.125), handle=(0.0, 0.21, 0.125))
_CHEST = Crate((0.45, 0.35, 0.4), handle=(-0.7, 0.21, 0.6))
_TABLE_HEIGHT, _TABLE_DEPTH, _FROM_EDGE = 0.75, 0.6, 0.19
_TABLE = ((Role.TABLE, (_TABLE_DEPTH / 2, 0.4, 0.02)), (Role.TABLE, (0.05, 0.05, _TABLE_HEIGHT / 2 - 0.02)))
_BAR = ((Role.BAR, (BAR_RADIUS, LANE + 0.3, BAR_RADIUS)),)
_PLATFORM, _STEP_DEPTH = 6.0, 2.2
_ARM_LENGTH = 0.42  # how far before its hands' work the stock body has the middle of its soles
_LADEN_ARM_LENGTH = 0.34  # A load moves the hips back.


@dataclasses.dataclass
class Scene:
    """Each method adds a part, and its blocks in the order of the skill's kit."""

    size: float
    """The body's, over the stock body's."""
    challenge: float = 0.0
    errands: list[tuple[Errand, Point, Point]] = dataclasses.field(default_factory=list)
    """Each with its goal, and the x, y and heading of its stand."""
    blocks: list[tuple[float, float, float, float]] = dataclasses.field(default_factory=list)
    bars: list[tuple[float, float]] = dataclasses.field(default_factory=list)
    stairs: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    crate: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    crate_mass: float = 0.0

    def ask(self, errand: Errand, goal: Point, heading: float = 0.0, reach: float = _ARM_LENGTH) -> None:
        x, y = _ahead(goal, heading, -reach * self.size)
        self.errands.append((errand, goal, (x, y, heading)))

    def table(self, start: tuple[float, ...], heading: float, distance: float) -> Point:
        """Returns the crate's place on it, which is this far from `start`, near the edge that faces it."""
        x, y = _ahead(start, heading, distance + _TABLE_DEPTH / 2 - _FROM_EDGE)
        self.blocks += [(x, y, _TABLE_HEIGHT - 0.02, heading), (x, y, _TABLE_HEIGHT / 2 - 0.02, heading)]
        return (*_ahead(start, heading, distance), _TABLE_HEIGHT + _BOX.half_size[2])

    def fetch(self, heading: float, distance: float, mass: float) -> None:
        place = self.table((0, 0), heading, distance)
        self.crate, self.crate_mass = (*place, heading), mass
        self.ask(Errand.GRIP, place, heading)
        self.ask(Errand.LIFT, (place[0], place[1], place[2] + 0.1), heading)

    def flight(self, start: float, rise: float, count: int) -> Point:
        """Returns the middle of its top edge."""
        self.stairs = (start, rise, TREAD, count)
        for step, (_, size) in enumerate(_steps(count)):
            self.blocks.append((start + step * TREAD + size[0], 0.0, (step + 1) * rise - size[2], 0.0))
        return (start + (count - 1) * TREAD, 0.0, count * rise)

    def bar(self, x: float, height: float, ground: float = 0.0) -> None:
        self.bars.append((x, height))
        self.blocks.append((x, 0.0, ground + height, 0.0))


def _ahead(start: tuple[float, ...], heading: float, distance: float) -> tuple[float, float]:
    return (start[0] + distance * math.cos(heading), start[1] + distance * math.sin(heading))


def _steps(count: int) -> tuple[tuple[Role, Point], ...]:
    lengths = [TREAD] * (count - 1) + [_PLATFORM]
    return tuple((Role.GROUND, (length / 2, LANE, _STEP_DEPTH / 2)) for length in lengths)


def _reach(scene: Scene, random: RandomState) -> None:
    heading, scene.challenge = random.uniform(-1.0, 1.0), random.uniform(0.3, 1.9)
    target = (*_ahead((0, 0), heading, random.uniform(2.0, 4.0)), scene.challenge)
    overhead = max(scene.challenge / scene.size - 1.5, 0.0)
    scene.ask(Errand.TOUCH, target, heading, max(_ARM_LENGTH - overhead / 2, 0.1))


def _carry(scene: Scene, random: RandomState) -> None:
    heading, scene.challenge = random.uniform(-0.5, 0.5), random.uniform(5, 25)
    scene.fetch(heading, random.uniform(1.5, 2.5), scene.challenge)
    heading += random.choice([-1, 1]) * random.uniform(1.8, 2.8)
    scene.ask(
        Errand.DELIVER, scene.table(scene.errands[0][2], heading, 5 + _ARM_LENGTH), heading, _LADEN_ARM_LENGTH
    )


def _crate(scene: Scene, random: RandomState) -> None:
    way, scene.crate_mass = random.choice([-1, 1]), random.uniform(10, 60)
    x, z = random.uniform(2.2, 3.2), _CHEST.half_size[2]
    scene.crate, scene.challenge = (x, 0.0, z, 0.0), way * scene.crate_mass
    scene.ask(Errand.GRIP, (x + _CHEST.handle[0], 0.0, z + _CHEST.handle[2]))
    scene.ask(Errand.HAUL, (x + 5 * way, 0.0, z))


def _obstacles(scene: Scene, random: RandomState) -> None:
    tops, undersides = random.uniform(0.1, 0.45, 2), random.uniform(1.4, 1.65, 2)
    places = np.cumsum(random.uniform(2.0, 3.0, 4))
    for x, height in zip(
        places, random.permutation([*tops - BAR_RADIUS, *undersides + BAR_RADIUS]), strict=True
    ):
        scene.bar(x, height)
    scene.challenge = tops.max()
    scene.ask(Errand.CROSS, (places[-1] + 1.2, 0.0, 0.0))


def _stairs(scene: Scene, random: RandomState) -> None:
    scene.challenge = random.uniform(0.1, 0.2)
    x, y, z = scene.flight(random.uniform(1.5, 2.5), scene.challenge, 10)
    scene.ask(Errand.CROSS, (x + 1.2, y, z))


def _course(scene: Scene, random: RandomState) -> None:
    scene.fetch(
        random.choice([-1, 1]) * random.uniform(0.7, 1.0), random.uniform(1.3, 1.8), random.uniform(5, 15)
    )
    scene.challenge = random.uniform(0.1, 0.2)
    x, y, z = scene.flight(random.uniform(4.0, 4.5), scene.challenge, 4)
    x += random.uniform(2.0, 2.5)
    scene.bar(x, random.uniform(0.1, 0.3) - BAR_RADIUS, z)
    scene.ask(Errand.CROSS, (x + 1.0, y, z))
    scene.ask(Errand.STOP, (x + 1.8, y, z), reach=0.0)


class Skill(NamedTuple):
    kit: Kit
    draw: Callable[[Scene, RandomState], None]
    challenge: str
    """What the figure of that name is."""
    challenges: tuple[float, float]


SKILLS = {
    "Reach": Skill(Kit(), _reach, "the target's height, m", (0.3, 1.9)),
    "Carry": Skill(Kit(_TABLE * 2, _BOX), _carry, "the crate's mass, kg", (5, 25)),
    "Crate": Skill(Kit((), _CHEST), _crate, "the crate's mass, kg; negative to pull", (-60, 60)),
    "Obstacles": Skill(Kit(_BAR * 4), _obstacles, "the higher bar to step over, m", (0.1, 0.45)),
    "Stairs": Skill(Kit(_steps(10)), _stairs, "the rise, m", (0.1, 0.2)),
    "Course": Skill(Kit(_TABLE + _steps(4) + _BAR, _BOX), _course, "the rise, m", (0.1, 0.2)),
}
