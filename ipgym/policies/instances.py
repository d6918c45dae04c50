"""Fresh instances of a policy for each trial, and whether it can act for many trials at once."""

import copy

import gymnasium as gym
import numpy as np

from ipgym.core.records import Array
from ipgym.policies.protocol import FunctionPolicy, Policy
from ipgym.policies.source import FactorySource, Normalize, PolicySource

_PROBED_ROWS = 6


class PolicyInstances:
    """Makes instances of a policy that share no memory of earlier episodes."""

    def __init__(self, source: PolicySource, env: gym.Env, normalize: Normalize = None) -> None:
        """Load the policy once, so that one which does not fit `env` is refused now."""
        self._source, self._normalize = source, normalize
        self._first = source.load(env, normalize)

    def new(self, env: gym.Env) -> Policy:
        """An instance that is ready for the start of an episode."""
        if isinstance(self._source, FactorySource):
            return self._source.load(env, self._normalize)
        if self._source.is_batched:
            return self._first
        try:
            return copy.deepcopy(self._first)
        except Exception:  # It holds something that cannot be copied, so it must rely on `episode_start`.
            return self._first

    def supports_batch(self, env: gym.Env, observations: Array) -> bool:
        """Whether the policy gives these observations, in a batch, the actions that it gives them alone."""
        if self._source.is_batched or isinstance(self._first, FunctionPolicy):
            return self._source.is_batched

        def act(obs: Array) -> Array:
            starts = np.ones(len(np.atleast_2d(obs)), bool)
            action, _ = self.new(env).predict(
                obs.copy(), state=None, episode_start=starts, deterministic=True
            )
            return np.array(action, np.float64)

        rows = np.linspace(0, len(observations) - 1, _PROBED_ROWS, dtype=int)
        try:
            together = act(observations)
        except Exception:
            return False
        if together.ndim != 2 or len(together) != len(observations):
            return False
        try:
            alone = np.array([act(observations[row]).reshape(together.shape[1]) for row in rows])
        except Exception:
            return True  # It takes nothing but batches.
        return np.allclose(alone, together[rows], atol=1e-4, equal_nan=True)
