"""What a joint's actuators in a user's file can do: their gears, their torques and their dynamics."""

import math

import mujoco
import numpy as np

_GAIN, _BIAS = mujoco.mjtGain, mujoco.mjtBias


def torque_range(model: mujoco.MjModel, actuators: list[int]) -> tuple[float, float]:
    """The least and the greatest torque that a joint's actuators can give, by their own limits, in N m.

    A damper or a velocity servo beside another actuator does not count: it often has no limit.
    """
    total, is_clamped = np.zeros(2), not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CLAMPCTRL.value
    for actuator in [actuator for actuator in actuators if not only_damps(model, actuator)] or actuators:
        forces, control = np.array([-math.inf, math.inf]), model.actuator_ctrladr[actuator]
        if _is_motor(model, actuator) and is_clamped and model.actuator_ctrllimited[control]:
            forces = np.sort(model.actuator_gainprm[actuator, 0] * model.actuator_ctrlrange[control])
        if model.actuator_forcelimited[actuator]:
            forces = np.clip(forces, *model.actuator_forcerange[actuator])
        total += np.sort(forces * gear_of(model, actuator))
    return float(total[0]), float(total[1])


def has_dynamics(model: mujoco.MjModel, actuators: list[int]) -> bool:
    """Whether any of these actuators has a filter or an electrical model, which PD control would replace."""
    is_motor_model = model.actuator_gaintype[actuators] == _GAIN.mjGAIN_DCMOTOR
    return bool(model.actuator_actnum[actuators].any() or is_motor_model.any())


def pd_gains(model: mujoco.MjModel, actuator: int) -> tuple[float, float]:
    """The stiffness and the damping in an actuator's bias, before its gear."""
    if model.actuator_biastype[actuator] == _BIAS.mjBIAS_NONE:
        return 0.0, 0.0
    return -model.actuator_biasprm[actuator, 1], -model.actuator_biasprm[actuator, 2]


def only_damps(model: mujoco.MjModel, actuator: int) -> bool:
    """Whether it is a damper or a velocity servo."""
    (gain, _, damping_gain), (stiffness, damping) = (
        model.actuator_gainprm[actuator, :3],
        pd_gains(model, actuator),
    )
    is_velocity_servo, is_damper = damping and gain == damping, not gain and (damping or damping_gain)
    return bool(not stiffness and (is_velocity_servo or is_damper))


def _is_motor(model: mujoco.MjModel, actuator: int) -> bool:
    """Whether its control is a force at rest. With back-EMF, that force falls with the speed."""
    is_linear = _GAIN(model.actuator_gaintype[actuator]) in (_GAIN.mjGAIN_FIXED, _GAIN.mjGAIN_AFFINE)
    return is_linear and not pd_gains(model, actuator)[0] and not only_damps(model, actuator)


def gear_of(model: mujoco.MjModel, actuator: int) -> float:
    """The joint's torque for each unit of the actuator's force."""
    return float(model.actuator_gear[model.actuator_outadr[actuator], 0])
