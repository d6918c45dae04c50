"""The action set of the footstep search: the steps that it tries from each state, and how each is made."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record, record
from ipgym.core.vectors import clamp
from ipgym.navigation.geometry import bearing, length, unit
from ipgym.navigation.step import HALT, START, STRIDE, SWAY, WAIT, allowed_headings, halt, start, stride, wait

# All the fields have one size. A bool would leave padding, whose random bytes would defeat the kernel cache.
_ACTION = record(
    kind=STRIDE,
    aims=1,  # whether it turns towards the target, or keeps its direction
    veer=0.0,  # radians more, to the side that this foot can turn to
    forward=0.0,  # a fraction of the top speed or shift; NaN: as far as the target
    sideways=0.0,  # a fraction of the side step, or in a stride of the twist
    time=0.0,  # a fraction of the walker's step time
).dtype
MOVING_ACTIONS = np.array(
    [
        *((STRIDE, True, 0, speed, 0, 1) for speed in (1, 0.7, 0.4)),
        (STRIDE, True, 0, 1, 0, 0.75),
        *((STRIDE, True, 0, 0.7, twist, 1) for twist in (1, -1)),
        *((STRIDE, True, veer, speed, 0, 1) for veer, speed in ((0.25, 1), (0.6, 1), (0.6, 0.5), (1.2, 0.8))),
        *((STRIDE, False, 0, speed, 0, 1) for speed in (1, 0.5)),
        *((HALT, False, 0, shift, 0, 0.8) for shift in (0.3, np.nan)),
        (STRIDE, True, 0, 1, 0, 1.33),
    ],
    _ACTION,
)
"""The actions while moving. The last is a long stride, tried only near a hole that it could cross."""
RESTING_ACTIONS = np.array(
    [
        *((START, True, 0, speed, 0, 0.5) for speed in (0.6, 0.3)),
        (START, False, 0, 0.6, 0, 0.5),
        (HALT, True, 0, 0, 0, 0.8),
        (HALT, True, 0, np.nan, 0, 0.8),
        (HALT, False, 0.8, 0, 0, 0.8),
        *((HALT, False, 0, shift, 0, 0.8) for shift in (0, 0.4, 1, -1)),
        *((HALT, False, 0, forward, side, 0.8) for forward, side in ((0, 1), (0, 0.3), (0.5, 0.6))),
        (WAIT, False, 0, 0, 0, 1),
    ],
    _ACTION,
)
"""The actions from rest: setting off, turning on the spot, short steps in any direction, and waiting."""


@kernel
def _duration(walker: Record, fraction: float) -> float:
    """A fraction of the walker's step time, kept within its limits, in s."""
    return clamp(fraction * walker.step_time, walker.min_step_time, walker.max_step_time)


@kernel
def top_speed(walker: Record, duration: float) -> float:
    """The highest speed of straight strides of this duration, in m/s."""
    return min(walker.speed, 0.95 * math.sqrt(walker.max_step_length**2 - walker.step_width**2) / duration)


@kernel
def _longest_shift(walker: Record) -> float:
    """How far the centre of mass may move in a stop: half a stride at top speed, in m."""
    return top_speed(walker, walker.step_time) * walker.step_time / 2


@kernel
def apply_action(step: Record, last: Record, walker: Record, action: Record, target: complex) -> bool:
    """Fill `step` with an action that follows `last` and heads for `target`.

    Returns whether it is within the limits.
    """
    duration = _duration(walker, action.time)
    aim = bearing(target - last.end, last.course) if action.aims else 0.0
    if action.kind == STRIDE:
        sharpest = max(SWAY, min(0.6, walker.max_turn / 2))
        wanted = (last.side * aim + action.veer + SWAY) / 2 if action.aims else SWAY
        bend = clamp(wanted, SWAY / 4, sharpest)
        speed = action.forward * top_speed(walker, duration) * (1 - 0.7 * max(bend - 2 * SWAY, 0.0))
        speed = clamp(speed, last.speed - walker.max_speed_change, last.speed + walker.max_speed_change)
        is_valid = stride(step, last, walker, bend, speed, duration)
        step.turn += action.sideways * walker.max_twist
        return is_valid and speed <= walker.speed
    if action.kind == START:
        speed = min(action.forward * top_speed(walker, walker.step_time), walker.max_speed_change)
        start(step, last, walker, speed, clamp(SWAY - last.side * aim, SWAY / 4, 0.5), walker.step_time / 2)
        return True
    if action.kind == WAIT:
        wait(step, last, duration)
        return True
    if last.speed > 0:
        ahead = ((target - last.end) * unit(-last.course)).real
        fraction = ahead / _longest_shift(walker) if np.isnan(action.forward) else action.forward
        return stop(step, last, walker, clamp(fraction, 0.1, 1.0))
    return _from_rest(step, last, walker, action, target - last.end, aim)


@kernel
def stop(step: Record, last: Record, walker: Record, fraction: float) -> bool:
    """Fill `step` with a halt after a fraction of the longest shift. Returns whether it is within the limits.

    From rest, a fraction of 0 brings the feet together.
    """
    low, high = allowed_headings(last, walker)
    axis = clamp(last.course + last.side * SWAY * (last.speed > 0), low, high)
    bend, distance = last.side * (axis - last.course), fraction * _longest_shift(walker)
    shift = complex(distance * math.cos(bend), distance * math.sin(bend) / 2)
    is_valid = halt(step, last, walker, axis, shift, _duration(walker, 0.8))
    return is_valid and last.speed <= walker.max_speed_change


@kernel
def _from_rest(step: Record, last: Record, walker: Record, action: Record, goal: complex, aim: float) -> bool:
    """Fill `step` with a step from rest to rest. `goal` is the target from here, `aim` its bearing."""
    side, duration = -last.side, _duration(walker, action.time)
    low, high = allowed_headings(last, walker)
    if abs(aim) > 2.5:  # Behind it: turn the way that this foot can.
        aim = side * abs(aim)
    axis = clamp(last.axis + aim + side * action.veer, low, high)
    widest = min(0.95 * (walker.max_step_width - walker.step_width), walker.speed * duration / 2)
    longest = min(0.7 * _longest_shift(walker), walker.max_speed_change * duration)
    if np.isnan(action.forward):
        local = goal * unit(-axis)
        shift = complex(clamp(local.real, -walker.back_step, longest), clamp(side * local.imag, 0.0, widest))
    else:
        forward = action.forward * (longest if action.forward > 0 else walker.back_step)
        shift = complex(forward, action.sideways * widest)
    return halt(step, last, walker, axis, shift, duration) and length(step.velocity) <= walker.speed + 1e-9


@kernel
def slow_down(step: Record, last: Record, walker: Record) -> bool:
    """Fill `step` with the next step of the quickest stop. Returns whether it is within the limits."""
    if last.speed <= walker.max_speed_change:
        return stop(step, last, walker, 0.3)
    speed = max(last.speed - walker.max_speed_change, walker.max_speed_change / 2)
    return stride(step, last, walker, SWAY, speed, walker.step_time)
