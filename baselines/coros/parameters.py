"""What the values in `gaits/KIND/coros.toml` mean, and the ranges in which `ipgym tune` searches.

The names are stored in users' files, so they stay as they are. In them:

- `phase` runs from 0 at lift-off to 1 at the planned touchdown;
- `calm_` is a threshold beyond which a correction starts, and `hurry` is a rise in the step rate;
- `lead` sets how far short of the pendulum's stopping point a foot lands, which keeps the robot moving, but
  `turn_lead` is a look-ahead time;
- `brisk_` is for fast walking: a change for each m/s by which the speed setpoint exceeds `brisk_speed`;
- `most_` is an upper limit, `trim_` belongs to the integral term, and `_following` is a feedforward share.
"""

from ipgym.policies.parameters import Parameter

from ..common.parameters import SHARED

_TIMING = {
    "step_time": Parameter(0.36, 0.6, "s", "duration of a step on the spot"),
    "step_time_speed": Parameter(0.0, 0.1, "s²/m", "cut in that duration per m/s of speed"),
    "calm_length": Parameter(0.05, 0.4, "m", "step length error beyond which the step speeds up"),
    "calm_widest": Parameter(0.2, 0.6, "m", "step width above which the step speeds up"),
    "calm_narrowest": Parameter(-0.1, 0.2, "m", "step width below which the step speeds up"),
    "hurry_long": Parameter(0.0, 5.0, "1/m", "rise in step rate per metre beyond calm_length"),
    "hurry_wide": Parameter(0.0, 5.0, "1/m", "rise in step rate per metre beyond calm_widest"),
    "hurry_narrow": Parameter(0.0, 8.0, "1/m", "rise in step rate per metre under calm_narrowest"),
    "latest_landing": Parameter(1.0, 1.5, "", "phase at which a step ends even with no touchdown"),
    "most_hurry": Parameter(1.0, 2.2, "", "limit on the step rate, over the planned one"),
}

_PLACEMENT = {
    "foresight": Parameter(0.0, 1.0, "", "share of the step's time left over which the CoM is predicted"),
    "lateral_foresight": Parameter(0.0, 1.0, "", "foresight, sideways"),
    "step_gain": Parameter(0.4, 1.5, "", "gain on the pendulum's stopping distance"),
    "lateral_step_gain": Parameter(0.6, 1.6, "", "step_gain, sideways"),
    "step_offset": Parameter(-0.1, 0.05, "m", "forward offset of the ankle from the stopping point"),
    "half_width": Parameter(0.0, 0.12, "m", "outward offset of the ankle from the stopping point"),
    "lead": Parameter(0.03, 0.3, "s", "the paper's alpha: step shortening per m/s of speed setpoint"),
    "backward_lead": Parameter(0.03, 0.3, "s", "lead, when walking backward"),
    "trim_lead": Parameter(0.02, 0.2, "s", "lead, for the integral of the speed error"),
    "lateral_lead": Parameter(0.03, 0.35, "s", "lead, sideways"),
    "forward_reach": Parameter(0.3, 0.7, "m", "farthest landing ahead of the CoM"),
    "backward_reach": Parameter(0.25, 0.6, "m", "farthest landing behind the CoM"),
    "lateral_reach": Parameter(0.25, 0.6, "m", "farthest landing beside the CoM"),
}

_SWING = {
    "arrival": Parameter(0.65, 1.0, "", "phase at which the swing foot is over its landing point"),
    "ease": Parameter(0.0, 2.0, "", "0 starts the foot at full speed, as in the paper, and 2 from rest"),
    "first_lift": Parameter(0.0, 0.06, "m", "swing ankle's lift at phase 0"),
    "early_lift": Parameter(0.03, 0.15, "m", "swing ankle's lift at phase 1/3"),
    "late_lift": Parameter(0.02, 0.12, "m", "swing ankle's lift at phase 2/3"),
    "stride_lift": Parameter(0.0, 1.5, "1/m", "relative rise in those lifts per metre of stride"),
    "press": Parameter(0.0, 0.05, "m", "depth under the ground at which the foot aims at phase 1"),
    "late_press": Parameter(0.0, 0.6, "m", "extra depth per unit of phase beyond 1"),
    "toe_off_pitch": Parameter(0.0, 0.7, "rad s/m", "swing foot's pitch at phase 0, toes down, per m/s"),
    "mid_swing_pitch": Parameter(-0.2, 0.3, "rad s/m", "swing foot's pitch at phase 1/2, per m/s"),
    "heel_strike_pitch": Parameter(-0.3, 0.1, "rad s/m", "swing foot's pitch at phase 1, per m/s"),
    "rate_following": Parameter(0.2, 1.1, "", "share of the IK solution's joint rates fed forward"),
    "clearance": Parameter(0.1, 0.2, "m", "least sideways gap between the ankles as they pass"),
    "passing_length": Parameter(0.05, 0.35, "m", "distance ahead or behind within which that gap holds"),
    "crossing": Parameter(0.0, 2.5, "", "slope at which the foot may cross over beyond that distance"),
}

_STANCE = {
    "speed_gain": Parameter(0.0, 12.0, "1/s", "virtual force per unit mass, per m/s of speed error"),
    "lateral_speed_gain": Parameter(0.0, 6.0, "1/s", "speed_gain, sideways"),
    "sway": Parameter(0.0, 0.12, "m", "wanted offset of the CoM, inward of the stance foot"),
    "sway_gain": Parameter(0.0, 20.0, "1/s²", "virtual force per unit mass, per metre of sway error"),
    "most_braking": Parameter(0.3, 2.0, "m/s²", "limit on the virtual force per unit mass, backward"),
    "most_thrust": Parameter(0.2, 1.2, "m/s²", "limit on the virtual force per unit mass, forward"),
    "most_lateral": Parameter(0.1, 0.7, "m/s²", "limit on the virtual force per unit mass, sideways"),
    "weight_share": Parameter(0.0, 1.2, "", "share of gravity compensation at the stance hip"),
    "knee_support": Parameter(0.0, 1.0, "", "share of gravity compensation at the stance knee"),
    "lean": Parameter(-0.05, 0.12, "rad", "trunk's forward lean"),
    "lean_speed": Parameter(0.0, 0.1, "rad s/m", "extra lean per m/s of speed setpoint"),
    "lean_error": Parameter(-0.3, 0.3, "rad s/m", "extra lean per m/s of forward speed error"),
    "side_lean": Parameter(-0.05, 0.1, "rad", "trunk's sideways lean over the stance leg"),
    "side_lean_error": Parameter(-0.2, 0.2, "rad s/m", "sideways lean per m/s of sideways speed error"),
    "landing_knee": Parameter(0.0, 0.5, "rad", "stance knee's bend at phase 0"),
    "mid_stance_knee": Parameter(0.0, 0.5, "rad", "stance knee's bend at phase 1/2"),
    "leaving_knee": Parameter(0.0, 0.6, "rad", "stance knee's bend at phase 1"),
    "most_extension": Parameter(0.2, 1.0, "rad", "limit on the knee's measured bend minus its target bend"),
    "crouch": Parameter(0.0, 0.8, "rad s/m", "extra knee bend per m/s of speed error beyond calm_speed"),
    "calm_speed": Parameter(0.0, 0.6, "m/s", "speed error beyond which the stance knee crouches"),
    "push_off": Parameter(0.0, 0.5, "rad s/m", "stance heel's rise at phase 1, per m/s"),
    "ankle_stiffness": Parameter(0.3, 2.0, "", "gain on the foot's tilt, in multiples of the ankle's kp"),
    "shank_following": Parameter(0.0, 1.0, "", "share of the stance shank's rate fed forward to the ankle"),
}

_STANDING = {
    "standing_gain": Parameter(1.0, 4.0, "", "standing: gain on the capture point, in g over leg length"),
    "most_standing": Parameter(0.5, 1.5, "m/s²", "standing: limit on the virtual force per unit mass"),
    "standing_knee": Parameter(0.05, 0.35, "rad", "standing: bend of both knees"),
}

_FAST_WALK = {
    "brisk_speed": Parameter(0.7, 1.2, "m/s", "threshold: the brisk_ gains multiply the speed above it"),
    "brisk_acceleration": Parameter(0.3, 1.5, "m/s²", "fast walk: limit on the speed setpoint's rise"),
    "brisk_time": Parameter(-0.08, 0.12, "s²/m", "fast walk: cut in the step's duration"),
    "brisk_lead": Parameter(-0.1, 0.4, "s", "fast walk: extra lead"),
    "brisk_reach": Parameter(0.0, 0.3, "s", "fast walk: extra forward_reach"),
    "brisk_narrowing": Parameter(-0.03, 0.08, "s", "fast walk: cut in half_width"),
    "brisk_lean": Parameter(-0.1, 0.2, "rad s/m", "fast walk: extra lean"),
    "brisk_push_off": Parameter(0.0, 4.0, "rad s/m", "fast walk: extra heel rise"),
    "brisk_landing_knee": Parameter(-0.3, 0.7, "rad s/m", "fast walk: extra knee bend at phase 0"),
    "brisk_mid_stance_knee": Parameter(-0.3, 0.4, "rad s/m", "fast walk: extra knee bend at phase 1/2"),
    "brisk_leaving_knee": Parameter(-0.5, 0.6, "rad s/m", "fast walk: extra knee bend at phase 1"),
    "brisk_toe_off": Parameter(-0.8, 0.4, "rad s/m", "fast walk: extra swing foot pitch at phase 0"),
    "brisk_heel_strike": Parameter(-0.5, 0.2, "rad s/m", "fast walk: extra swing foot pitch at phase 1"),
    "brisk_first_lift": Parameter(0.0, 0.08, "s", "fast walk: extra lift at phase 0"),
    "brisk_early_lift": Parameter(-0.06, 0.04, "s", "fast walk: extra lift at phase 1/3"),
    "brisk_late_lift": Parameter(-0.02, 0.04, "s", "fast walk: extra lift at phase 2/3"),
}

_SLOPE = {
    "steady_foot": Parameter(0.1, 1.0, "rad/s", "rocking rate below which a foot's tilt measures the slope"),
    "slope_rate": Parameter(0.5, 12.0, "1/s", "bandwidth of the slope estimate's low-pass filter"),
    "slope_lean": Parameter(-0.3, 1.0, "", "extra lean per unit of slope"),
    "slope_lead": Parameter(-0.2, 0.6, "m", "extra lead per unit of slope"),
    "uphill_knee": Parameter(0.0, 5.0, "rad s/m", "extra knee bend at phase 0, per m/s of climb"),
    "slope_knee": Parameter(-1.0, 3.0, "rad s/m", "extra knee bend at phase 1/2, per m/s up or down"),
    "downhill_knee": Parameter(0.0, 5.0, "rad s/m", "extra knee bend at phase 1, per m/s of descent"),
}

_TURNING = {
    "turn_drive": Parameter(0.0, 1.5, "", "share of the commanded yaw rate fed forward to the stance hip"),
    "turn_lead": Parameter(0.0, 0.3, "s", "how far ahead of the turn the swing foot points"),
    "most_toe_in": Parameter(0.1, 1.0, "rad", "limit on the swing foot's yaw toward the stance foot"),
    "turn_hurry": Parameter(0.0, 0.2, "s", "rise in step rate per rad/s of commanded turn"),
    "turn_width": Parameter(-0.02, 0.04, "m s", "extra half_width per rad/s of commanded turn"),
}

_STYLE = {
    "period_lead": Parameter(-0.2, 0.3, "s", "extra lead, as a style lengthens the step's duration"),
    "late_height": Parameter(0.2, 1.0, "", "share of a style's step height that is left at phase 2/3"),
}

PARAMETERS = _TIMING | _PLACEMENT | _SWING | _STANCE | _STANDING
PARAMETERS |= _FAST_WALK | _SLOPE | _TURNING | _STYLE | SHARED

UNUSED_IN_PLAIN_WALK = (*_FAST_WALK, *_SLOPE, *_STYLE)
"""The parameters that a moderate walk on level ground, in the default style, does not exercise."""

_LATERAL = (
    *(name for name in PARAMETERS if name.startswith(("lateral_", "side_", "sway", "turn_"))),
    *("calm_widest", "calm_narrowest", "hurry_wide", "hurry_narrow", "half_width", "brisk_narrowing"),
    *("clearance", "passing_length", "crossing", "most_lateral", "most_toe_in", "banking"),
)

PLANAR_PARAMETERS = {name: parameter for name, parameter in PARAMETERS.items() if name not in _LATERAL}
