"""What keeps the footsteps of `preview` up to date: where the body is, real landings, commands and pushes."""

import cmath
import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import FORWARD, Vector, clamp

from ..common.model import min_step_width, side_sign, sole_position, yaw_target
from .footsteps import LAST, NEXT, STANCE, advance, into_box, lay, local, move_coming

_FASTEST_SIDEWAYS = 0.35  # of the highest forward speed
_SHARPEST_TURN = 0.8  # of what the feet allow: the rest is for catching up with the heading


@kernel
def flat(point: Vector) -> complex:
    return complex(point[0], point[1])


@kernel
def foot_facing(model: Record, leg: int) -> complex:
    """Which way a foot points, in the heading frame."""
    x, y, _ = rotate(quaternion(model.pose[leg].rotation[-1]), FORWARD)
    return complex(x, y) * (1 / max(math.sqrt(x * x + y * y), 1e-12))


@kernel
def is_swinging(memory: Record, params: Record) -> bool:
    return memory.steps[NEXT].is_step and memory.phase >= params.transfer


@kernel
def locate(model: Record, memory: Record, params: Record) -> None:
    """Find the body in the footsteps' frame, from the foot that the plan loads more."""
    step = memory.steps[LAST if memory.phase < params.transfer / 2 else STANCE]
    memory.facing = local(step.facing, foot_facing(model, step.leg))
    memory.hips = step.place - flat(sole_position(model, step.leg)) * memory.facing
    memory.com = memory.hips + flat(model.com) * memory.facing
    if not is_swinging(memory, params):
        memory.foot, memory.foot_velocity = (
            memory.hips + flat(sole_position(model, memory.steps[LAST].leg)) * memory.facing,
            0j,
        )


@kernel
def revise_steps(
    model: Record, servo: Record, obs: Record, memory: Record, params: Record, error: complex
) -> None:
    """`error` is that of the capture point."""
    is_standing = not memory.steps[NEXT].is_step
    if (
        is_standing
        and abs(error - into_box(error, memory.facing, params.standing_length, params.standing_width)) > 1e-9
    ):
        _begin_step(model, obs, memory, params)
        # The foot on the side of the fall must go first. If it is not its turn, it is at the next action.
        if side_sign(memory.steps[NEXT].leg) * local(error, memory.facing).imag >= 0:
            memory.steps[NEXT].is_step = memory.steps[NEXT + 1].is_step = True
    elif _is_over(memory, params):
        _begin_step(model, obs, memory, params)
    else:
        if memory.phase < params.transfer / 2:
            _note_landing(model, memory)
        if not is_standing:
            _dodge(servo, memory, params, error)


@kernel
def _is_over(memory: Record, params: Record) -> bool:
    """A footstep ends on time. While no step is in sight it is cut short, so that a command is soon heard."""
    return memory.phase >= (
        1.0 if memory.steps[NEXT].is_step or memory.steps[NEXT + 1].is_step else params.transfer
    )


@kernel
def _begin_step(model: Record, obs: Record, memory: Record, params: Record) -> None:
    """The footstep that becomes NEXT stays as it was planned. Those after it are laid for the command."""
    memory.phase, memory.dodge = max(memory.phase - 1, 0.0) % 1, 0j
    advance(memory.steps)
    _note_landing(model, memory)

    slowest, fastest = model.speed_range[0], model.speed_range[1]
    sideways, sharpest = (
        _FASTEST_SIDEWAYS * fastest,
        _SHARPEST_TURN * (params.toe_in + params.toe_out) / (2 * params.step_time),
    )
    velocity = complex(clamp(obs.command[0], slowest, fastest), clamp(obs.command[1], -sideways, sideways))
    heading = memory.facing * cmath.rect(1.0, yaw_target(obs))
    lay(memory.steps, NEXT + 1, params, velocity, heading, clamp(obs.command[2], -sharpest, sharpest))


@kernel
def _note_landing(model: Record, memory: Record) -> None:
    """Put the STANCE footstep where its foot really is."""
    stance = memory.steps[STANCE]
    stance.place = memory.hips + flat(sole_position(model, stance.leg)) * memory.facing
    stance.facing = memory.facing * foot_facing(model, stance.leg)
    move_coming(memory.steps, 0j)


@kernel
def _dodge(servo: Record, memory: Record, params: Record, error: complex) -> None:
    """Move the next footstep by as much of the capture point's `error` as the ankle cannot take back."""
    stance, step = memory.steps[STANCE], memory.steps[NEXT]
    remaining = (1 - memory.phase) * stance.duration
    if remaining < params.commitment:
        return
    growth = math.exp(servo.omega * (remaining + params.transfer * step.duration / 2))
    undodged = error + memory.dodge * (1 / growth)
    wanted = growth * (undodged - into_box(undodged, stance.facing, params.calm_length, params.calm_width))

    laid, side = step.place - memory.dodge, side_sign(step.leg)
    shift = within_reach(stance, params, side, laid, laid + wanted) - step.place
    move_coming(memory.steps, shift)
    memory.dodge += shift

    need = local(wanted, stance.facing)
    lengthwise = max(params.hurry_forward * need.real, -params.hurry_backward * need.real)
    sideways = max(params.hurry_wide * side * need.imag, -params.hurry_narrow * side * need.imag)
    hurried = stance.duration - max(lengthwise + sideways - params.patience, 0.0) * servo.dt
    stance.duration = max(hurried, min(params.shortest_step, stance.duration))


@kernel
def within_reach(stance: Record, params: Record, side: float, laid: complex, place: complex) -> complex:
    """The nearest place to which the leg on this side can step. Where it was `laid` is always allowed."""
    usual, stride = local(laid - stance.place, stance.facing), local(place - stance.place, stance.facing)
    ahead = clamp(stride.real, min(-params.backward_reach, usual.real), max(params.forward_reach, usual.real))
    width = side * usual.imag
    aside = clamp(side * stride.imag, min(min_step_width(params, ahead), width), max(params.widest, width))
    return stance.place + complex(ahead, side * aside) * stance.facing
