"""The cart-table model, and the preview controller that makes its ZMP follow a plan (Kajita et al., 2003).

A cart on a massless table has the state (position, velocity, acceleration), and its jerk is the input.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_discrete_are

from ipgym.core.errors import InputError, check_array, check_count, check_number
from ipgym.core.records import Array


class CartTable(NamedTuple):
    """The discrete-time cart-table model along one horizontal axis. `cart_table` returns one.

    The next state is `a @ state + b * jerk`, and the ZMP is `c @ state`. The state is the position, velocity
    and acceleration of the centre of mass, in m, m/s and m/s², and the jerk is in m/s³.

    Attributes:
        a: The state matrix, (3, 3).
        b: The input vector, (3,).
        c: The output vector, (3,).
    """

    a: Array
    b: Array
    c: Array


class PreviewGains(NamedTuple):
    """The gains of a ZMP preview controller. `preview_gains` returns them.

    Its law is `jerk = -integral * sum(zmp - reference) - state @ x + preview @ coming_references`, where `x`
    is the cart's state and the sum is over the samples so far.

    Attributes:
        integral: On the summed ZMP error, in 1/s³.
        state: (3,): on the position, velocity and acceleration, in 1/s³, 1/s² and 1/s.
        preview: (samples,): on the reference ZMP 1, 2, ... periods ahead, in 1/s³.
        poles: (4,): the eigenvalues of the discrete closed loop.
    """

    integral: float
    state: Array
    preview: Array
    poles: Array


def cart_table(height: float, period: float, gravity: float = 9.81) -> CartTable:
    """Make the cart-table model of a mass at a constant height.

    Args:
        height: Of the centre of mass above the ground, in m.
        period: The control period, for which each jerk is held, in s.
        gravity: In m/s².

    Returns:
        The model along one horizontal axis. The same one serves for x and for y.
    """
    height = check_number("height", height, 0.01, 100)
    period = check_number("period", period, 1e-4, 1)
    gravity = check_number("gravity", gravity, 0.1, 100)
    a = np.array([[1, period, period**2 / 2], [0, 1, period], [0, 0, 1]])
    b = np.array([period**3 / 6, period**2 / 2, period])
    return CartTable(a, b, c=np.array([1, 0, -height / gravity]))


def preview_gains(
    model: CartTable, samples: int, jerk_weight: float = 1e-6, state_weights: ArrayLike = (0, 0, 0)
) -> PreviewGains:
    """Compute the optimal gains of a ZMP preview controller, as a discrete LQR with an integrator.

    The cost is the squared ZMP error, plus the weighted squares of each period's change in jerk and in state.

    Args:
        model: As from `cart_table`.
        samples: How many periods ahead the controller sees the reference.
        jerk_weight: On the change in jerk, where the ZMP error has a weight of 1.
        state_weights: On the changes in position, velocity and acceleration.

    Returns:
        The gains, and the poles that they give.

    Example:
        >>> from ipgym.templates.preview import cart_table, preview_gains
        >>> gains = preview_gains(cart_table(height=0.8, period=0.005), samples=320)
        >>> bool(abs(gains.poles).max() < 1)
        True
    """
    samples = check_count("samples", samples, 1, 100_000)
    r = check_number("jerk_weight", jerk_weight, 1e-12, 1)
    weights = check_array("state_weights", state_weights, (3,))
    if (weights < 0).any():
        raise InputError(f"state_weights must be 0 or more; got {state_weights!r}")

    # The servo's state is the ZMP error, then the change in the cart's state.
    a = np.block([[1, model.c @ model.a], [np.zeros((3, 1)), model.a]])
    b = np.append(model.c @ model.b, model.b)
    cost = solve_discrete_are(a, b[:, None], np.diag([1, *weights]), [[r]])
    response = b / (r + b @ cost @ b)
    feedback = response @ cost @ a
    closed_loop = a - np.outer(b, feedback)

    preview, costate = np.empty(samples), cost[:, 0]
    for ahead in range(samples):
        preview[ahead] = response @ costate
        costate = closed_loop.T @ costate
    return PreviewGains(float(feedback[0]), feedback[1:], preview, np.linalg.eigvals(closed_loop))


def follow(model: CartTable, gains: PreviewGains, reference: ArrayLike) -> Array:
    """Simulate the preview controller along one axis: from a plan for the ZMP to one for the centre of mass.

    Args:
        model: As from `cart_table`.
        gains: As from `preview_gains`, for that model.
        reference: The wanted ZMP at each period, in m. It is taken to stay at its last value.

    Returns:
        (len(reference), 3): the cart's position, velocity and acceleration, in m, m/s and m/s². It starts at
        rest over the first sample.

    Example:
        >>> import numpy as np
        >>> from ipgym.templates.preview import cart_table, follow, preview_gains
        >>> model = cart_table(height=0.8, period=0.005)
        >>> reference = np.repeat([0.0, 0.3], 600)  # a step of 0.3 m after 3 s
        >>> states = follow(model, preview_gains(model, samples=320), reference)
        >>> round(float(states[-1, 0]), 2)
        0.3
    """
    plan = check_array("reference", reference, (np.size(reference),))
    if len(plan) == 0:
        raise InputError("reference must hold 1 or more samples; got none")
    gain, count = complete_preview(gains), len(gains.preview)
    padded = np.pad(plan, (0, count), "edge")
    states, state, error_sum = np.empty((len(plan), 3)), np.array([plan[0], 0, 0]), 0.0
    for now in range(len(plan)):
        states[now] = state
        error_sum += model.c @ state - plan[now]
        jerk = -gains.integral * error_sum - gains.state @ state + gain @ padded[now + 1 :][:count]
        state = model.a @ state + model.b * jerk
    return states


def complete_preview(gains: PreviewGains) -> Array:
    """The preview gains, with all those beyond the horizon added to the last.

    They then sum to the gain on position, so the jerk does not depend on where the origin is.

    Args:
        gains: As from `preview_gains`.

    Returns:
        An array to use in the place of `gains.preview`, in 1/s³.
    """
    return np.append(gains.preview[:-1], gains.state[0] - gains.preview[:-1].sum())
