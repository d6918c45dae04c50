"""The timing of `raibert`: the speed that it aims for, whether it steps, and which legs are in the air."""

import math

from ipgym.balance.pendulum import capture_point, natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import Vector, add, clamp, ground_distance, norm, put, subtract, vector

from .figure import has_landed, sole_of, turn_goal
from .raibert_figure import EVENLY, LEGS, home_of, middle_of

_EARLIEST_LANDING = 0.6  # of a swing
_SETTLED = 0.5  # strain
_FARTHEST_FOOT = 0.25  # leg lengths from its place, while standing
_WIDEST_TWIST = 0.3  # radians of heading error, while standing


@kernel
def follow_command(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """Move toward the command, and integrate the speed error so that it is met exactly."""
    command = (
        clamp(seen.command[0], figure.speed_range[0], figure.speed_range[1]),
        clamp(seen.command[1], -figure.fastest_sideways, figure.fastest_sideways),
    )
    change = p.acceleration * figure.period
    for axis in range(2):
        m.command[axis] += clamp(command[axis] - m.command[axis], -change, change)
        error = clamp(m.command[axis] - seen.com_velocity[axis], -p.trim_error, p.trim_error)
        trim = clamp(m.trim[axis] + p.trim_rate * error * figure.period, -p.trim_limit, p.trim_limit)
        m.trim[axis] = 0.0 if _is_told_to_stand(seen) else trim
    turn = seen.command[2] + p.heading_gain * turn_goal(seen)
    turn = clamp(turn, -figure.fastest_turn, figure.fastest_turn)
    spin_up = change / norm(vector(figure.home[0]))  # The feet accelerate no faster around the trunk.
    m.command[2] += clamp(turn - m.command[2], -spin_up, spin_up)


@kernel
def speed_error(seen: Record, m: Record) -> Vector:
    """The velocity of the centre of mass, less the one to aim for."""
    return (
        seen.com_velocity[0] - m.command[0] - m.trim[0],
        seen.com_velocity[1] - m.command[1] - m.trim[1],
        0.0,
    )


@kernel
def advance_gait(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """Turn the clock, and lift each leg at its own phase. The clock waits for a foot that is late."""
    _choose_mode(figure, seen, m, p)
    pace = abs(m.command[0]) + 2 * abs(m.command[1])  # Sideways, the legs have half the room.
    usual = max(p.stride_time - p.stride_time_speed * pace, p.stride_time / 2)
    upset = ground_distance(seen.com_velocity, m.command) - p.calm_speed
    m.haste = max(min(1 + p.hurry * upset, p.most_hurry), 1.0)
    m.stride_time = usual / m.haste

    is_waiting = False
    for leg in range(LEGS):
        if m.is_swinging[leg]:
            _advance_swing(figure, seen, m, p, leg)
            is_waiting |= m.is_swinging[leg] and m.progress[leg] >= 1
    if m.is_stepping and not is_waiting:
        for leg in range(LEGS):
            since_lift = figure.period - time_to_lift(figure, m, leg)
            if since_lift > 0 and not m.is_swinging[leg]:
                m.is_swinging[leg], m.progress[leg] = True, since_lift / swing_time(m, p)
        m.phase = (m.phase + figure.period / m.stride_time) % 1


@kernel
def _advance_swing(figure: Record, seen: Record, m: Record, p: Record, leg: int) -> None:
    """A swing ends when its foot meets the ground, or is so late that the leg must thrust to find it."""
    m.progress[leg] += figure.period / swing_time(m, p)
    has_met_ground = m.progress[leg] > _EARLIEST_LANDING and has_landed(seen, leg)
    if has_met_ground or m.progress[leg] >= 1 + p.patience / m.haste**2:
        m.is_swinging[leg] = False
        put(m.footprint[leg], sole_of(figure, leg))


@kernel
def time_to_lift(figure: Record, m: Record, leg: int) -> float:
    return (figure.lift_phase[leg] - m.phase) % 1 * m.stride_time


@kernel
def swing_time(m: Record, p: Record) -> float:
    return (1 - p.duty) * m.stride_time


@kernel
def _choose_mode(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """Stop lifting feet when all is calm, and start again for a command or a push."""
    if m.is_stepping:
        is_slow = math.hypot(m.command[0], m.command[1]) < 1e-3
        m.is_stepping = not (_is_told_to_stand(seen) and is_slow and _strain(figure, seen, m, p) < _SETTLED)
    elif not _is_told_to_stand(seen) or _strain(figure, seen, m, p) > 1:
        m.is_stepping, m.phase = True, figure.lift_phase[_freest_leg(seen)]


@kernel
def _is_told_to_stand(seen: Record) -> bool:
    return norm(vector(seen.command)) < 1e-3


@kernel
def _freest_leg(seen: Record) -> int:
    freest = 0
    for leg in range(1, LEGS):
        if seen.foot_force[3 * leg + 2] < seen.foot_force[3 * freest + 2]:
            freest = leg
    return freest


@kernel
def _strain(figure: Record, seen: Record, m: Record, p: Record) -> float:
    """0 at rest on a square stance, and 1 where the capture point, a foot or the heading calls for a step."""
    middle = middle_of(m, EVENLY)
    omega = natural_frequency(figure.height, figure.gravity)
    capture = capture_point(subtract(vector(figure.com), middle), seen.com_velocity, omega)
    strain = abs(seen.heading_error[0]) / _WIDEST_TWIST
    for leg in range(LEGS):
        home = home_of(figure, p, leg)
        astray = ground_distance(m.footprint[leg], add(middle, home)) / (_FARTHEST_FOOT * figure.leg_length)
        strain = max(strain, astray, capture[0] / home[0], capture[1] / home[1])
    return strain
