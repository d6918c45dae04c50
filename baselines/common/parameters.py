"""The parameters of the parts in `figure.py`, which each controller tunes for itself."""

from ipgym.policies.parameters import Parameter

SHARED = {
    "trunk_stiffness": Parameter(0.4, 2.5, "", "on the trunk's tilt, in multiples of the hip's kp"),
    "trunk_damping": Parameter(0.0, 0.12, "s", "on its rate, beyond the hip's own damping"),
    "turn_stiffness": Parameter(0.1, 1.5, "", "on the heading error, in multiples of the hip's kp"),
    "thigh_following": Parameter(
        0.0, 1.0, "", "how much of the stance thigh's rate escapes the hip's damping"
    ),
    "swing_reaction": Parameter(0.0, 1.0, "", "how much of the swing hip's torque the stance hip cancels"),
    "acceleration": Parameter(0.8, 4.0, "m/s²", "how fast a new command is taken up"),
    "banking": Parameter(0.0, 1.5, "s", "the sideways speed to step for in a turn, over its acceleration"),
    "trim_rate": Parameter(0.2, 2.5, "1/s", "the gain on the integral of the speed error"),
    "trim_error": Parameter(0.1, 0.4, "m/s", "the largest error that is integrated"),
    "trim_limit": Parameter(0.3, 1.2, "m/s", "the bound on that integral"),
}
