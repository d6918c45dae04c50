"""The hands and the crate: sensing them, the grasp, and the balance of a body with a load."""

import numpy as np

from ipgym.bodies.props import CRATE, SIDES, Kit, Role, touch_sensor, wrist_sensor
from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import UP, add, cross, norm, put, scale, subtract, vector
from ipgym.envs.skills.stairs import stair_height
from ipgym.simulation.physics import Physics, Readings
from ipgym.simulation.sensing import point_velocity, spin_of

GRASP_RANGE = 0.05
"""How near the middle of a hand must be to its handle for the grasp to close, in metres."""

_HOP = 0.05  # metres: a crate that slides may lose the floor for an instant, and is not carried for that


def props_record(robot: Robot, kit: Kit, physics: Physics) -> Record:
    """Where the hands, the crate and their sensors are in MuJoCo's arrays. Without a crate, its body is 0."""
    model, crate = physics.model, kit.crate

    def address(sensor: str) -> int:
        return int(model.sensor(sensor).adr[0]) if crate else 0

    return record(
        hand=[model.body(arm.hand).id for arm in robot.arms],
        hand_weight=model.body(robot.arms[0].hand).mass[0] * robot.gravity,
        mass=robot.mass,
        crate=model.body(CRATE).id if crate else 0,
        handle=crate.handles if crate else np.zeros((2, 3)),
        wrist_sensor=[address(wrist_sensor(side)) for side in SIDES],
        ground_sensor=address(touch_sensor(Role.GROUND)),
        table_sensor=address(touch_sensor(Role.TABLE)),
        bar_sensor=model.sensor(touch_sensor(Role.BAR)).adr[0],
    )


@kernel
def grasp(states: Array, wishes: Array, is_active: Array, rows: Array) -> None:
    """A positive wish closes each hand that is at its handle, and any other opens both."""
    for i in range(len(states)):
        s = states[i]
        for hand in range(is_active.shape[1] if rows[i] else 0):
            gap = norm(subtract(vector(s.hand_position[hand]), vector(s.handle_position[hand])))
            s.grip[hand] = is_active[i, hand] = wishes[i] > 0 and (s.grip[hand] > 0 or gap < GRASP_RANGE)


@kernel
def sense_props(states: Array, boxed: Boxed, data: Readings, rows: Array, elapsed: float) -> None:
    """Add to freshly sensed rows."""
    props = boxed[()]
    for i in range(len(states)):
        s = states[i]
        if not rows[i] or s.diverged:
            continue
        for hand in range(2):
            put(s.hand_position[hand], vector(data.xpos[i, props.hand[hand]]))
        for foot in range(2):
            s.foot_ground[foot] = stair_height(s.stairs, s.foot_position[foot, 0])
        s.touches_bar = data.sensordata[i, props.bar_sensor] > 0
        if props.crate:
            _sense_crate(s, props, data, i)
        if s.is_carrying:
            _add_load(s, props, data, i, elapsed)


@kernel
def _sense_crate(s: Record, props: Record, data: Readings, i: int) -> None:
    position, rotation = vector(data.xpos[i, props.crate]), quaternion(data.xquat[i, props.crate])
    sensors = data.sensordata[i]
    put(s.crate_position, position)
    put(s.crate_rotation, rotation)
    s.crate_speed = norm(point_velocity(data, i, props.crate, props.crate, position))
    for hand in range(2):
        put(s.handle_position[hand], add(position, rotate(rotation, vector(props.handle[hand]))))
        # The wrist bears the hand's own weight, less whatever else holds the hand up.
        wrist = rotate(
            quaternion(data.xquat[i, props.hand[hand]]), vector(sensors[props.wrist_sensor[hand] :])
        )
        put(s.hand_force[hand], subtract(scale(UP, props.hand_weight * s.mass_factor), wrist))
    s.is_on_table = sensors[props.table_sensor] > 0
    is_lifted = position[2] - s.crate_size[2] > _HOP and sensors[props.ground_sensor] == 0
    s.is_carrying = s.grip.any() and is_lifted and not s.is_on_table


@kernel
def _add_load(s: Record, props: Record, data: Readings, i: int, elapsed: float) -> None:
    """Make the centre of mass and the momenta those of the body and the crate together."""
    own_mass, position = props.mass * s.mass_factor, vector(s.crate_position)
    share = s.crate_mass / (own_mass + s.crate_mass)
    offset = subtract(position, vector(s.com))
    drift = subtract(point_velocity(data, i, props.crate, props.crate, position), vector(s.com_velocity))

    spin = spin_of(data, i, props.crate)
    orbit = scale(cross(offset, drift), own_mass * share)
    put(s.angular_momentum, add(vector(s.angular_momentum), add(spin, orbit)))
    put(s.com, add(vector(s.com), scale(offset, share)))
    put(s.com_velocity, add(vector(s.com_velocity), scale(drift, share)))
    if elapsed > 0:
        put(s.com_acceleration, add(vector(s.com_acceleration), scale(drift, share / elapsed)))
