"""What the hands do for each errand, and how the body stoops to let them. Lengths are in leg lengths."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import Vector, add, clamp, mix, norm, put, scale, subtract, vector
from ipgym.envs.skills.hands import GRASP_RANGE
from ipgym.envs.skills.state import Errand

from ..coros_stance import capture_offset
from ..figure import outward, sole_of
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
def stoop_to_reach(figure: Record, seen: Record, m: Record) -> Vector:
    """The lean, the bend of the knees and that of the waist. A quick stoop would make the body step."""
    depth = 0.0
    if _is_in_place(seen, m) and seen.errand[Errand.TOUCH.value]:
        height = (seen.goal[2] + seen.trunk_height[0]) / figure.leg_length
        depth = clamp((_LOWEST_UPRIGHT - height) / (_LOWEST_UPRIGHT - _DEEPEST), 0.0, 1.0) ** 0.7
    elif _is_in_place(seen, m) and (seen.errand[Errand.GRIP.value] or seen.errand[Errand.DELIVER.value]):
        depth = _OVER_A_TABLE
    change = figure.period / (_SQUATTING * figure.time_scale)
    m.squat += clamp(depth - m.squat, -change, change)
    return scale(_SQUAT, m.squat)


@kernel
def brace_knees(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """Bent legs are soft, so in a squat the knees must help the hips to shift the load between the feet."""
    if m.is_stepping:
        return
    width = max(sole_of(figure, 0)[1] - sole_of(figure, 1)[1], 0.1 * figure.leg_length)
    shift = p.standing_gain * figure.mass * figure.gravity * capture_offset(figure, seen)[1] / width
    for leg in range(2):
        chain, pose = figure.chain[leg], figure.pose[leg]
        joint, lever = chain.joint[chain.knee], pose.anchor[chain.knee, 0] - pose.anchor[-1, 0]
        figure.target[joint] -= outward(leg) * shift * lever / figure.kp[joint]


@kernel
def take_up_load(figure: Record, upper: Record, seen: Record, m: Record) -> None:
    """Work out the force on the hands that the body is to expect, and lean against its level part.

    A crate's weight is taken up slowly, and not from the wrists, whose lag would keep it bouncing.
    """
    weight = upper.own_mass * figure.gravity
    is_borne = seen.grip.all() and not (_is_hauled(seen) or _is_set_down(figure, seen))
    change = figure.period / (_LOADING * figure.time_scale)
    m.burden = clamp(m.burden + (change if is_borne else -change), 0.0, 1.0) * seen.grip.min()
    m.hand_force[2] = -m.burden * seen.crate_mass[0] * weight
    for axis in range(2):
        felt = weight * (seen.hand_force[axis] + seen.hand_force[3 + axis]) * _is_hauled(seen)
        m.hand_force[axis] = mix(m.hand_force[axis], felt, figure.period / (_FEELING * figure.time_scale))
    # A level force on the hands tips the body as its own weight would from farther out.
    put(figure.shove, scale(vector(m.hand_force), (seen.hands[2] + seen.trunk_height[0]) / weight))


@kernel
def borne_force(m: Record) -> Vector:
    """The force on each hand that the arms and the waist take up in advance."""
    return (m.hand_force[0] / 2, 0.0, m.hand_force[2] / 2)


@kernel
def use_hands(figure: Record, upper: Record, seen: Record, m: Record) -> None:
    speed = (_LOADED_SPEED if seen.grip.all() else _FREE_SPEED) * figure.leg_length / figure.time_scale
    for arm in range(2):
        if m.arm_use[arm] == 0:
            put(m.hand_goal[arm], hand_of(upper.chain[arm], upper.pose[arm]))
        is_used, goal = _hand_goal(figure, seen, m, arm)
        change = figure.period / (_TAKING_UP * figure.time_scale)
        m.arm_use[arm] = clamp(m.arm_use[arm] + (change if is_used else -change), 0.0, 1.0)
        if m.arm_use[arm] > 0:
            way = subtract(goal, vector(m.hand_goal[arm]))
            share = min(speed * figure.period / max(norm(way), 1e-9), 1.0)
            put(m.hand_goal[arm], add(vector(m.hand_goal[arm]), scale(way, share)))
            place_hand(figure, upper, arm, vector(m.hand_goal[arm]), borne_force(m), m.arm_use[arm])


@kernel
def wants_grasp(figure: Record, seen: Record, m: Record) -> bool:
    """Both hands close together, and open once the table bears the crate."""
    if seen.errand[Errand.GRIP.value]:
        gaps = seen.hands - seen.handles
        return max(norm(vector(gaps)), norm(vector(gaps[3:]))) < 0.6 * GRASP_RANGE
    return seen.grip.all() and not (_is_set_down(figure, seen) and m.burden == 0)


@kernel
def _hand_goal(figure: Record, seen: Record, m: Record, arm: int) -> tuple[bool, Vector]:
    """Whether a hand has work, and where."""
    length, handle, is_in_place = figure.leg_length, vector(seen.handles[3 * arm :]), _is_in_place(seen, m)
    held = (_HELD[0] * length, outward(arm) * _half_span(seen, length), _HELD[2] * length)
    if seen.errand[Errand.TOUCH.value]:
        return is_in_place and arm == 1, vector(seen.goal)
    if seen.errand[Errand.GRIP.value]:
        return norm(vector(seen.goal)) < 1.5 * length, handle if is_in_place else held
    if not seen.grip.all():
        return seen.errand[Errand.DELIVER.value] > 0, held
    if _is_hauled(seen):
        return True, (_HAULING * length, mix(handle[1], held[1], 0.5), handle[2])
    if m.burden < 1:
        return True, handle
    if seen.errand[Errand.DELIVER.value] and is_in_place:
        place = add(handle, subtract(vector(seen.goal), vector(seen.crate)))
        height = place[2] - 0.03 * length if _is_over_its_place(figure, seen) else place[2] + 0.1 * length
        return True, (min(place[0], _FARTHEST * length), held[1], height)
    return True, held


@kernel
def _half_span(seen: Record, length: float) -> float:
    if seen.crate_mass[0] == 0:
        return _HELD[1] * length
    return norm(subtract(vector(seen.handles), vector(seen.handles[3:]))) / 2


@kernel
def _is_hauled(seen: Record) -> bool:
    """Such a crate stands on the ground, with its handles far behind its middle."""
    return seen.grip.all() and seen.crate[0] - (seen.handles[0] + seen.handles[3]) / 2 > 0.3


@kernel
def _is_set_down(figure: Record, seen: Record) -> bool:
    is_low = seen.crate[2] - seen.goal[2] < 0.015 * figure.leg_length
    return seen.errand[Errand.DELIVER.value] > 0 and is_low and _is_over_its_place(figure, seen)


@kernel
def _is_over_its_place(figure: Record, seen: Record) -> bool:
    return seen.goal[0] - seen.crate[0] < 0.1 * figure.leg_length and seen.is_there[0] > 0


@kernel
def _is_in_place(seen: Record, m: Record) -> bool:
    return seen.is_there[0] > 0 and not m.is_stepping
