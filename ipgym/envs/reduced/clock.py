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
def time_to_tick(state: Record) -> float:
    return (state.ticks + 1) * TICK - state.time


@kernel
def pass_time(state: Record, elapsed: float) -> None:
    """Move the clock on, to the next tick at most. A step that never ends is a fall."""
    state.has_ticked = elapsed > time_to_tick(state) - INSTANT
    state.ticks += state.has_ticked
    state.time = state.ticks * TICK if state.has_ticked else state.time + elapsed
    if state.fallen or state.time > state.began + _LONGEST_STEP:
        state.fallen, state.has_ticked, state.is_moving = True, True, False


@kernel
def draw(states: Array, env_mask: Array, low: float, high: float) -> Array:
    """A uniform number for each of these rows, from its own stream."""
    return np.array([uniform(states[row].stream, low, high) for row in range(len(env_mask)) if env_mask[row]])
