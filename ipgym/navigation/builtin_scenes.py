"""The built-in scenes, each made from a seed.

For the last three, Singh et al. (2011) give the numbers of walkers and boxes, but no dimensions.
"""

import math
from collections.abc import Callable

import numpy as np

from ipgym.navigation.scene import PointSampler, Scene, Trip
from ipgym.navigation.walker import Walker

_NO_HOLES = np.empty((0, 4))


def _corridor(length: float, width: float) -> list[tuple[float, float, float, float]]:
    """The four walls of a corridor along x that is closed at both ends and centred on the origin."""
    x, y = length / 2, width / 2
    sides = [(-x - 0.2, y, x + 0.2, y + 0.2), (-x - 0.2, -y - 0.2, x + 0.2, -y)]
    return [*sides, (-x - 0.2, -y, -x, y), (x, -y, x + 0.2, y)]


def doorway(seed: int) -> Scene:
    """Two walkers with torsos of 0.60 m meet at a doorway of 0.70 m."""
    walls = np.array([*_corridor(12, 6), (-0.1, 0.35, 0.1, 3), (-0.1, -3, 0.1, -0.35)])
    sampler = PointSampler(walls, _NO_HOLES, Walker(), seed)
    east, west = (4, -1, 4.5, 1), (-4.5, -1, -4, 1)
    return Scene([*sampler.group(1, west, [east]), *sampler.group(1, east, [west])], walls, name="doorway")


def holes(seed: int) -> Scene:
    """One walker crosses two trenches and a field of potholes, and goes round a pit."""
    walls, random = np.array(_corridor(20, 4)), np.random.default_rng(seed)
    places = [(x, y) for x in np.arange(-3.5, 2, 0.9) for y in np.arange(-1.8, 1.9, 0.9)]
    middles = places + random.uniform(-0.15, 0.15, (len(places), 2))
    potholes = np.hstack([middles - 0.14, middles + 0.14])
    gaps = np.vstack([[(-7, -2, -6.7, 2), (-5.4, -2, -5, 2), (4, -2, 6, 0.7)], potholes])
    trips = PointSampler(walls, gaps, Walker(), seed).group(1, (-9.5, -1, -8.5, 1), [(8.5, -1)])
    return Scene(trips, walls, gaps, name="holes")


def egress(seed: int) -> Scene:
    """Fifty walkers leave a room of 12 by 12 m by a door of 1.2 m."""
    back_and_sides = [(-12.2, -6, -12, 6), (-12.2, 6, 0.2, 6.2), (-12.2, -6.2, 0.2, -6)]
    walls = np.array([*back_and_sides, (0, 0.6, 0.2, 6), (0, -6, 0.2, -0.6)])
    sampler = PointSampler(walls, _NO_HOLES, Walker(), seed)
    trips = sampler.group(50, (-12, -6, -1, 6), [(6, -3, 8, 3)], heading="random")
    return Scene(trips, walls, name="egress")


def hallway(seed: int) -> Scene:
    """Two crowds of a hundred pass through each other in a hallway 10 m wide."""
    walls = np.array(_corridor(80, 10))
    sampler = PointSampler(walls, _NO_HOLES, Walker(), seed)
    eastward = sampler.group(100, (-35, -5, -5, 5), [(37, -4, 39, 4)])
    return Scene(eastward + sampler.group(100, (5, -5, 35, 5), [(-39, -4, -37, 4)]), walls, name="hallway")


def boxes(seed: int, scale: float = 1) -> Scene:
    """500 walkers each go 40 m among 700 boxes, on 100 by 100 m. `scale` multiplies counts and area."""
    half, random = 50 * math.sqrt(scale), np.random.default_rng([seed, 1])
    middles = random.uniform(-half, half, (round(700 * scale), 2))
    sizes = random.uniform(0.5, 1.5, middles.shape)
    walls = np.hstack([middles - sizes / 2, middles + sizes / 2])
    sampler, trips = PointSampler(walls, _NO_HOLES, Walker(), seed), []
    for _ in range(round(500 * scale)):
        start = sampler.point((-half, -half, half, half), is_start=True)
        around = complex(*start) + 40 * np.exp(2j * np.pi * random.random(100))
        goal = min(around, key=lambda point: max(abs(point.real), abs(point.imag), half))
        goal_region = (goal.real - 2, goal.imag - 2, goal.real + 2, goal.imag + 2)
        trips.append(Trip(start, [sampler.point(goal_region)]))
    return Scene(trips, walls, name="boxes")


BUILTIN_SCENES: dict[str, Callable[[int], Scene]] = {
    make.__name__: make for make in (doorway, holes, egress, hallway, boxes)
}
