"""The timing of `raibert`: the speed that it aims for, whether it steps, and which legs are in the air."""

import math

from ipgym.balance.pendulum import capture_point, natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import Vector, add, assign, clamp, ground_distance, norm, subtract, vector

from ..common.model import has_landed, sole_position, yaw_target
from .model import EVENLY, LEGS, home_of, middle_of

_EARLIEST_LANDING = 0.6  # of a swing
_SETTLED = 0.5  # strain
_FARTHEST_FOOT = 0.25  # leg lengths from its place, while standing
_WIDEST_TWIST = 0.3  # radians of heading error, while standing


@kernel
def follow_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Move toward the command, and integrate the speed error so that it is met exactly."""
    command = (
        clamp(obs.command[0], model.speed_range[0], model.speed_range[1]),
        clamp(obs.command[1], -model.fastest_sideways, model.fastest_sideways),
    )
    change = params.acceleration * model.dt
    for axis in range(2):
        memory.command[axis] += clamp(command[axis] - memory.command[axis], -change, change)
        error = clamp(memory.command[axis] - obs.com_velocity[axis], -params.trim_error, params.trim_error)
        trim = clamp(
            memory.speed_integral[axis] + params.trim_rate * error * model.dt,
            -params.trim_limit,
            params.trim_limit,
        )
        memory.speed_integral[axis] = 0.0 if _is_told_to_stand(obs) else trim
    turn = obs.command[2] + params.heading_gain * yaw_target(obs)
    turn = clamp(turn, -model.fastest_turn, model.fastest_turn)
    spin_up = change / norm(vector(model.home[0]))  # The feet accelerate no faster around the trunk.
    memory.command[2] += clamp(turn - memory.command[2], -spin_up, spin_up)


@kernel
def speed_error(obs: Record, memory: Record) -> Vector:
    """The velocity of the centre of mass, less the one to aim for."""
    return (
        obs.com_velocity[0] - memory.command[0] - memory.speed_integral[0],
        obs.com_velocity[1] - memory.command[1] - memory.speed_integral[1],
        0.0,
    )


@kernel
def advance_gait(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Turn the clock, and lift each leg at its own phase. The clock waits for a foot that is late."""
    _choose_mode(model, obs, memory, params)
    pace = abs(memory.command[0]) + 2 * abs(memory.command[1])  # Sideways, the legs have half the room.
    usual = max(params.stride_time - params.stride_time_speed * pace, params.stride_time / 2)
    upset = ground_distance(obs.com_velocity, memory.command) - params.calm_speed
    memory.haste = max(min(1 + params.hurry * upset, params.most_hurry), 1.0)
    memory.stride_time = usual / memory.haste

    is_waiting = False
    for leg in range(LEGS):
        if memory.is_swinging[leg]:
            _advance_swing(model, obs, memory, params, leg)
            is_waiting |= memory.is_swinging[leg] and memory.progress[leg] >= 1
    if memory.is_stepping and not is_waiting:
        for leg in range(LEGS):
            since_lift = model.dt - time_to_lift(model, memory, leg)
            if since_lift > 0 and not memory.is_swinging[leg]:
                memory.is_swinging[leg], memory.progress[leg] = True, since_lift / swing_time(memory, params)
        memory.phase = (memory.phase + model.dt / memory.stride_time) % 1


@kernel
def _advance_swing(model: Record, obs: Record, memory: Record, params: Record, leg: int) -> None:
    """A swing ends when its foot meets the ground, or is so late that the leg must thrust to find it."""
    memory.progress[leg] += model.dt / swing_time(memory, params)
    has_met_ground = memory.progress[leg] > _EARLIEST_LANDING and has_landed(obs, leg)
    if has_met_ground or memory.progress[leg] >= 1 + params.patience / memory.haste**2:
        memory.is_swinging[leg] = False
        assign(memory.footprint[leg], sole_position(model, leg))


@kernel
def time_to_lift(model: Record, memory: Record, leg: int) -> float:
    return (model.lift_phase[leg] - memory.phase) % 1 * memory.stride_time


@kernel
def swing_time(memory: Record, params: Record) -> float:
    return (1 - params.duty) * memory.stride_time


@kernel
def _choose_mode(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Stop lifting feet when all is calm, and start again for a command or a push."""
    if memory.is_stepping:
        is_slow = math.hypot(memory.command[0], memory.command[1]) < 1e-3
        memory.is_stepping = not (
            _is_told_to_stand(obs) and is_slow and _strain(model, obs, memory, params) < _SETTLED
        )
    elif not _is_told_to_stand(obs) or _strain(model, obs, memory, params) > 1:
        memory.is_stepping, memory.phase = True, model.lift_phase[_freest_leg(obs)]


@kernel
def _is_told_to_stand(obs: Record) -> bool:
    return norm(vector(obs.command)) < 1e-3


@kernel
def _freest_leg(obs: Record) -> int:
    freest = 0
    for leg in range(1, LEGS):
        if obs.foot_force[3 * leg + 2] < obs.foot_force[3 * freest + 2]:
            freest = leg
    return freest


@kernel
def _strain(model: Record, obs: Record, memory: Record, params: Record) -> float:
    """0 at rest on a square stance, and 1 where the capture point, a foot or the heading calls for a step."""
    middle = middle_of(memory, EVENLY)
    omega = natural_frequency(model.height, model.gravity)
    capture = capture_point(subtract(vector(model.com), middle), obs.com_velocity, omega)
    strain = abs(obs.heading_error[0]) / _WIDEST_TWIST
    for leg in range(LEGS):
        home = home_of(model, params, leg)
        astray = ground_distance(memory.footprint[leg], add(middle, home)) / (
            _FARTHEST_FOOT * model.leg_length
        )
        strain = max(strain, astray, capture[0] / home[0], capture[1] / home[1])
    return strain
