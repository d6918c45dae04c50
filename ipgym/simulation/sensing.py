"""Reading MuJoCo's arrays into the state records: motion, momentum and contacts.

In the kernels, `i` is the env's index and `robot` is the record from `robot_constants`.
"""

import math

from ipgym.balance.pressure import zero_moment_point
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import compose, quaternion, rotate, to_euler, to_heading_frame
from ipgym.core.vectors import ZERO, Vector, add, assign, cross, norm, scale, subtract, vector
from ipgym.simulation.physics import Readings

LOADED = 0.01  # of the robot's weight: a foot with more load is in contact
TOUCHING = 1e-6  # N: a smaller contact force counts as none
FALL_HEIGHT = 0.6  # of the trunk's nominal height: a lower trunk has fallen
_DIVERGED_SIZE = 1e6  # No position or velocity of a working simulation comes near this.
POINT_SIZE = 7  # a contact sensor's values for each point: count, force, position


@kernel(inline=True, nogil=True)
def sense(
    states: Array, boxed: Boxed, data: Readings, warnings: Array, env_mask: Array, elapsed: float
) -> None:
    """Read these envs, `elapsed` s after the last reading. One that has diverged keeps its last values."""
    robot = boxed[()]
    for i, state in enumerate(states):
        if not env_mask[i]:
            continue
        state.diverged = state.diverged or _has_diverged(warnings[i], data.qpos[i], data.qvel[i])
        if state.diverged:
            continue
        _read_joints(state, robot, data, i)
        _read_trunk(state, robot, data, i)
        _read_momentum(state, robot, data, i, elapsed)
        _read_ground(state, robot, data.sensordata[i])
        for leg in range(len(robot.foot)):
            _read_foot(state, robot, data, i, leg)
            _read_thigh(state, robot, data, i, leg)


@kernel(inline=True)
def _has_diverged(warnings: Array, qpos: Array, qvel: Array) -> bool:
    """Whether MuJoCo has raised a warning, or the state is NaN or huge."""
    size = 0.0
    for values in (qpos, qvel):
        for value in values:
            size += abs(value)
    for count in warnings:
        if count > 0:
            return True
    return math.isnan(size) or size > _DIVERGED_SIZE


@kernel(inline=True)
def point_velocity(data: Readings, i: int, root: int, body: int, point: Vector) -> Vector:
    """The world velocity of the point of `body` that is now at `point`. `root` is its tree's first body."""
    twist = data.cvel[i, body]
    arm = subtract(point, vector(data.subtree_com[i, root]))
    return add((twist[3], twist[4], twist[5]), cross(vector(twist), arm))


@kernel(inline=True)
def _read_joints(state: Record, robot: Record, data: Readings, i: int) -> None:
    for joint in range(len(state.joint_angles)):
        state.joint_angles[joint] = data.qpos[i, robot.joint_qpos[joint]]
        state.joint_rates[joint] = data.qvel[i, robot.joint_qvel[joint]]
        state.joint_torques[joint] = data.qfrc_actuator[i, robot.joint_qvel[joint]]


@kernel(inline=True)
def _read_trunk(state: Record, robot: Record, data: Readings, i: int) -> None:
    position, rotation = vector(data.xpos[i, robot.trunk]), quaternion(data.xquat[i, robot.trunk])
    if robot.is_as_written:
        position = add(position, rotate(rotation, vector(robot.trunk_offset)))
        rotation = compose(rotation, quaternion(robot.trunk_rotation))
    roll, pitch, yaw = to_euler(rotation)
    assign(state.trunk_position, position)
    assign(state.trunk_velocity, point_velocity(data, i, robot.trunk, robot.trunk, position))
    assign(state.trunk_angles, (roll, pitch, yaw))
    assign(state.trunk_angular_velocity, vector(data.cvel[i, robot.trunk]))
    assign(state.facing, (math.cos(yaw), math.sin(yaw)))


@kernel(inline=True)
def inertia_times_omega(data: Readings, i: int, body: int) -> Vector:
    """A body's inertia, about the centre of mass of its tree, times its angular velocity."""
    xx, yy, zz, xy, xz, yz, _, _, _, _ = data.cinert[i, body]
    wx, wy, wz = vector(data.cvel[i, body])
    return (xx * wx + xy * wy + xz * wz, xy * wx + yy * wy + yz * wz, xz * wx + yz * wy + zz * wz)


@kernel(inline=True)
def _read_momentum(state: Record, robot: Record, data: Readings, i: int, elapsed: float) -> None:
    """Sum the bodies' momenta. MuJoCo gives their inertias and velocities about the robot's CoM."""
    linear, angular, total_mass = ZERO, ZERO, 0.0
    for body in robot.bodies:
        _, _, _, _, _, _, mx, my, mz, mass = data.cinert[i, body]
        wx, wy, wz, vx, vy, vz = data.cvel[i, body]
        angular = add(angular, add(inertia_times_omega(data, i, body), cross((mx, my, mz), (vx, vy, vz))))
        linear = add(linear, add(scale((vx, vy, vz), mass), cross((wx, wy, wz), (mx, my, mz))))
        total_mass += mass

    velocity = scale(linear, 1 / total_mass)
    change = subtract(velocity, vector(state.com_velocity))
    assign(state.com_acceleration, scale(change, 1 / elapsed) if elapsed > 0 else ZERO)
    assign(state.com, vector(data.subtree_com[i, robot.trunk]))
    assign(state.com_velocity, velocity)
    assign(state.angular_momentum, angular)


@kernel(inline=True)
def _read_wrench(sensors: Array, start: int) -> tuple[float, Vector, Vector]:
    """A wrench sensor's number of contacts, its force and, if that is not zero, its centre of pressure."""
    count, fx, fy, fz, tx, ty, tz, x, y, z = sensors[start : start + 10]
    if fz <= TOUCHING:
        return count, ZERO, ZERO
    moment = add((tx, ty, tz), cross((x, y, z), (fx, fy, fz)))
    return count, (fx, fy, fz), zero_moment_point((fx, fy, fz), moment, z)


@kernel(inline=True)
def _read_ground(state: Record, robot: Record, sensors: Array) -> None:
    """Read the ZMP, the support's height and the feet's contact points, and detect a fall."""
    contacts, force, zmp = _read_wrench(sensors, robot.ground_sensor)
    state.zmp_valid = force[2] > 0
    if state.zmp_valid:
        state.support_height = zmp[2]
    assign(state.zmp, zmp if state.zmp_valid else (state.com[0], state.com[1], state.support_height))

    state.contact_count = 0
    for start in robot.points_sensor:
        contacts -= sensors[start]  # What remains are contacts of other parts than the feet.
        for slot in range(min(int(sensors[start]), robot.points_per_foot)):
            _, normal_force, _, _, x, y, _ = sensors[start + slot * POINT_SIZE :][:POINT_SIZE]
            if normal_force != 0 or not robot.is_as_written:
                assign(state.contact_points[state.contact_count], (x, y))
                state.contact_count += 1
    # A user's scene may set a `gap`, within which MuJoCo counts contacts that do not touch: force decides.
    is_down = contacts > 0 and (not robot.is_as_written or _force_beside_feet(robot, sensors) > TOUCHING)
    height = state.trunk_position[2] - state.support_height
    state.fallen = is_down or height < FALL_HEIGHT * robot.trunk_height


@kernel(inline=True)
def _force_beside_feet(robot: Record, sensors: Array) -> float:
    """The size of the ground's net force on all of the robot but its feet, in N."""
    force = vector(sensors[robot.ground_sensor + 1 :])
    for start in robot.wrench_sensor:
        force = subtract(force, vector(sensors[start + 1 :]))
    return norm(force)


@kernel(inline=True)
def _read_foot(state: Record, robot: Record, data: Readings, i: int, leg: int) -> None:
    """Read one foot's position, force, centre of pressure and sliding velocity."""
    foot = robot.foot[leg]
    sole = add(vector(data.xpos[i, foot]), rotate(quaternion(data.xquat[i, foot]), vector(robot.sole[leg])))
    sole = subtract(sole, (0.0, 0.0, robot.sole_radius[leg]))
    _, force, cop = _read_wrench(data.sensordata[i], robot.wrench_sensor[leg])
    assign(state.foot_position[leg], sole)
    assign(state.foot_force[leg], force)
    assign(state.foot_cop[leg], cop if force[2] > 0 else (sole[0], sole[1], state.support_height))
    state.foot_contact[leg] = force[2] > LOADED * robot.mass * robot.gravity
    assign(state.foot_slide[leg], point_velocity(data, i, robot.trunk, foot, cop))


@kernel(inline=True)
def _read_thigh(state: Record, robot: Record, data: Readings, i: int, leg: int) -> None:
    thigh = robot.thigh[leg]
    direction = rotate(quaternion(data.xquat[i, thigh]), vector(robot.thigh_direction[leg]))
    update_thigh_angle(state, leg, direction, cross(vector(data.cvel[i, thigh]), direction))


@kernel(inline=True)
def update_thigh_angle(state: Record, leg: int, direction: Vector, rate: Vector) -> None:
    """Set a thigh's angle from the vertical and its rate, seen from the side.

    `direction` points from the hip to the knee in the world frame, and `rate` is its time derivative.
    """
    x, _, z = to_heading_frame(state.facing, direction)
    dx, _, dz = to_heading_frame(state.facing, rate)
    state.thigh_angles[leg] = math.atan2(x, -z)
    state.thigh_rates[leg] = (x * dz - z * dx) / max(x * x + z * z, 1e-6)
