"""The motion generator of `coros`: the shape of a step, from the speed, the slope and the user's style."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_array, check_names
from ipgym.core.kernel import kernel
from ipgym.core.random import scramble
from ipgym.core.records import Array, Record, record_type
from ipgym.core.vectors import clamp, lerp
from ipgym.policies.parameters import Parameter

from ..common.splines import catmull_rom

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
        low, high, unit, *_ = STYLES[name]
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
def follow_style(model: Record, obs: Record, memory: Record, wanted: Record) -> None:
    if memory.time == 0:  # No two episodes start in the same pose, so each gets noise of its own.
        memory.noise_seed = int(1e6 * (obs.joint_angles.sum() % 1.0))
        memory.style.period = 1.0
    memory.time += model.dt
    share = min(model.dt / (_CHANGE_TIME * model.time_scale), 1.0)
    memory.style.lean = lerp(memory.style.lean, wanted.lean, share)
    memory.style.knee_bend = lerp(memory.style.knee_bend, wanted.knee_bend, share)
    memory.style.step_height = lerp(memory.style.step_height, wanted.step_height, share)
    memory.style.period = lerp(memory.style.period, wanted.period, share)
    memory.style.noise = lerp(memory.style.noise, wanted.noise, share)


@kernel
def shape_step(model: Record, obs: Record, memory: Record, params: Record) -> None:
    _shape_for_speed(memory.shape, params, memory.speed[0], memory.speed_integral[0])
    _shape_for_slope(memory.shape, params, memory.slope[0], memory.speed[0])
    memory.shape.time /= 1 + params.turn_hurry * abs(obs.command[2])
    _shape_for_style(model, memory, params)


@kernel
def _shape_for_speed(shape: Record, params: Record, speed: float, trim: float) -> None:
    brisk = max(speed - params.brisk_speed, 0.0)
    shape.time = max(
        params.step_time - params.step_time_speed * abs(speed) - params.brisk_time * brisk,
        params.step_time / 2,
    )
    shape.lead = (
        (params.lead if speed > 0 else params.backward_lead) * speed
        + params.brisk_lead * brisk
        + params.trim_lead * trim
    )
    shape.reach = params.forward_reach + params.brisk_reach * brisk
    shape.half_width = params.half_width - params.brisk_narrowing * brisk
    shape.lean = params.lean + params.lean_speed * speed + params.brisk_lean * brisk
    shape.side_lean = params.side_lean
    shape.heel_rise = params.push_off * max(speed, 0.0) + params.brisk_push_off * brisk
    shape.knees[0] = params.landing_knee + params.brisk_landing_knee * brisk
    shape.knees[1] = params.mid_stance_knee + params.brisk_mid_stance_knee * brisk
    shape.knees[2] = params.leaving_knee + params.brisk_leaving_knee * brisk
    shape.foot_pitches[0] = params.toe_off_pitch * speed + params.brisk_toe_off * brisk
    shape.foot_pitches[1] = params.mid_swing_pitch * speed
    shape.foot_pitches[2] = params.heel_strike_pitch * speed + params.brisk_heel_strike * brisk
    shape.lifts[0] = params.first_lift + params.brisk_first_lift * brisk
    shape.lifts[1] = params.early_lift + params.brisk_early_lift * brisk
    shape.lifts[2] = params.late_lift + params.brisk_late_lift * brisk


@kernel
def _shape_for_slope(shape: Record, params: Record, slope: float, speed: float) -> None:
    """The higher leg bends more: uphill that is the one that lands, and downhill the one that leaves."""
    climb = slope * speed
    shape.lean += params.slope_lean * slope
    shape.lead += params.slope_lead * slope
    shape.knees[0] += params.uphill_knee * max(climb, 0.0)
    shape.knees[1] += params.slope_knee * abs(climb)
    shape.knees[2] += params.downhill_knee * max(-climb, 0.0)


@kernel
def _shape_for_style(model: Record, memory: Record, params: Record) -> None:
    shape, style, clock = memory.shape, memory.style, memory.time / (_NOISE_TIME * model.time_scale)
    lean, knee, lift, period = 0.0, 0.0, 0.0, 0.0
    if style.noise > 0:
        lean, knee = _noise(memory.noise_seed, clock), _noise(memory.noise_seed + 1, clock)
        lift, period = _noise(memory.noise_seed + 2, clock), _noise(memory.noise_seed + 3, clock)
    shape.lean += style.lean + style.noise * _NOISE_LEAN * lean
    stretch = style.period * (1 + style.noise * _NOISE_PERIOD * period)
    step_length = max(abs(memory.speed[0]) * shape.time, 1e-6)
    stretch = min(stretch, max(_LONGEST_STEP * model.leg_length / step_length, 1.0))
    shape.time *= stretch
    shape.lead += params.period_lead * (stretch - 1) * memory.speed[0]
    for knot in range(3):
        shape.knees[knot] += style.knee_bend + style.noise * _NOISE_KNEE * max(knee, 0.0)
    shape.extra_lift = style.step_height + style.noise * _NOISE_LIFT * model.leg_length * max(lift, 0.0)


@kernel
def _noise(seed: int, clock: float) -> float:
    """Coherent noise: a smooth curve through a random value from -1 to 1 at each whole number."""
    tick = (seed << 32) + int(clock)
    knots = (_random(tick), _random(tick + 1), _random(tick + 2), _random(tick + 3))
    return clamp(catmull_rom(knots, (1 + clock % 1.0) / 3), -1.0, 1.0)


@kernel
def _random(tick: int) -> float:
    return scramble(np.uint64(tick)) / 2.0**63 - 1
