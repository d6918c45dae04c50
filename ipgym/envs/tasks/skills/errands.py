"""Errands, the subtasks of a skill: when each is done, and whether the skill has succeeded."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import UP, assign, norm, subtract, vector, xy_distance
from ipgym.envs.tasks.skills.scenes import LANE
from ipgym.envs.tasks.skills.state import Errand
from ipgym.envs.tasks.skills.steering import errand_command, haul_sign

TOUCH_RANGE = 0.08
"""The distance at which a hand touches the target, in m between their middles: the sum of their radii."""

_STILL_SPEED = 0.15  # m/s: anything slower has stopped
_HOLD_TIME = 0.5  # s for which a touch, a stop or a delivery must last
_PLACE_RANGE, _STOP_RANGE = 0.25, 0.5  # m from the goal, for the crate and for the robot


@kernel
def update_errands(states: Array, env_mask: Array, elapsed: float) -> None:
    """Move on to the next errand where one is done, and update the fouls, the success and the command."""
    for i, state in enumerate(states):
        if not env_mask[i]:
            continue
        _count_if_done(state, elapsed)
        state.errand = state.errands[state.errands_done]
        assign(state.goal_position, vector(state.goals[state.errands_done]))
        state.is_fouled = state.is_fouled or state.touches_bar or _has_left_lane(state)
        has_failed = state.is_fouled or state.fallen or state.diverged
        state.is_success = state.errand == Errand.REST.value and not has_failed
        command = errand_command(state)  # It also sets `is_there`, so it runs even under a user's command.
        if not state.has_user_command:
            assign(state.command, command)


@kernel
def _count_if_done(state: Record, elapsed: float) -> None:
    """Count the present errand as done once its condition has held for long enough."""
    is_met = _is_condition_met(state) and not state.fallen
    state.held_for = state.held_for + elapsed if is_met else 0.0
    must_last = state.errand in (Errand.TOUCH.value, Errand.DELIVER.value, Errand.STOP.value)
    if is_met and state.held_for > _HOLD_TIME * must_last:
        state.errands_done += 1
        state.held_for = 0.0


@kernel
def _is_condition_met(state: Record) -> bool:
    """Whether the present errand's condition holds now."""
    goal, crate = vector(state.goal_position), vector(state.crate_position)
    has_stopped = state.foot_contact.all() and norm(vector(state.com_velocity)) < _STILL_SPEED
    has_its_load = state.is_carrying or state.crate_mass == 0
    if state.errand == Errand.TOUCH.value:
        return has_stopped and hand_distance(state) < TOUCH_RANGE
    if state.errand == Errand.GRIP.value:
        return state.grip.all()
    if state.errand == Errand.LIFT.value:
        return state.is_carrying and crate[2] > goal[2]
    if state.errand == Errand.DELIVER.value:
        is_upright = rotate(quaternion(state.crate_rotation), UP)[2] > 0.99
        is_placed = state.is_on_table and is_upright and xy_distance(crate, goal) < _PLACE_RANGE
        return is_placed and state.crate_speed < _STILL_SPEED and not state.grip.any()
    if state.errand == Errand.HAUL.value:
        return haul_sign(state) * (crate[0] - goal[0]) > 0 and abs(crate[1]) < LANE
    if state.errand == Errand.CROSS.value:
        return has_its_load and state.trunk_position[0] > goal[0]
    if state.errand == Errand.STOP.value:
        return has_its_load and has_stopped and xy_distance(state.com, goal) < _STOP_RANGE
    return False


@kernel
def hand_distance(state: Record) -> float:
    """The distance from the nearer hand to the target or, with a crate, the farther hand to its handle."""
    left, right = vector(state.hand_position[0]), vector(state.hand_position[1])
    if state.crate_mass == 0:
        return min(norm(subtract(left, state.goal_position)), norm(subtract(right, state.goal_position)))
    handles = state.handle_position
    return max(norm(subtract(left, handles[0])), norm(subtract(right, handles[1])))


@kernel
def _has_left_lane(state: Record) -> bool:
    """Whether the robot is beside the lane, which starts at the first stair or bar to forbid detours."""
    start = state.stairs[0] if state.stairs[3] else state.bars[0, 0]
    x, y, _ = vector(state.trunk_position)
    return state.errand == Errand.CROSS.value and x > start and abs(y) > LANE
