"""Gait timing for `raibert`: the ramped command, standing or stepping, and which legs are in swing."""

import math

from ipgym.balance.pendulum import capture_point, natural_frequency
from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import Vector, add, assign, clamp, norm, subtract, vector, xy_distance

from ..common.commands import is_zero_command, yaw_target
from ..common.model import has_landed, sole_position
from .model import EQUAL_WEIGHTS, LEGS, mean_footprint, nominal_foot

_EARLIEST_TOUCHDOWN = 0.6  # fraction of a swing before which contact is ignored
_SETTLED = 0.5  # the `_stance_error` under which it may stop stepping
_MAX_FOOT_ERROR = 0.25  # leg lengths from a foot's nominal position, while standing
_MAX_HEADING_ERROR = 0.3  # rad, while standing


@kernel
def ramp_command(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Ramp `memory.command` toward the env's, and integrate the speed error so that it is met exactly."""
    forward = clamp(obs.command[0], model.speed_range[0], model.speed_range[1])
    left = clamp(obs.command[1], -model.max_lateral_speed, model.max_lateral_speed)
    max_change, limit = params.acceleration * model.dt, params.trim_limit
    for axis, command in enumerate((forward, left)):
        memory.command[axis] += clamp(command - memory.command[axis], -max_change, max_change)
        error = clamp(memory.command[axis] - obs.com_velocity[axis], -params.trim_error, params.trim_error)
        integral = memory.error_integral[axis] + params.trim_rate * error * model.dt
        memory.error_integral[axis] = 0.0 if is_zero_command(obs) else clamp(integral, -limit, limit)

    yaw_rate = obs.command[2] + params.heading_gain * yaw_target(obs)
    yaw_rate = clamp(yaw_rate, -model.max_yaw_rate, model.max_yaw_rate)
    # The feet accelerate no faster around the trunk than along a straight line.
    max_yaw_change = max_change / norm(vector(model.nominal_feet[0]))
    memory.command[2] += clamp(yaw_rate - memory.command[2], -max_yaw_change, max_yaw_change)


@kernel
def speed_error(obs: Record, memory: Record) -> Vector:
    """The CoM's horizontal velocity minus the ramped command and its integral term, in m/s."""
    forward = obs.com_velocity[0] - memory.command[0] - memory.error_integral[0]
    return (forward, obs.com_velocity[1] - memory.command[1] - memory.error_integral[1], 0.0)


@kernel
def advance_gait(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Advance the gait's clock, and lift each leg at its own phase. The clock waits for a late foot.

    The stride shortens with the commanded speed, and again while the speed is far from the command.
    """
    _stand_or_step(model, obs, memory, params)
    speed = abs(memory.command[0]) + 2 * abs(memory.command[1])  # Sideways, the legs have half the room.
    nominal_time = max(params.stride_time - params.stride_time_speed * speed, params.stride_time / 2)
    disturbance = xy_distance(obs.com_velocity, memory.command) - params.calm_speed
    memory.speedup = max(min(1 + params.hurry * disturbance, params.most_hurry), 1.0)
    memory.stride_time = nominal_time / memory.speedup

    is_waiting = False
    for leg in range(LEGS):
        if memory.is_swinging[leg]:
            _advance_swing(model, obs, memory, params, leg)
            is_waiting |= memory.is_swinging[leg] and memory.swing_phase[leg] >= 1
    if memory.is_stepping and not is_waiting:
        for leg in range(LEGS):
            airtime = model.dt - time_to_lift(model, memory, leg)
            if airtime > 0 and not memory.is_swinging[leg]:
                memory.is_swinging[leg], memory.swing_phase[leg] = True, airtime / swing_time(memory, params)
        memory.phase = (memory.phase + model.dt / memory.stride_time) % 1


@kernel
def _advance_swing(model: Record, obs: Record, memory: Record, params: Record, leg: int) -> None:
    """Advance a leg's swing. It ends at touchdown, or when the foot is so late that the leg must thrust."""
    memory.swing_phase[leg] += model.dt / swing_time(memory, params)
    is_touchdown = memory.swing_phase[leg] > _EARLIEST_TOUCHDOWN and has_landed(obs, leg)
    if is_touchdown or memory.swing_phase[leg] >= 1 + params.patience / memory.speedup**2:
        memory.is_swinging[leg] = False
        assign(memory.footprint[leg], sole_position(model, leg))


@kernel
def time_to_lift(model: Record, memory: Record, leg: int) -> float:
    """The time until a leg's next lift-off, in s."""
    return (model.lift_phase[leg] - memory.phase) % 1 * memory.stride_time


@kernel
def swing_time(memory: Record, params: Record) -> float:
    """The duration of a swing at the present stride rate, in s."""
    return (1 - params.duty) * memory.stride_time


@kernel
def _stand_or_step(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Stop stepping once the command is zero and the stance has settled. Restart for a command or a push."""
    if memory.is_stepping:
        is_stopped = is_zero_command(obs) and math.hypot(memory.command[0], memory.command[1]) < 1e-3
        memory.is_stepping = not (is_stopped and _stance_error(model, obs, memory, params) < _SETTLED)
    elif not is_zero_command(obs) or _stance_error(model, obs, memory, params) > 1:
        least_loaded_leg = obs.foot_force[2::3].argmin()
        memory.is_stepping, memory.phase = True, model.lift_phase[least_loaded_leg]


@kernel
def _stance_error(model: Record, obs: Record, memory: Record, params: Record) -> float:
    """How near a standing robot is to needing a step.

    It is 0 at rest on a square stance, and 1 where the capture point (the DCM) reaches a foot's nominal
    position, or where a foot or the heading is at its largest allowed error.
    """
    centre = mean_footprint(memory, EQUAL_WEIGHTS)
    omega = natural_frequency(model.height, model.gravity)
    dcm = capture_point(subtract(vector(model.com), centre), obs.com_velocity, omega)
    error = abs(obs.heading_error[0]) / _MAX_HEADING_ERROR
    for leg in range(LEGS):
        foot = nominal_foot(model, params, leg)
        distance = xy_distance(memory.footprint[leg], add(centre, foot))
        foot_error = distance / (_MAX_FOOT_ERROR * model.leg_length)
        error = max(error, foot_error, dcm[0] / foot[0], dcm[1] / foot[1])
    return error
