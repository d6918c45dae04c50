"""Horizontal pushes. Each env has several slots for them, so that pushes can overlap and add up."""

import math
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_array
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.rotations import inverse, quaternion, rotate
from ipgym.core.vectors import ZERO, Vector, add, assign, cross, norm, subtract, vector
from ipgym.simulation.physics import Readings

_PUSH_FIELDS = [
    ("start", float),  # s since the reset
    ("duration", float),  # s
    ("impulse", float),  # N s; a slot with 0 is free
    ("direction", float),  # rad from the heading
    ("part", np.int64),  # the MuJoCo body that is pushed
    ("arm", float, 3),  # from that body's centre of mass to the point pushed, in its own frame
    ("bearing", float),  # `direction` in the world frame, fixed when the push begins
    ("done", float),  # the fraction of the impulse delivered so far
    ("force", float, 3),  # N, in the world frame, during the present action
]
PUSH = np.dtype(_PUSH_FIELDS, align=True)

SCHEDULED_SLOT = 0
"""The slot kept for the pushes of the task, or of the push protocol."""

_TIME_TOLERANCE = 1e-9  # seconds
_MAX_IMPULSE = 1e9  # Far beyond this the solver overflows, and ignores the force without a warning.


def check_push(count: int, impulse: Any, degrees: Any, duration: Any, delay: Any) -> dict[str, Array]:
    """Check a user's push, and give each argument a value for each env. It may have one for all."""
    given = {"impulse": impulse, "direction": degrees, "duration": duration, "delay": delay}
    values = {}
    for name, value in given.items():
        values[name] = np.broadcast_to(check_array(name, value, (), (count,)), count)
        if name != "direction" and (values[name] < 0).any():
            raise InputError(f"a push's {name} must be 0 or more; got {values[name].min():g}")
    if values["impulse"].max() > _MAX_IMPULSE:
        raise InputError(f"a push's impulse must be at most {_MAX_IMPULSE:g} N s; got {impulse!r}")
    return values


def add_pushes(pushes: Array, body: int, time: Array, given: dict[str, Array]) -> Array:
    """Put the push from `check_push` in a free slot of each env. `time` is each env's present time, in s.

    It returns the slots, in a new array if more were needed.
    """
    start, direction = time + given["delay"], np.radians(given["direction"])
    impulse, duration = given["impulse"], given["duration"]
    envs = np.flatnonzero(impulse)
    first = SCHEDULED_SLOT + 1
    if pushes["impulse"][envs, first:].all(axis=1).any():
        pushes = np.concatenate([pushes, np.zeros_like(pushes)], axis=1, dtype=PUSH)
    slots = first + np.argmax(pushes["impulse"][envs, first:] == 0, axis=1)
    for env, slot in zip(envs, slots, strict=True):
        schedule_push(pushes[env, slot], body, start[env], duration[env], impulse[env], direction[env])
    return pushes


@kernel(inline=True)
def schedule_push(
    push: Record, body: int, start: float, duration: float, impulse: float, direction: float
) -> None:
    """Fill a slot with a push at the centre of mass of a MuJoCo body. The units are those of `PUSH`."""
    push.start, push.duration, push.impulse, push.direction = start, duration, impulse, direction
    push.part, push.done = body, 0.0
    assign(push.arm, ZERO)


@kernel
def aim_at_com(pushes: Array, slot_mask: Array, data: Readings, body_ipos: Array, root: int) -> None:
    """Move the point of each acting push in these slots to the CoM of the robot whose root body is `root`."""
    for i in range(len(pushes)):
        for slot in range(len(slot_mask)):
            push = pushes[i, slot]
            if slot_mask[slot] and norm(vector(push.force)) > 0:
                to_com = subtract(vector(data.subtree_com[i, root]), vector(data.xpos[i, push.part]))
                in_body_frame = rotate(inverse(quaternion(data.xquat[i, push.part])), to_com)
                assign(push.arm, subtract(in_body_frame, vector(body_ipos[i, push.part])))


@kernel(inline=True)
def compute_push_forces(slots: Array, heading: float, time: float, dt: float) -> Vector:
    """Set each push's force for the step from `time` to `time + dt`, and return their sum, in N.

    The force is scaled by the push's overlap with the step, so the impulse is exact for any duration. A push
    that ends frees its slot.
    """
    total = ZERO
    for push in slots:
        assign(push.force, ZERO)
        elapsed = time + dt - push.start
        if push.impulse == 0 or elapsed < _TIME_TOLERANCE:
            continue
        if push.done == 0:
            push.bearing = heading + push.direction
        done = 1.0 if elapsed > push.duration - _TIME_TOLERANCE else elapsed / push.duration
        newtons = push.impulse * (done - push.done) / dt
        assign(push.force, (newtons * math.cos(push.bearing), newtons * math.sin(push.bearing), 0.0))
        total = add(total, vector(push.force))
        push.done = done
        if done == 1:
            push.impulse = 0.0
    return total


@kernel(inline=True)
def record_strongest_push(state: Record, slots: Array, time: float) -> None:
    """Note this step's strongest push in the state, for the viewer to draw."""
    strongest = 0.0
    for push in slots:
        if norm(vector(push.force)) > strongest:
            strongest = norm(vector(push.force))
            assign(state.last_push_force, vector(push.force))
            assign(state.last_push_arm, vector(push.arm))
            state.last_push_part, state.last_push_time = push.part, time


@kernel(inline=True)
def apply_push_forces(pushes: Array, xquat: Array, xfrc_applied: Array) -> None:
    """Add the forces that `compute_push_forces` set, and their torques, to MuJoCo's `xfrc_applied`."""
    for i in range(len(pushes)):
        for push in pushes[i]:
            force = vector(push.force)
            torque = cross(rotate(quaternion(xquat[i, push.part]), vector(push.arm)), force)
            for axis in range(3):
                xfrc_applied[i, push.part, axis] += force[axis]
                xfrc_applied[i, push.part, 3 + axis] += torque[axis]
