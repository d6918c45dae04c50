"""The observation and reward terms that a skill adds."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import Vector, assign, clamp, scale, subtract, vector
from ipgym.envs.tasks.skills.errands import hand_distance
from ipgym.envs.tasks.skills.state import Errand
from ipgym.envs.terms.extra_terms import ExtraTerms
from ipgym.envs.terms.reward_terms import near
from ipgym.simulation.state import Field

SIGHT = 4.0
"""How far off bars and stairs are seen, in m. One that is farther, or absent, is shown at this distance."""
_SIGHT_BEHIND = 0.8  # metres: a bar is shown until it is this far behind the hips

SKILL_TERMS = {
    "errand": Field((len(Errand),), f"1 for the present one of: {', '.join(e.name.lower() for e in Errand)}"),
    "goal": Field((3,), "the errand's goal, from between the hips, m"),
    "is_there": Field((1,), "1 once the command has led the robot to where it can do the errand"),
    "hands": Field((2, 3), "their positions, from between the hips, m"),
    "hand_force": Field((2, 3), "the force on each hand, in robot weights"),
    "grip": Field((2,), "1 for a hand that holds its handle"),
    "crate": Field((3,), "its centre from between the hips, m; this and the next two are 0 with no crate"),
    "handles": Field((2, 3), "their positions, from between the hips, m"),
    "crate_mass": Field((1,), "as a fraction of the robot's mass"),
    "lane": Field((2,), "the hips' offset to the left of the lane, m, and the heading from the lane's, rad"),
    "bars": Field((2, 2), "the next two: the distance along the lane, and the height of the middle, m"),
    "stairs": Field((4,), "the distance to the first riser, the rise and the tread, m; the number of steps"),
}

SKILL_WEIGHTS = {"progress": 4.0, "hand_approach": 1.0, "foul": 2.0}


@kernel(nogil=True)
def observe_skills(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    """Write the terms of `SKILL_TERMS`."""
    robot = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state, out = states[i], terms[i]
        out.errand.fill(0)
        out.errand[state.errand] = 1
        assign(out.goal, scale(_from_hips(state, state.goal_position), state.errand != Errand.REST.value))
        out.is_there[0] = state.is_there
        _observe_hands(state, robot, out)
        _observe_lane(state, out)


@kernel
def _observe_hands(state: Record, robot: Record, out: Record) -> None:
    has_crate = state.crate_mass > 0
    for hand in range(2):
        assign(out.hands[hand], _from_hips(state, state.hand_position[hand]))
        force = to_heading_frame(state.facing, vector(state.hand_force[hand]))
        assign(out.hand_force[hand], scale(force, 1 / (robot.mass * robot.gravity)))
        assign(out.handles[hand], scale(_from_hips(state, state.handle_position[hand]), has_crate))
    assign(out.grip, state.grip)
    assign(out.crate, scale(_from_hips(state, state.crate_position), has_crate))
    out.crate_mass[0] = state.crate_mass / robot.mass


@kernel
def _observe_lane(state: Record, out: Record) -> None:
    x, y, _ = vector(state.trunk_position)
    assign(out.lane, (y, state.trunk_angles[2]))
    for shown in out.bars:
        assign(shown, (SIGHT, 0.0))
    count = 0
    for bar in state.bars:
        if bar[1] > 0 and -_SIGHT_BEHIND < bar[0] - x < SIGHT and count < len(out.bars):
            assign(out.bars[count], (bar[0] - x, bar[1]))
            count += 1
    assign(out.stairs, state.stairs)
    out.stairs[0] = clamp(state.stairs[0] - x, -2 * SIGHT, SIGHT) if state.stairs[3] else SIGHT


@kernel
def _from_hips(state: Record, point: Vector) -> Vector:
    """A point relative to the middle of the hips, in the heading frame."""
    return to_heading_frame(state.facing, subtract(vector(point), vector(state.trunk_position)))


@kernel(nogil=True)
def score_skills(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    """Write the terms of `SKILL_WEIGHTS`, without their weights."""
    for i in range(len(states)):
        if env_mask[i]:
            terms[i].progress = progress(states[i])
            terms[i].hand_approach = hand_approach(states[i])
            terms[i].foul = foul(states[i])


@kernel
def progress(state: Record) -> float:
    """Bonus: the fraction of the errands that are done."""
    return state.errands_done / (state.errands != Errand.REST.value).sum()


@kernel
def hand_approach(state: Record) -> float:
    """Bonus: the hands are near the target or the handles, while those are to be touched or gripped."""
    return near(hand_distance(state), 0.2) if state.errand in (Errand.TOUCH.value, Errand.GRIP.value) else 0.0


@kernel
def foul(state: Record) -> float:
    """Cost: the robot has touched a bar or left the lane. It lasts for the rest of the episode."""
    return -1.0 if state.is_fouled else 0.0


# At their default weights, these would fight a stoop, a reach or a high step.
_OVERRIDES = {"gait": 0.0, "swing_height": 0.0, "height": 0.0, "upright": 0.1, "upper_body": 0.0}

SKILL_EXTRAS = ExtraTerms(SKILL_TERMS, observe_skills, SKILL_WEIGHTS, score_skills, _OVERRIDES)
