"""One PPO update: epochs of minibatch steps on a rollout, with the actor and the critic in parallel."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import torch
from stable_baselines3 import PPO
from torch import Tensor, nn

from ipgym.core.records import Array
from ipgym.core.thread_pool import ThreadPool
from ipgym.learning.divergence import DivergedError
from ipgym.learning.ppo.losses import ActorLoss, CriticLoss, Rollout
from ipgym.learning.ppo.network import EluNetwork, actor_and_critic
from ipgym.learning.ppo.optimiser import PartialAdam

Result = TypeVar("Result")


class Update:
    """The steps of SB3's `PPO.train`, for a Gaussian policy that shares no layer with its critic.

    Args:
        model: Has the networks, the optimiser with the critic's learning rate, and the hyperparameters.
        actor_rate: The actor's learning rate, as a share of the critic's.
        is_orthogonal: Whether the hidden layers' steps are orthogonalised.
        threads: With two or more, the actor and the critic learn at the same time, with the same result.
    """

    def __init__(self, model: PPO, actor_rate: float, is_orthogonal: bool, threads: ThreadPool) -> None:
        self._model: Any = model
        self._threads, self._log_std = threads, model.policy.log_std
        self._actor, self._critic = actor_and_critic(model)
        adam = model.policy.optimizer

        def optimiser(network: EluNetwork, extra: list[Tensor], share: float) -> PartialAdam:
            rate = share * adam.param_groups[0]["lr"]
            orthogonal = network.hidden_weights if is_orthogonal else []
            return PartialAdam(adam, [*network.parameters, *extra], rate, orthogonal)

        self._actor_adam = optimiser(self._actor, [self._log_std], actor_rate)
        self._critic_adam = optimiser(self._critic, [], 1.0)

    def run(self, rollout: Rollout) -> dict[str, float]:
        """Learn from the rollout, and return the means of the losses under SB3's names for them."""
        model, logs = self._model, []
        parameters, samples = list(model.policy.parameters()), len(rollout.actions)
        for _ in range(model.n_epochs):
            model._n_updates += 1
            order = np.random.permutation(samples)
            for minibatch in np.split(order, range(model.batch_size, samples, model.batch_size)):
                actor_log, critic_log = self._both(
                    functools.partial(self._actor_backward, rollout, minibatch),
                    functools.partial(self._critic_backward, rollout, minibatch),
                )
                logs.append(actor_log | critic_log)
                if model.target_kl is not None and actor_log["approx_kl"] > 1.5 * model.target_kl:
                    model.policy.optimizer.zero_grad()
                    return _means(logs)
                if not nn.utils.clip_grad_norm_(parameters, model.max_grad_norm, foreach=True).isfinite():
                    culprit = "actor" if math.isfinite(critic_log["value_loss"]) else "critic"
                    raise DivergedError(f"the {culprit}'s gradient is not finite")
                self._both(self._actor_adam.step, self._critic_adam.step)
        return _means(logs)

    def _both(self, of_actor: Callable[[], Result], of_critic: Callable[[], Result]) -> list[Result]:
        results: dict[Callable[[], Result], Result] = {}

        def call(function: Callable[[], Result]) -> None:
            torch.init_num_threads()  # A thread does not otherwise follow `torch.set_num_threads`.
            results[function] = function()

        self._threads.run_each(call, (of_actor, of_critic))
        return [results[of_actor], results[of_critic]]

    def _actor_backward(self, rollout: Rollout, minibatch: Array) -> dict[str, float]:
        model, log_std = self._model, self._log_std.detach().numpy()
        clip = model.clip_range(model._current_progress_remaining)
        loss = ActorLoss(rollout, minibatch, log_std, clip, model.ent_coef, model.normalize_advantage)
        gradients = self._actor.backward(rollout.observations, minibatch, loss)
        gradients.append(torch.tensor(loss.log_std_gradient, dtype=torch.float32))
        _set_gradients([*self._actor.parameters, self._log_std], gradients)
        return loss.logs()

    def _critic_backward(self, rollout: Rollout, minibatch: Array) -> dict[str, float]:
        model = self._model
        clip = model.clip_range_vf(model._current_progress_remaining) if model.clip_range_vf else math.inf
        loss = CriticLoss(rollout, len(minibatch), clip, model.vf_coef)
        gradients = self._critic.backward(rollout.critic_observations, minibatch, loss)
        _set_gradients(self._critic.parameters, gradients)
        return loss.logs()


def _set_gradients(parameters: list[Tensor], gradients: list[Tensor]) -> None:
    """Set each `grad` through autograd, so that hooks such as those of `enforce_symmetry` apply."""
    torch.autograd.backward(parameters, gradients)


def _means(logs: list[dict[str, float]]) -> dict[str, float]:
    return {name: sum(log[name] for log in logs) / len(logs) for name in logs[0]}
