"""The stabiliser of `preview`: it moves the ZMP to keep the real body with the cart (Kajita et al., 2010)."""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp

from .footsteps import LAST, NEXT, STANCE, into_box, local
from .pattern import footprint, reference
from .stepping import flat, is_swinging


@kernel
def capture_error(servo: Record, obs: Record, memory: Record, params: Record) -> complex:
    """The body's capture point less the cart's.

    Swinging legs trade speed for angular momentum with no change in the ZMP, so that is counted as speed.
    A lifted leg is shorter, so its momentum does not average out, and the body leads the cart by a little.
    """
    spin = complex(obs.angular_momentum[1], -obs.angular_momentum[0]) * (params.spin_share / servo.height)
    velocity = (flat(obs.com_velocity) + spin) * memory.facing
    head_start = params.head_start * memory.steps[STANCE].velocity * memory.facing
    return (
        memory.com - head_start - memory.cart.state[0] + (velocity - memory.cart.state[1]) * (1 / servo.omega)
    )


@kernel
def stabilise(model: Record, servo: Record, obs: Record, memory: Record, params: Record) -> None:
    """Choose a ZMP that brings the capture point back."""
    miss = memory.zmp - memory.com - flat(obs.zmp) * memory.facing
    zmp = reference(memory, params, params.lead * model.dt) + params.capture_gain * capture_error(
        servo, obs, memory, params
    )
    _share_load(model, memory, params, zmp + params.zmp_gain * miss)


@kernel
def _share_load(model: Record, memory: Record, params: Record, wanted: complex) -> None:
    """Come as near this ZMP as the feet allow: first by their loads, then by their centres of pressure."""
    last, stance = memory.steps[LAST], memory.steps[STANCE]
    start, end = last.place, stance.place
    if memory.steps[NEXT].is_step:
        end = footprint(memory.steps, STANCE, params)[0]
    if stance.is_step:
        start = footprint(memory.steps, LAST, params)[1]
    gap = end - start
    share = clamp(local(wanted - start, gap).real / max(abs(gap) ** 2, 1e-9), 0.0, 1.0)
    if is_swinging(memory, params):
        share = 1.0
    memory.load[last.leg], memory.load[stance.leg] = 1 - share, share

    rest = wanted - (start + share * gap)
    memory.cop[last.leg] = _on_sole(model, last, params, start + rest)
    memory.cop[stance.leg] = _on_sole(model, stance, params, end + rest)
    memory.zmp = memory.load[0] * memory.cop[0] + memory.load[1] * memory.cop[1]


@kernel
def _on_sole(model: Record, step: Record, params: Record, point: complex) -> complex:
    half = model.chain[step.leg].sole_half_size
    length, width = params.sole_length * half[0], params.sole_width * half[1]
    return step.place + into_box(point - step.place, step.facing, length, width)
