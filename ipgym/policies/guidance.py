"""Env wrappers that run an expert policy beside the learner, for residual learning or an imitation reward.

A `Guidance` holds the logic. A thin wrapper for each kind of env (single, vector, and Stable-Baselines3's in
`sb3_guidance`) shows it the observations and passes the actions through it.
"""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import gymnasium as gym
import numpy as np

from ipgym.core.errors import check_number
from ipgym.core.records import Array
from ipgym.policies.expert_guidance import Guidance, ReferenceGuidance, ResidualGuidance
from ipgym.policies.interface import AnyEnv
from ipgym.policies.source import PolicyLike

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

EnvT = TypeVar("EnvT", gym.Env, gym.vector.VectorEnv, "VecEnv")


def with_residual(env: EnvT, baseline: PolicyLike) -> EnvT:
    """Wrap an env for residual learning: each action is added to a baseline's, so the zero action walks.

    The sum is clipped to the action range, and is what the `last_action` observation shows.

    Args:
        env: An ipgym env: single, vector or a Stable-Baselines3 `VecEnv`. Put any `VecNormalize` outside.
        baseline: Anything that `load_policy` takes, such as "coros".

    Returns:
        An env of the same kind, with the same spaces.

    Example:
        >>> env = ipgym.with_residual(gym.make("IPBiped-v0"), "coros")
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, terminated, truncated, info = env.step([0.0] * 12)
    """
    return _wrap(env, functools.partial(ResidualGuidance, source=baseline))


def with_reference_reward(env: EnvT, reference: PolicyLike, weight: float = 1.0) -> EnvT:
    """Wrap an env with an imitation reward: the term "reference" pays for acting as another policy would.

    The term is `weight / (1 + (d / 0.1) ** 2)`, where `d` is the RMS difference between the two actions.

    Args:
        env: An ipgym env: single, vector or a Stable-Baselines3 `VecEnv`. Put any `VecNormalize` outside.
        reference: The policy to imitate: anything that `load_policy` takes, such as "coros".
        weight: The reward for a step in which the actions are equal.

    Returns:
        An env of the same kind, whose reward and `info["reward_terms"]` include the term.

    Example:
        >>> env = ipgym.with_reference_reward(gym.make("IPBiped-v0"), "hold", weight=0.5)
        >>> observation, info = env.reset(seed=0)
        >>> env.step([0.0] * 12)[-1]["reward_terms"]["reference"]
        0.5
    """
    weight = check_number("the weight of 'reference'", weight)
    return _wrap(env, functools.partial(ReferenceGuidance, source=reference, weight=weight))


class _GuidedEnv(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """The wrapper for a single env.

    It takes a function that makes the guidance, so that an env made again from its spec loads its own expert.
    """

    def __init__(self, env: gym.Env, make_guide: Callable[[AnyEnv], Guidance]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, make_guide=make_guide, _disable_deepcopy=True)
        gym.Wrapper.__init__(self, env)
        self.guide = make_guide(env)
        self.changes_actions = self.guide.changes_actions

    def reset(self, **arguments: Any) -> tuple[Array, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        self.guide.observe(observation, episode_start=True)
        return observation, info

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        action, terms = self.guide.apply(action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.guide.observe(observation, episode_start=False)
        info["reward_terms"] |= {name: float(value) for name, value in terms.items()}
        return observation, float(float(reward) + sum(terms.values())), terminated, truncated, info


class _GuidedVectorEnv(gym.vector.VectorWrapper):
    """The wrapper for a Gymnasium vector env, in any autoreset mode."""

    def __init__(self, env: gym.vector.VectorEnv, guide: Guidance) -> None:
        super().__init__(env)
        self.guide, self.changes_actions = guide, guide.changes_actions

    def reset(self, **arguments: Any) -> tuple[Array, dict[str, Any]]:
        env_mask = None
        if isinstance(options := arguments.get("options"), Mapping):
            # Gymnasium's vector envs and wrappers pop the mask from the dict that they are given.
            env_mask, arguments["options"] = options.get("reset_mask"), dict(options)
        observations, info = self.env.reset(**arguments)
        if env_mask is None:
            self.guide.observe(observations, episode_start=True)
        else:
            self.guide.observe_partial_reset(observations, np.asarray(env_mask))
        return observations, info

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        actions, terms = self.guide.apply(actions)
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        has_stepped = np.zeros(self.num_envs, bool)  # An env that is only being reset earns nothing.
        for step_info in (info, info.get("final_info", {})):
            if "reward_terms" in step_info:
                env_mask = step_info["_reward_terms"]
                for name, value in terms.items():
                    step_info["reward_terms"] |= {name: value * env_mask, f"_{name}": env_mask.copy()}
                has_stepped |= env_mask
        is_same_step = self.metadata["autoreset_mode"] is gym.vector.AutoresetMode.SAME_STEP
        self.guide.observe(observations, terminated | truncated if is_same_step else ~has_stepped)
        return observations, rewards + sum(terms.values()) * has_stepped, terminated, truncated, info


def _wrap(env: AnyEnv, make_guide: Callable[[AnyEnv], Guidance]) -> Any:
    """Put the wrapper for its kind around an env."""
    if isinstance(env, gym.Env):
        return _GuidedEnv(env, make_guide)
    guide = make_guide(env)
    if isinstance(env, gym.vector.VectorEnv):
        return _GuidedVectorEnv(env, guide)
    from ipgym.policies.sb3_guidance import GuidedVecEnv  # torch takes a second to import

    return GuidedVecEnv(env, guide)
