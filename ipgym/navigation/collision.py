"""Five circles, three for the torso and one for each foot, against boxes and other walkers' steps.

Time advances by the gap over the greatest closing speed, so nothing can touch between two samples.
"""

import math
from typing import NamedTuple

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.navigation.step import HALT, STRIDE, clip, length, unit

MARGIN = 0.02
"""A step is rejected if a sample comes this close, in metres."""
LEEWAY = 0.04
"""A real body that is too near a wall already may come this much nearer while it gets away."""
_CELLS, _CELL = 32, 0.6  # The grid of others' steps, whose outer cells also hold all that lies beyond.


class Others(NamedTuple):
    """Other walkers' steps, sorted by the cell of their centres."""

    steps: Array
    first: Array
    """Where each cell's steps begin."""
    middle: complex
    radius: float
    """The largest of any step."""


@kernel
def box_distance(box: Record, point: complex) -> float:
    across = max(box.xmin - point.real, point.real - box.xmax, 0.0)
    along = max(box.ymin - point.imag, point.imag - box.ymax, 0.0)
    return math.sqrt(across**2 + along**2)


@kernel
def enclose(step: Record, walker: Record) -> None:
    """Set the circle that holds the whole step."""
    step.centre = (step.start + step.end) * 0.5
    path = length(step.end - step.centre) + length(step.acceleration) * step.duration**2 / 8
    feet = max(length(step.foot - step.centre), length(step.behind - step.centre))
    step.radius = max(path + walker.torso_width / 2, feet + walker.foot_radius)


@kernel
def _torso(step: Record, walker: Record, time: float) -> tuple[complex, complex, complex]:
    elapsed = time - step.time
    middle = step.start + (step.velocity + step.acceleration * (elapsed / 2)) * elapsed
    left = unit(step.facing + step.turn * elapsed / step.duration + math.pi / 2)
    shoulder = left * ((walker.torso_width - walker.torso_depth) / 2)
    return middle, middle + shoulder, middle - shoulder


@kernel
def _top_speed(step: Record, walker: Record) -> float:
    """Of any of the torso's circles."""
    middle = max(length(step.velocity), length(step.velocity + step.acceleration * step.duration))
    return middle + abs(step.turn) / step.duration * (walker.torso_width - walker.torso_depth) / 2


@kernel
def _torso_gap(step: Record, walker: Record, wall: Record, time: float) -> float:
    middle, left, right = _torso(step, walker, time)
    nearest = min(box_distance(wall, middle), box_distance(wall, left), box_distance(wall, right))
    return nearest - walker.torso_depth / 2


@kernel
def wall_gap(step: Record, walker: Record, boxes: Array) -> float:
    """From the torso to the nearest wall, as the step ends."""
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
        time, speed = step.time, _top_speed(step, walker)
        while box.is_wall:
            gap = _torso_gap(step, walker, box, time)
            if gap < step.clearance - 1e-9:
                return True
            if time >= end:
                break
            time = min(time + max(gap, MARGIN) / speed, end)
    return False


@kernel
def _square(vector: complex) -> float:
    return vector.real**2 + vector.imag**2


@kernel
def _gap(one: Record, other: Record, walker: Record, time: float) -> float:
    """Between two walkers, leaving out foot against foot."""
    torsos = feet = math.inf
    mine, theirs = _torso(one, walker, time), _torso(other, walker, time)
    for circle in mine:
        for facing in theirs:
            torsos = min(torsos, _square(circle - facing))
        feet = min(feet, _square(circle - other.foot), _square(circle - other.behind))
    for circle in theirs:
        feet = min(feet, _square(circle - one.foot), _square(circle - one.behind))
    radius = walker.torso_depth / 2
    return min(math.sqrt(torsos) - radius, math.sqrt(feet) - walker.foot_radius) - radius


@kernel
def _meet(one: Record, other: Record, walker: Record, margin: float) -> bool:
    for foot in (one.foot, one.behind):
        if min(length(foot - other.foot), length(foot - other.behind)) < 2 * walker.foot_radius + margin:
            return True
    time, end = max(one.time, other.time), min(one.time + one.duration, other.time + other.duration)
    speed = _top_speed(one, walker) + _top_speed(other, walker)
    while True:
        gap = _gap(one, other, walker, time)
        if gap < margin - 1e-9:
            return True
        if time >= end:
            return False
        time = min(time + gap / speed, end)


@kernel
def _cell(offset: complex) -> tuple[int, int]:
    column, row = offset.real / _CELL + _CELLS / 2, offset.imag / _CELL + _CELLS / 2
    return int(clip(column, 0.0, _CELLS - 1.0)), int(clip(row, 0.0, _CELLS - 1.0))


@kernel
def file_others(steps: Array, middle: complex) -> Others:
    cells, first, radius = np.empty(len(steps), np.int64), np.zeros(_CELLS**2 + 1, np.int64), 0.0
    for index in range(len(steps)):
        column, row = _cell(steps[index].centre - middle)
        cells[index], radius = row * _CELLS + column, max(radius, steps[index].radius)
        first[cells[index]] += 1
    for cell in range(_CELLS**2):
        first[cell + 1] += first[cell]
    filed = np.empty_like(steps)
    for index in range(len(steps)):
        first[cells[index]] -= 1
        filed[first[cells[index]]] = steps[index]
    return Others(filed, first, middle, radius)


@kernel
def hits_others(step: Record, walker: Record, others: Others, margin: float) -> bool:
    """Whether the step comes within `margin` of another walker."""
    begin, end, steps = step.time, step.time + step.duration, others.steps
    corner = (step.radius + others.radius + margin) * (1 + 1j)
    left, bottom = _cell(step.centre - others.middle - corner)
    right, top = _cell(step.centre - others.middle + corner)
    for row in range(bottom * _CELLS, (top + 1) * _CELLS, _CELLS):
        for index in range(others.first[row + left], others.first[row + right + 1]):
            other = steps[index]
            if other.time < end and other.time + other.duration > begin:
                is_near = _square(step.centre - other.centre) < (step.radius + other.radius + margin) ** 2
                if is_near and _meet(step, other, walker, margin):
                    return True
    return False


@kernel
def is_free(step: Record, walker: Record, boxes: Array, others: Others) -> bool:
    """Whether the step collides with nothing. It also sets its enclosing circle and its clearance."""
    enclose(step, walker)
    if _hits_boxes(step, walker, boxes) or hits_others(step, walker, others, MARGIN):
        return False
    if step.clearance < MARGIN:
        step.clearance = min(MARGIN, max(step.clearance, wall_gap(step, walker, boxes) - LEEWAY))
    return True
