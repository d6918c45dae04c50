"""Wrappers in which a policy runs beside the learner: to be corrected, or to be kept near."""

import abc
import functools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.core.errors import InputError, check_array, check_number
from ipgym.core.records import Array
from ipgym.policies.interface import spaces_of
from ipgym.policies.loading import load_policy
from ipgym.policies.residual import corrected

_TOLERANCE = 0.1  # of the action range: the RMS difference that halves the reference term


def with_residual(env: Any, baseline: Any) -> Any:
    """This env, with each action added to that of a baseline. The zero action then walks.

    `env` is single, vector or a Stable-Baselines3 `VecEnv`, and `baseline` anything that `load_policy` takes.
    """
    return _wrapped(env, functools.partial(Correcting, source=baseline))


def with_reference_reward(env: Any, reference: Any, weight: float = 1.0) -> Any:
    """This env, with the reward term "reference": a bonus for acting as the reference policy would.

    The arguments are as in `with_residual`.
    """
    weight = check_number("the weight of 'reference'", weight)
    return _wrapped(env, functools.partial(Following, source=reference, weight=weight))


class Guide(abc.ABC):
    """Asks a policy, once for each step, what it would do."""

    def __init__(self, env: Any, source: Any) -> None:
        self.policy = load_policy(source, env)
        self._action_size = spaces_of(env)[1].shape or ()
        self._observation: Array | None = None
        self._state: Any = None

    def see(self, observation: Array, is_start: Any) -> None:
        self._observation = observation.copy()
        self._is_start = np.full(np.atleast_2d(observation).shape[:1], is_start)

    def advise(self, action: Any) -> tuple[Array, Array]:
        """The action, checked, and the policy's own."""
        if self._observation is None:
            raise InputError("call reset() before step")
        action = check_array("the action", action, (*self._observation.shape[:-1], *self._action_size))
        advice, self._state = self.policy.predict(self._observation, self._state, self._is_start, True)
        return action, advice

    @abc.abstractmethod
    def act(self, action: Any) -> tuple[Array, dict[str, Array]]:
        """The action to take, and the reward terms to add."""


class Correcting(Guide):
    def act(self, action: Any) -> tuple[Array, dict[str, Array]]:
        correction, advice = self.advise(action)
        return corrected(advice, correction), {}


class Following(Guide):
    def __init__(self, env: Any, source: Any, weight: float) -> None:
        super().__init__(env, source)
        self._weight = weight

    def act(self, action: Any) -> tuple[Array, dict[str, Array]]:
        action, advice = self.advise(action)
        error = np.square(action.clip(-1, 1) - advice).mean(axis=-1)
        return action, {"reference": self._weight / (1 + error / _TOLERANCE**2)}


class _GuidedEnv(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """An env made again from its spec makes its own guide, and its own baseline from a name or a path."""

    def __init__(self, env: gym.Env, make_guide: Callable[[Any], Guide]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, make_guide=make_guide, _disable_deepcopy=True)
        gym.Wrapper.__init__(self, env)
        self.guide = make_guide(env)
        self.changes_actions = isinstance(self.guide, Correcting)

    def reset(self, **arguments: Any) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        self.guide.see(observation, True)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        action, terms = self.guide.act(action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.guide.see(observation, False)
        info["reward_terms"] |= {name: float(value) for name, value in terms.items()}
        return observation, float(float(reward) + sum(terms.values())), terminated, truncated, info


class _GuidedVectorEnv(gym.vector.VectorWrapper):
    def __init__(self, env: gym.vector.VectorEnv, guide: Guide) -> None:
        super().__init__(env)
        self.guide, self.changes_actions = guide, isinstance(guide, Correcting)

    def reset(self, **arguments: Any) -> tuple[Array, dict[str, Any]]:
        observations, info = self.env.reset(**arguments)
        self.guide.see(observations, (arguments.get("options") or {}).get("reset_mask", True))
        return observations, info

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions, terms = self.guide.act(actions)
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        has_stepped = np.zeros(self.num_envs, bool)  # A row that is only being reset earns nothing.
        for part in (info, info.get("final_info", {})):
            if "reward_terms" in part:
                rows = part["_reward_terms"]
                part["reward_terms"] |= {name: value * rows for name, value in terms.items()}
                has_stepped |= rows
        is_same_step = self.metadata["autoreset_mode"] is gym.vector.AutoresetMode.SAME_STEP
        self.guide.see(observations, terminated | truncated if is_same_step else ~has_stepped)
        return observations, rewards + sum(terms.values()) * has_stepped, terminated, truncated, info


def _wrapped(env: Any, make_guide: Callable[[Any], Guide]) -> Any:
    if isinstance(env, gym.Env):
        return _GuidedEnv(env, make_guide)
    guide = make_guide(env)
    if isinstance(env, gym.vector.VectorEnv):
        return _GuidedVectorEnv(env, guide)
    from ipgym.policies.sb3_guidance import GuidedVecEnv  # torch takes a second to import

    return GuidedVecEnv(env, guide, isinstance(guide, Correcting))
