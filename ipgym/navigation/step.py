"""The step model: the centre of mass follows a parabola whose apex is beside the stance foot.

Points are complex numbers in the world frame. Angles are never wrapped along a walk, so they subtract.
`side` is 1 on the left foot and -1 on the right, so `side * angle` grows outwards. A `walker` is a record of
`Walker`'s fields.
"""

import cmath
import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record, layout

STRIDE, HALT, START, WAIT = range(4)
"""A whole parabola; the half up to the apex; the half from the apex, on the same foot; no motion."""

FOREVER = 1e9
SWAY = 0.08
"""The angle between the velocity and the line of a straight walk, as a foot lands."""

_POINTS = (
    "start",  # the centre of mass as the step begins
    "velocity",  # likewise
    "acceleration",
    "end",
    "foot",
    "behind",  # the other foot
    "centre",  # of a circle that holds all five circles throughout
)
_NUMBERS = (
    "radius",  # of that circle
    "time",
    "duration",
    "axis",  # the parabola's orientation
    "facing",  # the torso's, as the step begins
    "turn",  # the torso's, over the step
    "course",  # the direction of the velocity at the end
    "speed",  # at the end: 0 at rest
    "low",  # the interval of headings that the foot may have
    "high",
    "heading",  # the one chosen after the search
    "clearance",  # what the next step must keep from walls
)
STEP = layout(
    [
        *((name, np.complex128, ()) for name in _POINTS),
        *((name, np.float64, ()) for name in _NUMBERS),
        ("kind", np.int32, ()),
        ("side", np.int32, ()),
    ]
)


@kernel
def unit(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@kernel
def length(vector: complex) -> float:
    return math.sqrt(vector.real**2 + vector.imag**2)


@kernel
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def bearing(vector: complex, reference: float) -> float:
    """The angle from the direction `reference` to `vector`, from -pi to pi."""
    return (cmath.phase(vector) - reference + math.pi) % math.tau - math.pi


@kernel
def allowed_headings(last: Record, walker: Record) -> tuple[float, float]:
    """The headings that the next foot can have, given the interval of the last."""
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
    step.foot, step.behind = last.foot, last.behind
    step.axis = step.course = last.axis
    step.facing, step.turn, step.speed = last.facing + last.turn, 0.0, 0.0
    step.low, step.high, step.clearance = last.low, last.high, last.clearance


@kernel
def stride(step: Record, last: Record, walker: Record, bend: float, speed: float, duration: float) -> bool:
    """The next foot carries the body past it. The velocity keeps its direction and takes the new `speed`.

    The parabola's axis is `bend` inwards of that direction, so the velocity leaves turned by twice as much.
    Returns whether the step is within the limits.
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
    step.foot, step.behind = apex + walker.step_width / 2 * outwards, last.foot
    low, high = allowed_headings(last, walker)
    step.low, step.high = max(low, min(step.axis, last.course)), min(high, max(step.axis, last.course))
    return step.low <= step.high and _within_reach(step, last, walker)


@kernel
def halt(step: Record, last: Record, walker: Record, axis: float, shift: complex, duration: float) -> bool:
    """The next foot lands, pointing along `axis`, and the body comes to rest beside it.

    The body moves by `shift`: forward + 1j * outwards. From rest that makes side steps, back steps and turns.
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
    step.foot, step.behind = step.end + walker.step_width / 2 * outwards, last.foot
    return shift.imag >= 0 and _within_reach(step, last, walker)


@kernel
def start(step: Record, last: Record, walker: Record, speed: float, sway: float, duration: float) -> None:
    """The body leaves the apex for the middle of a stride, and ends moving `sway` inwards of the axis.

    A real body may be anywhere but at the apex: it then gets to the same place in the same time.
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
    reach = step.foot - last.foot
    width = step.side * (reach * unit(-(step.axis + last.axis) / 2)).imag
    return (
        walker.min_step_length <= length(reach) <= walker.max_step_length
        and walker.min_step_width <= width <= walker.max_step_width
    )


@kernel
def energy(step: Record, last: Record, walker: Record) -> float:
    """J/kg: the time, the speed to make good after the foot's impact, and the work of bending the path."""
    lands = step.kind == STRIDE or step.kind == HALT
    leg_sine = min(length(step.foot - step.start) / walker.height, 0.7) if lands else 0.0
    kept = last.speed * (1 - 2 * leg_sine**2)
    return (
        walker.time_cost * step.duration
        + abs(length(step.velocity) ** 2 - kept**2) / 2
        + walker.turn_cost * length(step.acceleration) / 2 * length(step.end - step.start)
    )


@kernel
def choose_headings(steps: Record, walker: Record) -> None:
    """From the last foot back, the heading nearest each parabola's axis that still suits the foot after."""
    low, high = -math.inf, math.inf
    for index in range(len(steps) - 1, -1, -1):
        step = steps[index]
        step.heading = clip(step.axis, max(low, step.low), min(high, step.high))
        low = high = step.low = step.high = step.heading
        if step.kind == STRIDE or step.kind == HALT:
            low -= walker.max_turn if step.side > 0 else walker.max_toe_in
            high += walker.max_toe_in if step.side > 0 else walker.max_turn
