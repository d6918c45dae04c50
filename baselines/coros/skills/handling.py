"""Manipulation: what the hands do in each errand, and how the robot stoops to let them.

The constants' lengths are in leg lengths, and their times in units of `time_scale`.
"""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import Vector, add, assign, clamp, lerp, norm, scale, subtract, vector
from ipgym.envs.tasks.skills.hands import GRASP_RANGE
from ipgym.envs.tasks.skills.state import Errand

from ...common.model import side_sign, sole_position
from ..stance import capture_point_offset
from .upper_body import hand_position, reach_with_arm

_CARRY_POINT = (0.33, 0.23, 0.4)  # where the left hand carries a crate, clear of a lifted knee
_HAUL_REACH, _MAX_REACH = 0.5, 0.55  # how far ahead the hands push or pull, and may set a crate down
_FREE_SPEED, _LOADED_SPEED = 0.25, 0.1  # of a hand's goal, without and with a crate
_ARM_BLEND_TIME = 2.0  # for an arm to go from swinging to following its goal
_NO_STOOP, _FULL_STOOP = 1.15, 0.33  # the heights of a target that need no stoop, and a full one
_STOOP_ANGLES = (0.8, 1.4, 0.7)  # the lean, the knees' bend and the waist's pitch, in rad
_TABLE_STOOP = 0.12  # the share of a full stoop with which it works at a table
_STOOP_TIME = 8.0  # to go from upright to a full stoop
_LOAD_TIME = 4.0  # to take on a crate's weight, or to give it up
_FORCE_FILTER_TIME = 0.7  # the time constant of the low-pass filter on the hands' horizontal force


@kernel
def stoop_to_reach(model: Record, obs: Record, memory: Record) -> Vector:
    """The lean, knee bend and waist pitch for the errand, in rad. They ramp: a quick stoop forces a step."""
    depth = 0.0
    if _has_arrived(obs, memory) and obs.errand[Errand.TOUCH.value]:
        height = (obs.goal[2] + obs.trunk_height[0]) / model.leg_length
        depth = clamp((_NO_STOOP - height) / (_NO_STOOP - _FULL_STOOP), 0.0, 1.0) ** 0.7
    elif _has_arrived(obs, memory) and (obs.errand[Errand.GRIP.value] or obs.errand[Errand.DELIVER.value]):
        depth = _TABLE_STOOP
    change = model.dt / (_STOOP_TIME * model.time_scale)
    memory.squat += clamp(depth - memory.squat, -change, change)
    return scale(_STOOP_ANGLES, memory.squat)


@kernel
def shift_load_with_knees(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """While standing, help the hips to shift the load between the feet, since bent legs are soft."""
    if memory.is_stepping:
        return
    width = max(sole_position(model, 0)[1] - sole_position(model, 1)[1], 0.1 * model.leg_length)
    shift = params.standing_gain * model.mass * model.gravity * capture_point_offset(model, obs)[1] / width
    for leg in range(2):
        chain, pose = model.chain[leg], model.pose[leg]
        joint, lever = chain.joint[chain.knee], pose.anchor[chain.knee, 0] - pose.anchor[-1, 0]
        model.pd_targets[joint] -= side_sign(leg) * shift * lever / model.kp[joint]


@kernel
def estimate_load(model: Record, upper: Record, obs: Record, memory: Record) -> None:
    """Set the force to expect on the hands, and lean against its horizontal part.

    A crate's weight is ramped in from its known mass. The measured force lags, and would keep it bouncing.
    """
    weight = upper.robot_mass * model.gravity
    is_carried = obs.grip.all() and not (_is_hauled(obs) or _is_set_down(model, obs))
    change = model.dt / (_LOAD_TIME * model.time_scale)
    share = clamp(memory.load_share + (change if is_carried else -change), 0.0, 1.0)
    memory.load_share = share * obs.grip.min()
    memory.hand_force[2] = -memory.load_share * obs.crate_mass[0] * weight
    blend = model.dt / (_FORCE_FILTER_TIME * model.time_scale)
    for axis in range(2):
        measured = weight * (obs.hand_force[axis] + obs.hand_force[3 + axis]) * _is_hauled(obs)
        memory.hand_force[axis] = lerp(memory.hand_force[axis], measured, blend)
    # A horizontal force on the hands tips the robot as its own weight would from farther out.
    assign(model.com_offset, scale(vector(memory.hand_force), (obs.hands[2] + obs.trunk_height[0]) / weight))


@kernel
def set_arm_targets(model: Record, upper: Record, obs: Record, memory: Record) -> None:
    """Move each hand toward its goal at a limited speed, and blend its arm from swinging to reaching."""
    speed = (_LOADED_SPEED if obs.grip.all() else _FREE_SPEED) * model.leg_length / model.time_scale
    for arm in range(2):
        if memory.arm_blend[arm] == 0:
            assign(memory.hand_goal[arm], hand_position(upper.chain[arm], upper.pose[arm]))
        is_used, goal = _hand_goal(model, obs, memory, arm)
        change = model.dt / (_ARM_BLEND_TIME * model.time_scale)
        memory.arm_blend[arm] = clamp(memory.arm_blend[arm] + (change if is_used else -change), 0.0, 1.0)
        if memory.arm_blend[arm] > 0:
            error = subtract(goal, vector(memory.hand_goal[arm]))
            share = min(speed * model.dt / max(norm(error), 1e-9), 1.0)
            assign(memory.hand_goal[arm], add(vector(memory.hand_goal[arm]), scale(error, share)))
            reach_with_arm(model, upper, memory, arm)


@kernel
def wants_grasp(model: Record, obs: Record, memory: Record) -> bool:
    """Whether to grasp: both hands close together, and open once the table bears the crate."""
    if obs.errand[Errand.GRIP.value]:
        gaps = obs.hands - obs.handles
        return max(norm(vector(gaps)), norm(vector(gaps[3:]))) < 0.6 * GRASP_RANGE
    return obs.grip.all() and not (_is_set_down(model, obs) and memory.load_share == 0)


@kernel
def _hand_goal(model: Record, obs: Record, memory: Record, arm: int) -> tuple[bool, Vector]:
    """Whether the errand needs this hand, and where the hand should be, in m."""
    length, handle, has_arrived = model.leg_length, vector(obs.handles[3 * arm :]), _has_arrived(obs, memory)
    carry_x, _, carry_z = scale(_CARRY_POINT, length)
    carry = (carry_x, side_sign(arm) * _half_handle_gap(obs, length), carry_z)
    if obs.errand[Errand.TOUCH.value]:
        return has_arrived and arm == 1, vector(obs.goal)
    if obs.errand[Errand.GRIP.value]:
        return norm(vector(obs.goal)) < 1.5 * length, handle if has_arrived else carry
    if not obs.grip.all():
        return obs.errand[Errand.DELIVER.value] > 0, carry
    if _is_hauled(obs):
        return True, (_HAUL_REACH * length, lerp(handle[1], carry[1], 0.5), handle[2])
    if memory.load_share < 1:
        return True, handle
    if obs.errand[Errand.DELIVER.value] and has_arrived:
        place = add(handle, subtract(vector(obs.goal), vector(obs.crate)))
        height = place[2] - 0.03 * length if _is_over_goal(model, obs) else place[2] + 0.1 * length
        return True, (min(place[0], _MAX_REACH * length), carry[1], height)
    return True, carry


@kernel
def _half_handle_gap(obs: Record, length: float) -> float:
    """Half the distance between the crate's handles, in m, or a default if there is no crate."""
    if obs.crate_mass[0] == 0:
        return _CARRY_POINT[1] * length
    return norm(subtract(vector(obs.handles), vector(obs.handles[3:]))) / 2


@kernel
def _is_hauled(obs: Record) -> bool:
    """Whether it holds a crate to push or pull: one whose handles are far behind its middle."""
    return obs.grip.all() and obs.crate[0] - (obs.handles[0] + obs.handles[3]) / 2 > 0.3


@kernel
def _is_set_down(model: Record, obs: Record) -> bool:
    """Whether the crate that is being delivered rests on its goal."""
    is_low = obs.crate[2] - obs.goal[2] < 0.015 * model.leg_length
    return obs.errand[Errand.DELIVER.value] > 0 and is_low and _is_over_goal(model, obs)


@kernel
def _is_over_goal(model: Record, obs: Record) -> bool:
    """Whether the crate has come far enough forward to be lowered onto its goal."""
    return obs.goal[0] - obs.crate[0] < 0.1 * model.leg_length and obs.is_there[0] > 0


@kernel
def _has_arrived(obs: Record, memory: Record) -> bool:
    """Whether the robot stands still where the errand can be done."""
    return obs.is_there[0] > 0 and not memory.is_stepping
