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
    """A plain `observation -> action` function, which is never shown more than one observation.

    Written for one, it might well take a batch without complaint and mix up the rows.
    """

    def __init__(self, function: Callable[[Any], Any], observation_shape: tuple[int, ...] | None) -> None:
        self._function = function
        self._batch_rank = len(observation_shape or (0,)) + 1

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        if np.ndim(observation) == self._batch_rank:
            return np.stack([self._function(row) for row in observation]), None
        return np.asarray(self._function(observation)), None


def as_batch(observation: Any, width: int) -> Array:
    """One observation or many, as (n, width)."""
    array = np.asarray(observation)
    if array.ndim not in (1, 2) or array.shape[-1] != width:
        raise InputError(
            f"the observation must have shape ({width},) or (n, {width}); got shape {array.shape}"
        )
    return array.reshape(-1, width)
