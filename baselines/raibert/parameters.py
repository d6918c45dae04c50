"""The gaits of `raibert`, what the numbers in their files mean, and where `ipgym tune` looks for them."""

from collections.abc import Mapping
from typing import NamedTuple

from ipgym.core.errors import InputError
from ipgym.policies.parameters import Parameter

Range = tuple[float, float]


class Pattern(NamedTuple):
    """What makes a gait that gait, which tuning must leave alone. Figures are for the stock quadruped."""

    lag: float
    """The share of a stride by which a front foot follows the hind foot on its side."""
    stride_times: Range
    duties: Range
    speed_range: Range
    fastest_sideways: float
    fastest_turn: float


GAITS = {
    "trot": Pattern(0.5, (0.36, 0.5), (0.5, 0.65), (-0.5, 1.5), fastest_sideways=0.5, fastest_turn=2.5),
    "walk": Pattern(0.25, (0.65, 1.0), (0.75, 0.82), (-0.3, 0.6), fastest_sideways=0.2, fastest_turn=1.3),
}

_TIMING = {
    "stride_time_speed": Parameter(0.0, 0.2, "s²/m", "how much speed shortens a stride"),
    "calm_speed": Parameter(0.1, 0.6, "m/s", "a speed error beyond this hurries the stride"),
    "hurry": Parameter(0.0, 3.0, "s/m", "the rise in stride rate for each m/s more"),
    "most_hurry": Parameter(1.0, 2.2, "", "the highest stride rate, over the usual one"),
    "patience": Parameter(0.0, 0.4, "", "how long a late foot is waited for, as a share of a swing"),
    "handover": Parameter(0.01, 0.2, "s", "how long a leg takes to shed its load before it lifts"),
}

_COMMAND = {
    "acceleration": Parameter(1.0, 3.0, "m/s²", "how fast a new command is taken up"),
    "heading_gain": Parameter(1.0, 5.0, "1/s", "the turn rate for each radian of heading error"),
    "trim_rate": Parameter(0.5, 3.0, "1/s", "the gain on the integral of the speed error"),
    "trim_error": Parameter(0.1, 0.4, "m/s", "the largest error that is integrated"),
    "trim_limit": Parameter(0.4, 1.0, "m/s", "the bound on that integral"),
}

_PLACEMENT = {
    "step_gain": Parameter(0.0, 0.25, "s", "Raibert's k: how far the foot moves for a speed error"),
    "lateral_step_gain": Parameter(0.0, 0.25, "s", "the same sideways"),
    "banking": Parameter(0.0, 1.5, "", "the step outside a turn, over a pendulum's lean in it"),
    "foresight": Parameter(0.5, 1.2, "", "how much of the mass's travel until the landing is allowed for"),
    "reach": Parameter(0.15, 0.35, "m", "the virtual foot's farthest landing ahead of the mass or behind it"),
    "lateral_reach": Parameter(0.12, 0.4, "m", "beside it"),
    "splay": Parameter(-0.03, 0.04, "m", "how much farther out than in the nominal pose each foot lands"),
    "side_room": Parameter(0.0, 0.14, "m", "the least gap to the foot on the other side"),
    "heel_room": Parameter(-0.1, 0.2, "m", "and to the other foot on this side"),
}

_SWING = {
    "arrival": Parameter(0.7, 1.0, "", "the share of the swing after which the foot is over its foothold"),
    "early_lift": Parameter(0.04, 0.11, "m", "the sole's rise at 1/3 of the swing"),
    "late_lift": Parameter(0.03, 0.11, "m", "at 2/3"),
    "press": Parameter(-0.01, 0.02, "m", "how far under the ground it aims at the end"),
    "descent": Parameter(0.02, 0.2, "m", "how far a late foot goes on down, in the time of a swing"),
    "rate_following": Parameter(0.5, 1.1, "", "how much of the path's joint rates is fed forward"),
}

_STANCE = {
    "sink": Parameter(0.0, 0.03, "m", "how far below its nominal height the trunk is carried"),
    "height_stiffness": Parameter(50.0, 400.0, "1/s²", "the thrust, over the mass, on the error in height"),
    "height_damping": Parameter(0.0, 15.0, "1/s", "on its rate, beyond the actuators' own damping"),
    "roll_stiffness": Parameter(50.0, 700.0, "1/s²", "the hip's torque, over the inertia, on the roll"),
    "roll_damping": Parameter(0.0, 20.0, "1/s", "on its rate"),
    "pitch_stiffness": Parameter(50.0, 500.0, "1/s²", "on the pitch"),
    "pitch_damping": Parameter(0.0, 20.0, "1/s", "on its rate"),
    "turn_gain": Parameter(0.0, 25.0, "1/s", "on the error in the turn rate"),
    "speed_gain": Parameter(0.0, 10.0, "1/s", "the braking that the sharing of the load aims for"),
    "lateral_speed_gain": Parameter(0.0, 10.0, "1/s", "the same sideways"),
    "standing_gain": Parameter(8.0, 16.0, "1/s", "the same while it stands"),
    "least_load": Parameter(0.05, 0.6, "", "the least load on a stance leg, over an even share"),
    "friction": Parameter(0.55, 1.0, "", "the most shear that a foot is asked for, over its load"),
    "slope_time": Parameter(0.1, 0.6, "s", "how long the slope that the feet feel takes to be believed"),
}


def table_of(pattern: Pattern) -> dict[str, Parameter]:
    stride = {
        "stride_time": Parameter(*pattern.stride_times, "s", "the period of a stride on the spot"),
        "duty": Parameter(*pattern.duties, "", "the share of it for which a foot is down"),
    }
    return stride | _TIMING | _COMMAND | _PLACEMENT | _SWING | _STANCE


def check_parameters(values: Mapping[str, float]) -> None:
    """Refuse the values with which there is no gait at all."""
    if not 0 < values["duty"] < 1:
        raise InputError(f"the parameter duty of raibert must be between 0 and 1; got {values['duty']:g}")
    for name in ("reach", "lateral_reach", "arrival"):
        if values[name] <= 0:
            raise InputError(f"the parameter {name} of raibert must be more than 0; got {values[name]:g}")
