"""The footstep plan of `preview`: a queue of past and future footsteps, planned from the velocity command.

The plan's frame is fixed to the ground, and the robot locates itself in it from its stance foot. Positions
and headings are complex numbers, as in `geometry.py`.
"""

import cmath

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import clamp

from ..common.declarations import struct
from ..common.model import side_sign
from .geometry import angle_between, clamp_length

FOOTSTEP = struct(
    leg=np.int64,
    position=complex,  # of the sole's centre
    heading=complex,
    velocity=complex,  # m/s, forward + i leftward, of the step that ends here
    duration=float,  # s, from this touchdown to the next
    is_step=np.bool_,  # whether the foot lifts to get here: standing is footsteps without a lift
)

QUEUE_LENGTH = 8
PREVIOUS, STANCE, NEXT = range(3)
"""Indices into the queue. The foot that stood at PREVIOUS swings to NEXT."""

_POSITION_TOLERANCE = 0.25  # step widths: to stand, a foot this near its planned position need not move
_HEADING_TOLERANCE = 0.15  # rad: nor one this near the commanded heading


@kernel
def plan_ahead(steps: Array, params: Record, velocity: complex, heading: complex, yaw_rate: float) -> None:
    """Plan the footsteps after NEXT, to reach a commanded `velocity` (m/s) and `yaw_rate` (rad/s).

    `heading` is the commanded one at the start of the STANCE footstep.
    """
    time = steps[STANCE].duration + steps[NEXT].duration
    for k in range(NEXT + 1, len(steps)):
        step, other_foot, same_foot = steps[k], steps[k - 1], steps[k - 2]
        step.leg, before = same_foot.leg, other_foot.velocity
        step.velocity = before + clamp_length(velocity - before, params.speed_change)
        step.duration = step_duration(params, step.velocity)
        goal = heading * cmath.rect(1.0, yaw_rate * (time + step.duration / 2))
        _place_footstep(step, other_foot, params, goal)
        time += step.duration

        is_placed = abs(step.position - same_foot.position) < _POSITION_TOLERANCE * params.width
        is_aligned = abs(angle_between(same_foot.heading, goal)) < _HEADING_TOLERANCE
        step.is_step = abs(step.velocity) > 1e-3 or abs(yaw_rate) > 1e-3 or not (is_placed and is_aligned)
        if not step.is_step:
            step.position, step.heading = same_foot.position, same_foot.heading


@kernel
def step_duration(params: Record, velocity: complex) -> float:
    """The nominal duration of a step at this velocity, in s. A faster step is shorter."""
    return max(params.step_time - params.step_time_speed * abs(velocity), params.step_time / 2)


@kernel
def _place_footstep(step: Record, other: Record, params: Record, goal: complex) -> None:
    """Place a footstep relative to the `other` foot's, turned toward the `goal` heading.

    Only the leading foot steps sideways: the trailing one closes up.
    """
    side = side_sign(step.leg)
    turn = side * clamp(side * angle_between(other.heading, goal), -params.toe_in, params.toe_out)
    travel = step.velocity * other.duration
    offset = complex(travel.real, side * (params.width + 2 * max(side * travel.imag, 0.0)))
    step.position = other.position + offset * other.heading * cmath.rect(1.0, turn / 2)
    step.heading = other.heading * cmath.rect(1.0, turn)


@kernel
def shift_future_footsteps(steps: Array, shift: complex) -> None:
    """Move the NEXT footstep and all that follow. A foot that is not to lift stays where it is."""
    for k in range(NEXT, len(steps)):
        steps[k].position = steps[k].position + shift if steps[k].is_step else steps[k - 2].position


@kernel
def is_single_support(memory: Record, params: Record) -> bool:
    """Whether the plan has a foot in the air now. Each footstep begins with double support."""
    return memory.steps[NEXT].is_step and memory.phase >= params.transfer
