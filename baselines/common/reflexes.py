"""The humanoid's push reflexes: how its stance hip, waist and arms react to a large velocity error.

`error_x` and `error_y` are the CoM's forward and leftward velocity errors beyond a deadband, in m/s. In an
undisturbed walk both are zero, and the reflexes do nothing.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import deadband, dot, vector
from ipgym.policies.parameters import Parameter

from .model import side_sign

REFLEXES = {
    "startle": Parameter(0.25, 0.7, "m/s", "speed error beyond which the reflexes act"),
    "twist_aside": Parameter(-1.5, 1.5, "rad s/m", "waist yaw for a sideways speed error"),
    "twist_across": Parameter(-1.5, 1.5, "rad s/m", "added if that error is toward the stance leg"),
    "twist_ahead": Parameter(-1.0, 1.0, "rad s/m", "waist yaw toward the swing leg, for a forward error"),
    "bow_ahead": Parameter(-0.8, 0.8, "rad s/m", "waist pitch for a forward error"),
    "bow_back": Parameter(-0.8, 0.8, "rad s/m", "waist pitch for a backward error"),
    "bow_aside": Parameter(-0.5, 0.8, "rad s/m", "waist pitch for a sideways error"),
    "arms_ahead": Parameter(-3.0, 3.0, "rad s/m", "pitch of both arms, for a forward or backward error"),
    "arms_twist": Parameter(-3.0, 3.0, "rad s/m", "opposite pitch of the arms, for a sideways error"),
    "near_arm": Parameter(-1.0, 4.0, "rad s/m", "outward roll of the arm on the side of that error"),
    "far_arm": Parameter(-1.0, 4.0, "rad s/m", "outward roll of the other arm"),
    "brace": Parameter(0.0, 0.3, "s", "extra damping of the trunk's tilt, by the stance hip"),
}


@kernel
def apply_reflexes(arms: Record, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    """Add the reflexes to each env's PD targets."""
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        error_x = deadband(obs[i].com_velocity[0] - memory.speed[0], params.startle)
        error_y = deadband(obs[i].com_velocity[1] - memory.speed[1], params.startle)
        activation = min(2 * math.hypot(error_x, error_y) / params.startle, 1.0)
        _damp_trunk_tilt(arms, obs[i], 1 - memory.swing, activation * params.brace, targets[i])
        _move_waist(arms, params, side_sign(memory.swing), error_x, error_y, targets[i])
        _move_arms(arms, params, error_x, error_y, targets[i])


@kernel
def _damp_trunk_tilt(arms: Record, obs: Record, leg: int, damping: float, targets: Array) -> None:
    """Add damping to a stance hip. If it were always on, the light pelvis would chatter in a stoop."""
    tilt_rate = (obs.trunk_angular_velocity[0], obs.trunk_angular_velocity[1], 0.0)
    for k in range(len(arms.hip[leg])):
        targets[arms.hip[leg, k]] += damping * dot(tilt_rate, vector(arms.hip_axis[leg, k]))


@kernel
def _move_waist(
    arms: Record, params: Record, swing_side: float, error_x: float, error_y: float, targets: Array
) -> None:
    """Twist and bend the waist. `swing_side` is 1 while the left leg swings, and -1 for the right."""
    yaw, pitch = arms.waist
    across = params.twist_across if swing_side * error_y < 0 else 0.0
    targets[yaw] = (params.twist_aside + across) * error_y + params.twist_ahead * swing_side * error_x
    sagittal = params.bow_ahead * max(error_x, 0.0) + params.bow_back * max(-error_x, 0.0)
    targets[pitch] = sagittal + params.bow_aside * abs(error_y)


@kernel
def _move_arms(arms: Record, params: Record, error_x: float, error_y: float, targets: Array) -> None:
    """Swing the arms along a forward error, and around and outward for a sideways one."""
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, _ = arms.joint[arm]
        side = side_sign(arm)
        targets[shoulder_pitch] += params.arms_ahead * error_x - side * params.arms_twist * error_y
        roll_gain = params.near_arm if side * error_y > 0 else params.far_arm
        targets[shoulder_roll] += side * roll_gain * abs(error_y)
