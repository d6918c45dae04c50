"""The `Policy` protocol, and helpers for implementing it."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.observation_groups import policy_group

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecNormalize

Normalize: TypeAlias = "VecNormalize | str | os.PathLike[str] | bool | None"
"""A Stable-Baselines3 model's observation statistics or their file; False for none, None to look for them."""


@runtime_checkable
class Policy(Protocol):
    """Anything with Stable-Baselines3's `predict`. `load_policy` returns one, and an evaluation takes one.

    It is a protocol, so a class of your own need not inherit from it.

    Example:
        >>> class Still:
        ...     def predict(self, observation, state=None, episode_start=None, deterministic=True):
        ...         return 0 * observation[..., :12], state
        >>> isinstance(Still(), ipgym.Policy)
        True
    """

    def predict(
        self,
        observation: Array,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]:
        """Choose the action for one observation, or the actions for a batch.

        Args:
            observation: Of shape (size,), or (num_envs, size).
            state: The memory that the last call returned, such as a recurrent network's. None at first.
            episode_start: For each env, whether this observation is the first of an episode.
            deterministic: Whether to leave out any exploration noise.

        Returns:
            The action, from -1 to 1, with a batch axis if the observation has one; and the next `state`.
        """


class FunctionPolicy:
    """A plain `observation -> action` function as a policy. It is called once for each env of a batch.

    A function that was written for one observation might take a batch without complaint and mix up the envs.
    """

    def __init__(
        self,
        function: Callable[[Array], Array],
        observation_shape: tuple[int, ...] | None,
        has_groups: bool = False,
    ) -> None:
        self._function, self._has_groups = function, has_groups
        self._batch_rank = len(observation_shape or (0,)) + 1

    def predict(
        self, observation: Array, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, None]:
        """See `Policy.predict`. Only the observation is used."""
        observation = policy_group(observation) if self._has_groups else observation
        if np.ndim(observation) == self._batch_rank:
            return np.stack([self._function(single) for single in observation]), None
        return np.asarray(self._function(observation)), None


def as_batch(observation: ArrayLike, width: int) -> Array:
    """One observation or a batch, as an array of shape (num_envs, width). Any other shape is refused."""
    array = np.asarray(policy_group(observation))
    if len(shape := array.shape) not in (1, 2) or shape[-1] != width:
        raise InputError(f"the observation must have shape ({width},) or (n, {width}); got shape {shape}")
    return array.reshape(-1, width)
