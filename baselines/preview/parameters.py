"""The parameters of `preview`: tuning bounds, units and meanings. The values are in `gaits/biped/`."""

from ipgym.policies.parameters import Parameter

_FOOTSTEPS = {
    "step_time": Parameter(0.36, 0.6, "s", "duration of a step on the spot"),
    "step_time_speed": Parameter(0.0, 0.12, "s²/m", "subtracted from step_time per m/s"),
    "transfer": Parameter(0.12, 0.3, "", "fraction of a step in double support"),
    "width": Parameter(0.15, 0.22, "m", "step width, between the soles' centres"),
    "speed_change": Parameter(0.25, 0.6, "m/s", "maximum change of velocity from one step to the next"),
    "toe_out": Parameter(0.5, 1.1, "rad", "maximum yaw of a foot away from the other"),
    "toe_in": Parameter(0.1, 0.4, "rad", "maximum yaw of a foot toward the other"),
}

_REFERENCE_ZMP = {
    "zmp_ahead": Parameter(-0.045, 0.02, "m", "reference ZMP's offset ahead of the sole's centre"),
    "zmp_inward": Parameter(-0.01, 0.025, "m", "reference ZMP's offset inward of the sole's centre"),
    "zmp_roll": Parameter(0.0, 0.12, "s", "half of its heel-to-toe travel, per m/s"),
    "longest_roll": Parameter(0.02, 0.08, "m", "maximum of that half travel"),
}

_STABILISER = {
    "capture_gain": Parameter(1.2, 4.0, "", "feedback gain from the DCM's error to the desired ZMP"),
    "zmp_gain": Parameter(0.0, 0.6, "", "feedback gain from the measured ZMP's error to the desired ZMP"),
    "spin_share": Parameter(0.0, 1.2, "", "fraction of the angular momentum that counts as CoM velocity"),
    "head_start": Parameter(0.0, 0.03, "s", "how far the CoM is to lead the cart, per m/s"),
    "lead": Parameter(0.0, 1.5, "", "how many control steps ahead the reference ZMP is read"),
    "sole_length": Parameter(0.6, 1.0, "", "fraction of the sole's length open to the centre of pressure"),
    "sole_width": Parameter(0.5, 1.0, "", "fraction of the sole's width open to the centre of pressure"),
    "standing_length": Parameter(0.08, 0.1, "m", "forward or backward DCM error that ends standing"),
    "standing_width": Parameter(0.08, 0.12, "m", "lateral DCM error that ends standing"),
}

_STEP_ADJUSTMENT = {
    "calm_length": Parameter(0.03, 0.1, "m", "forward or backward DCM error that moves no footstep"),
    "calm_width": Parameter(0.015, 0.05, "m", "lateral DCM error that moves no footstep"),
    "commitment": Parameter(0.02, 0.15, "s", "time before touchdown at which a footstep is fixed"),
    "forward_reach": Parameter(0.45, 0.85, "m", "longest step forward"),
    "backward_reach": Parameter(0.45, 0.85, "m", "longest step backward"),
    "widest": Parameter(0.4, 0.85, "m", "widest step"),
    "clearance": Parameter(0.1, 0.15, "m", "minimum lateral gap between the feet as they pass"),
    "passing_length": Parameter(0.1, 0.35, "m", "how far ahead or behind the stance foot that gap holds"),
    "crossing": Parameter(0.0, 2.5, "", "slope at which a foot may cross over beyond passing_length"),
    "passing_time": Parameter(0.0, 0.12, "s", "how far the swing foot looks ahead to keep that gap"),
    "hurry_forward": Parameter(0.0, 20.0, "1/m", "rate at which a step shortens, per metre moved forward"),
    "hurry_backward": Parameter(0.0, 20.0, "1/m", "rate at which a step shortens, per metre moved backward"),
    "hurry_wide": Parameter(0.0, 40.0, "1/m", "rate at which a step shortens, per metre moved outward"),
    "hurry_narrow": Parameter(0.0, 40.0, "1/m", "rate at which a step shortens, per metre moved inward"),
    "patience": Parameter(0.0, 2.0, "", "deadband on the sum of those rates"),
    "shortest_step": Parameter(0.18, 0.28, "s", "minimum duration of a step"),
}

_SWING = {
    "lift": Parameter(0.045, 0.09, "m", "swing sole's peak height"),
    "press": Parameter(-0.004, 0.006, "m", "depth under the ground at which the swing ends"),
    "swing_acceleration": Parameter(30.0, 90.0, "m/s²", "swing foot's maximum horizontal acceleration"),
}

_TRUNK = {
    "knee": Parameter(0.38, 0.7, "rad", "knees' bend with the feet side by side"),
    "span": Parameter(0.35, 0.75, "", "fraction of a step that one leg must span, which lowers the hips"),
    "height_gain": Parameter(2.0, 15.0, "1/s", "rate at which the hips' desired height follows that"),
    "sinking": Parameter(0.1, 0.8, "m/s", "maximum downward speed of the desired height"),
    "rising": Parameter(0.03, 0.2, "m/s", "maximum upward speed of the desired height"),
    "most_rise": Parameter(0.01, 0.08, "m", "largest height error that the legs act on"),
    "height_stiffness": Parameter(0.2, 1.2, "", "fraction of the height error that the IK corrects"),
    "height_damping": Parameter(0.2, 1.2, "", "fraction of the vertical speed error that the IK corrects"),
    "tracking": Parameter(0.0, 1.0, "", "fraction of the CoM's distance from the cart that the IK corrects"),
    "most_tracking": Parameter(0.02, 0.2, "m", "largest such distance that the legs act on"),
    "hip_following": Parameter(0.4, 1.0, "", "velocity for the IK: 0 is the CoM's, and 1 the hips'"),
    "lean": Parameter(-0.03, 0.08, "rad", "trunk's forward lean"),
    "trunk_stiffness": Parameter(0.2, 1.5, "", "P gain on the trunk's tilt, in multiples of the hip's kp"),
    "trunk_damping": Parameter(0.3, 2.0, "", "D gain on the tilt, in multiples of the hip's damping"),
    "turn_stiffness": Parameter(0.2, 1.5, "", "P gain on the trunk's yaw, in multiples of the hip's kp"),
    "turn_damping": Parameter(0.0, 1.2, "", "D gain on the yaw, in multiples of the hip's damping"),
    "least_grip": Parameter(0.0, 1.0, "", "fraction of the trunk's feedback that an unloaded leg applies"),
    "swing_reaction": Parameter(0.6, 1.3, "", "fraction of the legs' moment that the ground takes"),
}

PARAMETERS = _FOOTSTEPS | _REFERENCE_ZMP | _STABILISER | _STEP_ADJUSTMENT | _SWING | _TRUNK
