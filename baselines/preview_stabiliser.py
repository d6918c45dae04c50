"""What keeps the real body on the pattern of `preview`: it moves the ZMP, and if need be the next footstep."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp

from .figure import outward
from .preview_footsteps import LAST, NEXT, STANCE, into_box, move_coming
from .preview_pattern import footprint, reference


@kernel
def capture_error(servo: Record, seen: Record, m: Record, p: Record) -> complex:
    """The body's capture point less the cart's.

    Swinging legs trade speed for angular momentum with no change in the ZMP, so that is counted as speed.
    A lifted leg is shorter, so its momentum does not average out, and the body trails the cart by a little.
    """
    spin = complex(seen.angular_momentum[1], -seen.angular_momentum[0]) * (p.spin_share / servo.height)
    velocity = (complex(seen.com_velocity[0], seen.com_velocity[1]) + spin) * m.facing
    lag = p.lag * m.steps[STANCE].velocity * m.facing
    return m.com + lag - m.cart.state[0] + (velocity - m.cart.state[1]) * (1 / servo.omega)


@kernel
def is_swinging(m: Record, p: Record) -> bool:
    return m.steps[NEXT].is_step and m.phase >= p.transfer


@kernel
def press(figure: Record, servo: Record, seen: Record, m: Record, p: Record) -> None:
    """Choose a ZMP that brings the capture point back, and from it each foot's load and centre of pressure."""
    miss = m.zmp - m.com - complex(seen.zmp[0], seen.zmp[1]) * m.facing
    zmp = reference(m, p, p.lead * figure.period) + p.capture_gain * capture_error(servo, seen, m, p)
    wanted = zmp + p.zmp_gain * miss

    last, stance = m.steps[LAST], m.steps[STANCE]
    start, end = last.place, stance.place
    if m.steps[NEXT].is_step:
        end = footprint(m.steps, STANCE, p)[0]
    if stance.is_step:
        start = footprint(m.steps, LAST, p)[1]
    gap = end - start
    share = clamp(((wanted - start) * gap.conjugate()).real / max(abs(gap) ** 2, 1e-9), 0.0, 1.0)
    if is_swinging(m, p):
        share = 1.0
    m.load[last.leg], m.load[stance.leg] = 1 - share, share

    rest = wanted - (start + share * gap)
    m.cop[last.leg] = _on_sole(figure, last, p, start + rest)
    m.cop[stance.leg] = _on_sole(figure, stance, p, end + rest)
    m.zmp = m.load[0] * m.cop[0] + m.load[1] * m.cop[1]
    m.shortfall = wanted - m.zmp


@kernel
def _on_sole(figure: Record, step: Record, p: Record, point: complex) -> complex:
    half = figure.chain[step.leg].sole_half_size
    return step.place + into_box(point - step.place, step.facing, p.sole_length * half[0], p.sole_width * half[1])


@kernel
def dodge(servo: Record, m: Record, p: Record, error: complex) -> None:
    """Move the next footstep by as much of the capture point's `error` as the ankle cannot take back."""
    stance, step = m.steps[STANCE], m.steps[NEXT]
    remaining = (1 - m.phase) * stance.duration
    if remaining < p.commitment:
        return
    growth = math.exp(servo.omega * (remaining + p.transfer * step.duration / 2))
    undodged = error + m.dodge * (1 / growth)
    wanted = growth * (undodged - into_box(undodged, stance.facing, p.calm_length, p.calm_width))

    laid, side = step.place - m.dodge, outward(step.leg)
    shift = _within_reach(stance, p, side, laid, laid + wanted) - step.place
    move_coming(m.steps, shift)
    m.dodge += shift

    local = wanted * stance.facing.conjugate()
    aside = side * local.imag
    hurry = max(p.hurry_forward * local.real, -p.hurry_backward * local.real)
    hurry = max(hurry + max(p.hurry_wide * aside, -p.hurry_narrow * aside) - p.patience, 0.0)
    stance.duration = max(stance.duration - hurry * servo.period, min(p.shortest_step, stance.duration))


@kernel
def _within_reach(stance: Record, p: Record, side: float, laid: complex, place: complex) -> complex:
    """The nearest place to which the leg on this side can step. It can always go where the step was `laid`."""
    usual, stride = (laid - stance.place) * stance.facing.conjugate(), (place - stance.place) * stance.facing.conjugate()
    ahead = clamp(stride.real, min(-p.backward_reach, usual.real), max(p.forward_reach, usual.real))
    aside = clamp(side * stride.imag, min(narrowest(p, ahead), side * usual.imag), max(p.widest, side * usual.imag))
    return stance.place + complex(ahead, side * aside) * stance.facing


@kernel
def narrowest(p: Record, ahead: float) -> float:
    """How far to its own side of the stance foot the other must keep. Well ahead or behind, it may cross."""
    return p.clearance - p.crossing * max(abs(ahead) - p.passing_length, 0.0)


@kernel
def must_step(m: Record, p: Record, error: complex) -> bool:
    """Whether the capture point is too far out for two feet that stay where they are."""
    return abs(error - into_box(error, m.facing, p.standing_length, p.standing_width)) > 1e-9
