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
    """One horizontal axis: the next state is `a @ state + b * jerk`, and the ZMP is `c @ state`."""

    a: Array
    b: Array
    c: Array


class PreviewGains(NamedTuple):
    """`jerk = -integral * sum(zmp - reference) - state @ x + preview @ coming_references`."""

    integral: float
    state: Array
    preview: Array
    """On the references 1, 2, ... periods ahead."""
    poles: Array
    """The eigenvalues of the closed loop."""


def cart_table(height: float, period: float, gravity: float = 9.81) -> CartTable:
    """The model of a mass at this `height` (m), whose jerk is held for each `period` (s)."""
    height = check_number("height", height, 0.01, 100)
    period = check_number("period", period, 1e-4, 1)
    gravity = check_number("gravity", gravity, 0.1, 100)
    return CartTable(
        a=np.array([[1, period, period**2 / 2], [0, 1, period], [0, 0, 1]]),
        b=np.array([period**3 / 6, period**2 / 2, period]),
        c=np.array([1, 0, -height / gravity]),
    )


def preview_gains(
    model: CartTable, samples: int, jerk_weight: float = 1e-6, state_weights: ArrayLike = (0, 0, 0)
) -> PreviewGains:
    """The optimal gains for a controller that sees this many `samples` ahead.

    The cost is the squared ZMP error, plus the weighted squares of each period's change in jerk and in state.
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

    preview, carried = np.empty(samples), cost[:, 0]
    for ahead in range(samples):
        preview[ahead] = response @ carried
        carried = closed_loop.T @ carried
    return PreviewGains(float(feedback[0]), feedback[1:], preview, np.linalg.eigvals(closed_loop))


def follow(model: CartTable, gains: PreviewGains, reference: ArrayLike) -> Array:
    """The cart's state at each sample of a `reference` ZMP, starting at rest over the first.

    The reference is taken to stay at its last value.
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
    """
    return np.append(gains.preview[:-1], gains.state[0] - gains.preview[:-1].sum())
