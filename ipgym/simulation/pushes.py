"""Horizontal pushes. Each body has a row of slots, so that pushes can overlap and add up."""

import math
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_array
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import ZERO, Vector, add, assign, cross, norm, vector

PUSH = np.dtype(
    [
        ("start", float),
        ("duration", float),
        ("impulse", float),  # A slot with none is free.
        ("direction", float),  # radians from the heading
        ("part", np.int64),  # the MuJoCo body
        ("arm", float, 3),  # from that part's centre of mass to the point pushed, in its own frame
        ("bearing", float),  # where `direction` pointed in the world when the push began
        ("done", float),  # the share delivered so far
        ("force", float, 3),  # during the present action
    ],
    align=True,
)

TASK_SLOT = 0
"""The slot kept for the pushes of the task, or of the push protocol."""

_INSTANT = 1e-9  # seconds
_LARGEST_IMPULSE = 1e9  # Far beyond this the solver overflows, and ignores the force without a warning.


def no_pushes(count: int) -> Array:
    return np.zeros((count, 2), PUSH)


def check_push(count: int, impulse: Any, degrees: Any, duration: Any, delay: Any) -> dict[str, Array]:
    """A user's push, with a value for each body. Each argument is one number, or has one for each."""
    given = {"impulse": impulse, "direction": degrees, "duration": duration, "delay": delay}
    values = {}
    for name, value in given.items():
        values[name] = np.broadcast_to(check_array(name, value, (), (count,)), count)
        if name != "direction" and (values[name] < 0).any():
            raise InputError(f"a push's {name} must be 0 or more; got {values[name].min():g}")
    if values["impulse"].max() > _LARGEST_IMPULSE:
        raise InputError(f"a push's impulse must be at most {_LARGEST_IMPULSE:g} N s; got {impulse!r}")
    return values


def add_pushes(
    pushes: Array, part: int, start: Array, duration: Array, impulse: Array, direction: Array
) -> Array:
    """Add one push for each body, and return the slots, which are new if more were needed."""
    env_mask = np.flatnonzero(impulse)
    if pushes["impulse"][env_mask, TASK_SLOT + 1 :].all(axis=1).any():
        pushes = np.concatenate([pushes, np.zeros_like(pushes)], axis=1, dtype=PUSH)
    slots = TASK_SLOT + 1 + np.argmax(pushes["impulse"][env_mask, TASK_SLOT + 1 :] == 0, axis=1)
    for row, slot in zip(env_mask, slots, strict=True):
        schedule(pushes[row, slot], part, start[row], duration[row], impulse[row], direction[row])
    return pushes


@kernel(inline=True)
def schedule(
    push: Record, part: int, start: float, duration: float, impulse: float, direction: float
) -> None:
    """Fill a slot with a push on a part's centre of mass."""
    push.start, push.duration, push.impulse, push.direction = start, duration, impulse, direction
    push.part, push.done = part, 0.0
    assign(push.arm, ZERO)


@kernel(inline=True)
def deliver(slots: Array, heading: float, time: float, period: float) -> Vector:
    """Give each push the constant force that delivers its share of the next `period`, and sum them."""
    total = ZERO
    for push in slots:
        assign(push.force, ZERO)
        elapsed = time + period - push.start
        if push.impulse == 0 or elapsed < _INSTANT:
            continue
        if push.done == 0:
            push.bearing = heading + push.direction
        done = 1.0 if elapsed > push.duration - _INSTANT else elapsed / push.duration
        size = push.impulse * (done - push.done) / period
        assign(push.force, (size * math.cos(push.bearing), size * math.sin(push.bearing), 0.0))
        total = add(total, vector(push.force))
        push.done = done
        if done == 1:
            push.impulse = 0.0
    return total


@kernel(inline=True)
def remember_strongest(state: Record, slots: Array, time: float) -> None:
    """Note in a state which of the pushes that `deliver` worked out is to be drawn."""
    strongest = 0.0
    for push in slots:
        if norm(vector(push.force)) > strongest:
            strongest = norm(vector(push.force))
            assign(state.last_push_force, vector(push.force))
            assign(state.last_push_arm, vector(push.arm))
            state.last_push_part, state.last_push_time = push.part, time


@kernel(inline=True)
def exert(pushes: Array, xquat: Array, xfrc_applied: Array) -> None:
    """Add the forces that `deliver` worked out to MuJoCo's applied wrenches."""
    for i in range(len(pushes)):
        for push in pushes[i]:
            force = vector(push.force)
            torque = cross(rotate(quaternion(xquat[i, push.part]), vector(push.arm)), force)
            for axis in range(3):
                xfrc_applied[i, push.part, axis] += force[axis]
                xfrc_applied[i, push.part, 3 + axis] += torque[axis]
