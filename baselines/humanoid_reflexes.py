"""How the humanoid's hips, waist and arms answer a push. In a calm walk this does nothing."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import beyond, dot, vector
from ipgym.policies.parameters import Parameter

from .figure import outward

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
def react(arms: Record, seen: Array, memory: Array, tuning: Array, targets: Array) -> None:
    for i in range(len(seen)):
        m, p = memory[i], tuning[i % len(tuning)]
        ahead = beyond(seen[i].com_velocity[0] - m.speed[0], p.startle)
        aside = beyond(seen[i].com_velocity[1] - m.speed[1], p.startle)
        alarm = min(2 * math.hypot(ahead, aside) / p.startle, 1.0)
        _brace_hip(arms, seen[i], 1 - m.swing, alarm * p.brace, targets[i])
        _move_waist(arms, p, outward(m.swing), ahead, aside, targets[i])
        _throw_arms(arms, p, ahead, aside, targets[i])


@kernel
def _brace_hip(arms: Record, seen: Record, leg: int, damping: float, targets: Array) -> None:
    """This much all the time would make the light pelvis chatter in a stoop."""
    tilting = (seen.trunk_angular_velocity[0], seen.trunk_angular_velocity[1], 0.0)
    for k in range(len(arms.hip[leg])):
        targets[arms.hip[leg, k]] += damping * dot(tilting, vector(arms.hip_axis[leg, k]))


@kernel
def _move_waist(arms: Record, p: Record, swing: float, ahead: float, aside: float, targets: Array) -> None:
    yaw, pitch = arms.waist
    across = p.twist_across if swing * aside < 0 else 0.0
    targets[yaw] = (p.twist_aside + across) * aside + p.twist_ahead * swing * ahead
    targets[pitch] = p.bow_ahead * max(ahead, 0.0) + p.bow_back * max(-ahead, 0.0) + p.bow_aside * abs(aside)


@kernel
def _throw_arms(arms: Record, p: Record, ahead: float, aside: float, targets: Array) -> None:
    for arm in range(2):
        shoulder_pitch, shoulder_roll, _, _ = arms.joint[arm]
        side = outward(arm)
        targets[shoulder_pitch] += p.arms_ahead * ahead - side * p.arms_twist * aside
        targets[shoulder_roll] += side * (p.near_arm if side * aside > 0 else p.far_arm) * abs(aside)
