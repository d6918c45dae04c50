"""SB3's PPO with a faster rollout and update, and a learning rate that adapts to the KL divergence."""

import dataclasses
import math
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv
from torch.distributions import Normal, kl_divergence

from ipgym.core.records import Array
from ipgym.core.thread_pool import ThreadPool
from ipgym.envs.observation_groups import critic_group, policy_group
from ipgym.learning.divergence import DivergedError, require_finite
from ipgym.learning.ppo.losses import Rollout, log_probability
from ipgym.learning.ppo.network import actor_and_critic
from ipgym.learning.ppo.update import Update

_MAX_RATE_CHANGE = 1.5  # a factor, in one update
_MIN_KL_SCALE = 0.01
_FIRST_KL_SCALE = 0.1  # Adam's first steps are its largest.
_KL_SAMPLES = 1024
_DIVERGED_KL = 1000.0  # nats; a sound update has about 0.02


@dataclasses.dataclass
class UpdateRules:
    """What `RecipePPO` adds to SB3's hyperparameters. `recipes.toml` explains those that a recipe sets.

    Attributes:
        frozen_steps: The env steps before the actor first changes. An untrained critic's advantages would
            wreck a gait that already works.
        threads: With two or more, the actor and the critic learn at the same time.
        kl_scale: The present factor on the actor's learning rate, at most 1, which follows `desired_kl`.
    """

    actor_rate: float = 1.0
    desired_kl: float = 0.0
    orthogonal_steps: bool = False
    final_noise: float = 1.0
    frozen_steps: int = 0
    threads: ThreadPool = dataclasses.field(default_factory=ThreadPool)
    kl_scale: float = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        self.kl_scale = _FIRST_KL_SCALE if self.desired_kl else 1.0


class RecipePPO(PPO):
    """PPO for an `MlpPolicy` or an `AsymmetricPolicy`. What it saves is a plain `PPO` model."""

    def __init__(self, *arguments: Any, rules: UpdateRules, **keywords: Any) -> None:
        self.rules = rules
        super().__init__(*arguments, **keywords)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "rules"]

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: RolloutBuffer, n_rollout_steps: int
    ) -> bool:
        """As SB3's, but only the actor runs at each step. The critic values the whole rollout at the end."""
        actor, critic = actor_and_critic(self)
        buffer, log_std, space = rollout_buffer, self.policy.log_std.detach().numpy(), self.action_space
        assert isinstance(space, Box)
        buffer.reset()
        callback.on_rollout_start()
        time_outs: dict[tuple[int, int], Array] = {}  # the last observation, by step and env
        means = np.empty_like(buffer.actions)
        for step in range(n_rollout_steps):
            means[step] = actor(policy_group(self._last_obs))
            actions = means[step] + torch.randn(means.shape[1:]).numpy() * np.exp(log_std)
            observations, rewards, dones, infos = env.step(actions.clip(space.low, space.high))
            self.num_timesteps += env.num_envs
            callback.update_locals({"dones": dones, "infos": infos})
            if not callback.on_step():
                return False
            ended = np.flatnonzero(dones).tolist()
            self._update_info_buffer([infos[index] for index in ended], dones[ended])
            for index in ended:
                if infos[index]["TimeLimit.truncated"]:
                    time_outs[step, index] = critic_group(infos[index]["terminal_observation"])
            for group in (policy_group, critic_group):
                group(buffer.observations)[step] = group(self._last_obs)
            buffer.actions[step] = actions
            buffer.rewards[step], buffer.episode_starts[step] = rewards, self._last_episode_starts
            self._last_obs, self._last_episode_starts = observations, dones  # type: ignore[assignment]

        buffer.log_probs[:] = log_probability(buffer.actions, means, log_std)
        buffer.values[:] = critic(_rollout(buffer).critic_observations).reshape(buffer.values.shape)
        if time_outs:  # The episode would have gone on, so the value of its last state counts.
            values = critic(np.array(list(time_outs.values())))[:, 0]
            buffer.rewards[tuple(zip(*time_outs, strict=True))] += self.gamma * values
        buffer.full = True
        buffer.compute_returns_and_advantage(torch.from_numpy(critic(critic_group(observations))), dones)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """Learn from the last rollout, then adapt the actor's learning rate to how far the policy moved."""
        rules, buffer = self.rules, self.rollout_buffer
        require_finite(self)
        self._update_learning_rate(self.policy.optimizer)
        rollout = _rollout(buffer)
        sample = rollout.observations[-_KL_SAMPLES:]
        before = self._distribution(sample)
        actor_rate = rules.actor_rate * rules.kl_scale * (self.num_timesteps > rules.frozen_steps)
        logs = Update(self, actor_rate, rules.orthogonal_steps, rules.threads).run(rollout)
        kl = kl_divergence(before, self._distribution(sample)).sum(dim=1).mean().item()
        if not kl < _DIVERGED_KL:
            raise DivergedError(f"one update moved the policy by a KL divergence of {kl:.3g}")
        if rules.desired_kl and kl > 0:
            change = np.clip((rules.desired_kl / kl) ** 0.5, 1 / _MAX_RATE_CHANGE, _MAX_RATE_CHANGE)
            rules.kl_scale = float(np.clip(rules.kl_scale * change, _MIN_KL_SCALE, 1.0))
        if rules.final_noise < 1 and actor_rate:
            self._limit_noise()

        logs |= {"kl": kl, "actor_rate": actor_rate, "std": self.policy.log_std.exp().mean().item()}
        logs["explained_variance"] = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        for name, value in logs.items():
            self.logger.record(f"train/{name}", value)

    @torch.no_grad()
    def _limit_noise(self) -> None:
        """Cap the exploration noise, by a limit that falls late in the run to `final_noise` of the first.

        A policy that has only ever acted with much noise can come to rely on it, and fall without it.
        """
        done = min(1 - self._current_progress_remaining, 1.0)
        self.policy.log_std.clamp_(max=self.policy.log_std_init + done**2 * math.log(self.rules.final_noise))

    @torch.no_grad()
    def _distribution(self, observations: Array) -> Normal:
        means = torch.from_numpy(actor_and_critic(self)[0](observations))
        return Normal(means, self.policy.log_std.exp(), validate_args=False)


def _rollout(buffer: RolloutBuffer) -> Rollout:
    """Views of the buffer's arrays, with their axes for steps and for envs made one."""
    groups = {"observations": policy_group, "critic_observations": critic_group}
    arrays = vars(buffer) | {name: group(buffer.observations) for name, group in groups.items()}
    return Rollout(*(arrays[name].reshape(-1, *arrays[name].shape[2:]) for name in Rollout._fields))
