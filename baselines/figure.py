"""A controller's own model of a biped, posed from the observation, and the ways to drive its joints.

Everything is in the heading frame (forward, left, up), with the origin between the hips. Leg 0 is the left.
"""

import math

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.bodies.shapes import centre_of_mass, subtree
from ipgym.bodies.stock import scaled_servos, stock_robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.rotations import Quaternion, difference, from_angles, quaternion, rotate
from ipgym.core.vectors import ZERO, Vector, add, clamp, dot, put, scale, subtract, vector
from ipgym.kinematics.chain import carried, leg_chains, mass_moment, pose_type, set_pose

NEEDS = (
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


def new_figure(robot: Robot, period: float, speed_range: tuple[float, float]) -> Record:
    """`speed_range` is for a body of the stock size."""
    chains = leg_chains(robot)
    trunk_mass = robot.mass - chains["mass"].sum()
    # A target is held while the joint moves on, which resists it as more damping would.
    damping = (
        robot.kv + [robot.model.joint(name).damping[0] for name in robot.joint_names] + robot.kp * period / 2
    )
    usual_kp, usual_damping = (
        _usual_gains(robot, chains, period) if robot.description else (robot.kp, damping)
    )
    return record(
        period=period,
        mass=robot.mass,
        gravity=robot.gravity,
        leg_length=robot.leg_length,
        time_scale=robot.time_scale,
        speed_range=np.multiply(speed_range, robot.speed_scale / stock_robot(robot.kind).speed_scale),
        torque_limits=robot.torque_limits,
        kp=robot.kp,
        damping=damping,
        usual_kp=usual_kp,
        usual_damping=usual_damping,
        turn_damping=usual_damping[chains["joint"][0, np.argmax(np.abs(chains["axis"][0, :, 2]))]],
        trunk_moment=trunk_mass * _trunk_centre(robot),
        chain=chains,
        pose=np.zeros(len(chains), pose_type(chains)),
        goal=np.zeros((), pose_type(chains)),
        com=np.zeros(3),
        shove=np.zeros(3),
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


def _usual_gains(robot: Robot, chains: Array, period: float) -> tuple[Array, Array]:
    """The stiffness and damping that the stock body, on which gaits are tuned, would have at this size."""
    kp, kv = robot.kp.copy(), robot.kv.copy()
    for chain in chains:
        servos = scaled_servos(robot.kind, robot.mass, robot.leg_length, chain["knee"], chain["axis"])
        kp[chain["joint"]], kv[chain["joint"]] = np.transpose([(servo.kp, servo.kv) for servo in servos])
    return kp, kv + kp * period / 2


@kernel
def read_pose(figure: Record, seen: Record) -> None:
    attitude = from_angles(seen.trunk_attitude[0], seen.trunk_attitude[1], 0.0)
    moment = rotate(attitude, vector(figure.trunk_moment))
    for leg in range(len(figure.chain)):
        set_pose(figure.chain[leg], figure.pose[leg], seen.joint_angles, attitude)
        moment = add(moment, mass_moment(figure.chain[leg], figure.pose[leg]))
    put(figure.com, scale(moment, 1 / figure.mass))


@kernel
def balance_point(figure: Record) -> Vector:
    """What the feet must get under: the centre of mass, moved by `shove` for any force on the hands."""
    return add(vector(figure.com), (figure.shove[0], figure.shove[1], 0.0))


@kernel
def start_goal(figure: Record, leg: int) -> Record:
    """A copy of a leg's pose, for inverse kinematics to work on."""
    figure.goal = figure.pose[leg]
    return figure.goal


@kernel
def outward(leg: int) -> float:
    """The sign of y on this leg's side."""
    return 1.0 - 2.0 * leg


@kernel
def ankle_of(figure: Record, leg: int) -> Vector:
    return vector(figure.pose[leg].anchor[-1])


@kernel
def sole_of(figure: Record, leg: int) -> Vector:
    chain, pose = figure.chain[leg], figure.pose[leg]
    return add(
        carried(chain, pose, len(pose.angles) - 1, vector(chain.sole)), (0.0, 0.0, -chain.sole_rounding)
    )


@kernel
def has_landed(seen: Record, leg: int) -> bool:
    return seen.foot_force[3 * leg + 2] > _LANDED


@kernel
def footing(seen: Record, leg: int) -> float:
    """From 0 for a foot in the air to 1 for one that is firmly down."""
    return min(seen.foot_force[3 * leg + 2] / _FIRM, 1.0)


@kernel
def turn_goal(seen: Record) -> float:
    """How far to turn the trunk and the swing leg now, in radians."""
    return clamp(seen.heading_error[0], -_WIDEST_TURN, _WIDEST_TURN)


@kernel
def knee_angle(chain: Record, bend: float) -> float:
    """The joint angle of a knee that is bent this far, whichever way its axis points."""
    return bend * chain.axis[chain.knee, 1]


@kernel
def steer(figure: Record, leg: int, k: int, angle: float, rate: float, torque: float) -> None:
    """Set the target with which a leg's joint k gives `torque` as it passes `angle` at `rate`."""
    joint = figure.chain[leg].joint[k]
    figure.target[joint] = angle + (torque + figure.damping[joint] * rate) / figure.kp[joint]


@kernel
def bear(figure: Record, seen: Record, leg: int, k: int, angle: float, rate: float, torque: float) -> None:
    """As `steer`, for a joint under load: it yields as the stock body's would, whatever its own gains."""
    joint = figure.chain[leg].joint[k]
    spring = (figure.usual_kp[joint] - figure.kp[joint]) * (angle - seen.joint_angles[joint])
    damper = (figure.usual_damping[joint] - figure.damping[joint]) * (rate - seen.joint_rates[joint])
    steer(figure, leg, k, angle, rate, torque + spring + damper)


@kernel
def hip_torque(figure: Record, seen: Record, leg: int) -> Vector:
    """The torque that a hip's targets put on its thigh."""
    chain, total = figure.chain[leg], ZERO
    for k in range(chain.knee):
        joint = chain.joint[k]
        spring = figure.kp[joint] * (figure.target[joint] - seen.joint_angles[joint])
        limit = figure.torque_limits[joint]
        torque = clamp(spring - figure.damping[joint] * seen.joint_rates[joint], -limit, limit)
        total = add(total, scale(vector(figure.pose[leg].axis[k]), torque))
    return total


@kernel
def hold_trunk(figure: Record, seen: Record, p: Record, leg: int, goal: Quaternion, torque: Vector) -> None:
    """Servo the trunk's world attitude with a stance hip, which also puts `torque` on it.

    The actuator damps the joint's rate. Asking for the thigh's own rate leaves it damping the trunk's.
    """
    chain, pose = figure.chain[leg], figure.pose[leg]
    roll, pitch, yaw = difference(goal, quaternion(pose.base))
    spin = vector(seen.trunk_angular_velocity)
    error = (
        p.trunk_stiffness * roll - p.trunk_damping * spin[0],
        p.trunk_stiffness * pitch - p.trunk_damping * spin[1],
        p.turn_stiffness * yaw,
    )
    for k in range(chain.knee):
        axis = vector(pose.axis[k])
        thigh_rate = seen.joint_rates[chain.joint[k]] + dot(spin, axis)
        rate = p.thigh_following * footing(seen, leg) * thigh_rate
        bear(figure, seen, leg, k, pose.angles[k] - dot(error, axis), rate, -dot(torque, axis))


@kernel
def follow_command(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """Move `m.speed` toward the command, and integrate the error in `m.trim` so that it is met exactly.

    A push adds little to the integral, since the error is clamped.
    """
    change = p.acceleration * figure.period
    command = (clamp(seen.command[0], figure.speed_range[0], figure.speed_range[1]), seen.command[1])
    for axis in range(2):
        m.speed[axis] += clamp(command[axis] - m.speed[axis], -change, change)
        error = clamp(command[axis] - seen.com_velocity[axis], -p.trim_error, p.trim_error)
        m.trim[axis] = clamp(m.trim[axis] + p.trim_rate * error * figure.period, -p.trim_limit, p.trim_limit)


@kernel
def sideways_aim(seen: Record, m: Record, p: Record) -> float:
    """The leftward speed to step for. In a turn the feet must land outside the path, to bend it."""
    return m.speed[1] + m.trim[1] + p.banking * m.speed[0] * seen.command[2]


@kernel
def splay(figure: Record, leg: int) -> float:
    """The leftward angle of the line from a hip to its ankle."""
    line = subtract(ankle_of(figure, leg), vector(figure.pose[leg].anchor[0]))
    return math.atan2(line[1], -line[2])


@kernel
def narrowest(p: Record, ahead: float) -> float:
    """How far to its own side of the stance foot the other must keep. Well ahead or behind, it may cross."""
    return p.clearance - p.crossing * max(abs(ahead) - p.passing_length, 0.0)
