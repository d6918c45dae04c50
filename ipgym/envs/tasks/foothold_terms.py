"""The observation and reward terms that a task with footholds adds."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import to_heading_frame
from ipgym.core.vectors import Vector, assign, lerp, smoothstep, subtract, wrap_angle, xy_distance
from ipgym.envs.tasks.footholds import VISIBLE_FOOTHOLDS, foothold_at
from ipgym.envs.terms.extra_terms import ExtraTerms
from ipgym.envs.terms.reward_terms import SWING_SHARE, near
from ipgym.simulation.state import Field

FOOTHOLD_TERMS = {
    "footholds": Field((VISIBLE_FOOTHOLDS, 3), "forward and leftward from the hips, m, and heading, rad"),
    "foothold_side": Field((1,), "the foot of the first one: 1 left, -1 right; 0 to stand"),
    "foothold_offset": Field((2,), "from that foot's sole to its foothold, m"),
    "foot_path": Field(("feet", 2), "where the gait clock wants each sole now, from the hips, m"),
    "foot_path_offset": Field(("feet", 2), "the same points, from each sole, m"),
}

FOOTHOLD_WEIGHTS = {"foothold": 2.0, "foothold_approach": 1.5, "arrival": 4.0}

_LATE = 0.7  # of a stride from the start of a swing: until then a foot that has not landed is late, not early


@kernel(nogil=True)
def observe_footholds(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    """Write the terms of `FOOTHOLD_TERMS`, in the heading frame."""
    robot = boxed[()]
    for i in range(len(states)):
        if not env_mask[i]:
            continue
        state, out = states[i], terms[i]
        for k in range(VISIBLE_FOOTHOLDS):
            target = foothold_at(state, k)
            forward, left, _ = to_heading_frame(state.facing, subtract(target, state.trunk_position))
            assign(out.footholds[k], (forward, left, wrap_angle(target[2] - state.trunk_angles[2])))
        out.foothold_side[0] = 1 - 2 * state.foothold_leg if state.foothold_count else 0
        offset = subtract(foothold_at(state, 0), state.foot_position[state.foothold_leg])
        assign(out.foothold_offset, to_heading_frame(state.facing, offset))
        for leg in range(2):
            wanted = _foot_path_point(state, robot, leg)
            assign(out.foot_path[leg], to_heading_frame(state.facing, subtract(wanted, state.trunk_position)))
            offset = subtract(wanted, state.foot_position[leg])
            assign(out.foot_path_offset[leg], to_heading_frame(state.facing, offset))


@kernel
def _foot_path_point(state: Record, robot: Record, leg: int) -> Vector:
    """Where a sole should be now: on its last foothold, or moving smoothly to the next during its swing."""
    phase = (state.clock + robot.foot_phase[leg]) % 1.0
    progress = smoothstep(phase / SWING_SHARE) if leg == state.foothold_leg and phase < _LATE else 0.0
    start, end = state.last_footholds[leg], foothold_at(state, 0)
    return (lerp(start[0], end[0], progress), lerp(start[1], end[1], progress), 0.0)


@kernel(nogil=True)
def score_footholds(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    """Write the terms of `FOOTHOLD_WEIGHTS`, without their weights."""
    robot = boxed[()]
    for i in range(len(states)):
        if env_mask[i]:
            terms[i].foothold = foothold(states[i], robot)
            terms[i].foothold_approach = foothold_approach(states[i], robot)
            terms[i].arrival = arrival(states[i])


@kernel
def foothold(state: Record, robot: Record) -> float:
    """Bonus: the last foot landed on its foothold. It lasts until the next lands, or for a nominal step."""
    is_fresh = state.time - state.landing_time < robot.usual_step_time
    return near(state.foothold_miss, 0.06 * robot.leg_length) if is_fresh else 0.0


@kernel
def foothold_approach(state: Record, robot: Record) -> float:
    """Bonus: the next foot travels from its last foothold to its next as the gait clock runs."""
    if state.foothold_count == 0:
        return 0.0
    wanted = _foot_path_point(state, robot, state.foothold_leg)
    return near(xy_distance(state.foot_position[state.foothold_leg], wanted), 0.1 * robot.leg_length)


@kernel
def arrival(state: Record) -> float:
    """Bonus: being at the goal of `Navigate`."""
    return 1.0 if state.arrived else 0.0


# At their default weights, these would pull a foot away from its foothold.
_OVERRIDES = {"velocity": 0.7, "foot_placement": 0.0, "orbital_energy": 0.0}

FOOTHOLD_EXTRAS = ExtraTerms(FOOTHOLD_TERMS, observe_footholds, FOOTHOLD_WEIGHTS, score_footholds, _OVERRIDES)
