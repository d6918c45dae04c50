"""When an errand is done, and the command that leads to it."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.rotations import quaternion, rotate, to_heading_frame
from ipgym.core.vectors import (
    UP,
    ZERO,
    Vector,
    add,
    assign,
    clamp,
    ground_distance,
    norm,
    scale,
    subtract,
    vector,
    wrap_angle,
)
from ipgym.envs.tasks.skills.scenes import LANE
from ipgym.envs.tasks.skills.state import Errand

TOUCH_RANGE = 0.08
"""From the middle of a hand to the middle of the target: the sum of their radii."""

_STILL, _HOLD = 0.15, 0.5  # m/s, and the seconds for which a touch, a stop or a delivery must last
_PLACE_RANGE, _STOP_RANGE = 0.25, 0.5  # metres from the goal
_CRUISE, _HAULING, _BACKING, _SIDLING, _CREEPING = 0.7, 0.45, 0.3, 0.2, 0.08  # m/s
_TURNING = 1.0  # rad/s
_NEAR, _THERE, _ASTRAY = 0.7, 0.05, 0.2  # metres from the stand


@kernel
def run_errands(states: Array, env_mask: Array, elapsed: float) -> None:
    for i in range(len(states)):
        state = states[i]
        if not env_mask[i]:
            continue
        _check_off(state, elapsed)
        state.errand = state.errands[state.errands_done]
        assign(state.goal_position, vector(state.goals[state.errands_done]))
        state.is_fouled = state.is_fouled or state.touches_bar or _has_left_lane(state)
        state.is_success = state.errand == Errand.REST.value and not (
            state.is_fouled or state.fallen or state.diverged
        )
        command = _command(state)  # This also says whether the body is there, whoever leads it.
        if not state.has_user_command:
            assign(state.command, command)


@kernel
def _check_off(state: Record, elapsed: float) -> None:
    is_met = _is_met(state) and not state.fallen
    state.held_for = state.held_for + elapsed if is_met else 0.0
    must_last = state.errand in (Errand.TOUCH.value, Errand.DELIVER.value, Errand.STOP.value)
    if is_met and state.held_for > _HOLD * must_last:
        state.errands_done += 1
        state.held_for = 0.0


@kernel
def _is_met(state: Record) -> bool:
    goal, crate = vector(state.goal_position), vector(state.crate_position)
    has_stopped = state.foot_contact.all() and norm(vector(state.com_velocity)) < _STILL
    has_its_load = state.is_carrying or state.crate_mass == 0
    if state.errand == Errand.TOUCH.value:
        return has_stopped and hand_gap(state) < TOUCH_RANGE
    if state.errand == Errand.GRIP.value:
        return state.grip.all()
    if state.errand == Errand.LIFT.value:
        return state.is_carrying and crate[2] > goal[2]
    if state.errand == Errand.DELIVER.value:
        is_upright = rotate(quaternion(state.crate_rotation), UP)[2] > 0.99
        is_placed = state.is_on_table and is_upright and ground_distance(crate, goal) < _PLACE_RANGE
        return is_placed and state.crate_speed < _STILL and not state.grip.any()
    if state.errand == Errand.HAUL.value:
        return _way(state) * (crate[0] - goal[0]) > 0 and abs(crate[1]) < LANE
    if state.errand == Errand.CROSS.value:
        return has_its_load and state.trunk_position[0] > goal[0]
    if state.errand == Errand.STOP.value:
        return has_its_load and has_stopped and ground_distance(state.com, goal) < _STOP_RANGE
    return False


@kernel
def hand_gap(state: Record) -> float:
    """From the nearer hand to the target, or from the farther hand to its handle."""
    left, right = vector(state.hand_position[0]), vector(state.hand_position[1])
    if state.crate_mass == 0:
        return min(norm(subtract(left, state.goal_position)), norm(subtract(right, state.goal_position)))
    return max(
        norm(subtract(left, state.handle_position[0])), norm(subtract(right, state.handle_position[1]))
    )


@kernel
def _has_left_lane(state: Record) -> bool:
    """The lane begins at the first stair or bar, so that there is no way around them."""
    start = state.stairs[0] if state.stairs[3] else state.bars[0, 0]
    return (
        state.errand == Errand.CROSS.value
        and state.trunk_position[0] > start
        and abs(state.trunk_position[1]) > LANE
    )


@kernel
def _way(state: Record) -> float:
    """1 to push the crate, and -1 to pull it."""
    return math.copysign(1.0, state.challenge)


@kernel
def _command(state: Record) -> Vector:
    if state.errand == Errand.REST.value:
        state.is_there = True
        return ZERO
    if state.errand == Errand.HAUL.value:
        state.is_there = False
        return (
            _HAULING * _way(state),
            0.0,
            _turn_to(state, clamp(-0.5 * _way(state) * state.crate_position[1], -0.3, 0.3)),
        )
    if _is_leaving_table(state):
        state.is_there = False
        return (-_BACKING, 0.0, 0.0)
    if state.errand == Errand.CROSS.value:
        state.is_there = False
        return _walk_toward(state, clamp(-1.2 * state.trunk_position[1], -1.0, 1.0))
    return _approach(state, vector(state.stands[state.errands_done]))


@kernel
def _is_leaving_table(state: Record) -> bool:
    """There is no room to turn where the crate was lifted."""
    if state.errands_done == 0 or state.errands[state.errands_done - 1] != Errand.LIFT.value:
        return False
    faces_it = abs(wrap_angle(state.heading_goal - state.stands[0, 2])) < 0.1
    return faces_it and ground_distance(state.trunk_position, state.goals[0]) < _NEAR


@kernel
def _approach(state: Record, stand: Vector) -> Vector:
    """Walk toward a stand from afar. From near, face its heading and sidle onto it."""
    feet = scale(add(vector(state.foot_position[0]), vector(state.foot_position[1])), 0.5)
    way, distance = subtract(stand, feet), ground_distance(stand, feet)
    is_facing = abs(wrap_angle(stand[2] - state.heading_goal)) < 0.05
    state.is_there = distance < (_ASTRAY if state.is_there else _THERE) and is_facing
    if state.is_there:
        return ZERO
    if distance > _NEAR:
        return _walk_toward(state, math.atan2(way[1], way[0]))
    forward, left, _ = scale(to_heading_frame(state.facing, way), max(0.8, _CREEPING / max(distance, 1e-6)))
    return (forward, clamp(left, -_SIDLING, _SIDLING), _turn_to(state, stand[2]))


@kernel
def _walk_toward(state: Record, heading: float) -> Vector:
    alignment = max(math.cos(heading - state.trunk_angles[2]), 0.0)
    return (_CRUISE * alignment**4, 0.0, _turn_to(state, heading))


@kernel
def _turn_to(state: Record, heading: float) -> float:
    return clamp(2 * wrap_angle(heading - state.heading_goal), -_TURNING, _TURNING)
