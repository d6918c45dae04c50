"""What the hands do for each errand, and how the body stoops to let them. Lengths are in leg lengths."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import Vector, add, assign, clamp, lerp, norm, scale, subtract, vector
from ipgym.envs.tasks.skills.hands import GRASP_RANGE
from ipgym.envs.tasks.skills.state import Errand

from ...common.model import side_sign, sole_position
from ..stance import capture_offset
from .upper_body import hand_of, place_hand

_HELD = (0.33, 0.23, 0.4)  # where the left hand carries a crate, clear of a lifted knee
_HAULING, _FARTHEST = 0.5, 0.55  # how far ahead the hands push or pull, and set a crate down
_FREE_SPEED, _LOADED_SPEED = 0.25, 0.1  # leg lengths for each time scale
_TAKING_UP = 2.0  # time scales in which an arm leaves its swing
_LOWEST_UPRIGHT, _DEEPEST = 1.15, 0.33  # the heights of a target that need no stoop, and a full one
_SQUAT = (0.8, 1.4, 0.7)  # at a full stoop: the lean, the knees and the waist, in radians
_OVER_A_TABLE = 0.12  # of a full stoop
_SQUATTING = 8.0  # time scales, for a full stoop
_LOADING = 4.0  # time scales, to take up a crate's weight or to give it up
_FEELING = 0.7  # time scales: the lag with which a level force on the hands is taken in


@kernel
def stoop_to_reach(model: Record, obs: Record, memory: Record) -> Vector:
    """The lean, the bend of the knees and that of the waist. A quick stoop would make the body step."""
    depth = 0.0
    if _is_in_place(obs, memory) and obs.errand[Errand.TOUCH.value]:
        height = (obs.goal[2] + obs.trunk_height[0]) / model.leg_length
        depth = clamp((_LOWEST_UPRIGHT - height) / (_LOWEST_UPRIGHT - _DEEPEST), 0.0, 1.0) ** 0.7
    elif _is_in_place(obs, memory) and (obs.errand[Errand.GRIP.value] or obs.errand[Errand.DELIVER.value]):
        depth = _OVER_A_TABLE
    change = model.dt / (_SQUATTING * model.time_scale)
    memory.squat += clamp(depth - memory.squat, -change, change)
    return scale(_SQUAT, memory.squat)


@kernel
def brace_knees(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Bent legs are soft, so in a squat the knees must help the hips to shift the load between the feet."""
    if memory.is_stepping:
        return
    width = max(sole_position(model, 0)[1] - sole_position(model, 1)[1], 0.1 * model.leg_length)
    shift = params.standing_gain * model.mass * model.gravity * capture_offset(model, obs)[1] / width
    for leg in range(2):
        chain, pose = model.chain[leg], model.pose[leg]
        joint, lever = chain.joint[chain.knee], pose.anchor[chain.knee, 0] - pose.anchor[-1, 0]
        model.target[joint] -= side_sign(leg) * shift * lever / model.kp[joint]


@kernel
def take_up_load(model: Record, upper: Record, obs: Record, memory: Record) -> None:
    """Work out the force on the hands that the body is to expect, and lean against its level part.

    A crate's weight is taken up slowly, and not from the wrists, whose lag would keep it bouncing.
    """
    weight = upper.own_mass * model.gravity
    is_borne = obs.grip.all() and not (_is_hauled(obs) or _is_set_down(model, obs))
    change = model.dt / (_LOADING * model.time_scale)
    memory.burden = clamp(memory.burden + (change if is_borne else -change), 0.0, 1.0) * obs.grip.min()
    memory.hand_force[2] = -memory.burden * obs.crate_mass[0] * weight
    for axis in range(2):
        felt = weight * (obs.hand_force[axis] + obs.hand_force[3 + axis]) * _is_hauled(obs)
        memory.hand_force[axis] = lerp(
            memory.hand_force[axis], felt, model.dt / (_FEELING * model.time_scale)
        )
    # A level force on the hands tips the body as its own weight would from farther out.
    assign(model.com_offset, scale(vector(memory.hand_force), (obs.hands[2] + obs.trunk_height[0]) / weight))


@kernel
def borne_force(memory: Record) -> Vector:
    """The force on each hand that the arms and the waist take up in advance."""
    return (memory.hand_force[0] / 2, 0.0, memory.hand_force[2] / 2)


@kernel
def use_hands(model: Record, upper: Record, obs: Record, memory: Record) -> None:
    speed = (_LOADED_SPEED if obs.grip.all() else _FREE_SPEED) * model.leg_length / model.time_scale
    for arm in range(2):
        if memory.arm_use[arm] == 0:
            assign(memory.hand_goal[arm], hand_of(upper.chain[arm], upper.pose[arm]))
        is_used, goal = _hand_goal(model, obs, memory, arm)
        change = model.dt / (_TAKING_UP * model.time_scale)
        memory.arm_use[arm] = clamp(memory.arm_use[arm] + (change if is_used else -change), 0.0, 1.0)
        if memory.arm_use[arm] > 0:
            way = subtract(goal, vector(memory.hand_goal[arm]))
            share = min(speed * model.dt / max(norm(way), 1e-9), 1.0)
            assign(memory.hand_goal[arm], add(vector(memory.hand_goal[arm]), scale(way, share)))
            place_hand(
                model, upper, arm, vector(memory.hand_goal[arm]), borne_force(memory), memory.arm_use[arm]
            )


@kernel
def wants_grasp(model: Record, obs: Record, memory: Record) -> bool:
    """Both hands close together, and open once the table bears the crate."""
    if obs.errand[Errand.GRIP.value]:
        gaps = obs.hands - obs.handles
        return max(norm(vector(gaps)), norm(vector(gaps[3:]))) < 0.6 * GRASP_RANGE
    return obs.grip.all() and not (_is_set_down(model, obs) and memory.burden == 0)


@kernel
def _hand_goal(model: Record, obs: Record, memory: Record, arm: int) -> tuple[bool, Vector]:
    """Whether a hand has work, and where."""
    length, handle, is_in_place = model.leg_length, vector(obs.handles[3 * arm :]), _is_in_place(obs, memory)
    held = (_HELD[0] * length, side_sign(arm) * _half_span(obs, length), _HELD[2] * length)
    if obs.errand[Errand.TOUCH.value]:
        return is_in_place and arm == 1, vector(obs.goal)
    if obs.errand[Errand.GRIP.value]:
        return norm(vector(obs.goal)) < 1.5 * length, handle if is_in_place else held
    if not obs.grip.all():
        return obs.errand[Errand.DELIVER.value] > 0, held
    if _is_hauled(obs):
        return True, (_HAULING * length, lerp(handle[1], held[1], 0.5), handle[2])
    if memory.burden < 1:
        return True, handle
    if obs.errand[Errand.DELIVER.value] and is_in_place:
        place = add(handle, subtract(vector(obs.goal), vector(obs.crate)))
        height = place[2] - 0.03 * length if _is_over_its_place(model, obs) else place[2] + 0.1 * length
        return True, (min(place[0], _FARTHEST * length), held[1], height)
    return True, held


@kernel
def _half_span(obs: Record, length: float) -> float:
    if obs.crate_mass[0] == 0:
        return _HELD[1] * length
    return norm(subtract(vector(obs.handles), vector(obs.handles[3:]))) / 2


@kernel
def _is_hauled(obs: Record) -> bool:
    """Such a crate stands on the ground, with its handles far behind its middle."""
    return obs.grip.all() and obs.crate[0] - (obs.handles[0] + obs.handles[3]) / 2 > 0.3


@kernel
def _is_set_down(model: Record, obs: Record) -> bool:
    is_low = obs.crate[2] - obs.goal[2] < 0.015 * model.leg_length
    return obs.errand[Errand.DELIVER.value] > 0 and is_low and _is_over_its_place(model, obs)


@kernel
def _is_over_its_place(model: Record, obs: Record) -> bool:
    return obs.goal[0] - obs.crate[0] < 0.1 * model.leg_length and obs.is_there[0] > 0


@kernel
def _is_in_place(obs: Record, memory: Record) -> bool:
    return obs.is_there[0] > 0 and not memory.is_stepping
