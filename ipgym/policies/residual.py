"""Residual policies: a baseline's action plus a learned correction."""

from typing import Any

import numpy as np

from ipgym.core.records import Array
from ipgym.policies.protocol import Policy


class ResidualPolicy:
    """A baseline and a learned correction to it, as one policy for the plain env.

    Args:
        baseline: The scripted controller. It keeps its own memory.
        correction: The network whose action is added to the baseline's.
    """

    def __init__(self, baseline: Policy, correction: Policy) -> None:
        self.baseline, self.correction = baseline, correction

    def predict(
        self, observation: Array, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        """See `Policy.predict`. The state is the correction's."""
        correction, state = self.correction.predict(observation, state, episode_start, deterministic)
        return add_residual(self.baseline.predict(observation)[0], correction), state


def add_residual(action: Array, correction: Array) -> Array:
    """The sum, clipped to the action range."""
    return np.clip(action + correction, -1, 1).astype(np.float32)
