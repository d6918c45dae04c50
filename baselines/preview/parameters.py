"""What the numbers in `preview.toml` mean, and where `ipgym tune` looks for them."""

from ipgym.policies.parameters import Parameter

_FOOTSTEPS = {
    "step_time": Parameter(0.36, 0.6, "s", "the period of a step on the spot"),
    "step_time_speed": Parameter(0.0, 0.12, "s²/m", "how much speed shortens it"),
    "transfer": Parameter(0.12, 0.3, "", "the share of a step with both feet down"),
    "width": Parameter(0.15, 0.22, "m", "between the middles of the soles"),
    "speed_change": Parameter(0.25, 0.6, "m/s", "the most from one step to the next"),
    "toe_out": Parameter(0.5, 1.1, "rad", "the most that a foot turns away from the other"),
    "toe_in": Parameter(0.1, 0.4, "rad", "and toward it"),
}

_REFERENCE = {
    "zmp_ahead": Parameter(-0.045, 0.02, "m", "of the middle of the sole"),
    "zmp_inward": Parameter(-0.01, 0.025, "m", "of it"),
    "zmp_roll": Parameter(0.0, 0.12, "s", "how far it rolls each way along the sole, for each m/s"),
    "longest_roll": Parameter(0.02, 0.08, "m", "the bound on that"),
}

_STABILISER = {
    "capture_gain": Parameter(1.2, 4.0, "", "how far the ZMP moves for an error in the capture point"),
    "zmp_gain": Parameter(0.0, 0.6, "", "and for its own error"),
    "spin_share": Parameter(0.0, 1.2, "", "how much of the angular momentum counts as speed"),
    "head_start": Parameter(0.0, 0.03, "s", "how far the body is to lead the cart, for each m/s"),
    "lead": Parameter(0.0, 1.5, "", "how many actions ahead the reference is read"),
    "sole_length": Parameter(0.6, 1.0, "", "the share of the sole that may be pressed on"),
    "sole_width": Parameter(0.5, 1.0, "", "the same sideways"),
    "standing_length": Parameter(0.08, 0.1, "m", "the error in the capture point at which it stops standing"),
    "standing_width": Parameter(0.08, 0.12, "m", "the same sideways"),
}

_DODGING = {
    "calm_length": Parameter(0.03, 0.1, "m", "the error in the capture point that moves no footstep"),
    "calm_width": Parameter(0.015, 0.05, "m", "the same sideways"),
    "commitment": Parameter(0.02, 0.15, "s", "how long before its landing a footstep is fixed"),
    "forward_reach": Parameter(0.45, 0.85, "m", "the longest step"),
    "backward_reach": Parameter(0.45, 0.85, "m", "backward"),
    "widest": Parameter(0.4, 0.85, "m", "sideways"),
    "clearance": Parameter(0.1, 0.15, "m", "the least sideways gap between the feet as they pass"),
    "passing_length": Parameter(0.1, 0.35, "m", "how far ahead or behind that holds"),
    "crossing": Parameter(0.0, 2.5, "", "how steeply a foot may cross over beyond it"),
    "passing_time": Parameter(0.0, 0.12, "s", "how far ahead the swing looks for that"),
    "hurry_forward": Parameter(
        0.0, 20.0, "1/m", "how fast a step's time shrinks, for each metre that it must move forward"
    ),
    "hurry_backward": Parameter(0.0, 20.0, "1/m", "backward"),
    "hurry_wide": Parameter(0.0, 40.0, "1/m", "outward"),
    "hurry_narrow": Parameter(0.0, 40.0, "1/m", "inward"),
    "patience": Parameter(0.0, 2.0, "", "how much of that rate is ignored"),
    "shortest_step": Parameter(0.18, 0.28, "s", "the least time of a step"),
}

_SWING = {
    "lift": Parameter(0.045, 0.09, "m", "the sole's highest"),
    "press": Parameter(-0.004, 0.006, "m", "how far under the ground it aims"),
    "swing_acceleration": Parameter(30.0, 90.0, "m/s²", "the bound on its acceleration"),
}

_TRUNK = {
    "knee": Parameter(0.38, 0.7, "rad", "the bend with the feet side by side"),
    "span": Parameter(0.35, 0.75, "", "the share of a stride that one leg must span, which lowers the hips"),
    "height_gain": Parameter(2.0, 15.0, "1/s", "how promptly they move to that height"),
    "sinking": Parameter(0.1, 0.8, "m/s", "the fastest that they go down"),
    "rising": Parameter(0.03, 0.2, "m/s", "and up"),
    "most_rise": Parameter(0.01, 0.08, "m", "the largest error in their height that the legs act on"),
    "height_stiffness": Parameter(0.2, 1.2, "", "how much of it they act on"),
    "height_damping": Parameter(0.2, 1.2, "", "and of its rate"),
    "tracking": Parameter(0.0, 1.0, "", "how much of the way to the cart they are posed"),
    "most_tracking": Parameter(0.02, 0.2, "m", "the longest such way"),
    "hip_following": Parameter(
        0.4, 1.0, "", "0 moves the joints at the speed of the mass, and 1 at that of the hips"
    ),
    "lean": Parameter(-0.03, 0.08, "rad", "the trunk's forward lean"),
    "trunk_stiffness": Parameter(0.2, 1.5, "", "on its tilt, in multiples of the hip's kp"),
    "trunk_damping": Parameter(0.3, 2.0, "", "on its rate, in multiples of the hip's damping"),
    "turn_stiffness": Parameter(0.2, 1.5, "", "on its heading"),
    "turn_damping": Parameter(0.0, 1.2, "", "and the rate of that"),
    "least_grip": Parameter(0.0, 1.0, "", "how firmly an unloaded foot on the ground holds it"),
    "swing_reaction": Parameter(
        0.6, 1.3, "", "how much of the legs' moment the ground takes, and not the trunk"
    ),
}

TABLE = _FOOTSTEPS | _REFERENCE | _STABILISER | _DODGING | _SWING | _TRUNK
