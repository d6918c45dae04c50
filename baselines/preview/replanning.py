"""Keeping the footstep plan of `preview` up to date: leg odometry, new commands, and step adjustment.

Step adjustment moves the next footstep, and brings it sooner, for a DCM error that the ankles cannot correct.
"""

import cmath
import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp

from ..common.commands import yaw_target
from ..common.model import min_step_width, side_sign, sole_position
from .footsteps import NEXT, PREVIOUS, STANCE, is_single_support, plan_ahead, shift_future_footsteps
from .geometry import clamp_to_box, foot_heading, horizontal, to_local

_MAX_LATERAL_SPEED = 0.35  # of the highest forward speed
_MAX_YAW_RATE = 0.8  # of what the feet allow: the rest is for catching up with the heading


@kernel
def localise(model: Record, memory: Record, params: Record) -> None:
    """Leg odometry: locate the robot in the plan's frame, from the foot that the plan loads more."""
    step = memory.steps[PREVIOUS if memory.phase < params.transfer / 2 else STANCE]
    memory.heading = to_local(step.heading, foot_heading(model, step.leg))
    memory.pelvis = step.position - horizontal(sole_position(model, step.leg)) * memory.heading
    memory.com = to_plan_frame(memory, horizontal(model.com))
    if not is_single_support(memory, params):
        sole = horizontal(sole_position(model, memory.steps[PREVIOUS].leg))
        memory.swing_foot, memory.swing_velocity = to_plan_frame(memory, sole), 0j


@kernel
def to_plan_frame(memory: Record, point: complex) -> complex:
    """A point of the robot's heading frame, in the frame of the footstep plan."""
    return memory.pelvis + point * memory.heading


@kernel
def replan(model: Record, omega: float, obs: Record, memory: Record, params: Record, error: complex) -> None:
    """Start the next footstep if it is due, or else adjust it for the DCM `error` (m).

    A standing robot starts to step when that error is large. `omega` is the cart's natural frequency (1/s).
    """
    is_standing = not memory.steps[NEXT].is_step
    tolerated = clamp_to_box(error, memory.heading, params.standing_length, params.standing_width)
    if is_standing and abs(error - tolerated) > 1e-9:
        _start_footstep(model, obs, memory, params)
        # The foot on the side of the fall must go first. If it is not its turn, it is at the next call.
        if side_sign(memory.steps[NEXT].leg) * to_local(error, memory.heading).imag >= 0:
            memory.steps[NEXT].is_step = memory.steps[NEXT + 1].is_step = True
    elif _is_footstep_over(memory, params):
        _start_footstep(model, obs, memory, params)
    else:
        if memory.phase < params.transfer / 2:
            _record_touchdown(model, memory)
        if not is_standing:
            _adjust_step(model, omega, memory, params, error)


@kernel
def _is_footstep_over(memory: Record, params: Record) -> bool:
    """Whether the STANCE footstep's time is up. Standing cuts it short, so that a command soon acts."""
    will_step = memory.steps[NEXT].is_step or memory.steps[NEXT + 1].is_step
    return memory.phase >= (1.0 if will_step else params.transfer)


@kernel
def _start_footstep(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Advance the queue. The new NEXT footstep stays as it was, and the rest are planned for the command."""
    memory.phase, memory.adjustment = max(memory.phase - 1, 0.0) % 1, 0j
    for k in range(len(memory.steps) - 1):
        memory.steps[k] = memory.steps[k + 1]
    _record_touchdown(model, memory)

    max_lateral = _MAX_LATERAL_SPEED * model.speed_range[1]
    max_yaw_rate = _MAX_YAW_RATE * (params.toe_in + params.toe_out) / (2 * params.step_time)
    forward = clamp(obs.command[0], model.speed_range[0], model.speed_range[1])
    velocity = complex(forward, clamp(obs.command[1], -max_lateral, max_lateral))
    heading = memory.heading * cmath.rect(1.0, yaw_target(obs))
    plan_ahead(memory.steps, params, velocity, heading, clamp(obs.command[2], -max_yaw_rate, max_yaw_rate))


@kernel
def _record_touchdown(model: Record, memory: Record) -> None:
    """Move the STANCE footstep to where its foot really is."""
    stance = memory.steps[STANCE]
    stance.position = to_plan_frame(memory, horizontal(sole_position(model, stance.leg)))
    stance.heading = memory.heading * foot_heading(model, stance.leg)
    shift_future_footsteps(memory.steps, 0j)


@kernel
def _adjust_step(model: Record, omega: float, memory: Record, params: Record, error: complex) -> None:
    """Move the NEXT footstep by the DCM `error` that the ankle cannot correct, and bring it sooner.

    The error grows as exp(omega t) until the weight is on that footstep.
    """
    stance, step = memory.steps[STANCE], memory.steps[NEXT]
    time_left = (1 - memory.phase) * stance.duration
    if time_left < params.commitment:
        return
    growth = math.exp(omega * (time_left + params.transfer * step.duration / 2))
    total_error = error + memory.adjustment * (1 / growth)  # from the plan as it was before any adjustment
    ankle_share = clamp_to_box(total_error, stance.heading, params.calm_length, params.calm_width)
    adjustment = growth * (total_error - ankle_share)

    nominal, side = step.position - memory.adjustment, side_sign(step.leg)
    shift = clamp_to_reach(stance, params, side, nominal, nominal + adjustment) - step.position
    shift_future_footsteps(memory.steps, shift)
    memory.adjustment += shift

    local = to_local(adjustment, stance.heading)
    speedup = max(params.hurry_forward * local.real, -params.hurry_backward * local.real)
    speedup += max(params.hurry_wide * side * local.imag, -params.hurry_narrow * side * local.imag)
    shortened = stance.duration - max(speedup - params.patience, 0.0) * model.dt
    stance.duration = max(shortened, min(params.shortest_step, stance.duration))


@kernel
def clamp_to_reach(stance: Record, params: Record, side: float, nominal: complex, goal: complex) -> complex:
    """The point nearest to `goal` that the leg on this side can step to. `nominal` is always allowed."""
    allowed = to_local(nominal - stance.position, stance.heading)
    step, width = to_local(goal - stance.position, stance.heading), side * allowed.imag
    backward, forward = min(-params.backward_reach, allowed.real), max(params.forward_reach, allowed.real)
    ahead = clamp(step.real, backward, forward)
    aside = clamp(side * step.imag, min(min_step_width(params, ahead), width), max(params.widest, width))
    return stance.position + complex(ahead, side * aside) * stance.heading
