"""The velocity command that leads the robot to its present errand.

An errand's stand is the pose on the ground (x, y, heading) from which the robot does it.
"""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import ZERO, Vector, add, clamp, scale, subtract, vector, wrap_angle, xy_distance
from ipgym.envs.tasks.skills.state import Errand

_WALK_SPEED, _HAUL_SPEED, _BACK_SPEED, _SIDE_SPEED, _MIN_SPEED = 0.7, 0.45, 0.3, 0.2, 0.08  # m/s
_MAX_TURN_RATE = 1.0  # rad/s
# Distances from a stand, in m: where the final approach starts, where it ends, and where it starts again.
_APPROACH_RANGE, _ARRIVE_RANGE, _LEAVE_RANGE = 0.7, 0.05, 0.2


@kernel
def haul_sign(state: Record) -> float:
    """1 to push the crate, and -1 to pull it."""
    return math.copysign(1.0, state.challenge)


@kernel
def errand_command(state: Record) -> Vector:
    """The velocity command for the present errand. It also sets `is_there`."""
    was_there = state.is_there
    state.is_there = state.errand == Errand.REST.value
    if state.is_there:
        return ZERO
    if state.errand == Errand.HAUL.value:
        heading = clamp(-0.5 * haul_sign(state) * state.crate_position[1], -0.3, 0.3)
        return (_HAUL_SPEED * haul_sign(state), 0.0, _turn_rate(state, heading))
    if _is_leaving_table(state):
        return (-_BACK_SPEED, 0.0, 0.0)
    if state.errand == Errand.CROSS.value:
        return _walk_toward(state, clamp(-1.2 * state.trunk_position[1], -1.0, 1.0))
    return _approach(state, vector(state.stands[state.errands_done]), was_there)


@kernel
def _is_leaving_table(state: Record) -> bool:
    """Whether the robot must still back away from the table, where there is no room to turn."""
    if state.errands_done == 0 or state.errands[state.errands_done - 1] != Errand.LIFT.value:
        return False
    faces_it = abs(wrap_angle(state.heading_goal - state.stands[0, 2])) < 0.1
    return faces_it and xy_distance(state.trunk_position, state.goals[0]) < _APPROACH_RANGE


@kernel
def _approach(state: Record, stand: Vector, was_there: bool) -> Vector:
    """The command toward a stand: walk at it from afar, then face its heading and sidestep onto it."""
    feet = scale(add(vector(state.foot_position[0]), vector(state.foot_position[1])), 0.5)
    offset, distance = subtract(stand, feet), xy_distance(stand, feet)
    is_facing = abs(wrap_angle(stand[2] - state.heading_goal)) < 0.05
    state.is_there = distance < (_LEAVE_RANGE if was_there else _ARRIVE_RANGE) and is_facing
    if state.is_there:
        return ZERO
    if distance > _APPROACH_RANGE:
        return _walk_toward(state, math.atan2(offset[1], offset[0]))
    gain = max(0.8, _MIN_SPEED / max(distance, 1e-6))
    forward, left, _ = scale(to_heading_frame(state.facing, offset), gain)
    return (forward, clamp(left, -_SIDE_SPEED, _SIDE_SPEED), _turn_rate(state, stand[2]))


@kernel
def _walk_toward(state: Record, heading: float) -> Vector:
    """The command that turns to a heading, and walks faster the better the robot is aligned with it."""
    alignment = max(math.cos(heading - state.trunk_angles[2]), 0.0)
    return (_WALK_SPEED * alignment**4, 0.0, _turn_rate(state, heading))


@kernel
def _turn_rate(state: Record, heading: float) -> float:
    """The turning command toward a heading, in rad/s."""
    return clamp(2 * wrap_angle(heading - state.heading_goal), -_MAX_TURN_RATE, _MAX_TURN_RATE)
