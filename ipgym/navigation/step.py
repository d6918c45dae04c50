"""The step model: the centre of mass (CoM) follows a parabola whose apex is beside the stance foot.

Points are complex numbers x + iy in the world frame, in m. Angles are in rad, and are never wrapped along a
walk, so they subtract. `side` is 1 on the left foot and -1 on the right, so `side * angle` grows outwards. A
`step` is a `STEP` record, `last` is the one before it, and a `walker` is a record of `Walker`'s fields.
"""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record, layout
from ipgym.core.vectors import clamp
from ipgym.navigation.geometry import length, unit

STRIDE, HALT, START, WAIT = range(4)
"""The kinds of step: a whole parabola; its half up to the apex; its half from the apex, on the same foot; and
standing still."""

FOREVER = 1e9  # seconds: the duration of the wait with which a plan ends
SWAY = 0.08
"""The angle in rad between the velocity and the line of a straight walk, as a foot lands."""

_POINTS = (
    "start",  # the CoM as the step begins
    "velocity",  # likewise
    "acceleration",
    "end",  # the CoM as it ends
    "foot",  # the stance foot
    "prev_foot",  # the other foot, where it last landed
    "centre",  # of a bounding circle that holds all five collision circles throughout
)
_SCALARS = (
    "radius",  # of that circle
    "time",  # at which the step begins, in s
    "duration",
    "axis",  # the parabola's orientation
    "facing",  # the torso's yaw as the step begins
    "turn",  # the change in that yaw over the step
    "course",  # the direction of the velocity at the end
    "speed",  # at the end: 0 at rest
    "low",  # the interval of headings that the foot may have
    "high",
    "heading",  # the one chosen after the search
    "clearance",  # the distance that the next step must keep from walls
)
_FIELDS = {np.complex128: _POINTS, np.float64: _SCALARS, np.int32: ("kind", "side")}
STEP = layout((name, dtype, ()) for dtype, names in _FIELDS.items() for name in names)


@kernel
def allowed_headings(last: Record, walker: Record) -> tuple[float, float]:
    """The interval of headings that the next foot can have, given the interval of the last."""
    if last.side < 0:
        return last.low - walker.max_toe_in, last.high + walker.max_turn
    return last.low - walker.max_turn, last.high + walker.max_toe_in


@kernel
def wait(step: Record, last: Record, duration: float) -> None:
    """Fill `step` with standing where `last` ended. Every other kind of step begins as this."""
    step.kind, step.side = WAIT, last.side
    step.time, step.duration = last.time + last.duration, duration
    step.start = step.end = last.end
    step.velocity = step.acceleration = 0j
    step.foot, step.prev_foot = last.foot, last.prev_foot
    step.axis = step.course = last.axis
    step.facing, step.turn, step.speed = last.facing + last.turn, 0.0, 0.0
    step.low, step.high, step.clearance = last.low, last.high, last.clearance


@kernel
def stride(step: Record, last: Record, walker: Record, bend: float, speed: float, duration: float) -> bool:
    """Fill `step` with a stride, in which the next foot carries the body past it.

    The velocity keeps its direction and takes the new `speed`. The parabola's axis is `bend` inwards of that
    direction, so the velocity leaves turned by twice as much. Returns whether the step is within the limits.
    """
    wait(step, last, duration)
    step.kind, step.side, step.speed = STRIDE, -last.side, speed
    step.axis, step.course = last.course - step.side * bend, last.course - 2 * step.side * bend
    step.turn = step.axis - step.facing
    along = unit(step.axis)
    outwards = step.side * 1j * along
    forward, sideways = speed * math.cos(bend), speed * math.sin(bend)
    step.velocity = forward * along + sideways * outwards
    step.acceleration = -2 * sideways / duration * outwards
    step.end = step.start + forward * duration * along
    apex = (step.start + step.end) * 0.5 + sideways * duration / 4 * outwards
    step.foot, step.prev_foot = apex + walker.step_width / 2 * outwards, last.foot
    low, high = allowed_headings(last, walker)
    step.low, step.high = max(low, min(step.axis, last.course)), min(high, max(step.axis, last.course))
    return step.low <= step.high and _within_reach(step, last, walker)


@kernel
def halt(step: Record, last: Record, walker: Record, axis: float, shift: complex, duration: float) -> bool:
    """Fill `step` with a stop: the next foot lands, pointing along `axis`, and the CoM rests beside it.

    The CoM moves by `shift`, which is forward + 1j * outwards. From rest that makes side steps, back steps
    and turns. Returns whether the step is within the limits.
    """
    wait(step, last, duration)
    step.kind, step.side = HALT, -last.side
    step.axis = step.course = step.low = step.high = axis
    step.turn = axis - step.facing
    along = unit(axis)
    outwards = step.side * 1j * along
    step.velocity = (shift.real * along + 2 * shift.imag * outwards) * (1 / duration)
    step.acceleration = -2 * shift.imag / duration**2 * outwards
    step.end = step.start + shift.real * along + shift.imag * outwards
    step.foot, step.prev_foot = step.end + walker.step_width / 2 * outwards, last.foot
    return shift.imag >= 0 and _within_reach(step, last, walker)


@kernel
def start(step: Record, last: Record, walker: Record, speed: float, sway: float, duration: float) -> None:
    """Fill `step` with setting off: the CoM leaves the apex for the middle of a stride, on the same foot.

    It ends moving at `speed`, `sway` inwards of the axis. A real robot may be anywhere but at the apex: it
    then gets to the same place in the same time.
    """
    wait(step, last, duration)
    step.kind, step.speed, step.course = START, speed, last.axis - last.side * sway
    along = unit(step.axis)
    inwards = -step.side * 1j * along
    forward, sideways, half = speed * math.cos(sway), speed * math.sin(sway), walker.step_time / 2
    step.end = step.foot + (walker.step_width / 2 + sideways * half / 2) * inwards + forward * half * along
    step.acceleration = sideways * half / duration**2 * inwards
    step.velocity = (step.end - step.start) * (1 / duration) - step.acceleration * (duration / 2)


@kernel
def _within_reach(step: Record, last: Record, walker: Record) -> bool:
    """Whether the step's length and width are within the walker's limits."""
    reach = step.foot - last.foot
    width = step.side * (reach * unit(-(step.axis + last.axis) / 2)).imag
    is_length_valid = walker.min_step_length <= length(reach) <= walker.max_step_length
    return is_length_valid and walker.min_step_width <= width <= walker.max_step_width


@kernel
def energy(step: Record, last: Record, walker: Record) -> float:
    """A step's cost in J/kg: its time, the speed to regain after the impact, and the work of turning."""
    lands = step.kind == STRIDE or step.kind == HALT
    leg_sine = min(length(step.foot - step.start) / walker.height, 0.7) if lands else 0.0
    speed_after_impact = last.speed * (1 - 2 * leg_sine**2)
    speed_work = abs(length(step.velocity) ** 2 - speed_after_impact**2) / 2
    turn_work = walker.turn_cost * length(step.acceleration) / 2 * length(step.end - step.start)
    return walker.time_cost * step.duration + speed_work + turn_work


@kernel
def choose_headings(steps: Record, walker: Record) -> None:
    """Set each foot's heading, from the last back: the nearest to its axis that suits the foot after."""
    low, high = -math.inf, math.inf
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        step.heading = clamp(step.axis, max(low, step.low), min(high, step.high))
        low = high = step.low = step.high = step.heading
        if step.kind == STRIDE or step.kind == HALT:
            low -= walker.max_turn if step.side > 0 else walker.max_toe_in
            high += walker.max_toe_in if step.side > 0 else walker.max_turn
