"""The observation and reward terms that a skill adds."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import Vector, assign, clamp, scale, subtract, vector
from ipgym.envs.tasks.skills.errands import hand_gap
from ipgym.envs.tasks.skills.state import Errand
from ipgym.envs.terms.reward_terms import near
from ipgym.simulation.state import Field

SIGHT = 4.0
"""How far off a bar or a flight of stairs is seen. One that is farther, or absent, is shown this far off."""
_BEHIND = 0.8  # metres: a bar is shown until it is this far behind the hips

SKILL_TERMS = {
    "errand": Field((len(Errand),), f"1 for the present one of: {', '.join(e.name.lower() for e in Errand)}"),
    "goal": Field((3,), "what it is aimed at, from between the hips, m"),
    "is_there": Field((1,), "1 once the command has led the body to where it can be done"),
    "hands": Field((2, 3), "from between the hips, m"),
    "hand_force": Field((2, 3), "on each hand, in body weights"),
    "grip": Field((2,), "1 for a hand that holds its handle"),
    "crate": Field((3,), "its centre from between the hips, m; 0 for none, as in the next two"),
    "handles": Field((2, 3), "from between the hips, m"),
    "crate_mass": Field((1,), "in body masses"),
    "lane": Field((2,), "how far to its left the hips are, m, and the heading from its own, rad"),
    "bars": Field((2, 2), "the next two: how far along the lane, and how high their middles are, m"),
    "stairs": Field((4,), "how far along the lane the first riser is, the rise, the tread, and the count"),
}

SKILL_WEIGHTS = {"progress": 4.0, "hand_approach": 1.0, "foul": 2.0}

SKILL_OVERRULES = {"gait": 0.0, "swing_height": 0.0, "height": 0.0, "upright": 0.1, "upper_body": 0.0}
"""The usual terms that would fight a stoop, a reach or a high step."""


@kernel
def observe_skills(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state, out = states[i], terms[i]
        out.errand.fill(0)
        out.errand[state.errand] = 1
        assign(out.goal, scale(_from_hips(state, state.goal_position), state.errand != Errand.REST.value))
        out.is_there[0] = state.is_there
        _observe_hands(state, body, out)
        _observe_lane(state, out)


@kernel
def _observe_hands(state: Record, body: Record, out: Record) -> None:
    has_crate = state.crate_mass > 0
    for hand in range(2):
        assign(out.hands[hand], _from_hips(state, state.hand_position[hand]))
        force = to_heading_frame(state.facing, vector(state.hand_force[hand]))
        assign(out.hand_force[hand], scale(force, 1 / (body.mass * body.gravity)))
        assign(out.handles[hand], scale(_from_hips(state, state.handle_position[hand]), has_crate))
    assign(out.grip, state.grip)
    assign(out.crate, scale(_from_hips(state, state.crate_position), has_crate))
    out.crate_mass[0] = state.crate_mass / body.mass


@kernel
def _observe_lane(state: Record, out: Record) -> None:
    x, y, _ = vector(state.trunk_position)
    assign(out.lane, (y, state.trunk_angles[2]))
    for shown in out.bars:
        assign(shown, (SIGHT, 0.0))
    count = 0
    for bar in state.bars:
        if bar[1] > 0 and -_BEHIND < bar[0] - x < SIGHT and count < len(out.bars):
            assign(out.bars[count], (bar[0] - x, bar[1]))
            count += 1
    assign(out.stairs, state.stairs)
    out.stairs[0] = clamp(state.stairs[0] - x, -2 * SIGHT, SIGHT) if state.stairs[3] else SIGHT


@kernel
def _from_hips(state: Record, point: Vector) -> Vector:
    return to_heading_frame(state.facing, subtract(vector(point), vector(state.trunk_position)))


@kernel
def score_skills(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    for i in range(len(states)):
        if env_mask[i]:
            terms[i].progress = progress(states[i])
            terms[i].hand_approach = hand_approach(states[i])
            terms[i].foul = foul(states[i])


@kernel
def progress(state: Record) -> float:
    """Bonus: the share of the errands that are done."""
    return state.errands_done / (state.errands != Errand.REST.value).sum()


@kernel
def hand_approach(state: Record) -> float:
    """Bonus: the hands are near the target or the handles, while those are to be touched or gripped."""
    return near(hand_gap(state), 0.2) if state.errand in (Errand.TOUCH.value, Errand.GRIP.value) else 0.0


@kernel
def foul(state: Record) -> float:
    """Cost: the body has touched a bar or left the lane. It lasts for the rest of the episode."""
    return -1.0 if state.is_fouled else 0.0
