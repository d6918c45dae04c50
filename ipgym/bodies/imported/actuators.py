"""PD gains and torque limits for an imported robot: the file's own, else a built-in robot's, scaled."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.builtin import ActuatorSettings, scaled_actuators
from ipgym.bodies.imported.mechanism import Mechanism
from ipgym.bodies.imported.transmission import gear_of, pd_gains, torque_range
from ipgym.bodies.legs import Leg
from ipgym.bodies.measurements import joint_range
from ipgym.bodies.morphology import CHATTER_LIMIT
from ipgym.core.records import Array

TIMESTEPS = (0.005, 0.004, 0.0025, 0.002, 0.001)
"""The default physics timestep, and the shorter ones that also divide the control period, in s."""

_SUPPORTED_BIASES = (mujoco.mjtBias.mjBIAS_NONE.value, mujoco.mjtBias.mjBIAS_AFFINE.value)
_HOLDING_ERROR = 0.2  # rad: a motor that holds a joint reaches its torque limit at this error
_NON_LEG_ACTION_RANGE = 1.0  # rad
_MIN_FREQUENCY = 4.0  # rad per time scale: the lowest natural frequency of a joint's armature alone
_HELD_TORQUE = 0.1  # of the weight times the leg length, where the file sets no limit


class RobotSize(NamedTuple):
    """The kind of built-in robot to scale from, and the mass (kg) and leg length (m) to scale it to."""

    kind: str
    mass: float
    leg_length: float


def find_actuators(
    source: Mechanism, legs: Sequence[Leg], size: RobotSize, heading_axes: Array, scale_leg_gains: bool
) -> dict[str, ActuatorSettings]:
    """The settings of every actuated joint, the legs' first.

    The columns of `heading_axes` are the robot's forward, left and up directions in the file's world frame.
    With `scale_leg_gains`, the legs get the built-in robot's gains even where the file has its own.
    """
    found = {}
    for leg in legs:
        axes = np.array([source.data.joint(name).xaxis for name in leg.joints]) @ heading_axes
        for name, scaled in zip(leg.joints, scaled_actuators(*size, len(leg.hip), axes), strict=True):
            default = _stiffen_for_armature(source.model.joint(name).armature[0], scaled, size)
            found[name] = _with_defaults(source, name, default, scale_leg_gains)
    for name in source.actuators:
        if name not in found:
            found[name] = _with_defaults(source, name, _holding_defaults(source, name, size))
    return found


def longest_timestep(source: Mechanism, joints: Mapping[str, Mapping[str, float]]) -> float:
    """The longest of `TIMESTEPS` at which none of these actuators chatters when it saturates, in s."""
    rate = max(joint["kv"] * source.model.joint(name).invweight0[0] for name, joint in joints.items())
    return next((step for step in TIMESTEPS if rate * step < 2), TIMESTEPS[-1])


def _holding_defaults(source: Mechanism, name: str, size: RobotSize) -> ActuatorSettings:
    """Critically damped PD gains for a joint that is in no leg, no stiffer than the timestep allows."""
    joint, limit = source.model.joint(name), read_actuators(source, name).torque_limit
    limit = limit if math.isfinite(limit) else _HELD_TORQUE * size.mass * 9.81 * size.leg_length
    kp = min(limit / _HOLDING_ERROR, 1 / (joint.invweight0[0] * TIMESTEPS[0] ** 2))
    return ActuatorSettings(_NON_LEG_ACTION_RANGE, kp, 2 * math.sqrt(kp * joint.M0[0]), limit)


def _stiffen_for_armature(armature: float, default: ActuatorSettings, size: RobotSize) -> ActuatorSettings:
    """Raise the gains of a joint with a large armature: a light robot's weight alone suggests too little."""
    frequency = _MIN_FREQUENCY * math.sqrt(9.81 / size.leg_length)
    kp, kv = armature * frequency**2, armature * frequency
    return default._replace(kp=max(default.kp, kp), kv=max(default.kv, kv))


def _with_defaults(
    source: Mechanism, name: str, default: ActuatorSettings, ignore_gains: bool = False
) -> ActuatorSettings:
    """The gains and the torque limit that the file gives a joint, with defaults for those that it lacks."""
    in_file, joint = read_actuators(source, name), source.model.joint(name)
    limit = in_file.torque_limit if math.isfinite(in_file.torque_limit) else default.torque_limit
    max_kv = CHATTER_LIMIT / (joint.invweight0[0] * TIMESTEPS[0])
    default_kv = np.clip(default.kv - joint.damping[0], 0, max_kv)
    kp, kv = (in_file.kp, in_file.kv) if in_file.kp > 0 and not ignore_gains else (default.kp, default_kv)
    # No target is needed beyond the one that still saturates the torque at the joint's farther limit.
    max_range = np.abs(joint_range(source.model, name) - source.data.joint(name).qpos).max() + limit / kp
    return ActuatorSettings(min(default.action_range, max_range), kp, kv, limit)


def read_actuators(source: Mechanism, name: str) -> ActuatorSettings:
    """The sum of a joint's actuators in the file. A motor has gains of 0; an unset limit is infinite."""
    model, ids = source.model, source.actuators[name]
    if not np.isin(model.actuator_biastype[ids], _SUPPORTED_BIASES).all():
        cure = "write a <motor> or a <position>"
        raise source.error(f"the actuator of {name} is of a kind that is not read: {cure}")
    gains, torques = np.zeros(2), np.zeros(2)
    for joint in sorted({source.joint_actuators[actuator] for actuator in ids}):  # several, through gears
        own = [actuator for actuator in ids if source.joint_actuators[actuator] == joint]
        ratio = source.gear_ratios.get(joint, 1.0)
        for actuator in own:
            gains += np.multiply(pd_gains(model, actuator), (gear_of(model, actuator) * ratio) ** 2)
        bounds = model.jnt_actfrcrange[joint] if model.jnt_actfrclimited[joint] else (-math.inf, math.inf)
        torques += np.sort(np.clip(torque_range(model, own), *bounds) * ratio)
    if not (limit := min(-torques[0], torques[1])) > 0:
        raise source.error(f"{name} cannot be driven both ways: give its actuator a range such as -50 50")
    return ActuatorSettings(0.0, gains[0], gains[1], limit)
