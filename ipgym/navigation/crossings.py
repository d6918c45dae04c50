"""Which holes a stride can cross, so that the coarse path leads over no other."""

import math

import numpy as np

from ipgym.core.records import Array
from ipgym.navigation.collision import MARGIN
from ipgym.navigation.walker import Walker

_MAX_STRETCHES = 20_000


def widest_crossing(walker: Walker) -> float:
    """The widest hole that a long stride clears, in m, with some to spare for arriving at an angle."""
    longest = min(walker.max_step_length, math.hypot(walker.speed * walker.max_step_time, walker.step_width))
    return 0.75 * longest - 2 * walker.foot_radius


def is_narrow(boxes: Array, walker: Walker) -> Array:
    """For each row of (xmin, ymin, xmax, ymax), whether a stride can cross it the short way."""
    return (boxes[:, 2:] - boxes[:, :2]).min(axis=1) <= widest_crossing(walker)


def blocked_stretches(walls: Array, holes: Array, walker: Walker) -> Array:
    """The parts of narrow holes that cannot be crossed, as rows of (xmin, ymin, xmax, ymax).

    They have another box alongside, where the foot would have to land.
    """
    boxes, found = np.vstack([walls, holes]), [np.empty((0, 4))]
    low, high, is_wall = boxes[:, :2].T, boxes[:, 2:].T, np.arange(len(boxes)) < len(walls)
    landing, budget = 2 * walker.foot_radius + MARGIN, _MAX_STRETCHES
    for hole in holes[is_narrow(holes, walker)]:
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
