"""Collision tests of a walker's five circles, three for the torso and one for each foot.

They are tested against boxes and other walkers' steps by conservative advancement: time advances by the gap
over the greatest closing speed, so nothing can touch between two samples.
"""

import math
from typing import NamedTuple

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import clamp
from ipgym.navigation.geometry import length, length2, unit
from ipgym.navigation.step import HALT, STRIDE

MARGIN = 0.02
"""A step is rejected if a sample comes this close to anything, in m."""
LEEWAY = 0.04
"""A real robot that is already too near a wall may come this much nearer while it gets away, in m."""
_CELLS, _CELL_SIZE = 32, 0.6  # a `StepGrid`'s cells along a side, and their size in metres


class StepGrid(NamedTuple):
    """Other walkers' steps in a square grid, by their centres.

    Its outer cells also hold all that lies beyond.

    Attributes:
        steps: Sorted by cell.
        cell_starts: The index in `steps` at which each cell begins.
        centre: Of the grid, in the world frame.
        radius: The largest bounding radius of any step, in m.
    """

    steps: Array
    cell_starts: Array
    centre: complex
    radius: float


@kernel
def box_distance(box: Record, point: complex) -> float:
    """From a point to a box, in m; 0 inside it."""
    across = max(box.xmin - point.real, point.real - box.xmax, 0.0)
    along = max(box.ymin - point.imag, point.imag - box.ymax, 0.0)
    return math.sqrt(across**2 + along**2)


@kernel
def set_bounds(step: Record, walker: Record) -> None:
    """Set the step's `centre` and `radius` to a circle that holds the walker throughout it."""
    step.centre = (step.start + step.end) * 0.5
    path = length(step.end - step.centre) + length(step.acceleration) * step.duration**2 / 8
    feet = max(length(step.foot - step.centre), length(step.prev_foot - step.centre))
    step.radius = max(path + walker.torso_width / 2, feet + walker.foot_radius)


@kernel
def _torso(step: Record, walker: Record, time: float) -> tuple[complex, complex, complex]:
    """The centres of the torso's circles at a time: the middle, the left and the right."""
    elapsed = time - step.time
    middle = step.start + (step.velocity + step.acceleration * (elapsed / 2)) * elapsed
    left = unit(step.facing + step.turn * elapsed / step.duration + math.pi / 2)
    shoulder = left * ((walker.torso_width - walker.torso_depth) / 2)
    return middle, middle + shoulder, middle - shoulder


@kernel
def _max_torso_speed(step: Record, walker: Record) -> float:
    """An upper bound on the speed of any of the torso's circles during the step."""
    middle = max(length(step.velocity), length(step.velocity + step.acceleration * step.duration))
    return middle + abs(step.turn) / step.duration * (walker.torso_width - walker.torso_depth) / 2


@kernel
def _torso_gap(step: Record, walker: Record, wall: Record, time: float) -> float:
    """The distance from the torso to a wall at a time; negative if they overlap."""
    middle, left, right = _torso(step, walker, time)
    nearest = min(box_distance(wall, middle), box_distance(wall, left), box_distance(wall, right))
    return nearest - walker.torso_depth / 2


@kernel
def wall_gap(step: Record, walker: Record, boxes: Array) -> float:
    """The distance from the torso to the nearest wall as the step ends, in m."""
    gap = math.inf
    for box in boxes:
        if box.is_wall:
            gap = min(gap, _torso_gap(step, walker, box, step.time + step.duration))
    return gap


@kernel
def _hits_boxes(step: Record, walker: Record, boxes: Array) -> bool:
    """Whether a foot lands in a wall or a hole, or the torso meets a wall."""
    lands, end = step.kind == STRIDE or step.kind == HALT, step.time + step.duration
    for box in boxes:
        if box_distance(box, step.centre) > step.radius + MARGIN:
            continue
        if lands and box_distance(box, step.foot) < walker.foot_radius + MARGIN / 2:
            return True
        time, speed = step.time, _max_torso_speed(step, walker)
        while box.is_wall:
            gap = _torso_gap(step, walker, box, time)
            if gap < step.clearance - 1e-9:
                return True
            if time >= end:
                break
            time = min(time + max(gap, MARGIN) / speed, end)
    return False


@kernel
def _gap(one: Record, other: Record, walker: Record, time: float) -> float:
    """The distance between two walkers at a time, leaving out foot against foot."""
    torsos = feet = math.inf
    mine, theirs = _torso(one, walker, time), _torso(other, walker, time)
    for circle in mine:
        for their_circle in theirs:
            torsos = min(torsos, length2(circle - their_circle))
        feet = min(feet, length2(circle - other.foot), length2(circle - other.prev_foot))
    for circle in theirs:
        feet = min(feet, length2(circle - one.foot), length2(circle - one.prev_foot))
    radius = walker.torso_depth / 2
    return min(math.sqrt(torsos) - radius, math.sqrt(feet) - walker.foot_radius) - radius


@kernel
def _collide(one: Record, other: Record, walker: Record, margin: float) -> bool:
    """Whether two steps that overlap in time bring their walkers within `margin` of each other."""
    for foot in (one.foot, one.prev_foot):
        if min(length(foot - other.foot), length(foot - other.prev_foot)) < 2 * walker.foot_radius + margin:
            return True
    time, end = max(one.time, other.time), min(one.time + one.duration, other.time + other.duration)
    speed = _max_torso_speed(one, walker) + _max_torso_speed(other, walker)
    while True:
        gap = _gap(one, other, walker, time)
        if gap < margin - 1e-9:
            return True
        if time >= end:
            return False
        time = min(time + gap / speed, end)


@kernel
def _cell(offset: complex) -> tuple[int, int]:
    """The column and the row of the cell at an offset from the grid's centre."""
    column, row = offset.real / _CELL_SIZE + _CELLS / 2, offset.imag / _CELL_SIZE + _CELLS / 2
    return int(clamp(column, 0.0, _CELLS - 1.0)), int(clamp(row, 0.0, _CELLS - 1.0))


@kernel
def make_step_grid(steps: Array, centre: complex) -> StepGrid:
    """Sort steps into a grid about `centre`, by counting."""
    cells, starts, radius = np.empty(len(steps), np.int64), np.zeros(_CELLS**2 + 1, np.int64), 0.0
    for index in range(len(steps)):
        column, row = _cell(steps[index].centre - centre)
        cells[index], radius = row * _CELLS + column, max(radius, steps[index].radius)
        starts[cells[index]] += 1
    for cell in range(_CELLS**2):
        starts[cell + 1] += starts[cell]
    by_cell = np.empty_like(steps)
    for index in range(len(steps)):
        starts[cells[index]] -= 1
        by_cell[starts[cells[index]]] = steps[index]
    return StepGrid(by_cell, starts, centre, radius)


@kernel
def hits_others(step: Record, walker: Record, others: StepGrid, margin: float) -> bool:
    """Whether the step comes within `margin` of another walker."""
    begin, end, steps = step.time, step.time + step.duration, others.steps
    corner = (step.radius + others.radius + margin) * (1 + 1j)
    left, bottom = _cell(step.centre - others.centre - corner)
    right, top = _cell(step.centre - others.centre + corner)
    for row in range(bottom * _CELLS, (top + 1) * _CELLS, _CELLS):
        for index in range(others.cell_starts[row + left], others.cell_starts[row + right + 1]):
            other = steps[index]
            if other.time < end and other.time + other.duration > begin:
                is_near = length2(step.centre - other.centre) < (step.radius + other.radius + margin) ** 2
                if is_near and _collide(step, other, walker, margin):
                    return True
    return False


@kernel
def is_free(step: Record, walker: Record, boxes: Array, others: StepGrid) -> bool:
    """Whether the step collides with nothing. It also sets the step's bounding circle and its clearance."""
    set_bounds(step, walker)
    if _hits_boxes(step, walker, boxes) or hits_others(step, walker, others, MARGIN):
        return False
    if step.clearance < MARGIN:
        step.clearance = min(MARGIN, max(step.clearance, wall_gap(step, walker, boxes) - LEEWAY))
    return True
