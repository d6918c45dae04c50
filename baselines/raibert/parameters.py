"""The gaits of `raibert` and their parameters: tuning bounds, units and meanings.

The values are in `gaits/quadruped/`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ipgym.core.errors import InputError
from ipgym.policies.parameters import Parameter

Range = tuple[float, float]


class GaitPattern(NamedTuple):
    """What defines a gait, and so is never tuned. The values are for the built-in quadruped.

    Attributes:
        front_lag: The fraction of a stride by which a front foot follows the hind foot on its side.
        stride_times: The tuning bounds of the stride's period, in s.
        duty_factors: The tuning bounds of the fraction of a stride for which a foot is down.
        speed_range: The forward commands that it follows, in m/s.
        max_lateral_speed: The largest lateral command that it follows, in m/s.
        max_yaw_rate: The fastest that it turns, in rad/s.
    """

    front_lag: float
    stride_times: Range
    duty_factors: Range
    speed_range: Range
    max_lateral_speed: float
    max_yaw_rate: float


GAITS = {
    "trot": GaitPattern(0.5, (0.36, 0.5), (0.5, 0.65), (-0.5, 1.5), max_lateral_speed=0.5, max_yaw_rate=2.5),
    "walk": GaitPattern(0.25, (0.65, 1), (0.75, 0.82), (-0.3, 0.6), max_lateral_speed=0.2, max_yaw_rate=1.3),
}

_TIMING = {
    "stride_time_speed": Parameter(0.0, 0.2, "s²/m", "subtracted from stride_time per m/s commanded"),
    "calm_speed": Parameter(0.1, 0.6, "m/s", "deadband on the speed error, for hurry"),
    "hurry": Parameter(0.0, 3.0, "s/m", "speed-up of the stride per m/s of speed error"),
    "most_hurry": Parameter(1.0, 2.2, "", "maximum stride rate, relative to the nominal one"),
    "patience": Parameter(0.0, 0.4, "", "longest wait for a late touchdown, as a fraction of a swing"),
    "handover": Parameter(0.01, 0.2, "s", "time over which a leg is unloaded before lift-off"),
}

_COMMAND = {
    "acceleration": Parameter(1.0, 3.0, "m/s²", "rate limit on the velocity command"),
    "heading_gain": Parameter(1.0, 5.0, "1/s", "yaw rate per rad of heading error"),
    "trim_rate": Parameter(0.5, 3.0, "1/s", "integral gain on the speed error"),
    "trim_error": Parameter(0.1, 0.4, "m/s", "largest speed error that is integrated"),
    "trim_limit": Parameter(0.4, 1.0, "m/s", "bound on the integral term"),
}

_FOOT_PLACEMENT = {
    "step_gain": Parameter(0.0, 0.25, "s", "Raibert's k: foothold shift per m/s of forward speed error"),
    "lateral_step_gain": Parameter(0.0, 0.25, "s", "foothold shift per m/s of lateral speed error"),
    "banking": Parameter(0.0, 1.5, "", "foothold shift to the outside of a turn, relative to a pendulum's"),
    "foresight": Parameter(0.5, 1.2, "", "fraction of the CoM's travel until touchdown that is allowed for"),
    "reach": Parameter(0.15, 0.35, "m", "virtual foot's maximum distance ahead of the CoM or behind it"),
    "lateral_reach": Parameter(0.12, 0.4, "m", "virtual foot's maximum distance beside the CoM"),
    "splay": Parameter(-0.03, 0.04, "m", "how much farther out than in the nominal pose each foot lands"),
    "side_room": Parameter(0.0, 0.14, "m", "minimum gap to the foot on the other side"),
    "heel_room": Parameter(-0.1, 0.2, "m", "minimum gap to the other foot on the same side"),
}

_SWING = {
    "arrival": Parameter(0.7, 1.0, "", "fraction of the swing after which the foot is over its foothold"),
    "early_lift": Parameter(0.04, 0.11, "m", "sole's height at 1/3 of the swing"),
    "late_lift": Parameter(0.03, 0.11, "m", "sole's height at 2/3 of the swing"),
    "press": Parameter(-0.01, 0.02, "m", "depth under the ground at which the swing ends"),
    "descent": Parameter(0.02, 0.2, "m", "how far a late foot goes on down, per swing time"),
    "rate_following": Parameter(0.5, 1.1, "", "feedforward gain on the swing's joint rates"),
}

_STANCE = {
    "sink": Parameter(0.0, 0.03, "m", "how far below its nominal height the trunk is carried"),
    "height_stiffness": Parameter(50.0, 400.0, "1/s²", "P gain on the trunk's height, per unit of mass"),
    "height_damping": Parameter(0.0, 15.0, "1/s", "D gain on the height, beyond the actuators' damping"),
    "roll_stiffness": Parameter(50.0, 700.0, "1/s²", "P gain on the trunk's roll, per unit of inertia"),
    "roll_damping": Parameter(0.0, 20.0, "1/s", "D gain on the roll"),
    "pitch_stiffness": Parameter(50.0, 500.0, "1/s²", "P gain on the trunk's pitch, per unit of inertia"),
    "pitch_damping": Parameter(0.0, 20.0, "1/s", "D gain on the pitch"),
    "turn_gain": Parameter(0.0, 25.0, "1/s", "gain on the yaw rate's error, per unit of inertia"),
    "speed_gain": Parameter(0.0, 10.0, "1/s", "gain on the forward speed error, met by shifting the load"),
    "lateral_speed_gain": Parameter(0.0, 10.0, "1/s", "gain on the lateral speed error, met likewise"),
    "standing_gain": Parameter(8.0, 16.0, "1/s", "gain on the speed error while standing"),
    "least_load": Parameter(0.05, 0.6, "", "minimum load on a stance leg, relative to an equal share"),
    "friction": Parameter(0.55, 1.0, "", "friction coefficient that each foot's force keeps within"),
    "slope_time": Parameter(0.1, 0.6, "s", "time constant of the low-pass filter on the ground's slope"),
}


def parameter_table(pattern: GaitPattern) -> dict[str, Parameter]:
    """A gait's parameters by name. Only the bounds of the stride's period and duty factor depend on it."""
    stride = {
        "stride_time": Parameter(*pattern.stride_times, "s", "period of a stride on the spot"),
        "duty": Parameter(*pattern.duty_factors, "", "duty factor: fraction of a stride that a foot is down"),
    }
    return stride | _TIMING | _COMMAND | _FOOT_PLACEMENT | _SWING | _STANCE


def check_parameters(values: Mapping[str, float]) -> None:
    """Raise `InputError` for values with which there is no gait at all."""
    if not 0 < values["duty"] < 1:
        raise InputError(f"the parameter duty of raibert must be between 0 and 1; got {values['duty']:g}")
    for name in ("reach", "lateral_reach", "arrival"):
        if values[name] <= 0:
            raise InputError(f"the parameter {name} of raibert must be more than 0; got {values[name]:g}")
