"""The pattern generator of `preview`: a reference ZMP from the footsteps, and a cart that follows it."""

import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record, record
from ipgym.core.vectors import clamp
from ipgym.templates.preview import cart_table, complete_preview, preview_gains

from ..common.model import side_sign
from .footsteps import STANCE

CART = np.dtype([("state", complex, 3), ("error_sum", complex), ("jerk", complex)], align=True)

_HORIZON = 1.6  # seconds, on a body of the stock size
_JERK_WEIGHT = 1e-6  # likewise, in s^6
_CROUCH = 0.96  # the mass's height while it walks, over that in the nominal pose


def new_servo(robot: Robot, dt: float) -> tuple[Record, Array]:
    """The cart-table model of this robot with its feedback gains, and the preview gains' running sums.

    Row j of those adds up the first j gains, and each of them times how far it looks ahead. Their number
    depends on the robot: inside the record, it would compile the kernels anew for each.
    """
    _, slowness = size_ratios(robot)
    height = _CROUCH * robot.com_height
    model = cart_table(height, dt, robot.gravity)
    gains = preview_gains(model, max(round(_HORIZON * slowness / dt), 1), _JERK_WEIGHT * slowness**6)
    servo = record(
        **model._asdict(),
        dt=dt,
        height=height,
        omega=np.sqrt(robot.gravity / height),
        integral=gains.integral,
        state=gains.state,
    )
    preview = np.append(0.0, complete_preview(gains))
    return servo, np.column_stack([preview, preview * dt * np.arange(len(preview))]).cumsum(axis=0)


@kernel
def footprint(steps: Array, k: int, params: Record) -> tuple[complex, complex]:
    """Where the reference ZMP enters and leaves footstep k: at heel and toe, or between the feet."""
    step = steps[k]
    if k + 1 < len(steps) and not steps[k + 1].is_step:
        middle = (step.place + steps[k + 1].place) * 0.5
        return middle, middle
    centre = step.place + step.facing * complex(params.zmp_ahead, -side_sign(step.leg) * params.zmp_inward)
    roll = step.facing * clamp(
        params.zmp_roll * step.velocity.real, -params.longest_roll, params.longest_roll
    )
    return centre - roll, centre + roll


@kernel
def _along(start: complex, heel: complex, toe: complex, phase: float, transfer: float) -> complex:
    """The reference during one footstep: across from the last foot, and then along the sole."""
    if phase < transfer:
        return start + (heel - start) * (phase / transfer)
    return heel + (toe - heel) * min((phase - transfer) / (1 - transfer), 1.0)


@kernel
def reference(memory: Record, params: Record, ahead: float) -> complex:
    """The reference ZMP this many seconds from now."""
    steps, k = memory.steps, STANCE
    time = memory.phase * steps[k].duration + ahead
    while time > steps[k].duration and k + 1 < len(steps):
        time, k = time - steps[k].duration, k + 1
    heel, toe = footprint(steps, k, params)
    return _along(footprint(steps, k - 1, params)[1], heel, toe, time / steps[k].duration, params.transfer)


@kernel
def foresee(servo: Record, preview: Array, memory: Record, params: Record) -> complex:
    """The preview term: the sum of each coming `reference` times its gain, a straight piece at a time."""
    steps, total = memory.steps, 0j
    time, toe = -memory.phase * steps[STANCE].duration, footprint(steps, STANCE - 1, params)[1]
    for k in range(STANCE, len(steps)):
        start, across, end = toe, time + params.transfer * steps[k].duration, time + steps[k].duration
        heel, toe = footprint(steps, k, params)
        total += _piece(servo, preview, time, across, start, heel)
        total += _piece(servo, preview, across, end, heel, toe)
        time = end
    return total + toe * (preview[-1, 0] - _sums_before(servo, preview, time)[0])


@kernel
def _piece(servo: Record, preview: Array, begin: float, end: float, first: complex, last: complex) -> complex:
    """The share of the preview term from a reference that goes straight between two times."""
    before, after = _sums_before(servo, preview, begin), _sums_before(servo, preview, end)
    gain, moment = after[0] - before[0], after[1] - before[1]
    return first * gain + (last - first) * ((moment - begin * gain) / (end - begin))


@kernel
def _sums_before(servo: Record, preview: Array, time: float) -> tuple[float, float]:
    samples = int(clamp(time / servo.dt, 0.0, len(preview) - 1.0))
    return preview[samples, 0], preview[samples, 1]


@kernel
def choose_jerk(servo: Record, cart: Record, zmp: complex, foreseen: complex) -> None:
    """Kajita's control law, for the present reference `zmp` and the preview term."""
    cart.error_sum += _weigh(servo.c, cart.state) - zmp
    cart.jerk = -servo.integral * cart.error_sum - _weigh(servo.state, cart.state) + foreseen


@kernel
def roll_cart(servo: Record, cart: Record) -> None:
    """Move the cart on by one period. Its matrix is upper triangular, so the rows can be done in place."""
    for row in range(3):
        cart.state[row] = _weigh(servo.a[row], cart.state) + servo.b[row] * cart.jerk


@kernel
def rejoin(servo: Record, cart: Record, change: complex) -> None:
    """Give the cart the velocity that it would have had, had it foreseen this `change` in the preview term.

    Left to itself it would catch up by throwing its ZMP far outside the feet.
    """
    cart.state[1] += change * (1 / servo.state[1])


@kernel
def _weigh(weights: Array, state: Array) -> complex:
    return weights[0] * state[0] + weights[1] * state[1] + weights[2] * state[2]
