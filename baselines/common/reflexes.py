"""How the humanoid's hips, waist and arms answer a push. In a calm walk this does nothing."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import deadband, dot, vector
from ipgym.policies.parameters import Parameter

from .model import side_sign

REFLEXES = {
    "startle": Parameter(0.25, 0.7, "m/s", "a speed error beyond this much sets off the reflexes"),
    "twist_aside": Parameter(-1.5, 1.5, "rad s/m", "the waist's turn toward a sideways error"),
    "twist_across": Parameter(-1.5, 1.5, "rad s/m", "added if that is toward the stance leg"),
    "twist_ahead": Parameter(-1.0, 1.0, "rad s/m", "its turn toward the swing leg, for a forward error"),
    "bow_ahead": Parameter(-0.8, 0.8, "rad s/m", "its bend for a forward error"),
    "bow_back": Parameter(-0.8, 0.8, "rad s/m", "for a backward one"),
    "bow_aside": Parameter(-0.5, 0.8, "rad s/m", "for a sideways one"),
    "arms_ahead": Parameter(-3.0, 3.0, "rad s/m", "both arms' swing along a forward or backward error"),
    "arms_twist": Parameter(-3.0, 3.0, "rad s/m", "their swing around the body, for a sideways error"),
    "near_arm": Parameter(-1.0, 4.0, "rad s/m", "the outward swing of the arm on that side"),
    "far_arm": Parameter(-1.0, 4.0, "rad s/m", "and of the other"),
    "brace": Parameter(0.0, 0.3, "s", "more damping of the trunk's tilt, in the stance hip"),
}


@kernel
def react(arms: Record, obs: Array, memories: Array, all_params: Array, targets: Array) -> None:
    for i in range(len(obs)):
        memory, params = memories[i], all_params[i % len(all_params)]
        ahead = deadband(obs[i].com_velocity[0] - memory.speed[0], params.startle)
        aside = deadband(obs[i].com_velocity[1] - memory.speed[1], params.startle)
        alarm = min(2 * math.hypot(ahead, aside) / params.startle, 1.0)
        _brace_hip(arms, obs[i], 1 - memory.swing, alarm * params.brace, targets[i])
        _move_waist(arms, params, side_sign(memory.swing), ahead, aside, targets[i])
        _throw_arms(arms, params, ahead, aside, targets[i])


@kernel
def _brace_hip(arms: Record, obs: Record, leg: int, damping: float, targets: Array) -> None:
    """This much all the time would make the light pelvis chatter in a stoop."""
    tilting = (obs.trunk_angular_velocity[0], obs.trunk_angular_velocity[1], 0.0)
    for k in range(len(arms.hip[leg])):
        targets[arms.hip[leg, k]] += damping * dot(tilting, vector(arms.hip_axis[leg, k]))


@kernel
def _move_waist(
    arms: Record, params: Record, swing: float, ahead: float, aside: float, targets: Array
) -> None:
    yaw, pitch = arms.waist
    across = params.twist_across if swing * aside < 0 else 0.0
    targets[yaw] = (params.twist_aside + across) * aside + params.twist_ahead * swing * ahead
    targets[pitch] = (
        params.bow_ahead * max(ahead, 0.0)
        + params.bow_back * max(-ahead, 0.0)
        + params.bow_aside * abs(aside)
    )


@kernel
def _throw_arms(arms: Record, params: Record, ahead: float, aside: float, targets: Array) -> None:
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, _ = arms.joint[arm]
        side = side_sign(arm)
        targets[shoulder_pitch] += params.arms_ahead * ahead - side * params.arms_twist * aside
        targets[shoulder_roll] += (
            side * (params.near_arm if side * aside > 0 else params.far_arm) * abs(aside)
        )
