"""The motion generator of `coros`: a step's nominal motion, for the speed, the slope and the style."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError, check_array, check_names
from ipgym.core.kernel import kernel
from ipgym.core.random import scramble
from ipgym.core.records import Array, Record, record_type
from ipgym.core.vectors import clamp, lerp
from ipgym.policies.parameters import Parameter

from ..common.declarations import struct
from ..common.splines import catmull_rom

STYLES = {
    "lean": Parameter(-0.2, 0.6, "rad", "more forward lean of the trunk", 0.0),
    "knee_bend": Parameter(0.0, 0.8, "rad", "more bend in the stance knee", 0.0),
    "step_height": Parameter(0.0, 0.2, "m", "more lift of the swing foot", 0.0),
    "period": Parameter(0.75, 1.5, "", "a factor on a step's duration, for steps of up to about 0.5 m", 1.0),
    "noise": Parameter(0.0, 1.0, "", "how much all four wander, smoothly and at random", 0.0),
}
"""The parameters of a style, which a user can change with `set_style`. They are not presets."""
STYLE_DTYPE = record_type(dict.fromkeys(STYLES, ()))

STEP_PLAN = struct(
    duration=float,  # s
    step_shortening=float,  # how far short of the pendulum's stopping point the foot lands, in m
    forward_reach=float,  # the farthest landing ahead of the CoM, in m
    outward_offset=float,  # how far outside the stopping point the foot lands, in m
    lean=float,  # the trunk's pitch, in rad
    side_lean=float,  # its roll over the stance leg, in rad
    heel_rise=float,  # the stance foot's pitch at push-off, in rad
    extra_lift=float,  # the style's step height, in m
    knees=(float, 3),  # spline knots: the stance knee's bend at phases 0, 1/2 and 1, in rad
    foot_pitches=(float, 3),  # spline knots: the swing foot's pitch at those phases, in rad
    lifts=(float, 3),  # spline knots: the swing ankle's lift at phases 0, 1/3 and 2/3, in m
)
"""The nominal motion of a step, before any feedback."""

_BLEND_TIME = 1.5  # the time constant of a change of style, in units of `time_scale`
_MAX_STEP_LENGTH = 0.55  # leg lengths: a style does not slow a step to beyond this
_NOISE_TIME = 4.0  # from one random value to the next, in units of `time_scale`
_NOISE_LEAN, _NOISE_KNEE, _NOISE_LIFT, _NOISE_PERIOD = 0.12, 0.3, 0.08, 0.15  # rad, rad, leg lengths, ratio


def style_values(style: Mapping[str, ArrayLike]) -> Array:
    """A style's values, checked, in the order of `STYLES`. The shape is (1, 5), or (envs, 5)."""
    check_names("style", style, STYLES)
    columns = []
    for name, (low, high, unit, _, default) in STYLES.items():
        value = style.get(name, default or 0.0)
        column = check_array(f"the style's {name}", value, (), (max(np.size(value), 1),))
        if column.min() < low or column.max() > high:
            bounds = f"{low} to {high} {unit}".strip()
            raise InputError(f"the style's {name} must be from {bounds}; got {value}")
        columns.append(column)
    if len(counts := {column.size for column in columns} - {1}) > 1:
        raise InputError(f"give a style one value, or one for each env; got lists of {sorted(counts)}")
    return np.column_stack(np.broadcast_arrays(*columns))


@kernel
def blend_style(model: Record, obs: Record, memory: Record, target: Record) -> None:
    """Advance the episode's clock, and low-pass filter `memory.style` toward the user's style."""
    if memory.time == 0:  # Seed the style's noise from the episode's random initial pose.
        memory.noise_seed = int(1e6 * (obs.joint_angles.sum() % 1.0))
        memory.style.period = 1.0
    memory.time += model.dt
    blend = min(model.dt / (_BLEND_TIME * model.time_scale), 1.0)
    memory.style.lean = lerp(memory.style.lean, target.lean, blend)
    memory.style.knee_bend = lerp(memory.style.knee_bend, target.knee_bend, blend)
    memory.style.step_height = lerp(memory.style.step_height, target.step_height, blend)
    memory.style.period = lerp(memory.style.period, target.period, blend)
    memory.style.noise = lerp(memory.style.noise, target.noise, blend)


@kernel
def generate_motion(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Set `memory.plan` for the present speed setpoint, slope, turn and style."""
    _plan_for_speed(memory.plan, params, memory.velocity_setpoint[0], memory.error_integral[0])
    _plan_for_slope(memory.plan, params, memory.slope[0], memory.velocity_setpoint[0])
    memory.plan.duration /= 1 + params.turn_hurry * abs(obs.command[2])
    _plan_for_style(model, memory, params)


@kernel
def _plan_for_speed(plan: Record, params: Record, speed: float, integral: float) -> None:
    """Set the plan for level ground. Its values are linear in the speed, with a kink for fast walking.

    `brisk_speed` is the threshold of that, and the other `brisk_` parameters are gains on the speed above it.
    `step_time_speed` and `lean_speed` are gains on the speed too. Each `lead` is a gain that shortens the
    step, and `half_width` is each foot's outward offset.
    """
    excess_speed = max(speed - params.brisk_speed, 0.0)
    duration = params.step_time - params.step_time_speed * abs(speed) - params.brisk_time * excess_speed
    plan.duration = max(duration, params.step_time / 2)
    gain = params.lead if speed > 0 else params.backward_lead
    plan.step_shortening = gain * speed + params.brisk_lead * excess_speed + params.trim_lead * integral
    plan.forward_reach = params.forward_reach + params.brisk_reach * excess_speed
    plan.outward_offset = params.half_width - params.brisk_narrowing * excess_speed
    plan.lean = params.lean + params.lean_speed * speed + params.brisk_lean * excess_speed
    plan.side_lean = params.side_lean
    plan.heel_rise = params.push_off * max(speed, 0.0) + params.brisk_push_off * excess_speed
    plan.knees[0] = params.landing_knee + params.brisk_landing_knee * excess_speed
    plan.knees[1] = params.mid_stance_knee + params.brisk_mid_stance_knee * excess_speed
    plan.knees[2] = params.leaving_knee + params.brisk_leaving_knee * excess_speed
    plan.foot_pitches[0] = params.toe_off_pitch * speed + params.brisk_toe_off * excess_speed
    plan.foot_pitches[1] = params.mid_swing_pitch * speed
    plan.foot_pitches[2] = params.heel_strike_pitch * speed + params.brisk_heel_strike * excess_speed
    plan.lifts[0] = params.first_lift + params.brisk_first_lift * excess_speed
    plan.lifts[1] = params.early_lift + params.brisk_early_lift * excess_speed
    plan.lifts[2] = params.late_lift + params.brisk_late_lift * excess_speed


@kernel
def _plan_for_slope(plan: Record, params: Record, slope: float, speed: float) -> None:
    """Add the slope's part. The higher leg bends more: the landing one uphill, the leaving one downhill."""
    climb_rate = slope * speed
    plan.lean += params.slope_lean * slope
    plan.step_shortening += params.slope_lead * slope
    plan.knees[0] += params.uphill_knee * max(climb_rate, 0.0)
    plan.knees[1] += params.slope_knee * abs(climb_rate)
    plan.knees[2] += params.downhill_knee * max(-climb_rate, 0.0)


@kernel
def _plan_for_style(model: Record, memory: Record, params: Record) -> None:
    """Add the style's part, with its noise."""
    plan, style, clock = memory.plan, memory.style, memory.time / (_NOISE_TIME * model.time_scale)
    lean, knee, lift, period = 0.0, 0.0, 0.0, 0.0
    if style.noise > 0:
        lean, knee = _noise(memory.noise_seed, clock), _noise(memory.noise_seed + 1, clock)
        lift, period = _noise(memory.noise_seed + 2, clock), _noise(memory.noise_seed + 3, clock)
    plan.lean += style.lean + style.noise * _NOISE_LEAN * lean
    stretch = style.period * (1 + style.noise * _NOISE_PERIOD * period)
    step_length = max(abs(memory.velocity_setpoint[0]) * plan.duration, 1e-6)
    stretch = min(stretch, max(_MAX_STEP_LENGTH * model.leg_length / step_length, 1.0))
    plan.duration *= stretch
    # `period_lead` is the gain with which a slower step also lands farther short.
    plan.step_shortening += params.period_lead * (stretch - 1) * memory.velocity_setpoint[0]
    for knot in range(3):
        plan.knees[knot] += style.knee_bend + style.noise * _NOISE_KNEE * max(knee, 0.0)
    plan.extra_lift = style.step_height + style.noise * _NOISE_LIFT * model.leg_length * max(lift, 0.0)


@kernel
def _noise(seed: int, clock: float) -> float:
    """Coherent noise: a smooth curve through a random value from -1 to 1 at each whole number."""
    tick = (seed << 32) + int(clock)
    knots = (_knot(tick), _knot(tick + 1), _knot(tick + 2), _knot(tick + 3))
    return clamp(catmull_rom(knots, (1 + clock % 1.0) / 3), -1.0, 1.0)


@kernel
def _knot(tick: int) -> float:
    """The noise's value at a whole number: a hash of that number, from -1 to 1."""
    return scramble(np.uint64(tick)) / 2.0**63 - 1
