"""Which holes a stride can cross, so that the coarse path leads over no other."""

import math

import numpy as np

from ipgym.core.records import Array
from ipgym.navigation.collision import MARGIN
from ipgym.navigation.walker import Walker

_MOST_STRETCHES = 20_000


def widest_crossing(walker: Walker) -> float:
    """What a long stride clears, with something to spare for arriving at an angle."""
    longest = min(walker.max_step_length, math.hypot(walker.speed * walker.max_step_time, walker.step_width))
    return 0.75 * longest - 2 * walker.foot_radius


def is_narrow(boxes: Array, walker: Walker) -> Array:
    return (boxes[:, 2:] - boxes[:, :2]).min(axis=1) <= widest_crossing(walker)


def blocked_stretches(walls: Array, holes: Array, walker: Walker) -> Array:
    """The parts of narrow holes that have another box alongside, where the foot would have to land."""
    boxes, found = np.vstack([walls, holes]), [np.empty((0, 4))]
    low, high, is_wall = boxes[:, :2].T, boxes[:, 2:].T, np.arange(len(boxes)) < len(walls)
    landing, room = 2 * walker.foot_radius + MARGIN, _MOST_STRETCHES
    for hole in holes[is_narrow(holes, walker)]:
        across = int(np.argmin(hole[2:] - hole[:2]))
        along, near, far = 1 - across, hole[across], hole[2 + across]
        begin, end = np.maximum(low[along], hole[along]), np.minimum(high[along], hole[2 + along])
        is_alongside = (begin < end) & (low[across] < far + landing) & (high[across] > near - landing)
        together = np.maximum(high[across], far) - np.minimum(low[across], near)
        blockers = np.flatnonzero(is_alongside & (is_wall | (together > widest_crossing(walker))))[:room]
        stretches = np.tile(hole, (len(blockers), 1))
        stretches[:, along], stretches[:, 2 + along] = begin[blockers], end[blockers]
        found.append(stretches)
        if not (room := room - len(blockers)):
            break
    return np.vstack(found)
