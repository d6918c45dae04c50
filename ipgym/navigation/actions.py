"""The steps that the search tries from each state."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record, layout
from ipgym.navigation.step import (
    HALT,
    START,
    STRIDE,
    SWAY,
    WAIT,
    allowed_headings,
    bearing,
    clip,
    halt,
    length,
    start,
    stride,
    unit,
    wait,
)

_ACTION = layout(
    [
        ("kind", np.int64, ()),
        ("aims", np.bool_, ()),  # It turns towards the target; otherwise it keeps its direction.
        ("veer", np.float64, ()),  # radians more, to the side that this foot can turn to
        ("forward", np.float64, ()),  # a share of the greatest speed or shift; NaN: as far as the target
        ("sideways", np.float64, ()),  # a share of the side step, or in a stride of the twist
        ("time", np.float64, ()),  # a share of the usual step time
    ]
)
MOVING = np.array(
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
"""The last is a long stride, which is tried only near a hole that it could cross."""
RESTING = np.array(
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


@kernel
def _duration(walker: Record, share: float) -> float:
    return clip(share * walker.step_time, walker.min_step_time, walker.max_step_time)


@kernel
def top_speed(walker: Record, duration: float) -> float:
    """Of straight strides that take this long."""
    return min(walker.speed, 0.95 * math.sqrt(walker.max_step_length**2 - walker.step_width**2) / duration)


@kernel
def _longest_shift(walker: Record) -> float:
    return top_speed(walker, walker.step_time) * walker.step_time / 2


@kernel
def take(step: Record, last: Record, walker: Record, action: Record, target: complex) -> bool:
    """Fill `step` with an action after `last`, heading for `target`. Returns whether it keeps the limits."""
    duration = _duration(walker, action.time)
    aim = bearing(target - last.end, last.course) if action.aims else 0.0
    if action.kind == STRIDE:
        sharpest = max(SWAY, min(0.6, walker.max_turn / 2))
        wanted = (last.side * aim + action.veer + SWAY) / 2 if action.aims else SWAY
        bend = clip(wanted, SWAY / 4, sharpest)
        speed = action.forward * top_speed(walker, duration) * (1 - 0.7 * max(bend - 2 * SWAY, 0.0))
        speed = clip(speed, last.speed - walker.max_speed_change, last.speed + walker.max_speed_change)
        is_valid = stride(step, last, walker, bend, speed, duration)
        step.turn += action.sideways * walker.max_twist
        return is_valid and speed <= walker.speed
    if action.kind == START:
        speed = min(action.forward * top_speed(walker, walker.step_time), walker.max_speed_change)
        start(step, last, walker, speed, clip(SWAY - last.side * aim, SWAY / 4, 0.5), walker.step_time / 2)
        return True
    if action.kind == WAIT:
        wait(step, last, duration)
        return True
    if last.speed > 0:
        ahead = ((target - last.end) * unit(-last.course)).real
        share = ahead / _longest_shift(walker) if np.isnan(action.forward) else action.forward
        return stop(step, last, walker, clip(share, 0.1, 1.0))
    return _shuffle(step, last, walker, action, target - last.end, aim)


@kernel
def stop(step: Record, last: Record, walker: Record, share: float) -> bool:
    """Halt after a share of the longest shift. From rest with a share of 0, bring the feet together."""
    low, high = allowed_headings(last, walker)
    axis = clip(last.course + last.side * SWAY * (last.speed > 0), low, high)
    bend, distance = last.side * (axis - last.course), share * _longest_shift(walker)
    shift = complex(distance * math.cos(bend), distance * math.sin(bend) / 2)
    is_valid = halt(step, last, walker, axis, shift, _duration(walker, 0.8))
    return is_valid and last.speed <= walker.max_speed_change


@kernel
def _shuffle(step: Record, last: Record, walker: Record, action: Record, way: complex, aim: float) -> bool:
    """A step from rest to rest."""
    side, duration = -last.side, _duration(walker, action.time)
    low, high = allowed_headings(last, walker)
    if abs(aim) > 2.5:  # Behind it: turn the way that this foot can.
        aim = side * abs(aim)
    axis = clip(last.axis + aim + side * action.veer, low, high)
    widest = min(0.95 * (walker.max_step_width - walker.step_width), walker.speed * duration / 2)
    longest = min(0.7 * _longest_shift(walker), walker.max_speed_change * duration)
    if np.isnan(action.forward):
        local = way * unit(-axis)
        shift = complex(clip(local.real, -walker.back_step, longest), clip(side * local.imag, 0.0, widest))
    else:
        forward = action.forward * (longest if action.forward > 0 else walker.back_step)
        shift = complex(forward, action.sideways * widest)
    return halt(step, last, walker, axis, shift, duration) and length(step.velocity) <= walker.speed + 1e-9


@kernel
def slow_down(step: Record, last: Record, walker: Record) -> bool:
    """One step of the quickest stop."""
    if last.speed <= walker.max_speed_change:
        return stop(step, last, walker, 0.3)
    speed = max(last.speed - walker.max_speed_change, walker.max_speed_change / 2)
    return stride(step, last, walker, SWAY, speed, walker.step_time)
