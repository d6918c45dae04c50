"""The observation and reward terms that a task with footholds adds."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import along
from ipgym.core.vectors import Vector, ground_distance, mix, put, smoothstep, subtract, wrap_angle
from ipgym.envs.footholds import SHOWN, foothold_at
from ipgym.envs.reward_terms import SWING_SHARE, near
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
def observe_footholds(states: Array, boxed: Boxed, terms: Array, rows: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if not rows[i]:
            continue
        s, out = states[i], terms[i]
        for k in range(SHOWN):
            place = foothold_at(s, k)
            forward, left, _ = along(s.facing, subtract(place, s.trunk_position))
            put(out.footholds[k], (forward, left, wrap_angle(place[2] - s.trunk_angles[2])))
        out.foothold_side[0] = 1 - 2 * s.foothold_leg if s.foothold_count else 0
        put(
            out.foothold_offset, along(s.facing, subtract(foothold_at(s, 0), s.foot_position[s.foothold_leg]))
        )
        for leg in range(2):
            wanted = _path_point(s, body, leg)
            put(out.foot_path[leg], along(s.facing, subtract(wanted, s.trunk_position)))
            put(out.foot_path_offset[leg], along(s.facing, subtract(wanted, s.foot_position[leg])))


@kernel
def _path_point(s: Record, body: Record, leg: int) -> Vector:
    """A foot stays on its last foothold until it is due, and then moves smoothly over the clock's swing."""
    phase = (s.clock + body.foot_phase[leg]) % 1.0
    share = smoothstep(phase / SWING_SHARE) if leg == s.foothold_leg and phase < _LATE else 0.0
    start, end = s.last_footholds[leg], foothold_at(s, 0)
    return (mix(start[0], end[0], share), mix(start[1], end[1], share), 0.0)


@kernel
def score_footholds(states: Array, boxed: Boxed, terms: Array, rows: Array) -> None:
    body = boxed[()]
    for i in range(len(states)):
        if rows[i]:
            terms[i].foothold = foothold(states[i], body)
            terms[i].foothold_approach = foothold_approach(states[i], body)
            terms[i].arrival = arrival(states[i])


@kernel
def foothold(s: Record, body: Record) -> float:
    """Bonus: the last foot landed on its foothold. It lasts until the next lands, or for a usual step."""
    is_fresh = s.time - s.landing_time < body.usual_step_time
    return near(s.foothold_miss, 0.06 * body.leg_length) if is_fresh else 0.0


@kernel
def foothold_approach(s: Record, body: Record) -> float:
    """Bonus: the next foot travels from its last foothold to its next as the gait clock runs."""
    if s.foothold_count == 0:
        return 0.0
    wanted = _path_point(s, body, s.foothold_leg)
    return near(ground_distance(s.foot_position[s.foothold_leg], wanted), 0.1 * body.leg_length)


@kernel
def arrival(s: Record) -> float:
    """Bonus: being at the goal of `Navigate`."""
    return 1.0 if s.arrived else 0.0
