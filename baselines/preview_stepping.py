"""What keeps the footsteps of `preview` up to date: where the body is, real landings, commands and pushes."""

import cmath
import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.rotations import quaternion, rotate
from ipgym.core.vectors import FORWARD, Vector, clamp

from .figure import narrowest, outward, sole_of, turn_goal
from .preview_footsteps import LAST, NEXT, STANCE, advance, into_box, lay, local, move_coming

_FASTEST_SIDEWAYS = 0.35  # of the highest forward speed
_SHARPEST_TURN = 0.8  # of what the feet allow: the rest is for catching up with the heading


@kernel
def flat(point: Vector) -> complex:
    return complex(point[0], point[1])


@kernel
def foot_facing(figure: Record, leg: int) -> complex:
    """Which way a foot points, in the heading frame."""
    x, y, _ = rotate(quaternion(figure.pose[leg].rotation[-1]), FORWARD)
    return complex(x, y) * (1 / max(math.sqrt(x * x + y * y), 1e-12))


@kernel
def is_swinging(m: Record, p: Record) -> bool:
    return m.steps[NEXT].is_step and m.phase >= p.transfer


@kernel
def locate(figure: Record, m: Record, p: Record) -> None:
    """Find the body in the footsteps' frame, from the foot that the plan loads more."""
    step = m.steps[LAST if m.phase < p.transfer / 2 else STANCE]
    m.facing = local(step.facing, foot_facing(figure, step.leg))
    m.hips = step.place - flat(sole_of(figure, step.leg)) * m.facing
    m.com = m.hips + flat(figure.com) * m.facing
    if not is_swinging(m, p):
        m.foot, m.foot_velocity = m.hips + flat(sole_of(figure, m.steps[LAST].leg)) * m.facing, 0j


@kernel
def revise_steps(figure: Record, servo: Record, seen: Record, m: Record, p: Record, error: complex) -> None:
    """`error` is that of the capture point."""
    is_standing = not m.steps[NEXT].is_step
    if is_standing and abs(error - into_box(error, m.facing, p.standing_length, p.standing_width)) > 1e-9:
        _begin_step(figure, seen, m, p)
        # The foot on the side of the fall must go first. If it is not its turn, it is at the next action.
        if outward(m.steps[NEXT].leg) * local(error, m.facing).imag >= 0:
            m.steps[NEXT].is_step = m.steps[NEXT + 1].is_step = True
    elif _is_over(m, p):
        _begin_step(figure, seen, m, p)
    else:
        if m.phase < p.transfer / 2:
            _note_landing(figure, m)
        if not is_standing:
            _dodge(servo, m, p, error)


@kernel
def _is_over(m: Record, p: Record) -> bool:
    """A footstep ends on time. While no step is in sight it is cut short, so that a command is soon heard."""
    return m.phase >= (1.0 if m.steps[NEXT].is_step or m.steps[NEXT + 1].is_step else p.transfer)


@kernel
def _begin_step(figure: Record, seen: Record, m: Record, p: Record) -> None:
    """The footstep that becomes NEXT stays as it was planned. Those after it are laid for the command."""
    m.phase, m.dodge = max(m.phase - 1, 0.0) % 1, 0j
    advance(m.steps)
    _note_landing(figure, m)

    slowest, fastest = figure.speed_range[0], figure.speed_range[1]
    sideways, sharpest = (
        _FASTEST_SIDEWAYS * fastest,
        _SHARPEST_TURN * (p.toe_in + p.toe_out) / (2 * p.step_time),
    )
    velocity = complex(clamp(seen.command[0], slowest, fastest), clamp(seen.command[1], -sideways, sideways))
    heading = m.facing * cmath.rect(1.0, turn_goal(seen))
    lay(m.steps, NEXT + 1, p, velocity, heading, clamp(seen.command[2], -sharpest, sharpest))


@kernel
def _note_landing(figure: Record, m: Record) -> None:
    """Put the STANCE footstep where its foot really is."""
    stance = m.steps[STANCE]
    stance.place = m.hips + flat(sole_of(figure, stance.leg)) * m.facing
    stance.facing = m.facing * foot_facing(figure, stance.leg)
    move_coming(m.steps, 0j)


@kernel
def _dodge(servo: Record, m: Record, p: Record, error: complex) -> None:
    """Move the next footstep by as much of the capture point's `error` as the ankle cannot take back."""
    stance, step = m.steps[STANCE], m.steps[NEXT]
    remaining = (1 - m.phase) * stance.duration
    if remaining < p.commitment:
        return
    growth = math.exp(servo.omega * (remaining + p.transfer * step.duration / 2))
    undodged = error + m.dodge * (1 / growth)
    wanted = growth * (undodged - into_box(undodged, stance.facing, p.calm_length, p.calm_width))

    laid, side = step.place - m.dodge, outward(step.leg)
    shift = within_reach(stance, p, side, laid, laid + wanted) - step.place
    move_coming(m.steps, shift)
    m.dodge += shift

    need = local(wanted, stance.facing)
    lengthwise = max(p.hurry_forward * need.real, -p.hurry_backward * need.real)
    sideways = max(p.hurry_wide * side * need.imag, -p.hurry_narrow * side * need.imag)
    hurried = stance.duration - max(lengthwise + sideways - p.patience, 0.0) * servo.period
    stance.duration = max(hurried, min(p.shortest_step, stance.duration))


@kernel
def within_reach(stance: Record, p: Record, side: float, laid: complex, place: complex) -> complex:
    """The nearest place to which the leg on this side can step. Where it was `laid` is always allowed."""
    usual, stride = local(laid - stance.place, stance.facing), local(place - stance.place, stance.facing)
    ahead = clamp(stride.real, min(-p.backward_reach, usual.real), max(p.forward_reach, usual.real))
    width = side * usual.imag
    aside = clamp(side * stride.imag, min(narrowest(p, ahead), width), max(p.widest, width))
    return stance.place + complex(ahead, side * aside) * stance.facing
