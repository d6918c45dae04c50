"""The walking pattern generator of `preview`: the reference ZMP, and preview control of the cart-table model.

The cart is the planned CoM. Its state is its position, velocity and acceleration, and its input is its jerk.
Both horizontal axes are computed at once, as complex numbers in the frame of the footstep plan.
"""

import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import clamp
from ipgym.templates.preview import cart_table, complete_preview, preview_gains

from ..common.model import side_sign
from .footsteps import PREVIOUS, STANCE

CART = np.dtype([("state", complex, 3), ("zmp_error_sum", complex), ("jerk", complex)], align=True)

_HORIZON = 1.6  # s of preview, on a robot of the built-in size
_JERK_WEIGHT = 1e-6  # s^6, likewise
_WALKING_HEIGHT = 0.96  # the CoM's height while walking, relative to that in the nominal pose


def design_gains(robot: Robot, dt: float) -> tuple[Record, Array]:
    """The cart-table model of a robot, and the gains of its preview controller.

    Returns:
        `cart_model`, a record of the model and the feedback gains; and `gain_sums`, the cumulative sums of
        the preview gains. Row j holds the sum of the first j gains, and the sum of each times how far ahead
        it looks (s). The number of rows depends on the robot, so in the record they would make Numba compile
        the kernels again for each robot.
    """
    _, time_ratio = scale_factors(robot)
    height = _WALKING_HEIGHT * robot.com_height
    model = cart_table(height, dt, robot.gravity)
    gains = preview_gains(model, max(round(_HORIZON * time_ratio / dt), 1), _JERK_WEIGHT * time_ratio**6)
    constants = model._asdict() | {"dt": dt, "height": height, "omega": np.sqrt(robot.gravity / height)}
    cart_model = record(**constants, integral_gain=gains.integral, state_gains=gains.state)
    preview = np.append(0.0, complete_preview(gains))
    return cart_model, np.column_stack([preview, preview * dt * np.arange(len(preview))]).cumsum(axis=0)


@kernel
def heel_and_toe(steps: Array, k: int, params: Record) -> tuple[complex, complex]:
    """Where the reference ZMP enters and leaves footstep k. While standing, both are between the feet."""
    step = steps[k]
    if k + 1 < len(steps) and not steps[k + 1].is_step:
        middle = (step.position + steps[k + 1].position) * 0.5
        return middle, middle
    offset = complex(params.zmp_ahead, -side_sign(step.leg) * params.zmp_inward)
    centre = step.position + step.heading * offset
    roll = clamp(params.zmp_roll * step.velocity.real, -params.longest_roll, params.longest_roll)
    return centre - step.heading * roll, centre + step.heading * roll


@kernel
def reference_zmp(memory: Record, params: Record, ahead: float) -> complex:
    """The reference ZMP `ahead` seconds from now.

    In each footstep it crosses from the previous toe to the heel in double support, then rolls to the toe.
    """
    steps, k = memory.steps, STANCE
    time = memory.phase * steps[k].duration + ahead
    while time > steps[k].duration and k + 1 < len(steps):
        time, k = time - steps[k].duration, k + 1
    heel, toe = heel_and_toe(steps, k, params)
    start, phase = heel_and_toe(steps, k - 1, params)[1], time / steps[k].duration
    if phase < params.transfer:
        return start + (heel - start) * (phase / params.transfer)
    return heel + (toe - heel) * min((phase - params.transfer) / (1 - params.transfer), 1.0)


@kernel
def preview_term(gain_sums: Array, dt: float, memory: Record, params: Record) -> complex:
    """The control law's preview term: the sum of each future `reference_zmp` times its preview gain.

    The reference is piecewise linear, so the sum is taken a segment at a time, not a sample at a time.
    """
    steps, total = memory.steps, 0j
    time, toe = -memory.phase * steps[STANCE].duration, heel_and_toe(steps, PREVIOUS, params)[1]
    for k in range(STANCE, len(steps)):
        start, lift_off, end = toe, time + params.transfer * steps[k].duration, time + steps[k].duration
        heel, toe = heel_and_toe(steps, k, params)
        total += _segment_sum(gain_sums, dt, time, lift_off, start, heel)
        total += _segment_sum(gain_sums, dt, lift_off, end, heel, toe)
        time = end
    return total + toe * (gain_sums[-1, 0] - _sums_before(gain_sums, dt, time)[0])


@kernel
def _segment_sum(sums: Array, dt: float, begin: float, end: float, first: complex, last: complex) -> complex:
    """The preview term of a reference that goes straight from `first` at time `begin` to `last` at `end`."""
    before, after = _sums_before(sums, dt, begin), _sums_before(sums, dt, end)
    gain, moment = after[0] - before[0], after[1] - before[1]
    return first * gain + (last - first) * ((moment - begin * gain) / (end - begin))


@kernel
def _sums_before(gain_sums: Array, dt: float, time: float) -> tuple[float, float]:
    """The row of `gain_sums` that covers the samples up to `time` seconds from now."""
    samples = int(clamp(time / dt, 0.0, len(gain_sums) - 1.0))
    return gain_sums[samples, 0], gain_sums[samples, 1]


@kernel
def preview_control(cart_model: Record, cart: Record, zmp: complex, preview: complex, old: complex) -> None:
    """Kajita's control law: set the cart's jerk from the present reference `zmp` and the `preview` term.

    `old` is the preview term from before replanning. The cart first gets the velocity that it would have now,
    had it foreseen the change. Otherwise it would catch up by throwing its ZMP far outside the feet.
    """
    cart.state[1] += (preview - old) * (1 / cart_model.state_gains[1])
    cart.zmp_error_sum += _dot(cart_model.c, cart.state) - zmp
    integral_term = -cart_model.integral_gain * cart.zmp_error_sum
    cart.jerk = integral_term - _dot(cart_model.state_gains, cart.state) + preview


@kernel
def advance_cart(cart_model: Record, cart: Record) -> None:
    """Integrate the cart over one control step. Its A is upper triangular, so this can be done in place."""
    for row in range(3):
        cart.state[row] = _dot(cart_model.a[row], cart.state) + cart_model.b[row] * cart.jerk


@kernel
def _dot(weights: Array, state: Array) -> complex:
    return weights[0] * state[0] + weights[1] * state[1] + weights[2] * state[2]
