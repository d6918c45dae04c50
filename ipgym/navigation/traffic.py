"""Every walker's present plan, in a spatial hash so that its neighbours can find it."""

import collections
import itertools
import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, layout
from ipgym.core.vectors import clamp
from ipgym.navigation.geometry import length, unit
from ipgym.navigation.planner import plan_radius
from ipgym.navigation.step import STEP
from ipgym.navigation.walker import Walker

_EXTENT = layout([("centre", np.complex128, ()), ("radius", np.float64, ()), ("count", np.int64, ())])
_AHEAD, _ASIDE = 8.0, 3.0  # metres within which others shape a walker's lane
_NEIGHBOURS = tuple(itertools.product((-1, 0, 1), repeat=2))


class Traffic:
    """The published plans of `count` walkers, none of which is faster than `fastest`."""

    def __init__(self, count: int, fastest: Walker) -> None:
        shortest = fastest.step_time / 2
        longest = math.ceil(fastest.horizon / shortest + fastest.speed / fastest.max_speed_change) + 5
        self._plans, self._extents = np.zeros((count, longest), STEP), np.zeros(count, _EXTENT)
        self._reach = plan_radius(fastest)
        self._cells: dict[tuple[int, int], set[int]] = collections.defaultdict(set)
        self._own_cells = [self._cells[0, 0]] * count

    def _cell(self, point: complex) -> tuple[int, int]:
        return math.floor(point.real / (2 * self._reach)), math.floor(point.imag / (2 * self._reach))

    def publish(self, walker: int, point: complex, steps: Array) -> None:
        """Replace a walker's plan with `steps`, which begin at `point`."""
        self.remove(walker)
        self._own_cells[walker] = self._cells[self._cell(point)]
        self._own_cells[walker].add(walker)
        self._plans[walker, : len(steps)] = steps
        _set_extent(self._extents, walker, steps)

    def remove(self, walker: int) -> None:
        """Take a walker out of everyone's way."""
        self._own_cells[walker].discard(walker)

    def near(self, walker: int, point: complex, time: float) -> Array:
        """The steps of others that a plan from this point and time could meet."""
        column, row = self._cell(point)
        cells = (self._cells.get((column + right, row + up), ()) for right, up in _NEIGHBOURS)
        others = np.fromiter(itertools.chain.from_iterable(cells), np.int64)
        return _gather(self._plans, self._extents, others[others != walker], point, self._reach, time)


@kernel
def lane_angle(others: Array, point: complex, direction: complex, time: float) -> float:
    """How far to bear left of `direction` in rad: away from oncomers, and in behind those who go its way.

    Without this lane formation, dense crowds that meet head on jam. One dead ahead is passed by keeping
    right.
    """
    pull = 0.0
    for other in others:
        offset = (other.start - point) * direction.conjugate()
        is_ahead = 0 < offset.real < _AHEAD and abs(offset.imag) < _ASIDE
        if is_ahead and other.time <= time < other.time + other.duration:
            alignment = (unit(other.axis) * direction.conjugate()).real
            side = math.tanh((offset.imag + 0.3) / 0.4) if alignment < 0 else math.tanh(offset.imag / 0.4) / 2
            pull += alignment * side * (1 - abs(offset.imag) / _ASIDE)
    return clamp(0.15 * pull, -0.5, 0.5)


@kernel
def _set_extent(extents: Array, walker: int, steps: Array) -> None:
    """Record a circle that holds all the steps of a walker's plan, and their number."""
    extent = extents[walker]
    extent.centre, extent.radius, extent.count = (steps[0].start + steps[-1].end) * 0.5, 0.0, len(steps)
    for step in steps:
        extent.radius = max(extent.radius, length(step.centre - extent.centre) + step.radius)


@kernel
def _gather(plans: Array, extents: Array, walkers: Array, point: complex, reach: float, time: float) -> Array:
    """The steps of these walkers that end after `time` and come within `reach` of a point."""
    found = [(0, 0)][:0]  # an empty list, of a type that Numba can infer
    for walker in walkers:
        if length(extents[walker].centre - point) < extents[walker].radius + reach:
            for index in range(extents[walker].count):
                step = plans[walker, index]
                if step.time + step.duration > time and length(step.centre - point) < step.radius + reach:
                    found.append((walker, index))
    steps = np.empty(len(found), STEP)
    for row in range(len(found)):
        steps[row] = plans[found[row]]
    return steps
