"""The stabiliser of `preview`: it moves the ZMP to keep the real body with the cart (Kajita et al., 2010)."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp

from .preview_footsteps import LAST, NEXT, STANCE, into_box, local
from .preview_pattern import footprint, reference
from .preview_stepping import flat, is_swinging


@kernel
def capture_error(servo: Record, seen: Record, m: Record, p: Record) -> complex:
    """The body's capture point less the cart's.

    Swinging legs trade speed for angular momentum with no change in the ZMP, so that is counted as speed.
    A lifted leg is shorter, so its momentum does not average out, and the body leads the cart by a little.
    """
    spin = complex(seen.angular_momentum[1], -seen.angular_momentum[0]) * (p.spin_share / servo.height)
    velocity = (flat(seen.com_velocity) + spin) * m.facing
    head_start = p.head_start * m.steps[STANCE].velocity * m.facing
    return m.com - head_start - m.cart.state[0] + (velocity - m.cart.state[1]) * (1 / servo.omega)


@kernel
def stabilise(figure: Record, servo: Record, seen: Record, m: Record, p: Record) -> None:
    """Choose a ZMP that brings the capture point back."""
    miss = m.zmp - m.com - flat(seen.zmp) * m.facing
    zmp = reference(m, p, p.lead * figure.period) + p.capture_gain * capture_error(servo, seen, m, p)
    _share_load(figure, m, p, zmp + p.zmp_gain * miss)


@kernel
def _share_load(figure: Record, m: Record, p: Record, wanted: complex) -> None:
    """Come as near this ZMP as the feet allow: first by their loads, then by their centres of pressure."""
    last, stance = m.steps[LAST], m.steps[STANCE]
    start, end = last.place, stance.place
    if m.steps[NEXT].is_step:
        end = footprint(m.steps, STANCE, p)[0]
    if stance.is_step:
        start = footprint(m.steps, LAST, p)[1]
    gap = end - start
    share = clamp(local(wanted - start, gap).real / max(abs(gap) ** 2, 1e-9), 0.0, 1.0)
    if is_swinging(m, p):
        share = 1.0
    m.load[last.leg], m.load[stance.leg] = 1 - share, share

    rest = wanted - (start + share * gap)
    m.cop[last.leg] = _on_sole(figure, last, p, start + rest)
    m.cop[stance.leg] = _on_sole(figure, stance, p, end + rest)
    m.zmp = m.load[0] * m.cop[0] + m.load[1] * m.cop[1]


@kernel
def _on_sole(figure: Record, step: Record, p: Record, point: complex) -> complex:
    half = figure.chain[step.leg].sole_half_size
    length, width = p.sole_length * half[0], p.sole_width * half[1]
    return step.place + into_box(point - step.place, step.facing, length, width)
