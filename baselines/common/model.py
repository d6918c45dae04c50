"""The controller's own model of the robot: constants, and kinematics computed from the observation.

Vectors are in the heading frame, which turns with the trunk's yaw: x is forward, y left and z up, and the
origin is between the hips. Units are SI, but observed forces are in multiples of the robot's weight. Leg 0 is
the left.
"""

import math

import numpy as np

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.robot import Robot
from ipgym.bodies.shapes import centre_of_mass, subtree
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.rotations import from_euler, rotate
from ipgym.core.vectors import Vector, add, assign, scale, subtract, vector
from ipgym.kinematics.chain import leg_chains, link_point, mass_moment, pose_type, set_pose

from .gains import imitated_gains

OBSERVATIONS = (
    "joint_angles",
    "joint_rates",
    "trunk_attitude",
    "trunk_angular_velocity",
    "foot_force",
    "command",
    "heading_error",
    "com_velocity",
)
"""The observation terms that the model and the shared helpers read."""

_TOUCHDOWN_LOAD = 0.05  # of the robot's weight
_FIRM_LOAD = 0.5  # of the robot's weight: a foot with this load can be relied on


def controller_model(robot: Robot, dt: float, speed_range: tuple[float, float]) -> Record:
    """The record that kernels take as `model`: the robot's constants, and scratch space for one env.

    `dt` is the time between actions, in s. `speed_range` is in m/s, for a robot of the built-in size.
    """
    chains = leg_chains(robot)
    trunk_mass = robot.mass - chains["mass"].sum()
    passive_damping = [robot.model.joint(name).damping[0] for name in robot.joint_names]
    # A target is held for `dt` while the joint moves on, which resists the motion as more damping would.
    damping = robot.kv + passive_damping + robot.kp * dt / 2
    builtin_kp, builtin_damping = robot.kp, damping
    if robot.description:  # It was imported from a user's file.
        builtin_kp, builtin_damping = imitated_gains(robot, chains, damping, dt)
    yaw_index = np.argmax(np.abs(chains["axis"][0, :, 2]))
    hip_yaw = chains["joint"][0, yaw_index]
    return record(
        dt=dt,
        mass=robot.mass,
        gravity=robot.gravity,
        leg_length=robot.leg_length,
        time_scale=robot.time_scale,  # sqrt(leg length / gravity), in s
        speed_range=np.multiply(speed_range, robot.speed_scale / builtin_robot(robot.kind).speed_scale),
        torque_limits=robot.torque_limits,
        kp=robot.kp,
        damping=damping,
        builtin_kp=builtin_kp,  # the PD gains for which the gaits are tuned, or the nearest that are stable
        builtin_damping=builtin_damping,
        turn_damping=builtin_damping[hip_yaw],
        yaw_index=yaw_index,  # the hip's yaw joint, as an index into a chain
        # The rate, in rad/s, at which that joint's passive damping takes all of its actuator's torque.
        max_hip_yaw_rate=robot.torque_limits[hip_yaw] / max(passive_damping[hip_yaw], 1e-9),
        trunk_mass_times_com=trunk_mass * _trunk_com(robot),  # in kg m, in the trunk's frame
        chain=chains,  # each leg's fixed geometry and masses
        pose=np.zeros(len(chains), pose_type(chains)),  # each leg's measured pose
        ik_solution=np.zeros((), pose_type(chains)),  # the pose that IK solves for
        com=np.zeros(3),
        com_offset=np.zeros(3),  # see `com_with_hand_load`
        pd_targets=robot.nominal_pose,  # the output, in rad
    )


def _trunk_com(robot: Robot) -> Array:
    """The CoM of everything but the legs, in the nominal pose and the trunk's frame."""
    model, data = robot.model, robot.posed(robot.nominal_pose)
    if robot.scene:
        legs = np.any([subtree(model, model.joint(leg.hip[0]).bodyid[0]) for leg in robot.legs], axis=0)
        return centre_of_mass(
            model, data, subtree(model, model.body(robot.trunk).id) & ~legs
        ) - robot.trunk_position(data)
    if not robot.waist:
        return model.body(robot.trunk).ipos
    parts = subtree(model, model.body(robot.torso).id)
    parts[model.body(robot.trunk).id] = True
    return centre_of_mass(model, data, parts) - data.body(robot.trunk).xpos


@kernel
def update_kinematics(model: Record, obs: Record) -> None:
    """Forward kinematics: set `model.pose` and `model.com` from the joint angles and the trunk's tilt."""
    attitude = from_euler(obs.trunk_attitude[0], obs.trunk_attitude[1], 0.0)
    moment = rotate(attitude, vector(model.trunk_mass_times_com))
    for leg in range(len(model.chain)):
        set_pose(model.chain[leg], model.pose[leg], obs.joint_angles, attitude)
        moment = add(moment, mass_moment(model.chain[leg], model.pose[leg]))
    assign(model.com, scale(moment, 1 / model.mass))


@kernel
def com_with_hand_load(model: Record) -> Vector:
    """The point that the feet must support: the CoM, moved by `com_offset` for any force on the hands."""
    return add(vector(model.com), (model.com_offset[0], model.com_offset[1], 0.0))


@kernel
def reset_ik_solution(model: Record, leg: int) -> Record:
    """Reset `model.ik_solution` to a leg's measured pose, from which IK starts, and return it."""
    model.ik_solution = model.pose[leg]
    return model.ik_solution


@kernel
def side_sign(leg: int) -> float:
    """The sign of y on this leg's side: 1 for the left, and -1 for the right."""
    return 1.0 - 2.0 * leg


@kernel
def ankle_position(model: Record, leg: int) -> Vector:
    """Where a leg's last joint is."""
    return vector(model.pose[leg].anchor[-1])


@kernel
def sole_position(model: Record, leg: int) -> Vector:
    """Where the middle of a foot's underside is: below the sole's centre by its radius, `sole_radius`."""
    chain, pose = model.chain[leg], model.pose[leg]
    centre = link_point(chain, pose, len(pose.angles) - 1, vector(chain.sole))
    return add(centre, (0.0, 0.0, -chain.sole_radius))


@kernel
def has_landed(obs: Record, leg: int) -> bool:
    """Whether a foot bears any load."""
    return obs.foot_force[3 * leg + 2] > _TOUCHDOWN_LOAD


@kernel
def contact_confidence(obs: Record, leg: int) -> float:
    """How far a foot can be relied on: from 0 in the air to 1 when it is firmly loaded."""
    return min(obs.foot_force[3 * leg + 2] / _FIRM_LOAD, 1.0)


@kernel
def leg_roll(model: Record, leg: int) -> float:
    """The leftward angle from the vertical of the line from a hip to its ankle, in rad."""
    line = subtract(ankle_position(model, leg), vector(model.pose[leg].anchor[0]))
    return math.atan2(line[1], -line[2])


@kernel
def min_step_width(params: Record, ahead: float) -> float:
    """How far to its own side of the stance foot the swing foot must keep, in m, when it is this far ahead.

    `clearance` is that gap between the ankles as they pass. Beyond `passing_length` ahead or behind, it falls
    with the slope `crossing`, and where it is negative the foot may cross over.
    """
    return params.clearance - params.crossing * max(abs(ahead) - params.passing_length, 0.0)
