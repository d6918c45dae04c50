"""Horizontal pushes on the trunk. Each body has a row of slots, so that pushes can overlap and add up."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record_type
from ipgym.core.vectors import Vector

PUSH = record_type({"start": (), "duration": (), "impulse": (), "direction": (), "bearing": (), "done": ()})
"""`direction` is in radians from the heading, and `bearing` is where that was in the world at `start`.

`done` is the share delivered so far. A slot with no impulse is free.
"""

TASK_SLOT = 0
"""The slot kept for the task's own pushes."""

_INSTANT = 1e-9  # seconds


def no_pushes(count: int) -> Array:
    return np.zeros((count, 2), PUSH)


def add_pushes(pushes: Array, start: Array, duration: Array, impulse: Array, direction: Array) -> Array:
    """Add one push for each body, and return the slots, which are new if more were needed."""
    rows = np.flatnonzero(impulse)
    if pushes["impulse"][rows, TASK_SLOT + 1 :].all(axis=1).any():
        pushes = np.concatenate([pushes, np.zeros_like(pushes)], axis=1, dtype=PUSH)
    slots = TASK_SLOT + 1 + np.argmax(pushes["impulse"][rows, TASK_SLOT + 1 :] == 0, axis=1)
    for row, slot in zip(rows, slots, strict=True):
        schedule(pushes[row, slot], start[row], duration[row], impulse[row], direction[row])
    return pushes


@kernel
def schedule(push: Record, start: float, duration: float, impulse: float, direction: float) -> None:
    push.start, push.duration, push.impulse, push.direction = start, duration, impulse, direction
    push.done = 0.0


@kernel
def deliver(slots: Array, heading: float, time: float, period: float) -> Vector:
    """The constant force that delivers, over the next `period`, the impulse that falls within it."""
    x, y = 0.0, 0.0
    for push in slots:
        elapsed = time + period - push.start
        if push.impulse == 0 or elapsed < _INSTANT:
            continue
        if push.done == 0:
            push.bearing = heading + push.direction
        done = 1.0 if elapsed > push.duration - _INSTANT else elapsed / push.duration
        force = push.impulse * (done - push.done) / period
        x, y = x + force * math.cos(push.bearing), y + force * math.sin(push.bearing)
        push.done = done
        if done == 1:
            push.impulse = 0.0
    return (x, y, 0.0)
