"""Walls and holes as a walker meets them: inflated by its size, unless a stride can cross them.

They lie in a spatial grid, so that a query costs the same however many there are.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_array
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, layout
from ipgym.core.vectors import clamp
from ipgym.navigation.collision import MARGIN
from ipgym.navigation.geometry import length
from ipgym.navigation.walker import Walker

MAX_BOXES = 20_000
MAX_COORDINATE = 10_000
_SIDES = ("xmin", "ymin", "xmax", "ymax")
# `berth` is a box's inflation radius: how far from it the coarse path stays, in metres. It is negative for a
# hole that a stride can cross.
_BOX = layout([*((name, np.float64, ()) for name in (*_SIDES, "berth")), ("is_wall", np.bool_, ())])
_MAX_ENTRIES = 2_000_000  # in the grid, whose cells are made larger until they hold no more
_MAX_STRETCHES = 20_000


class Ground(NamedTuple):
    """The obstacles of a scene, in a square grid.

    Attributes:
        boxes: A record for each wall, each hole, and each stretch of a narrow hole that cannot be crossed.
        origin: The grid's corner of least x and y.
        cell_size: In m.
        columns: The number of cells along a side.
        cell_starts: The index in `entries` at which each cell begins.
        entries: The indices of the boxes that touch each cell, one cell after another.
    """

    boxes: Array
    origin: complex
    cell_size: float
    columns: int
    cell_starts: Array
    entries: Array


def check_point(name: str, value: Any) -> complex:
    """Validate (x, y), and return it as a complex number."""
    x, y = check_array(name, value, (2,))
    if max(abs(x), abs(y)) > MAX_COORDINATE:
        raise InputError(f"{name} must be within {MAX_COORDINATE:,} of the origin; got {x:g}, {y:g}")
    return complex(x, y)


def check_boxes(name: str, boxes: Any) -> Array:
    """Validate a list of boxes, and return it as rows of (xmin, ymin, xmax, ymax)."""
    if not hasattr(boxes, "__len__") or len(boxes) > MAX_BOXES:
        raise InputError(f"{name} must be a list of at most {MAX_BOXES:,} boxes")
    rows = check_array(name, boxes, (len(boxes), 4)) if len(boxes) else np.empty((0, 4))
    wrong = (rows[:, :2] >= rows[:, 2:]).any(axis=1) | (np.abs(rows) > MAX_COORDINATE).any(axis=1)
    if wrong.any():
        raise InputError(
            f"a box of {name} must be xmin, ymin, xmax, ymax, each min below its max and all within "
            f"{MAX_COORDINATE:,} m of the origin; got {rows[wrong][0].tolist()}"
        )
    return rows


def make_ground(walls: Array, holes: Array, walker: Walker) -> Ground:
    """Inflate the walls and the holes for a walker of this size, and sort them into a grid."""
    rows = np.vstack([walls, holes, _blocked_stretches(walls, holes, walker)])
    boxes = np.zeros(len(rows), _BOX)
    for name, column in zip(_SIDES, rows.T, strict=True):
        boxes[name] = column
    boxes["is_wall"][: len(walls)] = True
    feet = walker.step_width / 2 + walker.foot_radius
    crossable = _is_narrow(rows, walker) & (np.arange(len(rows)) < len(walls) + len(holes))
    widest = max(walker.torso_width / 2, feet) + MARGIN
    boxes["berth"] = np.where(boxes["is_wall"], widest, np.where(crossable, -1, feet + MARGIN))

    grown = rows + widest * np.array([-1, -1, 1, 1])
    origin = grown[:, :2].min(axis=0, initial=MAX_COORDINATE)
    span = (grown[:, 2:] - origin).max(initial=1)
    columns = min(math.ceil(span / 4), 256)
    while True:
        cells = np.minimum((grown - np.tile(origin, 2)) * columns / span, columns - 1).astype(int)
        if (cells[:, 2:] - cells[:, :2] + 1).prod(axis=1).sum() <= _MAX_ENTRIES:
            break
        columns //= 2
    members: list[list[int]] = [[] for _ in range(columns**2)]
    for index, (left, bottom, right, top) in enumerate(cells.tolist()):
        for row in range(bottom, top + 1):
            for cell in members[row * columns + left : row * columns + right + 1]:
                cell.append(index)
    cell_starts = np.cumsum([0, *map(len, members)])
    entries = np.array([index for cell in members for index in cell], np.int64)
    return Ground(boxes, complex(*origin), float(span / columns), columns, cell_starts, entries)


def widest_crossing(walker: Walker) -> float:
    """The widest hole that a long stride clears, in m, with some to spare for arriving at an angle."""
    longest = min(walker.max_step_length, math.hypot(walker.speed * walker.max_step_time, walker.step_width))
    return 0.75 * longest - 2 * walker.foot_radius


def _is_narrow(boxes: Array, walker: Walker) -> Array:
    """For each row of (xmin, ymin, xmax, ymax), whether a stride can cross it the short way."""
    return (boxes[:, 2:] - boxes[:, :2]).min(axis=1) <= widest_crossing(walker)


def _blocked_stretches(walls: Array, holes: Array, walker: Walker) -> Array:
    """The parts of narrow holes that cannot be crossed, as rows of (xmin, ymin, xmax, ymax).

    They have another box alongside, where the foot would have to land. The coarse path must not lead over
    them.
    """
    boxes, found = np.vstack([walls, holes]), [np.empty((0, 4))]
    low, high, is_wall = boxes[:, :2].T, boxes[:, 2:].T, np.arange(len(boxes)) < len(walls)
    landing, budget = 2 * walker.foot_radius + MARGIN, _MAX_STRETCHES
    for hole in holes[_is_narrow(holes, walker)]:
        across = int(np.argmin(hole[2:] - hole[:2]))
        along, near, far = 1 - across, hole[across], hole[2 + across]
        begin, end = np.maximum(low[along], hole[along]), np.minimum(high[along], hole[2 + along])
        is_alongside = (begin < end) & (low[across] < far + landing) & (high[across] > near - landing)
        joint_width = np.maximum(high[across], far) - np.minimum(low[across], near)
        blockers = np.flatnonzero(is_alongside & (is_wall | (joint_width > widest_crossing(walker))))[:budget]
        stretches = np.tile(hole, (len(blockers), 1))
        stretches[:, along], stretches[:, 2 + along] = begin[blockers], end[blockers]
        found.append(stretches)
        if not (budget := budget - len(blockers)):
            break
    return np.vstack(found)


@kernel
def _cell(ground: Ground, point: complex) -> tuple[int, int]:
    """The column and the row of the cell that holds a point, or of the nearest one."""
    place, last = (point - ground.origin) * (1 / ground.cell_size), ground.columns - 1.0
    return int(clamp(place.real, 0.0, last)), int(clamp(place.imag, 0.0, last))


@kernel
def boxes_near(ground: Ground, point: complex, reach: float) -> Array:
    """The boxes in all the cells that are within `reach` metres of a point, along x and y."""
    left, bottom = _cell(ground, point - complex(reach, reach))
    right, top = _cell(ground, point + complex(reach, reach))
    is_found = np.zeros(len(ground.boxes), np.bool_)
    found = [0][:0]  # an empty list, of a type that Numba can infer
    for row in range(bottom * ground.columns, (top + 1) * ground.columns, ground.columns):
        for entry in range(ground.cell_starts[row + left], ground.cell_starts[row + right + 1]):
            if not is_found[ground.entries[entry]]:
                is_found[ground.entries[entry]] = True
                found.append(ground.entries[entry])
    near = np.empty(len(found), _BOX)
    for index in range(len(found)):
        near[index] = ground.boxes[found[index]]
    return near


@kernel
def crosses_box(box: Record, inflation: float, begin: complex, end: complex) -> bool:
    """Whether a segment enters a box that is grown by `inflation` times its berth."""
    half, grow = (end - begin) * 0.5, inflation * box.berth - 1e-7
    offset = begin + half - complex(box.xmin + box.xmax, box.ymin + box.ymax) * 0.5
    wide, deep = (box.xmax - box.xmin) / 2 + grow, (box.ymax - box.ymin) / 2 + grow
    return (
        box.berth > 0
        and abs(offset.real) < wide + abs(half.real)
        and abs(offset.imag) < deep + abs(half.imag)
        and abs((offset.conjugate() * half).imag) <= wide * abs(half.imag) + deep * abs(half.real)
    )


@kernel
def find_blocker(ground: Ground, inflation: float, begin: complex, end: complex) -> int:
    """The index of a box that a segment crosses, among the first along it, or -1 if it is clear.

    The boxes are grown by `inflation` times their berths.
    """
    boxes, cell_starts, entries = ground.boxes, ground.cell_starts, ground.entries
    pieces = min(int(length(end - begin) / ground.cell_size), 2 * ground.columns) + 1
    column, row = _cell(ground, begin)
    for piece in range(1, pieces + 1):
        last_column, last_row = column, row
        column, row = _cell(ground, begin + (end - begin) * (piece / pieces))
        for grid_row in range(min(row, last_row), max(row, last_row) + 1):
            left = grid_row * ground.columns + min(column, last_column)
            for entry in range(cell_starts[left], cell_starts[left + abs(column - last_column) + 1]):
                if crosses_box(boxes[entries[entry]], inflation, begin, end):
                    return entries[entry]
    return -1
