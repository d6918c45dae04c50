"""Whether an imported robot's PD controllers hold it in its nominal pose."""

import math

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot

_SECONDS = 1.0  # A biped that nothing balances topples later, however sound it is.
_MAX_SAG = 0.15  # of the hips' height
_MAX_TILT = 0.5  # rad


def standing_fault(robot: Robot) -> str | None:
    """What goes wrong when it is put on the ground and given an action of zero; None if it stays up."""
    model, data = robot.model, robot.posed(robot.nominal_pose)
    trunk = data.body(robot.trunk)
    data.qpos[1 if robot.is_planar else 2] = robot.trunk_height  # The root's joints come first.
    data.ctrl[:] = [*robot.nominal_pose, *robot.held.values()]
    for _ in range(round(_SECONDS / model.opt.timestep)):
        mujoco.mj_step(model, data)
        if data.warning.number.any():
            return "its simulation is unstable: give its joints more armature, or a shorter timestep"
        if trunk.xpos[2] < (1 - _MAX_SAG) * robot.trunk_height or trunk.xmat[8] < math.cos(_MAX_TILT):
            break
    else:
        return None
    errors = np.abs([data.joint(name).qpos[0] for name in robot.joint_names] - robot.nominal_pose)
    worst = int(errors.argmax())
    is_saturated = abs(data.actuator_force[worst]) >= 0.999 * robot.torque_limits[worst]
    cure = "at its torque limit" if is_saturated else "so it may need a higher kp, or the pose is off balance"
    return (
        f"it sinks or topples within {data.time:.2f} s. {robot.joint_names[worst]} gives way most, "
        f"by {errors[worst]:.2f} rad, {cure}"
    )
