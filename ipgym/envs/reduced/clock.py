"""Time in a reduced env. A step of the legs lasts as long as it takes, and can be watched at fixed ticks."""

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record

TICK = 0.02  # s
TIME_TOLERANCE = 1e-9  # s
BISECTIONS = 40
"""How often the interval around an event is halved, which locates it to 1e-14 s."""

_MAX_STEP_TIME = 5.0  # s


@kernel
def time_to_tick(state: Record) -> float:
    """The time until the next tick, in s."""
    return (state.ticks + 1) * TICK - state.time


@kernel
def advance_clock(state: Record, elapsed: float) -> None:
    """Move the clock on by `elapsed`, which must not pass a tick. A step that never ends is a fall."""
    state.has_ticked = elapsed > time_to_tick(state) - TIME_TOLERANCE
    state.ticks += state.has_ticked
    state.time = state.ticks * TICK if state.has_ticked else state.time + elapsed
    if state.fallen or state.time > state.began + _MAX_STEP_TIME:
        state.fallen, state.has_ticked, state.is_moving = True, True, False


@kernel
def draw_uniform(states: Array, env_mask: Array, low: float, high: float) -> Array:
    """A uniform random number for each of these envs, from its own stream."""
    return np.array([uniform(states[i].stream, low, high) for i in range(len(env_mask)) if env_mask[i]])
