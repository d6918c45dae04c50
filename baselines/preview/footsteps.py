"""The footsteps of `preview`: a queue of where the feet have landed and will land, laid from the command.

A point on the ground is a complex number x + iy, and a direction is one of length 1: multiplying by it turns
a point. The queue's frame is fixed to the ground, and the body finds itself there from its stance foot.
"""

import cmath

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import clamp

from ..common.model import side_sign

FOOTSTEP = np.dtype(
    [
        ("leg", np.int64),
        ("place", complex),  # of the middle of the sole
        ("facing", complex),
        ("velocity", complex),  # forward and leftward, of the stride that ends here
        ("duration", float),  # from this landing to the next
        ("is_step", np.bool_),  # standing is a run of footsteps for which no foot lifts
    ],
    align=True,
)

QUEUE_LENGTH = 8
LAST, STANCE, NEXT = range(3)
"""Places in the queue. The foot that stood at LAST swings to NEXT."""

_SQUARE = 0.25  # of the step width: feet this near their usual places may stay there
_STRAIGHT = 0.15  # radians: and this near the commanded heading


@kernel
def lay(steps: Array, first: int, params: Record, velocity: complex, heading: complex, turn: float) -> None:
    """Fill the queue from `first` on, to take up a commanded `velocity` and rate of `turn`.

    `heading` is the direction that is commanded as the STANCE footstep begins.
    """
    time = 0.0
    for k in range(STANCE, first):
        time += steps[k].duration
    for k in range(first, len(steps)):
        step, other, own = steps[k], steps[k - 1], steps[k - 2]
        step.leg = own.leg
        step.velocity = other.velocity + limit(velocity - other.velocity, params.speed_change)
        step.duration = max(
            params.step_time - params.step_time_speed * abs(step.velocity), params.step_time / 2
        )
        goal = heading * cmath.rect(1.0, turn * (time + step.duration / 2))
        _stride(step, other, params, goal)
        time += step.duration

        is_there = abs(step.place - own.place) < _SQUARE * params.width
        is_straight = abs(angle_between(own.facing, goal)) < _STRAIGHT
        step.is_step = abs(step.velocity) > 1e-3 or abs(turn) > 1e-3 or not (is_there and is_straight)
        if not step.is_step:
            step.place, step.facing = own.place, own.facing


@kernel
def _stride(step: Record, other: Record, params: Record, goal: complex) -> None:
    """Place a foot from the other one. Only the leading foot steps sideways: the other closes up."""
    side = side_sign(step.leg)
    turn = side * clamp(side * angle_between(other.facing, goal), -params.toe_in, params.toe_out)
    travel = step.velocity * other.duration
    stride = complex(travel.real, side * (params.width + 2 * max(side * travel.imag, 0.0)))
    step.place = other.place + stride * other.facing * cmath.rect(1.0, turn / 2)
    step.facing = other.facing * cmath.rect(1.0, turn)


@kernel
def advance(steps: Array) -> None:
    """Make NEXT the STANCE footstep. The end of the queue is then to be laid again."""
    for k in range(len(steps) - 1):
        steps[k] = steps[k + 1]


@kernel
def move_coming(steps: Array, shift: complex) -> None:
    """Move the NEXT footstep, and all that follow. A foot that is not to lift stays where it is."""
    for k in range(NEXT, len(steps)):
        steps[k].place = steps[k].place + shift if steps[k].is_step else steps[k - 2].place


@kernel
def local(offset: complex, facing: complex) -> complex:
    """An offset as forward + i leftward, for someone with this `facing`."""
    return offset * facing.conjugate()


@kernel
def angle_between(start: complex, end: complex) -> float:
    return cmath.phase(local(end, start))


@kernel
def limit(offset: complex, length: float) -> complex:
    """The same direction, but no longer than this."""
    return offset * (length / abs(offset)) if abs(offset) > abs(length) else offset


@kernel
def into_box(offset: complex, facing: complex, half_length: float, half_width: float) -> complex:
    """The nearest point of a rectangle that lies around the origin, along `facing`."""
    point = local(offset, facing)
    ahead, aside = clamp(point.real, -half_length, half_length), clamp(point.imag, -half_width, half_width)
    return complex(ahead, aside) * facing
