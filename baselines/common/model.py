"""A controller's own model of a biped, posed from the observation, and the ways to drive its joints.

Everything is in the heading frame (forward, left, up), with the origin between the hips. Leg 0 is the left.
"""

import math

import numpy as np

from ipgym.bodies.builtin import builtin_robot, scaled_servos
from ipgym.bodies.robot import Robot
from ipgym.bodies.shapes import centre_of_mass, subtree
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.rotations import Quaternion, from_euler, quaternion, rotate, rotation_error
from ipgym.core.vectors import ZERO, Vector, add, assign, clamp, dot, scale, subtract, vector
from ipgym.kinematics.chain import leg_chains, link_point, mass_moment, pose_type, set_pose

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

_LANDED = 0.05  # body weights
_WIDEST_TURN = 0.5  # radians
_FIRM = 0.5  # body weights: a foot with this load can be relied on


def controller_model(robot: Robot, dt: float, speed_range: tuple[float, float]) -> Record:
    """`speed_range` is for a body of the stock size."""
    chains = leg_chains(robot)
    trunk_mass = robot.mass - chains["mass"].sum()
    # A target is held while the joint moves on, which resists it as more damping would.
    damping = (
        robot.kv + [robot.model.joint(name).damping[0] for name in robot.joint_names] + robot.kp * dt / 2
    )
    reference_kp, reference_damping = (
        _reference_gains(robot, chains, dt) if robot.description else (robot.kp, damping)
    )
    return record(
        dt=dt,
        mass=robot.mass,
        gravity=robot.gravity,
        leg_length=robot.leg_length,
        time_scale=robot.time_scale,
        speed_range=np.multiply(speed_range, robot.speed_scale / builtin_robot(robot.kind).speed_scale),
        torque_limits=robot.torque_limits,
        kp=robot.kp,
        damping=damping,
        reference_kp=reference_kp,
        reference_damping=reference_damping,
        turn_damping=reference_damping[chains["joint"][0, np.argmax(np.abs(chains["axis"][0, :, 2]))]],
        trunk_moment=trunk_mass * _trunk_centre(robot),
        chain=chains,
        pose=np.zeros(len(chains), pose_type(chains)),
        goal=np.zeros((), pose_type(chains)),
        com=np.zeros(3),
        com_offset=np.zeros(3),
        target=robot.nominal_pose,
    )


def _trunk_centre(robot: Robot) -> Array:
    """The centre of mass of all but the legs, in the nominal pose."""
    model, data = robot.model, robot.posed(robot.nominal_pose)
    if not robot.waist:
        return model.body(robot.trunk).ipos
    parts = subtree(model, model.body(robot.torso).id)
    parts[model.body(robot.trunk).id] = True
    return centre_of_mass(model, data, parts) - data.body(robot.trunk).xpos


def _reference_gains(robot: Robot, chains: Array, dt: float) -> tuple[Array, Array]:
    """The stiffness and damping that the stock body, on which gaits are tuned, would have at this size."""
    kp, kv = robot.kp.copy(), robot.kv.copy()
    for chain in chains:
        servos = scaled_servos(robot.kind, robot.mass, robot.leg_length, chain["knee"], chain["axis"])
        kp[chain["joint"]], kv[chain["joint"]] = np.transpose([(servo.kp, servo.kv) for servo in servos])
    return kp, kv + kp * dt / 2


@kernel
def update_kinematics(model: Record, obs: Record) -> None:
    attitude = from_euler(obs.trunk_attitude[0], obs.trunk_attitude[1], 0.0)
    moment = rotate(attitude, vector(model.trunk_moment))
    for leg in range(len(model.chain)):
        set_pose(model.chain[leg], model.pose[leg], obs.joint_angles, attitude)
        moment = add(moment, mass_moment(model.chain[leg], model.pose[leg]))
    assign(model.com, scale(moment, 1 / model.mass))


@kernel
def balance_point(model: Record) -> Vector:
    """What the feet must get under: the centre of mass, moved by `com_offset` for any force on the hands."""
    return add(vector(model.com), (model.com_offset[0], model.com_offset[1], 0.0))


@kernel
def ik_pose(model: Record, leg: int) -> Record:
    """A copy of a leg's pose, for inverse kinematics to work on."""
    model.goal = model.pose[leg]
    return model.goal


@kernel
def side_sign(leg: int) -> float:
    """The sign of y on this leg's side."""
    return 1.0 - 2.0 * leg


@kernel
def ankle_position(model: Record, leg: int) -> Vector:
    return vector(model.pose[leg].anchor[-1])


@kernel
def sole_position(model: Record, leg: int) -> Vector:
    chain, pose = model.chain[leg], model.pose[leg]
    return add(
        link_point(chain, pose, len(pose.angles) - 1, vector(chain.sole)), (0.0, 0.0, -chain.sole_rounding)
    )


@kernel
def has_landed(obs: Record, leg: int) -> bool:
    return obs.foot_force[3 * leg + 2] > _LANDED


@kernel
def contact_confidence(obs: Record, leg: int) -> float:
    """From 0 for a foot in the air to 1 for one that is firmly down."""
    return min(obs.foot_force[3 * leg + 2] / _FIRM, 1.0)


@kernel
def yaw_target(obs: Record) -> float:
    """How far to turn the trunk and the swing leg now, in radians."""
    return clamp(obs.heading_error[0], -_WIDEST_TURN, _WIDEST_TURN)


@kernel
def knee_angle(chain: Record, bend: float) -> float:
    """The joint angle of a knee that is bent this far, whichever way its axis points."""
    return bend * chain.axis[chain.knee, 1]


@kernel
def set_swing_target(model: Record, leg: int, k: int, angle: float, rate: float, torque: float) -> None:
    """Set the target with which a leg's joint k gives `torque` as it passes `angle` at `rate`."""
    joint = model.chain[leg].joint[k]
    model.target[joint] = angle + (torque + model.damping[joint] * rate) / model.kp[joint]


@kernel
def set_stance_target(
    model: Record, obs: Record, leg: int, k: int, angle: float, rate: float, torque: float
) -> None:
    """Set a loaded joint's PD target, so that it has the built-in robot's stiffness and damping."""
    joint = model.chain[leg].joint[k]
    spring = (model.reference_kp[joint] - model.kp[joint]) * (angle - obs.joint_angles[joint])
    damper = (model.reference_damping[joint] - model.damping[joint]) * (rate - obs.joint_rates[joint])
    set_swing_target(model, leg, k, angle, rate, torque + spring + damper)


@kernel
def hip_torque(model: Record, obs: Record, leg: int) -> Vector:
    """The torque that a hip's targets put on its thigh."""
    chain, total = model.chain[leg], ZERO
    for k in range(chain.knee):
        joint = chain.joint[k]
        spring = model.kp[joint] * (model.target[joint] - obs.joint_angles[joint])
        limit = model.torque_limits[joint]
        torque = clamp(spring - model.damping[joint] * obs.joint_rates[joint], -limit, limit)
        total = add(total, scale(vector(model.pose[leg].axis[k]), torque))
    return total


@kernel
def servo_trunk(
    model: Record, obs: Record, params: Record, leg: int, goal: Quaternion, torque: Vector
) -> None:
    """Servo the trunk's world attitude with a stance hip, which also puts `torque` on it.

    The actuator damps the joint's rate. Asking for the thigh's own rate leaves it damping the trunk's.
    """
    chain, pose = model.chain[leg], model.pose[leg]
    roll, pitch, yaw = rotation_error(goal, quaternion(pose.base))
    spin = vector(obs.trunk_angular_velocity)
    error = (
        params.trunk_stiffness * roll - params.trunk_damping * spin[0],
        params.trunk_stiffness * pitch - params.trunk_damping * spin[1],
        params.turn_stiffness * yaw,
    )
    for k in range(chain.knee):
        axis = vector(pose.axis[k])
        thigh_rate = obs.joint_rates[chain.joint[k]] + dot(spin, axis)
        rate = params.thigh_following * contact_confidence(obs, leg) * thigh_rate
        set_stance_target(model, obs, leg, k, pose.angles[k] - dot(error, axis), rate, -dot(torque, axis))


@kernel
def track_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Ramp `memory.speed` toward the command, and integrate the speed error.

    A push adds little to the integral, since the error is clamped.
    """
    change = params.acceleration * model.dt
    command = (clamp(obs.command[0], model.speed_range[0], model.speed_range[1]), obs.command[1])
    for axis in range(2):
        memory.speed[axis] += clamp(command[axis] - memory.speed[axis], -change, change)
        error = clamp(command[axis] - obs.com_velocity[axis], -params.trim_error, params.trim_error)
        memory.speed_integral[axis] = clamp(
            memory.speed_integral[axis] + params.trim_rate * error * model.dt,
            -params.trim_limit,
            params.trim_limit,
        )


@kernel
def lateral_speed_target(obs: Record, memory: Record, params: Record) -> float:
    """The leftward speed to step for. In a turn the feet must land outside the path, to bend it."""
    return memory.speed[1] + memory.speed_integral[1] + params.banking * memory.speed[0] * obs.command[2]


@kernel
def leg_roll(model: Record, leg: int) -> float:
    """The leftward angle of the line from a hip to its ankle."""
    line = subtract(ankle_position(model, leg), vector(model.pose[leg].anchor[0]))
    return math.atan2(line[1], -line[2])


@kernel
def min_step_width(params: Record, ahead: float) -> float:
    """How far to its own side of the stance foot the other must keep. Well ahead or behind, it may cross."""
    return params.clearance - params.crossing * max(abs(ahead) - params.passing_length, 0.0)
