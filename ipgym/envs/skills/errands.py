"""When an errand is done, and the command that leads to it."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.rotations import along, quaternion, rotate
from ipgym.core.vectors import (
    UP,
    ZERO,
    Vector,
    add,
    clamp,
    ground_distance,
    norm,
    put,
    scale,
    subtract,
    vector,
    wrap_angle,
)
from ipgym.envs.skills.scenes import LANE
from ipgym.envs.skills.state import Errand

TOUCH_RANGE = 0.08
"""From the middle of a hand to the middle of the target: the sum of their radii."""

_STILL, _HOLD = 0.15, 0.5  # m/s, and the seconds for which a touch, a stop or a delivery must last
_PLACE_RANGE, _STOP_RANGE = 0.25, 0.5  # metres from the goal
_CRUISE, _HAULING, _BACKING, _SIDLING, _CREEPING = 0.7, 0.45, 0.3, 0.2, 0.08  # m/s
_TURNING = 1.0  # rad/s
_NEAR, _THERE, _ASTRAY = 0.7, 0.05, 0.2  # metres from the stand


@kernel
def run_errands(states: Array, rows: Array, elapsed: float) -> None:
    for i in range(len(states)):
        s = states[i]
        if not rows[i]:
            continue
        _check_off(s, elapsed)
        s.errand = s.errands[s.errands_done]
        put(s.goal_position, vector(s.goals[s.errands_done]))
        s.is_fouled = s.is_fouled or s.touches_bar or _has_left_lane(s)
        s.is_success = s.errand == Errand.REST.value and not (s.is_fouled or s.fallen or s.diverged)
        command = _command(s)  # This also says whether the body is there, whoever leads it.
        if not s.has_user_command:
            put(s.command, command)


@kernel
def _check_off(s: Record, elapsed: float) -> None:
    is_met = _is_met(s) and not s.fallen
    s.held_for = s.held_for + elapsed if is_met else 0.0
    must_last = s.errand in (Errand.TOUCH.value, Errand.DELIVER.value, Errand.STOP.value)
    if is_met and s.held_for > _HOLD * must_last:
        s.errands_done += 1
        s.held_for = 0.0


@kernel
def _is_met(s: Record) -> bool:
    goal, crate = vector(s.goal_position), vector(s.crate_position)
    has_stopped = s.foot_contact.all() and norm(vector(s.com_velocity)) < _STILL
    has_its_load = s.is_carrying or s.crate_mass == 0
    if s.errand == Errand.TOUCH.value:
        return has_stopped and hand_gap(s) < TOUCH_RANGE
    if s.errand == Errand.GRIP.value:
        return s.grip.all()
    if s.errand == Errand.LIFT.value:
        return s.is_carrying and crate[2] > goal[2]
    if s.errand == Errand.DELIVER.value:
        is_upright = rotate(quaternion(s.crate_rotation), UP)[2] > 0.99
        is_placed = s.is_on_table and is_upright and ground_distance(crate, goal) < _PLACE_RANGE
        return is_placed and s.crate_speed < _STILL and not s.grip.any()
    if s.errand == Errand.HAUL.value:
        return _way(s) * (crate[0] - goal[0]) > 0 and abs(crate[1]) < LANE
    if s.errand == Errand.CROSS.value:
        return has_its_load and s.trunk_position[0] > goal[0]
    if s.errand == Errand.STOP.value:
        return has_its_load and has_stopped and ground_distance(s.com, goal) < _STOP_RANGE
    return False


@kernel
def hand_gap(s: Record) -> float:
    """From the nearer hand to the target, or from the farther hand to its handle."""
    left, right = vector(s.hand_position[0]), vector(s.hand_position[1])
    if s.crate_mass == 0:
        return min(norm(subtract(left, s.goal_position)), norm(subtract(right, s.goal_position)))
    return max(norm(subtract(left, s.handle_position[0])), norm(subtract(right, s.handle_position[1])))


@kernel
def _has_left_lane(s: Record) -> bool:
    """The lane begins at the first stair or bar, so that there is no way around them."""
    start = s.stairs[0] if s.stairs[3] else s.bars[0, 0]
    return s.errand == Errand.CROSS.value and s.trunk_position[0] > start and abs(s.trunk_position[1]) > LANE


@kernel
def _way(s: Record) -> float:
    """1 to push the crate, and -1 to pull it."""
    return math.copysign(1.0, s.challenge)


@kernel
def _command(s: Record) -> Vector:
    if s.errand == Errand.REST.value:
        s.is_there = True
        return ZERO
    if s.errand == Errand.HAUL.value:
        s.is_there = False
        return (_HAULING * _way(s), 0.0, _turn_to(s, clamp(-0.5 * _way(s) * s.crate_position[1], -0.3, 0.3)))
    if _is_leaving_table(s):
        s.is_there = False
        return (-_BACKING, 0.0, 0.0)
    if s.errand == Errand.CROSS.value:
        s.is_there = False
        return _walk_toward(s, clamp(-1.2 * s.trunk_position[1], -1.0, 1.0))
    return _approach(s, vector(s.stands[s.errands_done]))


@kernel
def _is_leaving_table(s: Record) -> bool:
    """There is no room to turn where the crate was lifted."""
    if s.errands_done == 0 or s.errands[s.errands_done - 1] != Errand.LIFT.value:
        return False
    faces_it = abs(wrap_angle(s.heading_goal - s.stands[0, 2])) < 0.1
    return faces_it and ground_distance(s.trunk_position, s.goals[0]) < _NEAR


@kernel
def _approach(s: Record, stand: Vector) -> Vector:
    """Walk toward a stand from afar. From near, face its heading and sidle onto it."""
    feet = scale(add(vector(s.foot_position[0]), vector(s.foot_position[1])), 0.5)
    way, distance = subtract(stand, feet), ground_distance(stand, feet)
    is_facing = abs(wrap_angle(stand[2] - s.heading_goal)) < 0.05
    s.is_there = distance < (_ASTRAY if s.is_there else _THERE) and is_facing
    if s.is_there:
        return ZERO
    if distance > _NEAR:
        return _walk_toward(s, math.atan2(way[1], way[0]))
    forward, left, _ = scale(along(s.facing, way), max(0.8, _CREEPING / max(distance, 1e-6)))
    return (forward, clamp(left, -_SIDLING, _SIDLING), _turn_to(s, stand[2]))


@kernel
def _walk_toward(s: Record, heading: float) -> Vector:
    alignment = max(math.cos(heading - s.trunk_angles[2]), 0.0)
    return (_CRUISE * alignment**4, 0.0, _turn_to(s, heading))


@kernel
def _turn_to(s: Record, heading: float) -> float:
    return clamp(2 * wrap_angle(heading - s.heading_goal), -_TURNING, _TURNING)
