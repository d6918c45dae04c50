"""A scene's actuators as position servos: its own as they are, or PD control in their place."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.imported.source import SourceModel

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
        gear, gain = _gear(model, actuator), model.actuator_gainprm[actuator, 0]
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


def torque_range(model: mujoco.MjModel, actuators: list[int]) -> tuple[float, float]:
    """The least and the greatest torque that a joint's actuators can give, by their own limits, in N m.

    A damper or a velocity servo beside another actuator does not count: it often has no limit.
    """
    total, is_clamped = np.zeros(2), not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CLAMPCTRL.value
    for actuator in [actuator for actuator in actuators if not _only_damps(model, actuator)] or actuators:
        forces, control = np.array([-math.inf, math.inf]), model.actuator_ctrladr[actuator]
        is_unbiased = model.actuator_biastype[actuator] == _BIAS.mjBIAS_NONE
        is_motor = is_unbiased and model.actuator_gaintype[actuator] == _GAIN.mjGAIN_FIXED
        if is_motor and is_clamped and model.actuator_ctrllimited[control]:
            forces = np.sort(model.actuator_gainprm[actuator, 0] * model.actuator_ctrlrange[control])
        if model.actuator_forcelimited[actuator]:
            forces = np.clip(forces, *model.actuator_forcerange[actuator])
        total += np.sort(forces * _gear(model, actuator))
    return float(total[0]), float(total[1])


def has_dynamics(model: mujoco.MjModel, actuators: list[int]) -> bool:
    """Whether any of these actuators has a filter or an electrical model, which PD control would replace."""
    is_motor_model = model.actuator_gaintype[actuators] == _GAIN.mjGAIN_DCMOTOR
    return bool(model.actuator_actnum[actuators].any() or is_motor_model.any())


def install_drive(source: SourceModel, joint: str, drive: Drive) -> None:
    """Edit a joint's actuators in the source's spec. Their gears, armatures, damping and delays stay."""
    model, ids = source.model, source.actuators[joint]
    low, high = np.clip(torque_range(model, ids), -drive.torque_limit, drive.torque_limit)
    if drive.kp is None:
        if math.isfinite(drive.torque_limit) and (servo := find_servo(model, ids)):
            _limit_torque(source.spec.actuators[servo.actuator], low, high)
        return
    for actuator in ids:  # The first becomes the PD controller, and any others fall silent.
        edited, share = source.spec.actuators[actuator], (actuator == ids[0]) / _gear(model, actuator)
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


def _only_damps(model: mujoco.MjModel, actuator: int) -> bool:
    (gain, _, damping_gain), (_, stiffness, damping) = (
        model.actuator_gainprm[actuator, :3],
        model.actuator_biasprm[actuator, :3],
    )
    return bool(not stiffness and (damping or (damping_gain and not gain)))


def _gear(model: mujoco.MjModel, actuator: int) -> float:
    return float(model.actuator_gear[model.actuator_outadr[actuator], 0])
