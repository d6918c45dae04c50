"""The controller's own model of the waist and the arms, and their PD targets.

Each arm is a kinematic chain from the pelvis, through the waist. The frame is that of `common/model.py`.
"""

import numpy as np

from ipgym.bodies.legs import Arm
from ipgym.bodies.robot import Robot
from ipgym.bodies.shapes import centre_of_mass, subtree
from ipgym.core.kernel import kernel
from ipgym.core.records import Record, record
from ipgym.core.rotations import from_euler, inverse, quaternion, rotate
from ipgym.core.vectors import Vector, add, assign, clamp, dot, lerp, scale, subtract, vector
from ipgym.kinematics.chain import (
    forward_kinematics,
    gravity_torque,
    jacobian_column,
    joint_torque,
    link_point,
    mass_moment,
    pose_type,
    set_pose,
)

from ...common.model import side_sign

_WAIST_PITCH, _SHOULDER = 1, 2  # their indices in a chain
_IK_SWEEPS = 10


def upper_body_model(robot: Robot) -> Record:
    """The record that kernels take as `upper`: the arms' chains, and scratch space for their poses."""
    chains, trunk = np.array([_arm_chain(robot, arm) for arm in robot.arms]), robot.model.body(robot.trunk)
    pose, goal = np.zeros(2, pose_type(chains)), np.zeros((), pose_type(chains))
    moment = trunk.mass * trunk.ipos
    return record(robot_mass=robot.mass, pelvis_mass_times_com=moment, chain=chains, pose=pose, goal=goal)


def _arm_chain(robot: Robot, arm: Arm) -> Record:
    """One arm's kinematic chain. Both include the waist, so each takes half of the torso's mass."""
    model, data, names = robot.model, robot.posed(0.0), (*robot.waist, *arm.joints)
    joints, actions = [model.joint(name).id for name in names], list(map(robot.joint_names.index, names))
    origin, masses, coms = data.body(robot.trunk).xpos, np.zeros(len(names)), np.zeros((len(names), 3))
    for link in (_WAIST_PITCH, -2):  # the torso and the upper arm
        body = model.jnt_bodyid[joints[link]]
        masses[link], coms[link] = model.body_mass[body], data.xipos[body]
    forearm = subtree(model, model.jnt_bodyid[joints[-1]])
    masses[-1], coms[-1] = model.body_mass[forearm].sum(), centre_of_mass(model, data, forearm)
    masses[_WAIST_PITCH] /= 2
    return record(
        hand=data.body(arm.hand).xpos - origin,
        joint=actions,
        axis=data.xaxis[joints],
        anchor=data.xanchor[joints] - origin,
        limits=robot.joint_limits[actions],
        mass=masses,
        com=coms - origin,
    )


@kernel
def update_upper_body_mass(model: Record, upper: Record, obs: Record, memory: Record) -> None:
    """Pose the arms, and give the walker's model the mass above its hips, with whatever the hands carry."""
    attitude = from_euler(obs.trunk_attitude[0], obs.trunk_attitude[1], 0.0)
    load = -memory.hand_force[2] / model.gravity
    moment = rotate(attitude, vector(upper.pelvis_mass_times_com))
    for arm in range(2):
        set_pose(upper.chain[arm], upper.pose[arm], obs.joint_angles, attitude)
        moment = add(moment, mass_moment(upper.chain[arm], upper.pose[arm]))
        moment = add(moment, scale(hand_position(upper.chain[arm], upper.pose[arm]), load / 2))
    assign(model.trunk_mass_times_com, rotate(inverse(attitude), moment))
    model.mass = upper.robot_mass + load


@kernel
def hand_position(chain: Record, pose: Record) -> Vector:
    """Where the middle of a hand is."""
    return link_point(chain, pose, len(pose.angles) - 1, vector(chain.hand))


@kernel
def set_waist_targets(model: Record, upper: Record, memory: Record) -> None:
    """Hold the waist at the pitch `memory.waist`, against gravity and the force on the hands."""
    for k in range(_SHOULDER):
        torque = _holding_torque(model, upper, memory, 0, k) + _holding_torque(model, upper, memory, 1, k)
        joint = upper.chain[0].joint[k]
        model.pd_targets[joint] = memory.waist * (k == _WAIST_PITCH) + torque / model.kp[joint]


@kernel
def reach_with_arm(model: Record, upper: Record, memory: Record, arm: int) -> None:
    """Blend an arm's PD targets, by `memory.arm_blend`, toward those that hold its hand at its goal."""
    chain, goal = upper.chain[arm], upper.goal
    _solve_arm_ik(chain, upper.pose[arm], goal, vector(memory.hand_goal[arm]), side_sign(arm))
    for k in range(_SHOULDER, len(goal.angles)):
        joint = chain.joint[k]
        target = goal.angles[k] + _holding_torque(model, upper, memory, arm, k) / model.kp[joint]
        model.pd_targets[joint] = lerp(model.pd_targets[joint], target, memory.arm_blend[arm])


@kernel
def _holding_torque(model: Record, upper: Record, memory: Record, arm: int, k: int) -> float:
    """The torque with which joint k of a chain resists gravity and its hand's half of the force, in N m."""
    chain, pose = upper.chain[arm], upper.pose[arm]
    hand, force = hand_position(chain, pose), (memory.hand_force[0] / 2, 0.0, memory.hand_force[2] / 2)
    return gravity_torque(chain, pose, k, model.gravity) - joint_torque(pose, k, hand, force)


@kernel
def _solve_arm_ik(chain: Record, pose: Record, goal: Record, point: Vector, side: float) -> None:
    """IK by cyclic coordinate descent, into `goal`. A fixed start keeps the redundancy from drifting."""
    assign(goal.trunk_rotation, quaternion(pose.trunk_rotation))
    assign(goal.angles, (pose.angles[0], pose.angles[1], 0.3, 0.15 * side, 0.0, 1.2))
    forward_kinematics(chain, goal)
    for _ in range(_IK_SWEEPS):
        for k in (2, 5, 3):  # the shoulder's pitch, the elbow and the shoulder's roll
            hand = hand_position(chain, goal)
            column = jacobian_column(goal, k, hand)
            turn = clamp(dot(column, subtract(point, hand)) / (dot(column, column) + 1e-3), -0.6, 0.6)
            goal.angles[k] = clamp(goal.angles[k] + turn, chain.limits[k, 0], chain.limits[k, 1])
            forward_kinematics(chain, goal)
