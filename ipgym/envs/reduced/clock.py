"""Time in a reduced env. A step lasts as long as it takes, and can be watched at regular ticks."""

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record

TICK = 0.02  # seconds
INSTANT = 1e-9
HALVINGS = 40
"""Of the span in which an event was found: it is then located to 1e-14 s."""

_LONGEST_STEP = 5.0  # seconds


@kernel
def time_to_tick(s: Record) -> float:
    return (s.ticks + 1) * TICK - s.time


@kernel
def pass_time(s: Record, elapsed: float) -> None:
    """Move the clock on, to the next tick at most. A step that never ends is a fall."""
    s.has_ticked = elapsed > time_to_tick(s) - INSTANT
    s.ticks += s.has_ticked
    s.time = s.ticks * TICK if s.has_ticked else s.time + elapsed
    if s.fallen or s.time > s.began + _LONGEST_STEP:
        s.fallen, s.has_ticked, s.is_moving = True, True, False


@kernel
def draw(states: Array, rows: Array, low: float, high: float) -> Array:
    """A uniform number for each of these rows, from its own stream."""
    return np.array([uniform(states[row].stream, low, high) for row in range(len(rows)) if rows[row]])
