"""What the numbers in `coros.toml` mean, and where `ipgym tune` looks for them."""

from ipgym.policies.parameters import Parameter

from ..common.parameters import SHARED

_TIMING = {
    "step_time": Parameter(0.36, 0.6, "s", "the period of a step on the spot"),
    "step_time_speed": Parameter(0.0, 0.1, "s²/m", "how much speed shortens it"),
    "calm_length": Parameter(
        0.05, 0.4, "m", "a step may be this much longer than usual before it is hurried"
    ),
    "calm_widest": Parameter(0.2, 0.6, "m", "or this wide"),
    "calm_narrowest": Parameter(-0.1, 0.2, "m", "or this narrow"),
    "hurry_long": Parameter(0.0, 5.0, "1/m", "the rise in step rate for each metre too long"),
    "hurry_wide": Parameter(0.0, 5.0, "1/m", "too wide"),
    "hurry_narrow": Parameter(0.0, 8.0, "1/m", "too narrow"),
    "latest_landing": Parameter(
        1.0, 1.5, "", "the phase at which a step ends though the foot has not landed"
    ),
    "most_hurry": Parameter(1.0, 2.2, "", "the highest step rate, over the usual one"),
}

_PLACEMENT = {
    "foresight": Parameter(0.0, 1.0, "", "how much of the rest of the step the pendulum is run forward"),
    "lateral_foresight": Parameter(0.0, 1.0, "", "the same sideways"),
    "step_gain": Parameter(0.4, 1.5, "", "on the stopping distance"),
    "lateral_step_gain": Parameter(0.6, 1.6, "", "the same sideways"),
    "step_offset": Parameter(-0.1, 0.05, "m", "from that point to the ankle"),
    "half_width": Parameter(0.0, 0.12, "m", "how far outside it the foot lands"),
    "lead": Parameter(0.03, 0.3, "s", "the paper's alpha: how much the commanded speed shortens the step"),
    "backward_lead": Parameter(0.03, 0.3, "s", "the same going backward"),
    "trim_lead": Parameter(0.02, 0.2, "s", "the same for the integral of the speed error"),
    "lateral_lead": Parameter(0.03, 0.35, "s", "the same sideways"),
    "forward_reach": Parameter(0.3, 0.7, "m", "the farthest landing ahead of the mass"),
    "backward_reach": Parameter(0.25, 0.6, "m", "behind it"),
    "lateral_reach": Parameter(0.25, 0.6, "m", "beside it"),
}

_SWING = {
    "arrival": Parameter(0.65, 1.0, "", "the phase at which the foot is over its foothold"),
    "ease": Parameter(0.0, 2.0, "", "0 starts the foot at full speed, as in the paper, and 2 from rest"),
    "first_lift": Parameter(0.0, 0.06, "m", "the ankle's rise at phase 0"),
    "early_lift": Parameter(0.03, 0.15, "m", "at 1/3"),
    "late_lift": Parameter(0.02, 0.12, "m", "at 2/3"),
    "stride_lift": Parameter(0.0, 1.5, "1/m", "how much a long stride raises all three"),
    "press": Parameter(0.0, 0.05, "m", "how far under the ground it aims at phase 1"),
    "late_press": Parameter(0.0, 0.6, "m", "and how much farther for each unit of phase that it is late"),
    "toe_off_pitch": Parameter(0.0, 0.7, "rad s/m", "the foot's pitch at phase 0, toes down, for each m/s"),
    "mid_swing_pitch": Parameter(-0.2, 0.3, "rad s/m", "at 1/2"),
    "heel_strike_pitch": Parameter(-0.3, 0.1, "rad s/m", "at 1"),
    "rate_following": Parameter(0.2, 1.1, "", "how much of the path's joint rates is fed forward"),
    "clearance": Parameter(0.1, 0.2, "m", "the least sideways gap between the ankles as they pass"),
    "passing_length": Parameter(0.05, 0.35, "m", "how far ahead or behind that holds"),
    "crossing": Parameter(0.0, 2.5, "", "how steeply the foot may cross over beyond it"),
}

_STANCE = {
    "speed_gain": Parameter(0.0, 12.0, "1/s", "the virtual force, over the mass, on the speed error"),
    "lateral_speed_gain": Parameter(0.0, 6.0, "1/s", "the same sideways"),
    "sway": Parameter(0.0, 0.12, "m", "where the mass should be, inward of the stance foot"),
    "sway_gain": Parameter(0.0, 20.0, "1/s²", "the virtual force on the error in that"),
    "most_braking": Parameter(0.3, 2.0, "m/s²", "the bound on the virtual force, backward"),
    "most_thrust": Parameter(0.2, 1.2, "m/s²", "forward"),
    "most_lateral": Parameter(0.1, 0.7, "m/s²", "sideways"),
    "weight_share": Parameter(0.0, 1.2, "", "how much of the weight above it the stance hip compensates"),
    "knee_support": Parameter(0.0, 1.0, "", "and how much of its load the stance knee does"),
    "lean": Parameter(-0.05, 0.12, "rad", "the trunk's forward lean"),
    "lean_speed": Parameter(0.0, 0.1, "rad s/m", "more lean for each m/s commanded"),
    "lean_error": Parameter(-0.3, 0.3, "rad s/m", "and for each m/s too fast"),
    "side_lean": Parameter(-0.05, 0.1, "rad", "the trunk's lean over the stance leg"),
    "side_lean_error": Parameter(-0.2, 0.2, "rad s/m", "its lean along a sideways speed error"),
    "landing_knee": Parameter(0.0, 0.5, "rad", "the stance knee at phase 0"),
    "mid_stance_knee": Parameter(0.0, 0.5, "rad", "at 1/2"),
    "leaving_knee": Parameter(0.0, 0.6, "rad", "at 1"),
    "most_extension": Parameter(
        0.2, 1.0, "rad", "how much straighter than it is the knee may be asked to be"
    ),
    "crouch": Parameter(0.0, 0.8, "rad s/m", "more bend for each m/s of speed error"),
    "calm_speed": Parameter(0.0, 0.6, "m/s", "beyond this much"),
    "push_off": Parameter(0.0, 0.5, "rad s/m", "the heel's rise at phase 1, for each m/s"),
    "ankle_stiffness": Parameter(0.3, 2.0, "", "on the stance foot's tilt, in multiples of the ankle's kp"),
    "shank_following": Parameter(0.0, 1.0, "", "how much of the shank's rate escapes the ankle's damping"),
}

_STANDING = {
    "standing_gain": Parameter(
        1.0, 4.0, "", "the virtual force on the capture point's offset, in g over leg length"
    ),
    "most_standing": Parameter(0.5, 1.5, "m/s²", "its bound"),
    "standing_knee": Parameter(0.05, 0.35, "rad", "both knees"),
}

_BRISK = {
    "brisk_speed": Parameter(0.7, 1.2, "m/s", "where a brisk walk begins"),
    "brisk_acceleration": Parameter(0.3, 1.5, "m/s²", "how fast a command beyond it is taken up"),
    "brisk_time": Parameter(-0.08, 0.12, "s²/m", "for each m/s beyond it: a shorter period"),
    "brisk_lead": Parameter(-0.1, 0.4, "s", "more lead"),
    "brisk_reach": Parameter(0.0, 0.3, "s", "more forward reach"),
    "brisk_narrowing": Parameter(-0.03, 0.08, "s", "less half width"),
    "brisk_lean": Parameter(-0.1, 0.2, "rad s/m", "more lean"),
    "brisk_push_off": Parameter(0.0, 4.0, "rad s/m", "more push of the ankle"),
    "brisk_landing_knee": Parameter(-0.3, 0.7, "rad s/m", "more bend at phase 0"),
    "brisk_mid_stance_knee": Parameter(-0.3, 0.4, "rad s/m", "at 1/2"),
    "brisk_leaving_knee": Parameter(-0.5, 0.6, "rad s/m", "at 1"),
    "brisk_toe_off": Parameter(-0.8, 0.4, "rad s/m", "more pitch of the swing foot at phase 0"),
    "brisk_heel_strike": Parameter(-0.5, 0.2, "rad s/m", "at 1"),
    "brisk_first_lift": Parameter(0.0, 0.08, "s", "more lift at phase 0"),
    "brisk_early_lift": Parameter(-0.06, 0.04, "s", "at 1/3"),
    "brisk_late_lift": Parameter(-0.02, 0.04, "s", "at 2/3"),
}

_SLOPE = {
    "steady_foot": Parameter(0.1, 1.0, "rad/s", "a foot that rocks slower than this shows the slope"),
    "slope_rate": Parameter(0.5, 12.0, "1/s", "how fast the estimate follows it"),
    "slope_lean": Parameter(-0.3, 1.0, "", "more lean for the slope"),
    "slope_lead": Parameter(-0.2, 0.6, "m", "more lead"),
    "uphill_knee": Parameter(0.0, 5.0, "rad s/m", "more bend at phase 0 for each m/s of climb"),
    "slope_knee": Parameter(-1.0, 3.0, "rad s/m", "at 1/2, up or down"),
    "downhill_knee": Parameter(0.0, 5.0, "rad s/m", "at 1 for each m/s of descent"),
}

_TURNING = {
    "turn_drive": Parameter(0.0, 1.5, "", "how much of the commanded turn escapes the stance hip's damping"),
    "turn_lead": Parameter(0.0, 0.3, "s", "how far ahead of the turn the swing foot points"),
    "most_toe_in": Parameter(0.1, 1.0, "rad", "how far it may point toward the stance foot"),
    "turn_hurry": Parameter(0.0, 0.2, "s", "the rise in step rate for each rad/s"),
    "turn_width": Parameter(-0.02, 0.04, "m s", "more half width for each rad/s"),
}

_STYLE = {
    "period_lead": Parameter(-0.2, 0.3, "s", "more lead, as a style lengthens the period"),
    "late_height": Parameter(0.2, 1.0, "", "how much of a style's step height is left at phase 2/3"),
}

TABLE = _TIMING | _PLACEMENT | _SWING | _STANCE | _STANDING | _BRISK | _SLOPE | _TURNING | _STYLE | SHARED

FOR_FEATS = (*_BRISK, *_SLOPE, *_STYLE)
"""The parameters that a plain walk on level ground does not try."""

_SIDEWAYS = (
    *(name for name in TABLE if name.startswith(("lateral_", "side_", "sway", "turn_"))),
    *("calm_widest", "calm_narrowest", "hurry_wide", "hurry_narrow", "half_width", "brisk_narrowing"),
    *("clearance", "passing_length", "crossing", "most_lateral", "most_toe_in", "banking"),
)

PLANAR_TABLE = {name: parameter for name, parameter in TABLE.items() if name not in _SIDEWAYS}
