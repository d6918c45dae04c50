"""A baseline with a learned correction, as one policy."""

from typing import Any

import numpy as np

from ipgym.core.records import Array
from ipgym.policies.protocol import Policy


class ResidualPolicy:
    def __init__(self, baseline: Policy, correction: Policy) -> None:
        self.baseline, self.correction = baseline, correction

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        correction, state = self.correction.predict(observation, state, episode_start, deterministic)
        return corrected(self.baseline.predict(observation)[0], correction), state


def corrected(action: Array, correction: Array) -> Array:
    return np.clip(action + correction, -1, 1).astype(np.float32)
