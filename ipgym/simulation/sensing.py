"""From MuJoCo's arrays to state records: motion and contacts."""

import math

import numpy as np

from ipgym.balance.pressure import zero_moment_point
from ipgym.bodies.legs import Leg
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import GROUND_SENSOR, points_sensor, wrench_sensor
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, record
from ipgym.core.rotations import along, quaternion, rotate, to_angles
from ipgym.core.vectors import ZERO, Vector, add, cross, put, scale, subtract, vector
from ipgym.simulation.physics import Readings

LOADED = 0.01  # of the body's weight
TOUCHING = 1e-6  # newtons
_FALLEN = 0.6  # of the trunk's nominal height
_RUNAWAY = 1e6  # No position or velocity of a working simulation comes near this.
_POINT_SIZE = 7  # count, force, position


def body_record(robot: Robot, is_torque_driven: bool) -> Record:
    """A robot's constants, and where its parts are in MuJoCo's arrays."""
    model = robot.model
    joints = [model.joint(name) for name in robot.joint_names]
    thighs = [model.joint(leg.hip[-1]).bodyid[0] for leg in robot.legs]
    trunk, standing = model.body(robot.trunk).id, robot.posed(robot.nominal_pose)
    feet = [standing.body(sole.body) for sole in robot.soles]
    places = np.array([sole.place(standing) for sole in robot.soles])
    resting = np.zeros(len(joints)) if is_torque_driven else robot.nominal_pose
    return record(
        mass=robot.mass,
        gravity=robot.gravity,
        leg_length=robot.leg_length,
        time_scale=robot.time_scale,
        speed_scale=robot.speed_scale,
        trunk_height=robot.trunk_height,
        com_height=robot.com_height,
        foot_radius=robot.foot_radius,
        support_scale=robot.foot_radius or 0.1 * robot.leg_length,
        is_planar=robot.is_planar,
        step_reach=robot.step_reach,
        shortest_step_time=robot.shortest_step_time,
        usual_step_time=robot.usual_step_time,
        nominal_pose=robot.nominal_pose,
        torque_limits=robot.torque_limits,
        ctrl_centre=[*resting, *robot.held.values()],
        ctrl_range=robot.torque_limits if is_torque_driven else robot.action_range,
        trunk=trunk,
        torso=model.body(robot.torso).id,
        first_upper_joint=sum(len(leg.joints) for leg in robot.legs),
        parts=np.flatnonzero(model.body_rootid == trunk),
        root_qpos=model.jnt_qposadr[model.body_jntadr[trunk]],
        root_qvel=model.body_dofadr[trunk],
        height_axis=1 if robot.is_planar else 2,
        joint_qpos=[joint.qposadr[0] for joint in joints],
        joint_qvel=[joint.dofadr[0] for joint in joints],
        foot=[foot.id for foot in feet],
        sole=[sole.centre for sole in robot.soles],
        sole_rounding=[sole.rounding for sole in robot.soles],
        knees=[robot.joint_names.index(leg.knee) for leg in robot.legs],
        foot_phase=[leg.phase for leg in robot.legs],
        # Four legs work in pairs, each as one leg under the mass: a foot stands this far from that leg's.
        foot_home=(places - places.mean(axis=0)).round(9) * (len(feet) > 2),
        thigh=thighs,
        thigh_direction=[_thigh_direction(robot, leg) for leg in robot.legs],
        ground_sensor=model.sensor(GROUND_SENSOR).adr[0],
        wrench_sensor=[model.sensor(wrench_sensor(leg.foot)).adr[0] for leg in robot.legs],
        points_sensor=[model.sensor(points_sensor(leg.foot)).adr[0] for leg in robot.legs],
        points_per_foot=model.sensor(points_sensor(robot.legs[0].foot)).dim[0] // _POINT_SIZE,
    )


def _thigh_direction(robot: Robot, leg: Leg) -> Array:
    """From the hip to the knee, in the frame of the thigh's body."""
    data = robot.posed(0.0)
    thigh = data.body(robot.model.joint(leg.hip[-1]).bodyid[0]).xmat.reshape(3, 3)
    return ((data.joint(leg.knee).xanchor - data.joint(leg.hip[0]).xanchor) @ thigh).round(9)


@kernel
def sense(states: Array, boxed: Boxed, data: Readings, warnings: Array, rows: Array, elapsed: float) -> None:
    """Read these rows, `elapsed` seconds after the last reading. A failed row keeps its last good values."""
    body = boxed[()]
    for i in range(len(states)):
        if not rows[i]:
            continue
        s = states[i]
        s.diverged = s.diverged or _has_failed(warnings[i], data.qpos[i], data.qvel[i])
        if s.diverged:
            continue
        _read_joints(s, body, data, i)
        _read_trunk(s, body, data, i)
        _read_momentum(s, body, data, i, elapsed)
        _read_ground(s, body, data.sensordata[i])
        for leg in range(len(body.foot)):
            _read_foot(s, body, data, i, leg)
            _read_thigh(s, body, data, i, leg)


@kernel
def _has_failed(warnings: Array, qpos: Array, qvel: Array) -> bool:
    size = 0.0
    for values in (qpos, qvel):
        for value in values:
            size += abs(value)
    for count in warnings:
        if count > 0:
            return True
    return math.isnan(size) or size > _RUNAWAY


@kernel
def point_velocity(data: Readings, i: int, root: int, part: int, point: Vector) -> Vector:
    """The velocity of the point of `part` that is now at `point`. `root` is the first body of its tree."""
    twist = data.cvel[i, part]
    arm = subtract(point, vector(data.subtree_com[i, root]))
    return add((twist[3], twist[4], twist[5]), cross(vector(twist), arm))


@kernel
def _read_joints(s: Record, body: Record, data: Readings, i: int) -> None:
    for joint in range(len(s.joint_angles)):
        s.joint_angles[joint] = data.qpos[i, body.joint_qpos[joint]]
        s.joint_rates[joint] = data.qvel[i, body.joint_qvel[joint]]
        s.joint_torques[joint] = data.actuator_force[i, joint]


@kernel
def _read_trunk(s: Record, body: Record, data: Readings, i: int) -> None:
    position = vector(data.xpos[i, body.trunk])
    roll, pitch, yaw = to_angles(quaternion(data.xquat[i, body.trunk]))
    put(s.trunk_position, position)
    put(s.trunk_velocity, point_velocity(data, i, body.trunk, body.trunk, position))
    put(s.trunk_angles, (roll, pitch, yaw))
    put(s.trunk_angular_velocity, vector(data.cvel[i, body.trunk]))
    put(s.facing, (math.cos(yaw), math.sin(yaw)))


@kernel
def spin_of(data: Readings, i: int, part: int) -> Vector:
    """A part's inertia, about the centre of mass of its tree, times its angular velocity."""
    xx, yy, zz, xy, xz, yz, _, _, _, _ = data.cinert[i, part]
    wx, wy, wz = vector(data.cvel[i, part])
    return (xx * wx + xy * wy + xz * wz, xy * wx + yy * wy + yz * wz, xz * wx + yz * wy + zz * wz)


@kernel
def _read_momentum(s: Record, body: Record, data: Readings, i: int, elapsed: float) -> None:
    """Sum the parts' momenta. MuJoCo gives their inertias and velocities about the body's centre of mass."""
    linear, angular, total_mass = ZERO, ZERO, 0.0
    for part in body.parts:
        _, _, _, _, _, _, mx, my, mz, mass = data.cinert[i, part]
        wx, wy, wz, vx, vy, vz = data.cvel[i, part]
        angular = add(angular, add(spin_of(data, i, part), cross((mx, my, mz), (vx, vy, vz))))
        linear = add(linear, add(scale((vx, vy, vz), mass), cross((wx, wy, wz), (mx, my, mz))))
        total_mass += mass

    velocity = scale(linear, 1 / total_mass)
    change = subtract(velocity, vector(s.com_velocity))
    put(s.com_acceleration, scale(change, 1 / elapsed) if elapsed > 0 else ZERO)
    put(s.com, vector(data.subtree_com[i, body.trunk]))
    put(s.com_velocity, velocity)
    put(s.angular_momentum, angular)


@kernel
def _wrench(sensors: Array, start: int) -> tuple[float, Vector, Vector]:
    """A wrench sensor's number of contacts, its force and, if that is not zero, its centre of pressure."""
    count, fx, fy, fz, tx, ty, tz, x, y, z = sensors[start : start + 10]
    if fz <= TOUCHING:
        return count, ZERO, ZERO
    moment = add((tx, ty, tz), cross((x, y, z), (fx, fy, fz)))
    return count, (fx, fy, fz), zero_moment_point((fx, fy, fz), moment, z)


@kernel
def _read_ground(s: Record, body: Record, sensors: Array) -> None:
    touches, force, zmp = _wrench(sensors, body.ground_sensor)
    s.zmp_valid = force[2] > 0
    if s.zmp_valid:
        s.support_height = zmp[2]
    put(s.zmp, zmp if s.zmp_valid else (s.com[0], s.com[1], s.support_height))

    s.contact_count = 0
    for start in body.points_sensor:
        touches -= sensors[start]
        for slot in range(min(int(sensors[start]), body.points_per_foot)):
            position = start + slot * _POINT_SIZE + 4
            put(s.contact_points[s.contact_count], (sensors[position], sensors[position + 1]))
            s.contact_count += 1
    s.fallen = touches > 0 or s.trunk_position[2] - s.support_height < _FALLEN * body.trunk_height


@kernel
def _read_foot(s: Record, body: Record, data: Readings, i: int, leg: int) -> None:
    foot = body.foot[leg]
    sole = add(vector(data.xpos[i, foot]), rotate(quaternion(data.xquat[i, foot]), vector(body.sole[leg])))
    sole = subtract(sole, (0.0, 0.0, body.sole_rounding[leg]))
    _, force, cop = _wrench(data.sensordata[i], body.wrench_sensor[leg])
    put(s.foot_position[leg], sole)
    put(s.foot_force[leg], force)
    put(s.foot_cop[leg], cop if force[2] > 0 else (sole[0], sole[1], s.support_height))
    s.foot_contact[leg] = force[2] > LOADED * body.mass * body.gravity
    put(s.foot_slide[leg], point_velocity(data, i, body.trunk, foot, cop))


@kernel
def _read_thigh(s: Record, body: Record, data: Readings, i: int, leg: int) -> None:
    thigh = body.thigh[leg]
    direction = rotate(quaternion(data.xquat[i, thigh]), vector(body.thigh_direction[leg]))
    watch_thigh(s, leg, direction, cross(vector(data.cvel[i, thigh]), direction))


@kernel
def watch_thigh(s: Record, leg: int, direction: Vector, rate: Vector) -> None:
    """The thigh's angle from the vertical and its rate, seen from the side. It points from hip to knee."""
    x, _, z = along(s.facing, direction)
    dx, _, dz = along(s.facing, rate)
    s.thigh_angles[leg] = math.atan2(x, -z)
    s.thigh_rates[leg] = (x * dz - z * dx) / max(x * x + z * z, 1e-6)
