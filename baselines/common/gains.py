"""The PD gains that a controller imitates on an imported robot, whose own may be stiffer or softer."""

import mujoco
import numpy as np

from ipgym.bodies.builtin import scaled_actuators
from ipgym.bodies.robot import Robot
from ipgym.core.records import Array

_MAX_LOOP_GAIN = 0.5  # the share of a joint's rate that added damping may take away in one action


def imitated_gains(robot: Robot, chains: Array, damping: Array, dt: float) -> tuple[Array, Array]:
    """The built-in robot's gains at this robot's size, as far as one action in `dt` can imitate them.

    What an actuator lacks is made up by a torque that is computed once and then held. Too much of that
    overshoots within one action, and the joint chatters. So it is limited by the joint's inertia and by its
    own damping, which has no delay.

    Args:
        robot: An imported robot.
        chains: Its `leg_chains`.
        damping: Each joint's own damping, in N m s/rad.
        dt: The time between actions, in s.

    Returns:
        Each joint's stiffness, in N m/rad, and its damping, in N m s/rad.
    """
    kp, kv = robot.kp.copy(), robot.kv.copy()
    for chain in chains:
        actuators = scaled_actuators(robot.kind, robot.mass, robot.leg_length, chain["knee"], chain["axis"])
        kp[chain["joint"]], kv[chain["joint"]] = np.transpose([(each.kp, each.kv) for each in actuators])
    room = _MAX_LOOP_GAIN * (apparent_inertia(robot) / dt + damping)
    return np.minimum(kp, robot.kp + room / dt), np.minimum(kv + kp * dt / 2, damping + room)


def apparent_inertia(robot: Robot) -> Array:
    """Each joint's torque over its acceleration, in kg m², in the nominal pose with all else free to move."""
    model, data = robot.model, robot.posed(robot.nominal_pose)
    mujoco.mj_fwdPosition(model, data)
    torques = np.eye(model.nv)[[model.joint(name).dofadr[0] for name in robot.joint_names]]
    accelerations = np.zeros_like(torques)
    mujoco.mj_solveM(model, data, accelerations, torques)
    return 1 / (accelerations * torques).sum(axis=1)
