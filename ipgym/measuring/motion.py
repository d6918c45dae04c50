"""Where a bare model's mass, feet and thighs are, and how they move."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import Vector, add, put, scale, subtract, vector
from ipgym.simulation.pendulum import derive_balance
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import point_velocity, watch_thigh


@kernel
def sense_motion(
    states: Array, boxed: Boxed, data: Readings, velocity: Array, spin: Array, elapsed: float
) -> None:
    """Complete a state whose contacts are sensed. Unless `elapsed` is 0, average the acceleration over it."""
    s, body = states[0], boxed[()]
    if elapsed > 0:
        put(s.com_acceleration, scale(subtract(vector(velocity), vector(s.com_velocity)), 1 / elapsed))
    put(s.com, vector(data.subtree_com[0, body.root]))
    put(s.com_velocity, vector(velocity))
    put(s.angular_momentum, vector(spin))

    x, y, _ = rotate(quaternion(data.xquat[0, body.trunk]), vector(body.forward))
    yaw = 0.0 if body.is_planar else math.atan2(y, x)
    put(s.facing, (math.cos(yaw), math.sin(yaw)))
    for leg in range(body.feet):
        _read_leg(s, body, data, leg)
    derive_balance(s, body)


@kernel
def _read_leg(s: Record, body: Record, data: Readings, leg: int) -> None:
    x, y, z = _place(data, body.foot[leg], vector(body.foot_offset[leg]))
    put(s.foot_position[leg], (x, y, z - body.sole_rounding[leg]))
    if s.foot_force[leg, 2] == 0:
        put(s.foot_cop[leg], (x, y, s.support_height))

    hip = _place(data, body.hip[leg], vector(body.hip_offset[leg]))
    knee = _place(data, body.knee[leg], vector(body.knee_offset[leg]))
    hip_velocity = point_velocity(data, 0, body.tree, body.hip[leg], hip)
    knee_velocity = point_velocity(data, 0, body.tree, body.knee[leg], knee)
    watch_thigh(s, leg, subtract(knee, hip), subtract(knee_velocity, hip_velocity))


@kernel
def _place(data: Readings, part: int, offset: Vector) -> Vector:
    return add(vector(data.xpos[0, part]), rotate(quaternion(data.xquat[0, part]), offset))
