"""The observation and reward terms that a task with footholds adds."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import Vector, assign, ground_distance, lerp, smoothstep, subtract, wrap_angle
from ipgym.envs.tasks.footholds import SHOWN, foothold_at
from ipgym.envs.terms.reward_terms import SWING_SHARE, near
from ipgym.simulation.state import Field

FOOTHOLD_TERMS = {
    "footholds": Field((SHOWN, 3), "forward and leftward from between the hips, m, and the heading, rad"),
    "foothold_side": Field((1,), "whose the first one is: 1 the left foot's, -1 the right's; 0 to stand"),
    "foothold_offset": Field((2,), "from that foot's sole to it, m"),
    "foot_path": Field(
        ("feet", 2), "where the gait clock wants each sole on its way, from between the hips, m"
    ),
    "foot_path_offset": Field(("feet", 2), "the same from each sole, m"),
}

FOOTHOLD_WEIGHTS = {"foothold": 2.0, "foothold_approach": 1.5, "arrival": 4.0}

OVERRULED_WEIGHTS = {"velocity": 0.7, "foot_placement": 0.0, "orbital_energy": 0.0}
"""The usual terms that would pull a foot elsewhere."""

_LATE = 0.7  # of a stride from the start of a swing: until then a foot that has not landed is late, not early


@kernel
def observe_footholds(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state, out = states[i], terms[i]
        for k in range(SHOWN):
            place = foothold_at(state, k)
            forward, left, _ = to_heading_frame(state.facing, subtract(place, state.trunk_position))
            assign(out.footholds[k], (forward, left, wrap_angle(place[2] - state.trunk_angles[2])))
        out.foothold_side[0] = 1 - 2 * state.foothold_leg if state.foothold_count else 0
        assign(
            out.foothold_offset,
            to_heading_frame(
                state.facing, subtract(foothold_at(state, 0), state.foot_position[state.foothold_leg])
            ),
        )
        for leg in range(2):
            wanted = _path_point(state, body, leg)
            assign(out.foot_path[leg], to_heading_frame(state.facing, subtract(wanted, state.trunk_position)))
            assign(
                out.foot_path_offset[leg],
                to_heading_frame(state.facing, subtract(wanted, state.foot_position[leg])),
            )


@kernel
def _path_point(state: Record, body: Record, leg: int) -> Vector:
    """A foot stays on its last foothold until it is due, and then moves smoothly over the clock's swing."""
    phase = (state.clock + body.foot_phase[leg]) % 1.0
    share = smoothstep(phase / SWING_SHARE) if leg == state.foothold_leg and phase < _LATE else 0.0
    start, end = state.last_footholds[leg], foothold_at(state, 0)
    return (lerp(start[0], end[0], share), lerp(start[1], end[1], share), 0.0)


@kernel
def score_footholds(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if env_mask[i]:
            terms[i].foothold = foothold(states[i], body)
            terms[i].foothold_approach = foothold_approach(states[i], body)
            terms[i].arrival = arrival(states[i])


@kernel
def foothold(state: Record, body: Record) -> float:
    """Bonus: the last foot landed on its foothold. It lasts until the next lands, or for a usual step."""
    is_fresh = state.time - state.landing_time < body.usual_step_time
    return near(state.foothold_miss, 0.06 * body.leg_length) if is_fresh else 0.0


@kernel
def foothold_approach(state: Record, body: Record) -> float:
    """Bonus: the next foot travels from its last foothold to its next as the gait clock runs."""
    if state.foothold_count == 0:
        return 0.0
    wanted = _path_point(state, body, state.foothold_leg)
    return near(ground_distance(state.foot_position[state.foothold_leg], wanted), 0.1 * body.leg_length)


@kernel
def arrival(state: Record) -> float:
    """Bonus: being at the goal of `Navigate`."""
    return 1.0 if state.arrived else 0.0
