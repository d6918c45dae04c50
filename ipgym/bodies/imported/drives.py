"""The servo of each joint of a user's robot: the file's gains and limits, or a built-in body's, scaled."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.builtin import Servo, scaled_servos
from ipgym.bodies.imported.source import Source
from ipgym.bodies.legs import Leg
from ipgym.bodies.morphology import CHATTER_LIMIT
from ipgym.bodies.robot import joint_range

TIMESTEPS = (0.005, 0.004, 0.0025, 0.002, 0.001)
"""The usual physics step, and the shorter ones that also divide an action."""

_BIAS = mujoco.mjtBias
_HOLDING_ERROR = 0.2  # radians: a motor that holds a joint gives its whole torque at this error
_ARM_RANGE = 1.0  # radians: the action range of a joint that is not in a leg
_SLOWEST = 4.0  # per time scale: the least natural frequency of a joint's own rotor
_HELD_TORQUE = 0.1  # of the weight times the leg length, where the file sets no limit


class Size(NamedTuple):
    kind: str
    mass: float
    leg_length: float


def find_servos(source: Source, legs: Sequence[Leg], size: Size, facing: np.ndarray) -> dict[str, Servo]:
    """For every driven joint, the legs' first. `facing` turns the file's axes into the robot's."""
    model, servos = source.model, {}
    for leg in legs:
        axes = np.array([source.data.joint(name).xaxis for name in leg.joints]) @ facing
        for name, usual in zip(leg.joints, scaled_servos(*size, len(leg.hip), axes), strict=True):
            servos[name] = _servo(source, name, _for_rotor(model.joint(name).armature[0], usual, size))
    for name in source.actuators:
        if name not in servos:
            limit = _in_file(source, name).torque_limit
            limit = limit if math.isfinite(limit) else _HELD_TORQUE * size.mass * 9.81 * size.leg_length
            kp, inertia = limit / _HOLDING_ERROR, model.joint(name).M0[0]
            kp = min(kp, 1 / (model.joint(name).invweight0[0] * TIMESTEPS[0] ** 2))
            servos[name] = _servo(source, name, Servo(_ARM_RANGE, kp, 2 * math.sqrt(kp * inertia), limit))
    return servos


def longest_timestep(source: Source, joints: Mapping[str, Mapping[str, float]]) -> float:
    """The longest of `TIMESTEPS` at which no saturated servo chatters."""
    rate = max(joint["kv"] * source.model.joint(name).invweight0[0] for name, joint in joints.items())
    return next((step for step in TIMESTEPS if rate * step < 2), TIMESTEPS[-1])


def _for_rotor(armature: float, usual: Servo, size: Size) -> Servo:
    """A light body with heavy rotors needs more than its weight suggests."""
    frequency = _SLOWEST * math.sqrt(9.81 / size.leg_length)
    return usual._replace(kp=max(usual.kp, armature * frequency**2), kv=max(usual.kv, armature * frequency))


def _servo(source: Source, name: str, usual: Servo) -> Servo:
    """The file's own figures, with the usual ones for those that it lacks."""
    own, joint = _in_file(source, name), source.model.joint(name)
    limit = own.torque_limit if math.isfinite(own.torque_limit) else usual.torque_limit
    quietest = CHATTER_LIMIT / (joint.invweight0[0] * TIMESTEPS[0])
    kp, kv = (own.kp, own.kv) if own.kp > 0 else (usual.kp, np.clip(usual.kv - joint.damping[0], 0, quietest))
    # A target need go no farther than gives the whole torque at either of the joint's limits.
    farthest = np.abs(joint_range(source.model, name) - source.data.joint(name).qpos).max() + limit / kp
    return Servo(min(usual.action_range, farthest), kp, kv, limit)


def _in_file(source: Source, name: str) -> Servo:
    """What a joint's actuators add up to. A motor has no gains, and a limit that is not set is infinite."""
    model, joint = source.model, source.model.joint(name).id
    kp = kv = limit = 0.0
    for number in source.actuators[name]:
        gear, force = abs(model.actuator_gear[number, 0]), math.inf
        if model.actuator_biastype[number] not in (_BIAS.mjBIAS_NONE.value, _BIAS.mjBIAS_AFFINE.value):
            raise source.error(
                f"the actuator of {name} is of a kind that is not read: write a <motor> or a <position>"
            )
        is_biased, gain = model.actuator_biastype[number] > 0, model.actuator_gainprm[number, 0]
        stiffness, damping = -model.actuator_biasprm[number, 1:3] * is_biased
        kp, kv = kp + stiffness * gear**2, kv + damping * gear**2
        is_servo = stiffness > 0 or gain == damping  # Its control is an angle or a rate, not a force.
        if model.actuator_ctrllimited[number] and not is_servo:
            force = abs(gain) * np.abs(model.actuator_ctrlrange[number]).min()
        if model.actuator_forcelimited[number]:
            force = min(force, np.abs(model.actuator_forcerange[number]).min())
        limit += force * gear
    if model.jnt_actfrclimited[joint]:
        limit = min(limit, np.abs(model.jnt_actfrcrange[joint]).min())
    if not limit > 0:
        raise source.error(f"{name} cannot be driven both ways: give its actuator a range such as -50 50")
    return Servo(0.0, kp, kv, limit)
