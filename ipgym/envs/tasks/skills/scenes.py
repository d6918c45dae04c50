"""The random scene of each skill, for a robot that starts at the origin and faces along x.

Lengths are in m and do not scale with the robot, except for how far from a goal it stands.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ipgym.bodies.props import BlockRole, Crate, PropSet
from ipgym.envs.tasks.skills.state import Errand

Point = tuple[float, float, float]

LANE = 1.0
"""How far to either side of the x axis the robot may be while it passes stairs and bars, in m."""
TREAD = 0.32
BAR_RADIUS = 0.02

_BOX = Crate((0.15, 0.14, 0.125), handle=(0.0, 0.21, 0.125))  # the crate to carry
_CHEST = Crate((0.45, 0.35, 0.4), handle=(-0.7, 0.21, 0.6))  # the crate to push or pull
_TABLE_HEIGHT, _TABLE_DEPTH, _FROM_EDGE = 0.75, 0.6, 0.19
_TABLE_TOP, _TABLE_LEG = (_TABLE_DEPTH / 2, 0.4, 0.02), (0.05, 0.05, _TABLE_HEIGHT / 2 - 0.02)  # half sizes
_TABLE = ((BlockRole.TABLE, _TABLE_TOP), (BlockRole.TABLE, _TABLE_LEG))
_BAR = ((BlockRole.BAR, (BAR_RADIUS, LANE + 0.3, BAR_RADIUS)),)
_PLATFORM, _STEP_DEPTH = 6.0, 2.2
_REACH = 0.42  # how far from what its hands work on the built-in robot stands
_LOADED_REACH = 0.34  # A load moves the hips back.


@dataclasses.dataclass
class Scene:
    """One episode's scene and errands. Parts must be added in the order of the skill's blocks."""

    size: float
    """The robot's leg length divided by the built-in humanoid's."""
    challenge: float = 0.0
    errands: list[tuple[Errand, Point, Point]] = dataclasses.field(default_factory=list)
    """Each with its goal, and its stand: the x, y and heading from which it is done."""
    blocks: list[tuple[float, float, float, float]] = dataclasses.field(default_factory=list)
    bars: list[tuple[float, float]] = dataclasses.field(default_factory=list)
    stairs: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    crate: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    crate_mass: float = 0.0

    def add_errand(self, errand: Errand, goal: Point, heading: float = 0.0, reach: float = _REACH) -> None:
        """Add an errand, done facing `heading` from `reach` short of its goal."""
        x, y = _ahead(goal, heading, -reach * self.size)
        self.errands.append((errand, goal, (x, y, heading)))

    def add_table(self, start: tuple[float, ...], heading: float, distance: float) -> Point:
        """Add a table, and return the crate's place on it: `distance` from `start`, by the near edge."""
        x, y = _ahead(start, heading, distance + _TABLE_DEPTH / 2 - _FROM_EDGE)
        self.blocks += [(x, y, _TABLE_HEIGHT - 0.02, heading), (x, y, _TABLE_HEIGHT / 2 - 0.02, heading)]
        return (*_ahead(start, heading, distance), _TABLE_HEIGHT + _BOX.half_size[2])

    def add_pickup(self, heading: float, distance: float, mass: float) -> None:
        """Add a table with a crate of this mass, and the errands of gripping and lifting it."""
        place = self.add_table((0, 0), heading, distance)
        self.crate, self.crate_mass = (*place, heading), mass
        self.add_errand(Errand.GRIP, place, heading)
        self.add_errand(Errand.LIFT, (place[0], place[1], place[2] + 0.1), heading)

    def add_stairs(self, start: float, rise: float, count: int) -> Point:
        """Add a flight of stairs from x = `start`, and return the middle of its top edge."""
        self.stairs = (start, rise, TREAD, count)
        for step, (_, size) in enumerate(_stair_blocks(count)):
            self.blocks.append((start + step * TREAD + size[0], 0.0, (step + 1) * rise - size[2], 0.0))
        return (start + (count - 1) * TREAD, 0.0, count * rise)

    def add_bar(self, x: float, height: float, ground: float = 0.0) -> None:
        """Add a bar across the lane, with its middle `height` above a ground at the height `ground`."""
        self.bars.append((x, height))
        self.blocks.append((x, 0.0, ground + height, 0.0))


def _ahead(start: tuple[float, ...], heading: float, distance: float) -> tuple[float, float]:
    """The point that is `distance` from `start` along `heading`."""
    return (start[0] + distance * math.cos(heading), start[1] + distance * math.sin(heading))


def _stair_blocks(count: int) -> tuple[tuple[BlockRole, Point], ...]:
    """The role and half sizes of each step's box. The last is the platform at the top."""
    lengths = [TREAD] * (count - 1) + [_PLATFORM]
    return tuple((BlockRole.GROUND, (length / 2, LANE, _STEP_DEPTH / 2)) for length in lengths)


def _draw_reach(scene: Scene, random: RandomState) -> None:
    heading, scene.challenge = random.uniform(-1.0, 1.0), random.uniform(0.3, 1.9)
    target = (*_ahead((0, 0), heading, random.uniform(2.0, 4.0)), scene.challenge)
    overhead = max(scene.challenge / scene.size - 1.5, 0.0)
    scene.add_errand(Errand.TOUCH, target, heading, max(_REACH - overhead / 2, 0.1))


def _draw_carry(scene: Scene, random: RandomState) -> None:
    heading, scene.challenge = random.uniform(-0.5, 0.5), random.uniform(5, 25)
    scene.add_pickup(heading, random.uniform(1.5, 2.5), scene.challenge)
    heading += random.choice([-1, 1]) * random.uniform(1.8, 2.8)
    destination = scene.add_table(scene.errands[0][2], heading, 5 + _REACH)
    scene.add_errand(Errand.DELIVER, destination, heading, _LOADED_REACH)


def _draw_crate(scene: Scene, random: RandomState) -> None:
    sign, scene.crate_mass = random.choice([-1, 1]), random.uniform(10, 60)
    x, z = random.uniform(2.2, 3.2), _CHEST.half_size[2]
    scene.crate, scene.challenge = (x, 0.0, z, 0.0), sign * scene.crate_mass
    scene.add_errand(Errand.GRIP, (x + _CHEST.handle[0], 0.0, z + _CHEST.handle[2]))
    scene.add_errand(Errand.HAUL, (x + 5 * sign, 0.0, z))


def _draw_obstacles(scene: Scene, random: RandomState) -> None:
    tops, undersides = random.uniform(0.1, 0.45, 2), random.uniform(1.4, 1.65, 2)
    places = np.cumsum(random.uniform(2.0, 3.0, 4))
    heights = random.permutation([*tops - BAR_RADIUS, *undersides + BAR_RADIUS])
    for x, height in zip(places, heights, strict=True):
        scene.add_bar(x, height)
    scene.challenge = tops.max()
    scene.add_errand(Errand.CROSS, (places[-1] + 1.2, 0.0, 0.0))


def _draw_stairs(scene: Scene, random: RandomState) -> None:
    scene.challenge = random.uniform(0.1, 0.2)
    x, y, z = scene.add_stairs(random.uniform(1.5, 2.5), scene.challenge, 10)
    scene.add_errand(Errand.CROSS, (x + 1.2, y, z))


def _draw_course(scene: Scene, random: RandomState) -> None:
    heading = random.choice([-1, 1]) * random.uniform(0.7, 1.0)
    scene.add_pickup(heading, random.uniform(1.3, 1.8), random.uniform(5, 15))
    scene.challenge = random.uniform(0.1, 0.2)
    x, y, z = scene.add_stairs(random.uniform(4.0, 4.5), scene.challenge, 4)
    x += random.uniform(2.0, 2.5)
    scene.add_bar(x, random.uniform(0.1, 0.3) - BAR_RADIUS, z)
    scene.add_errand(Errand.CROSS, (x + 1.0, y, z))
    scene.add_errand(Errand.STOP, (x + 1.8, y, z), reach=0.0)


class Skill(NamedTuple):
    """A skill: the props in its model, and the function that draws a scene of them."""

    props: PropSet
    draw: Callable[[Scene, RandomState], None]
    challenge: str
    """What the state's `challenge` means in this skill."""
    challenges: tuple[float, float]
    """Its range."""


_COURSE = _TABLE + _stair_blocks(4) + _BAR

SKILLS = {
    "Reach": Skill(PropSet(), _draw_reach, "the target's height, m", (0.3, 1.9)),
    "Carry": Skill(PropSet(_TABLE * 2, _BOX), _draw_carry, "the crate's mass, kg", (5, 25)),
    "Crate": Skill(PropSet((), _CHEST), _draw_crate, "the crate's mass, kg; negative to pull", (-60, 60)),
    "Obstacles": Skill(PropSet(_BAR * 4), _draw_obstacles, "the higher bar to step over, m", (0.1, 0.45)),
    "Stairs": Skill(PropSet(_stair_blocks(10)), _draw_stairs, "the rise, m", (0.1, 0.2)),
    "Course": Skill(PropSet(_COURSE, _BOX), _draw_course, "the rise, m", (0.1, 0.2)),
}
