"""What an expert policy beside the learner does to each action and reward, in any kind of env."""

import abc
from typing import Any

import numpy as np

from ipgym.core.errors import InputError, check_array
from ipgym.core.records import Array
from ipgym.envs.observation_groups import policy_group
from ipgym.policies.interface import AnyEnv, spaces_of
from ipgym.policies.loading import load_policy
from ipgym.policies.residual import add_residual
from ipgym.policies.source import PolicyLike

_HALF_REWARD_ERROR = 0.1  # the RMS difference between two actions that halves the reference term


class Guidance(abc.ABC):
    """Asks an expert policy, once for each step, what it would do. Subclasses say what its action is for."""

    changes_actions = False
    """Whether the env is stepped with another action than the learner's. See `transforming_wrappers`."""

    def __init__(self, env: AnyEnv, source: PolicyLike) -> None:
        self.policy = load_policy(source, env)
        self._action_size = spaces_of(env)[1].shape or ()
        self._observation: Array | None = None
        self._state: Any = None

    def observe(self, observation: Array, episode_start: Array | bool) -> None:
        """Keep what the env has just returned, for the expert's next action."""
        self._observation = observation = policy_group(observation).copy()
        self._is_start = np.full(np.atleast_2d(observation).shape[:1], episode_start)

    def observe_partial_reset(self, observations: Array, env_mask: Array) -> None:
        """The same after a reset of some envs. An episode that had just started in another stays new."""
        is_new = True if self._observation is None else self._is_start | env_mask
        self.observe(observations, is_new)

    def apply(self, action: Array) -> tuple[Array, dict[str, Array]]:
        """From the learner's action, give the action to step the env with, and the reward terms to add."""
        if self._observation is None:
            raise InputError("call reset() before step")
        # A bad action is refused before the expert's memory moves on.
        action = check_array("the action", action, (*self._observation.shape[:-1], *self._action_size))
        expert_action, self._state = self.policy.predict(self._observation, self._state, self._is_start, True)
        return self._combine(action, expert_action)

    @abc.abstractmethod
    def _combine(self, action: Array, expert_action: Array) -> tuple[Array, dict[str, Array]]:
        """The result of `apply`, given both actions."""


class ResidualGuidance(Guidance):
    """Adds the learner's action to the expert's."""

    changes_actions = True

    def _combine(self, action: Array, expert_action: Array) -> tuple[Array, dict[str, Array]]:
        return add_residual(expert_action, action), {}


class ReferenceGuidance(Guidance):
    """Leaves the learner's action as it is, and rewards it for being near the expert's."""

    def __init__(self, env: AnyEnv, source: PolicyLike, weight: float) -> None:
        super().__init__(env, source)
        self._weight = weight

    def _combine(self, action: Array, expert_action: Array) -> tuple[Array, dict[str, Array]]:
        mean_square = np.square(action.clip(-1, 1) - expert_action).mean(axis=-1)
        return action, {"reference": self._weight / (1 + mean_square / _HALF_REWARD_ERROR**2)}
