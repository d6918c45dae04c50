"""The kernel that fills a state record from the MuJoCo arrays of any model."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import Vector, add, assign, scale, subtract, vector
from ipgym.measuring.contacts import sense_contacts
from ipgym.simulation.pendulum import derive_balance
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import point_velocity, update_thigh_angle

ComMotion = tuple[Array, Array]
"""The CoM's velocity, in m/s, and the angular momentum about it, in kg m²/s."""


@kernel
def sense(
    states: Array, boxed: Boxed, geoms: Array, contacts: Array, data: Readings, motion: ComMotion, dt: float
) -> bool:
    """Update `states[0]` from a model's positions, velocities and contacts.

    Args:
        states: One state record.
        boxed: The robot record, from `estimate_robot_record`.
        geoms: `ContactReader.geoms`.
        contacts: The result of `ContactReader.read`.
        data: The model's kinematic arrays, as a batch of one.
        motion: The robot's CoM velocity and angular momentum.
        dt: The time since the last call, in s. On a first call it is negative, and `com_acceleration`
            must hold the acceleration from all forces but those of the contacts.

    Returns:
        Whether the ground supports the robot.
    """
    state, robot = states[0], boxed[()]
    assign(state.com, vector(data.subtree_com[0, robot.root]))
    force, velocity = sense_contacts(state, robot, geoms, contacts, data), vector(motion[0])
    if dt > 0:
        assign(state.com_acceleration, scale(subtract(velocity, vector(state.com_velocity)), 1 / dt))
    elif dt < 0:
        assign(state.com_acceleration, add(vector(state.com_acceleration), scale(force, 1 / robot.mass)))
    assign(state.com_velocity, velocity)
    assign(state.angular_momentum, vector(motion[1]))

    x, y, _ = rotate(quaternion(data.xquat[0, robot.trunk]), vector(robot.forward))
    yaw = 0.0 if robot.is_planar else math.atan2(y, x)
    assign(state.facing, (math.cos(yaw), math.sin(yaw)))
    for leg in range(robot.feet):
        _read_leg(state, robot, data, leg)
    derive_balance(state, robot)
    return state.zmp_valid


@kernel
def _read_leg(state: Record, robot: Record, data: Readings, leg: int) -> None:
    """Update one leg's foot position and thigh angle. An unloaded foot's CoP is put under the foot."""
    x, y, z = _world_position(data, robot.foot[leg], vector(robot.foot_offset[leg]))
    assign(state.foot_position[leg], (x, y, z - robot.sole_radius[leg]))
    if state.foot_force[leg, 2] == 0:
        assign(state.foot_cop[leg], (x, y, state.support_height))

    hip = _world_position(data, robot.hip[leg], vector(robot.hip_offset[leg]))
    knee = _world_position(data, robot.knee[leg], vector(robot.knee_offset[leg]))
    hip_velocity = point_velocity(data, 0, robot.tree, robot.hip[leg], hip)
    knee_velocity = point_velocity(data, 0, robot.tree, robot.knee[leg], knee)
    update_thigh_angle(state, leg, subtract(knee, hip), subtract(knee_velocity, hip_velocity))


@kernel
def _world_position(data: Readings, body: int, offset: Vector) -> Vector:
    return add(vector(data.xpos[0, body]), rotate(quaternion(data.xquat[0, body]), offset))
