"""The parameters of the helpers in `joints.py` and `commands.py`, which each controller tunes for itself."""

from ipgym.policies.parameters import Parameter

SHARED = {
    "trunk_stiffness": Parameter(0.4, 2.5, "", "gain on the trunk's tilt, in multiples of the hip's kp"),
    "trunk_damping": Parameter(0.0, 0.12, "s", "gain on its tilt rate, beyond the hip's own damping"),
    "turn_stiffness": Parameter(0.1, 1.5, "", "gain on the heading error, in multiples of the hip's kp"),
    "thigh_following": Parameter(0.0, 1.0, "", "share of the stance thigh's rate fed forward to the hip"),
    "swing_reaction": Parameter(0.0, 1.0, "", "share of the swing hip's torque that the stance hip cancels"),
    "acceleration": Parameter(0.8, 4.0, "m/s²", "limit on how fast the speed setpoint follows the command"),
    "banking": Parameter(0.0, 1.5, "s", "sideways speed to step for, per centripetal acceleration"),
    "trim_rate": Parameter(0.2, 2.5, "1/s", "integral gain on the speed error"),
    "trim_error": Parameter(0.1, 0.4, "m/s", "largest speed error that is integrated"),
    "trim_limit": Parameter(0.3, 1.2, "m/s", "limit on that integral"),
}
