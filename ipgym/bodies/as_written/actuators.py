"""A scene's actuators as position servos: its own as they are, or PD control in their place."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.imported.source import SourceModel
from ipgym.bodies.imported.transmission import gear_of, torque_range

_GAIN, _BIAS, _DYNAMICS = mujoco.mjtGain, mujoco.mjtBias, mujoco.mjtDyn
_NO, _YES = mujoco.mjtLimited.mjLIMITED_FALSE, mujoco.mjtLimited.mjLIMITED_TRUE
_POSITION_INPUT = mujoco.mjtCtrlInput.mjINPUT_POS.value
_FILTERS = (_DYNAMICS.mjDYN_NONE, _DYNAMICS.mjDYN_FILTER, _DYNAMICS.mjDYN_FILTEREXACT)


class Drive(NamedTuple):
    """How a policy drives one joint.

    Attributes:
        nominal: The target for an action of zero, in rad.
        action_range: How far an action of 1 moves the target, in rad.
        kp: In N m/rad. None keeps the scene's position actuator as it is.
        kv: In N m s/rad.
        torque_limit: The policy's own, in N m. The scene's limits hold as well.
    """

    nominal: float
    action_range: float = 1.0
    kp: float | None = None
    kv: float = 0.0
    torque_limit: float = math.inf


class Servo(NamedTuple):
    """A position actuator, as seen from its joint: its id, its control per rad, and its PD gains."""

    actuator: int
    control_per_rad: float
    kp: float
    kv: float


def find_servo(model: mujoco.MjModel, actuators: list[int]) -> Servo | None:
    """The position actuator among those of one joint. None if there is not exactly one."""
    servos = []
    for actuator in actuators:
        gear, gain = gear_of(model, actuator), model.actuator_gainprm[actuator, 0]
        gain_type, (_, stiffness, damping) = (
            model.actuator_gaintype[actuator],
            -model.actuator_biasprm[actuator, :3],
        )
        if gain_type == _GAIN.mjGAIN_PID and model.actuator_ctrlspec[actuator] & _POSITION_INPUT:
            servos.append(Servo(actuator, gear, stiffness * gear**2, damping * gear**2))
        elif gain_type == _GAIN.mjGAIN_FIXED and model.actuator_biastype[actuator] == _BIAS.mjBIAS_AFFINE:
            is_setpoint = _DYNAMICS(model.actuator_dyntype[actuator]) in _FILTERS  # not its integral
            if stiffness > 0 and gain and is_setpoint:
                servos.append(
                    Servo(actuator, stiffness / gain * gear, stiffness * gear**2, damping * gear**2)
                )
    return servos[0] if len(servos) == 1 else None


def install_drive(source: SourceModel, joint: str, drive: Drive) -> None:
    """Edit a joint's actuators in the source's spec. Their gears, armatures, damping and delays stay."""
    model, ids = source.model, source.actuators[joint]
    low, high = np.clip(torque_range(model, ids), -drive.torque_limit, drive.torque_limit)
    if drive.kp is None:
        if math.isfinite(drive.torque_limit) and (servo := find_servo(model, ids)):
            _limit_torque(source.spec.actuators[servo.actuator], low, high)
        return
    for actuator in ids:  # The first becomes the PD controller, and any others fall silent.
        edited, share = source.spec.actuators[actuator], (actuator == ids[0]) / gear_of(model, actuator)
        edited.dyntype, edited.gaintype, edited.biastype = (
            _FILTERS[0],
            _GAIN.mjGAIN_FIXED,
            _BIAS.mjBIAS_AFFINE,
        )
        edited.gainprm[:] = edited.biasprm[:] = edited.dynprm[:] = edited.inheritrange = 0
        edited.gainprm[0], edited.biasprm[1:3] = (
            drive.kp * share,
            np.array([drive.kp, drive.kv]) * -(share**2),
        )
        edited.ctrlspec, edited.actdim, edited.actearly = _POSITION_INPUT, -1, False
        edited.ctrllimited = edited.actlimited = edited.forcelimited = _NO
    _limit_torque(source.spec.actuators[ids[0]], low, high)


def _limit_torque(actuator: mujoco.MjsActuator, low: float, high: float) -> None:
    if math.isfinite(low) and math.isfinite(high):
        actuator.forcelimited, actuator.forcerange = _YES, np.sort(np.array([low, high]) / actuator.gear[0])
