"""The hands and the props: sensing them, the grasp, and the balance of a robot that carries a load."""

import math

import numpy as np

from ipgym.bodies.props import CRATE, SIDES, BlockRole, PropSet, touch_sensor, wrist_sensor
from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record, record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import UP, add, assign, clamp, cross, norm, scale, subtract, vector
from ipgym.simulation.physics import Physics, Readings
from ipgym.simulation.sensing import inertia_times_omega, point_velocity

GRASP_RANGE = 0.05
"""How near the middle of a hand must be to its handle for the grasp to close, in metres."""

_MIN_LIFT = 0.05  # m: a sliding crate may leave the floor for an instant, which does not count as carrying


def props_record(robot: Robot, prop_set: PropSet, physics: Physics) -> Record:
    """Where the hands, the crate and their sensors are in MuJoCo's arrays. Without a crate, its body is 0."""
    model, crate = physics.model, prop_set.crate

    def address(sensor: str) -> int:
        return int(model.sensor(sensor).adr[0]) if crate else 0

    return record(
        hand=[model.body(arm.hand).id for arm in robot.arms],
        hand_weight=model.body(robot.arms[0].hand).mass[0] * robot.gravity,
        mass=robot.mass,
        crate=model.body(CRATE).id if crate else 0,
        handle=crate.handles if crate else np.zeros((2, 3)),
        wrist_sensor=[address(wrist_sensor(side)) for side in SIDES],
        ground_sensor=address(touch_sensor(BlockRole.GROUND)),
        table_sensor=address(touch_sensor(BlockRole.TABLE)),
        bar_sensor=model.sensor(touch_sensor(BlockRole.BAR)).adr[0],
    )


@kernel
def grasp(states: Array, grasp_actions: Array, eq_active: Array, env_mask: Array) -> None:
    """Switch the grips' constraints: a positive action closes each hand at its handle, else both open."""
    for i, state in enumerate(states):
        for hand in range(eq_active.shape[1] if env_mask[i] else 0):
            gap = norm(subtract(vector(state.hand_position[hand]), vector(state.handle_position[hand])))
            can_hold = state.grip[hand] > 0 or gap < GRASP_RANGE
            state.grip[hand] = eq_active[i, hand] = grasp_actions[i] > 0 and can_hold


@kernel
def sense_props(states: Array, boxed: Boxed, data: Readings, env_mask: Array, elapsed: float) -> None:
    """Add the hands, the stairs, the bars and the crate to states that have just been sensed."""
    props = boxed[()]
    for i, state in enumerate(states):
        if not env_mask[i] or state.diverged:
            continue
        for hand in range(2):
            assign(state.hand_position[hand], vector(data.xpos[i, props.hand[hand]]))
        for foot in range(2):
            state.foot_ground[foot] = _stair_height(state.stairs, state.foot_position[foot, 0])
        state.touches_bar = data.sensordata[i, props.bar_sensor] > 0
        if props.crate:
            _sense_crate(state, props, data, i)
        if state.is_carrying:
            _add_load(state, props, data, i, elapsed)


@kernel
def _stair_height(stairs: Array, x: float) -> float:
    """The ground's height at `x`. `stairs` is x of the first riser, the rise, the tread and the count."""
    start, rise, tread, count = stairs
    return rise * clamp(math.floor((x - start) / tread) + 1.0, 0.0, count) if count else 0.0


@kernel
def _sense_crate(state: Record, props: Record, data: Readings, i: int) -> None:
    """Read env i's crate, the forces on the hands, and whether the crate is being carried."""
    position, rotation = vector(data.xpos[i, props.crate]), quaternion(data.xquat[i, props.crate])
    sensors = data.sensordata[i]
    assign(state.crate_position, position)
    assign(state.crate_rotation, rotation)
    state.crate_speed = norm(point_velocity(data, i, props.crate, props.crate, position))
    for hand in range(2):
        assign(state.handle_position[hand], add(position, rotate(rotation, vector(props.handle[hand]))))
        # The wrist bears the hand's own weight, minus whatever else holds the hand up.
        local_force = vector(sensors[props.wrist_sensor[hand] :])
        wrist = rotate(quaternion(data.xquat[i, props.hand[hand]]), local_force)
        assign(state.hand_force[hand], subtract(scale(UP, props.hand_weight * state.mass_factor), wrist))
    state.is_on_table = sensors[props.table_sensor] > 0
    is_lifted = position[2] - state.crate_size[2] > _MIN_LIFT and sensors[props.ground_sensor] == 0
    state.is_carrying = state.grip.any() and is_lifted and not state.is_on_table


@kernel
def _add_load(state: Record, props: Record, data: Readings, i: int, elapsed: float) -> None:
    """Make the CoM, its motion and the angular momentum those of the robot and the crate together."""
    own_mass, position = props.mass * state.mass_factor, vector(state.crate_position)
    fraction = state.crate_mass / (own_mass + state.crate_mass)
    offset = subtract(position, vector(state.com))
    velocity = point_velocity(data, i, props.crate, props.crate, position)
    relative = subtract(velocity, vector(state.com_velocity))

    spin = inertia_times_omega(data, i, props.crate)
    orbital = scale(cross(offset, relative), own_mass * fraction)
    assign(state.angular_momentum, add(vector(state.angular_momentum), add(spin, orbital)))
    assign(state.com, add(vector(state.com), scale(offset, fraction)))
    assign(state.com_velocity, add(vector(state.com_velocity), scale(relative, fraction)))
    if elapsed > 0:
        change = scale(relative, fraction / elapsed)
        assign(state.com_acceleration, add(vector(state.com_acceleration), change))
