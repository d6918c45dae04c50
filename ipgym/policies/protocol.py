"""What a policy is."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array


@runtime_checkable
class Policy(Protocol):
    """Stable-Baselines3's convention, for one observation or a batch."""

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]: ...


class FunctionPolicy:
    """A plain `observation -> action` function. It is shown one observation at a time."""

    def __init__(self, function: Callable[[Any], Any], observation_rank: int = 1) -> None:
        self.function = function
        self._rank = observation_rank

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        if np.ndim(observation) <= self._rank:
            return np.asarray(self.function(observation)), None
        return np.stack([self.function(row) for row in observation]), None


def as_batch(observation: Any, width: int) -> Array:
    """One observation or many, as (n, width)."""
    array = np.asarray(observation)
    if array.ndim not in (1, 2) or array.shape[-1] != width:
        raise InputError(
            f"the observation must have shape ({width},) or (n, {width}); got shape {array.shape}"
        )
    return array.reshape(-1, width)
