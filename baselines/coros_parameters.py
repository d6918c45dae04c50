"""What the numbers in `coros.toml` mean, and where `ipgym tune` looks for them."""

from ipgym.policies.parameters import Parameter

from .shared_parameters import SHARED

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
    "most_hurry": Parameter(1.0, 2.2, "", "the highest step rate, over the usual one"),
}

_PLACEMENT = {
    "foresight": Parameter(0.0, 1.0, "", "how much of the rest of the step the pendulum is run forward"),
    "lateral_foresight": Parameter(0.0, 1.0, "", "the same sideways"),
    "step_gain": Parameter(0.6, 1.5, "", "on the stopping distance"),
    "lateral_step_gain": Parameter(0.6, 1.6, "", "the same sideways"),
    "step_offset": Parameter(-0.1, 0.05, "m", "from that point to the ankle"),
    "half_width": Parameter(0.0, 0.12, "m", "how far outside it the foot lands"),
    "lead": Parameter(0.03, 0.3, "s", "the paper's alpha: how much the commanded speed shortens the step"),
    "backward_lead": Parameter(0.03, 0.3, "s", "the same going backward"),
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
    "lean": Parameter(-0.05, 0.12, "rad", "the trunk's forward lean"),
    "lean_speed": Parameter(0.0, 0.1, "rad s/m", "more lean for each m/s commanded"),
    "lean_error": Parameter(-0.3, 0.3, "rad s/m", "and for each m/s too fast"),
    "side_lean": Parameter(-0.05, 0.1, "rad", "the trunk's lean over the stance leg"),
    "side_lean_error": Parameter(-0.2, 0.2, "rad s/m", "its lean along a sideways speed error"),
    "landing_knee": Parameter(0.0, 0.5, "rad", "the stance knee at phase 0"),
    "mid_stance_knee": Parameter(0.0, 0.5, "rad", "at 1/2"),
    "leaving_knee": Parameter(0.0, 0.6, "rad", "at 1"),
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

TABLE = _TIMING | _PLACEMENT | _SWING | _STANCE | _STANDING | SHARED
