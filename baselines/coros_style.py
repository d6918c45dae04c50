"""The motion generator of `coros`: the shape of a step, from the speed, the slope and the user's style."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_array, check_names
from ipgym.core.kernel import kernel
from ipgym.core.random import scramble
from ipgym.core.records import Array, Record, record_type
from ipgym.core.vectors import clamp, mix
from ipgym.policies.parameters import Parameter

from .splines import catmull_rom

STYLES = {
    "lean": Parameter(-0.2, 0.6, "rad", "more forward lean of the trunk"),
    "knee_bend": Parameter(0.0, 0.8, "rad", "more bend in the stance knee"),
    "step_height": Parameter(0.0, 0.2, "m", "more lift of the swing foot"),
    "period": Parameter(0.75, 1.5, "", "a factor on the time of a step, until that is half a metre long"),
    "noise": Parameter(0.0, 1.0, "", "how much all four wander, smoothly and at random"),
}
PLAIN = {"lean": 0.0, "knee_bend": 0.0, "step_height": 0.0, "period": 1.0, "noise": 0.0}
STYLE = record_type(dict.fromkeys(STYLES, ()))

SHAPE = record_type(
    {
        "time": (),
        "lead": (),  # how far short of the pendulum's stopping point the foot lands
        "reach": (),
        "half_width": (),
        "lean": (),
        "side_lean": (),
        "heel_rise": (),
        "extra_lift": (),
        "knees": (3,),  # These are the knots of splines over the step.
        "foot_pitches": (3,),
        "lifts": (3,),
    }
)

_CHANGE_TIME = 1.5  # time scales: the lag with which a new style is taken up
_LONGEST_STEP = 0.55  # leg lengths: a style does not slow a step to beyond this
_NOISE_TIME = 4.0  # time scales from one random value to the next
_NOISE_LEAN, _NOISE_KNEE, _NOISE_LIFT, _NOISE_PERIOD = 0.12, 0.3, 0.08, 0.15  # rad, rad, leg lengths, share


def style_rows(style: Mapping[str, Any]) -> Array:
    """The values in the order of `STYLES`: one row for all envs, or a row for each."""
    check_names("style", style, STYLES)
    columns = []
    for name, value in (PLAIN | dict(style)).items():
        low, high, unit, _ = STYLES[name]
        column = check_array(f"the style's {name}", value, (), (max(np.size(value), 1),))
        if column.min() < low or column.max() > high:
            raise InputError(
                f"the style's {name} must be from {low} to {f'{high} {unit}'.strip()}; got {value}"
            )
        columns.append(column)
    if len(counts := {column.size for column in columns} - {1}) > 1:
        raise InputError(f"give a style one value, or one for each env; got lists of {sorted(counts)}")
    return np.column_stack(np.broadcast_arrays(*columns))


@kernel
def follow_style(figure: Record, seen: Record, m: Record, wanted: Record) -> None:
    if m.time == 0:  # No two episodes start in the same pose, so each gets noise of its own.
        m.noise_seed = int(1e6 * (seen.joint_angles.sum() % 1.0))
        m.style.period = 1.0
    m.time += figure.period
    share = min(figure.period / (_CHANGE_TIME * figure.time_scale), 1.0)
    m.style.lean = mix(m.style.lean, wanted.lean, share)
    m.style.knee_bend = mix(m.style.knee_bend, wanted.knee_bend, share)
    m.style.step_height = mix(m.style.step_height, wanted.step_height, share)
    m.style.period = mix(m.style.period, wanted.period, share)
    m.style.noise = mix(m.style.noise, wanted.noise, share)


@kernel
def shape_step(figure: Record, seen: Record, m: Record, p: Record) -> None:
    _shape_for_speed(m.shape, p, m.speed[0], m.trim[0])
    _shape_for_slope(m.shape, p, m.slope[0], m.speed[0])
    m.shape.time /= 1 + p.turn_hurry * abs(seen.command[2])
    _shape_for_style(figure, m, p)


@kernel
def _shape_for_speed(shape: Record, p: Record, speed: float, trim: float) -> None:
    brisk = max(speed - p.brisk_speed, 0.0)
    shape.time = max(p.step_time - p.step_time_speed * abs(speed) - p.brisk_time * brisk, p.step_time / 2)
    shape.lead = (
        (p.lead if speed > 0 else p.backward_lead) * speed + p.brisk_lead * brisk + p.trim_lead * trim
    )
    shape.reach = p.forward_reach + p.brisk_reach * brisk
    shape.half_width = p.half_width - p.brisk_narrowing * brisk
    shape.lean = p.lean + p.lean_speed * speed + p.brisk_lean * brisk
    shape.side_lean = p.side_lean
    shape.heel_rise = p.push_off * max(speed, 0.0) + p.brisk_push_off * brisk
    shape.knees[0] = p.landing_knee + p.brisk_landing_knee * brisk
    shape.knees[1] = p.mid_stance_knee + p.brisk_mid_stance_knee * brisk
    shape.knees[2] = p.leaving_knee + p.brisk_leaving_knee * brisk
    shape.foot_pitches[0] = p.toe_off_pitch * speed + p.brisk_toe_off * brisk
    shape.foot_pitches[1] = p.mid_swing_pitch * speed
    shape.foot_pitches[2] = p.heel_strike_pitch * speed + p.brisk_heel_strike * brisk
    shape.lifts[0] = p.first_lift + p.brisk_first_lift * brisk
    shape.lifts[1] = p.early_lift + p.brisk_early_lift * brisk
    shape.lifts[2] = p.late_lift + p.brisk_late_lift * brisk


@kernel
def _shape_for_slope(shape: Record, p: Record, slope: float, speed: float) -> None:
    """The higher leg bends more: uphill that is the one that lands, and downhill the one that leaves."""
    climb = slope * speed
    shape.lean += p.slope_lean * slope
    shape.lead += p.slope_lead * slope
    shape.knees[0] += p.uphill_knee * max(climb, 0.0)
    shape.knees[1] += p.slope_knee * abs(climb)
    shape.knees[2] += p.downhill_knee * max(-climb, 0.0)


@kernel
def _shape_for_style(figure: Record, m: Record, p: Record) -> None:
    shape, style, clock = m.shape, m.style, m.time / (_NOISE_TIME * figure.time_scale)
    lean, knee, lift, period = 0.0, 0.0, 0.0, 0.0
    if style.noise > 0:
        lean, knee = _noise(m.noise_seed, clock), _noise(m.noise_seed + 1, clock)
        lift, period = _noise(m.noise_seed + 2, clock), _noise(m.noise_seed + 3, clock)
    shape.lean += style.lean + style.noise * _NOISE_LEAN * lean
    stretch = style.period * (1 + style.noise * _NOISE_PERIOD * period)
    step_length = max(abs(m.speed[0]) * shape.time, 1e-6)
    stretch = min(stretch, max(_LONGEST_STEP * figure.leg_length / step_length, 1.0))
    shape.time *= stretch
    shape.lead += p.period_lead * (stretch - 1) * m.speed[0]
    for knot in range(3):
        shape.knees[knot] += style.knee_bend + style.noise * _NOISE_KNEE * max(knee, 0.0)
    shape.extra_lift = style.step_height + style.noise * _NOISE_LIFT * figure.leg_length * max(lift, 0.0)


@kernel
def _noise(seed: int, clock: float) -> float:
    """Coherent noise: a smooth curve through a random value from -1 to 1 at each whole number."""
    tick = (seed << 32) + int(clock)
    knots = (_random(tick), _random(tick + 1), _random(tick + 2), _random(tick + 3))
    return clamp(catmull_rom(knots, (1 + clock % 1.0) / 3), -1.0, 1.0)


@kernel
def _random(tick: int) -> float:
    return scramble(np.uint64(tick)) / 2.0**63 - 1
