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
    """A plain `observation -> action` function. If it cannot take a batch, it is shown one row at a time."""

    def __init__(self, function: Callable[[Any], Any], observation_shape: tuple[int, ...] | None) -> None:
        self.function = function
        self._batch_rank = len(observation_shape or (0,)) + 1
        self._takes_batch: bool | None = None

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        if np.ndim(observation) == self._batch_rank:
            if self._takes_batch is None:
                self._takes_batch = takes_batch(self.function, observation)
            if not self._takes_batch:
                return np.stack([self.function(row) for row in observation]), None
        return np.asarray(self.function(observation)), None


def takes_batch(act: Callable[[Array], Any], observations: Array) -> bool:
    """Whether `act` gives each of these observations, in a batch, the action that it gives it alone."""
    sample = observations[np.arange(3) % len(observations)]
    try:
        together = np.array(act(sample.copy()), np.float64)
    except Exception:
        return False
    if together.ndim != 2 or len(together) != len(sample):
        return False
    try:
        alone = np.array([np.array(act(row.copy())) for row in sample], np.float64)
    except Exception:
        return True  # It takes nothing but batches.
    return alone.size == together.size and np.allclose(
        alone.ravel(), together.ravel(), atol=1e-4, equal_nan=True
    )


def as_batch(observation: Any, width: int) -> Array:
    """One observation or many, as (n, width)."""
    array = np.asarray(observation)
    if array.ndim not in (1, 2) or array.shape[-1] != width:
        raise InputError(
            f"the observation must have shape ({width},) or (n, {width}); got shape {array.shape}"
        )
    return array.reshape(-1, width)
