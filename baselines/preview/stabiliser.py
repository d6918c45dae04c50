"""The stabiliser of `preview`: DCM and ZMP feedback that keeps the robot with the cart (Kajita et al., 2010).

The DCM (divergent component of motion, or capture point) is the CoM's position plus its velocity over omega.
"""

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp

from .footsteps import NEXT, PREVIOUS, STANCE, is_single_support
from .geometry import clamp_to_box, horizontal, to_local
from .pattern import heel_and_toe, reference_zmp


@kernel
def dcm_error(cart_model: Record, obs: Record, memory: Record, params: Record) -> complex:
    """The robot's DCM minus the cart's, in m, in the plan's frame.

    Swinging legs trade speed for angular momentum with no change in the ZMP, so that counts as speed. A
    lifted leg is shorter, so its momentum does not average out, and the CoM is to lead the cart by a little.
    """
    momentum = complex(obs.angular_momentum[1], -obs.angular_momentum[0])
    velocity = horizontal(obs.com_velocity) + momentum * (params.spin_share / cart_model.height)
    velocity_error = velocity * memory.heading - memory.cart.state[1]
    head_start = params.head_start * memory.steps[STANCE].velocity * memory.heading
    return memory.com - head_start - memory.cart.state[0] + velocity_error * (1 / cart_model.omega)


@kernel
def stabilise(model: Record, cart_model: Record, obs: Record, memory: Record, params: Record) -> None:
    """Choose the desired ZMP: the reference, plus feedback on the DCM's error and on the measured ZMP's."""
    zmp_error = memory.desired_zmp - memory.com - horizontal(obs.zmp) * memory.heading
    zmp = reference_zmp(memory, params, params.lead * model.dt)
    zmp += params.capture_gain * dcm_error(cart_model, obs, memory, params)
    _distribute_zmp(model, memory, params, zmp + params.zmp_gain * zmp_error)


@kernel
def _distribute_zmp(model: Record, memory: Record, params: Record, zmp: complex) -> None:
    """Come as near to a ZMP as the feet allow: first by their loads, then by their centres of pressure."""
    previous, stance = memory.steps[PREVIOUS], memory.steps[STANCE]
    start = heel_and_toe(memory.steps, PREVIOUS, params)[1] if stance.is_step else previous.position
    end = heel_and_toe(memory.steps, STANCE, params)[0] if memory.steps[NEXT].is_step else stance.position
    gap = end - start
    share = clamp(to_local(zmp - start, gap).real / max(abs(gap) ** 2, 1e-9), 0.0, 1.0)
    if is_single_support(memory, params):
        share = 1.0
    memory.load[previous.leg], memory.load[stance.leg] = 1 - share, share

    residual = zmp - (start + share * gap)
    memory.cop[previous.leg] = _clamp_to_sole(model, previous, params, start + residual)
    memory.cop[stance.leg] = _clamp_to_sole(model, stance, params, end + residual)
    memory.desired_zmp = memory.load[0] * memory.cop[0] + memory.load[1] * memory.cop[1]


@kernel
def _clamp_to_sole(model: Record, step: Record, params: Record, point: complex) -> complex:
    """The nearest point to `point` in the usable part of a footstep's sole."""
    half_size = model.chain[step.leg].sole_half_size
    length, width = params.sole_length * half_size[0], params.sole_width * half_size[1]
    return step.position + clamp_to_box(point - step.position, step.heading, length, width)
