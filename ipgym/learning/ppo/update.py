"""One PPO update: epochs of minibatch steps on a rollout, with the actor and the critic in parallel."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3 import PPO
from torch import Tensor, nn

from ipgym.learning.divergence import DivergedError
from ipgym.learning.ppo.optimiser import PartialAdam
from ipgym.policies.sb3 import actor_modules


class Rollout(NamedTuple):
    """Samples from SB3's rollout buffer, with one row for each step of each env."""

    observations: Tensor
    actions: Tensor
    log_probs: Tensor
    values: Tensor
    advantages: Tensor
    returns: Tensor


def actor_and_critic(model: PPO) -> tuple[nn.Sequential, nn.Sequential]:
    """The two networks, from a normalised observation to the mean action and to the value."""
    policy = model.policy
    return _network(actor_modules(policy)), _network([*policy.mlp_extractor.value_net, policy.value_net])


def _network(modules: list[nn.Module]) -> nn.Sequential:
    """The same layers with ELU in place, whose gradient then needs no exponential."""
    return nn.Sequential(*(nn.ELU(inplace=True) if isinstance(part, nn.ELU) else part for part in modules))


def log_probability(actions: Tensor, means: Tensor, log_std: Tensor) -> Tensor:
    """The log density of each row of actions under a diagonal Gaussian."""
    normaliser = log_std.sum() + len(log_std) * math.log(2 * math.pi) / 2
    return -0.5 * ((actions - means) * (-log_std).exp()).square().sum(dim=1) - normaliser


class Update:
    """The losses and steps of SB3's `PPO.train`, for a Gaussian policy that shares no layer with its critic.

    Args:
        model: Has the networks, the optimiser with the critic's learning rate, and the hyperparameters.
        actor_rate: The actor's learning rate, as a share of the critic's.
        is_orthogonal: Whether the hidden layers' steps are orthogonalised.
        worker: A thread for the critic. The result is the same without one.
    """

    def __init__(self, model: PPO, actor_rate: float, is_orthogonal: bool, worker: Executor | None) -> None:
        self._model: Any = model
        self._worker, self._log_std = worker, model.policy.log_std
        self._actor, self._critic = actor_and_critic(model)
        adam = model.policy.optimizer

        def optimiser(network: nn.Sequential, extra: list[Tensor], share: float) -> PartialAdam:
            hidden = [
                layer.weight for layer in [*network][:-1] if is_orthogonal and isinstance(layer, nn.Linear)
            ]
            return PartialAdam(
                adam, [*network.parameters(), *extra], share * adam.param_groups[0]["lr"], hidden
            )

        self._actor_adam = optimiser(self._actor, [self._log_std], actor_rate)
        self._critic_adam = optimiser(self._critic, [], 1.0)

    def run(self, rollout: Rollout) -> dict[str, float]:
        """Learn from the rollout, and return the means of the losses under SB3's names for them."""
        model, logs = self._model, []
        parameters = list(model.policy.parameters())
        for _ in range(model.n_epochs):
            model._n_updates += 1
            for rows in torch.as_tensor(np.random.permutation(len(rollout.actions))).split(model.batch_size):
                batch = Rollout(*(column.index_select(0, rows) for column in rollout))
                actor_log, critic_log = self._both(self._actor_backward, self._critic_backward, batch)
                logs.append(actor_log | critic_log)
                if model.target_kl is not None and actor_log["approx_kl"] > 1.5 * model.target_kl:
                    model.policy.optimizer.zero_grad()
                    return _means(logs)
                if not nn.utils.clip_grad_norm_(parameters, model.max_grad_norm, foreach=True).isfinite():
                    culprit = "actor" if math.isfinite(critic_log["value_loss"]) else "critic"
                    raise DivergedError(f"the {culprit}'s gradient is not finite")
                self._both(self._actor_adam.step, self._critic_adam.step)
        return _means(logs)

    def _both(self, of_actor: Callable[..., Any], of_critic: Callable[..., Any], *arguments: Any) -> Any:
        """The results of both functions, which run at the same time if there is a worker."""
        if self._worker is None:
            return of_actor(*arguments), of_critic(*arguments)
        critic = self._worker.submit(of_critic, *arguments)
        return of_actor(*arguments), critic.result()

    def _actor_backward(self, batch: Rollout) -> dict[str, float]:
        """Back-propagate the clipped surrogate loss and the entropy bonus."""
        model, advantages = self._model, batch.advantages
        if model.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        log_ratio = log_probability(batch.actions, self._actor(batch.observations), self._log_std)
        ratio = (log_ratio := log_ratio - batch.log_probs).exp()
        clip = model.clip_range(model._current_progress_remaining)
        surrogate = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        entropy = self._log_std.sum() + len(self._log_std) * math.log(2 * math.pi * math.e) / 2
        (surrogate - model.ent_coef * entropy if model.ent_coef else surrogate).backward()
        change = ratio.detach().numpy() - 1
        return {
            "policy_gradient_loss": surrogate.item(),
            "entropy_loss": -entropy.item(),
            "approx_kl": float(np.mean(change - log_ratio.detach().numpy())),
            "clip_fraction": float(np.mean(np.abs(change) > clip)),
        }

    def _critic_backward(self, batch: Rollout) -> dict[str, float]:
        """Back-propagate the squared error of the values."""
        model, values = self._model, self._critic(batch.observations)[:, 0]
        if model.clip_range_vf is not None:
            clip = model.clip_range_vf(model._current_progress_remaining)
            values = batch.values + (values - batch.values).clamp(-clip, clip)
        loss = nn.functional.mse_loss(values, batch.returns)
        (model.vf_coef * loss).backward()
        return {"value_loss": loss.item()}


def _means(logs: list[dict[str, float]]) -> dict[str, float]:
    return {name: sum(log[name] for log in logs) / len(logs) for name in logs[0]}
