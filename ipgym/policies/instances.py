"""Making a fresh instance of a policy for each episode, and finding whether it can act on a batch."""

import copy

import gymnasium as gym
import numpy as np

from ipgym.core.records import Array
from ipgym.policies.protocol import FunctionPolicy, Normalize, Policy
from ipgym.policies.source import FactorySource, PolicySource

_NUM_PROBES = 6  # how many observations of a batch are also tried alone


class PolicyInstances:
    """Makes instances of a policy that share no memory of earlier episodes.

    It loads the policy once at construction, so that one which does not fit `env` is refused then.
    """

    def __init__(self, source: PolicySource, env: gym.Env, normalize: Normalize = None) -> None:
        self._source, self._normalize = source, normalize
        self._prototype = source.load(env, normalize)

    def new(self, env: gym.Env) -> Policy:
        """An instance that is ready for the start of an episode. A factory is called again, with `env`."""
        if isinstance(self._source, FactorySource):
            return self._source.load(env, self._normalize)
        if self._source.is_batched:
            return self._prototype
        try:
            return copy.deepcopy(self._prototype)
        except Exception:  # It holds something that cannot be copied, so it must rely on `episode_start`.
            return self._prototype

    def supports_batch(self, env: gym.Env, observations: Array) -> bool:
        """Whether the policy gives the same actions for these observations as a batch and one at a time."""
        if self._source.is_batched or isinstance(self._prototype, FunctionPolicy):
            return self._source.is_batched

        def first_action(obs: Array) -> Array:
            policy, starts = self.new(env), np.ones(len(np.atleast_2d(obs)), bool)
            action, _ = policy.predict(obs.copy(), state=None, episode_start=starts, deterministic=True)
            return np.array(action, np.float64)

        probes = np.linspace(0, len(observations) - 1, _NUM_PROBES, dtype=int)
        try:
            batched = first_action(observations)
        except Exception:
            return False
        if batched.ndim != 2 or len(batched) != len(observations):
            return False
        try:
            single = np.array([first_action(obs).reshape(batched.shape[1]) for obs in observations[probes]])
        except Exception:
            return True  # It takes nothing but batches.
        return np.allclose(single, batched[probes], atol=1e-4, equal_nan=True)
