"""From a bare model's arrays to a state record."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import Vector, add, put, scale, subtract, vector
from ipgym.measuring.contacts import sense_contacts
from ipgym.simulation.pendulum import derive_balance
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import point_velocity, watch_thigh


@kernel
def sense(
    states: Array,
    boxed: Boxed,
    geoms: Array,
    contacts: Array,
    data: Readings,
    momenta: tuple[Array, Array],
    elapsed: float,
) -> bool:
    """Read the robot `elapsed` seconds after the last reading, and return whether anything holds it up.

    `momenta` are its velocity and its angular momentum. With no last reading `elapsed` is negative, and
    `com_acceleration` holds the effect of all forces but those of the contacts.
    """
    s, body = states[0], boxed[()]
    put(s.com, vector(data.subtree_com[0, body.root]))
    force, velocity = sense_contacts(s, body, geoms, contacts, data), vector(momenta[0])
    if elapsed > 0:
        put(s.com_acceleration, scale(subtract(velocity, vector(s.com_velocity)), 1 / elapsed))
    elif elapsed < 0:
        put(s.com_acceleration, add(vector(s.com_acceleration), scale(force, 1 / body.mass)))
    put(s.com_velocity, velocity)
    put(s.angular_momentum, vector(momenta[1]))

    x, y, _ = rotate(quaternion(data.xquat[0, body.trunk]), vector(body.forward))
    yaw = 0.0 if body.is_planar else math.atan2(y, x)
    put(s.facing, (math.cos(yaw), math.sin(yaw)))
    for leg in range(body.feet):
        _read_leg(s, body, data, leg)
    derive_balance(s, body)
    return s.zmp_valid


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
