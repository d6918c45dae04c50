"""Letting PPO's actor learn more slowly than its critic."""

from typing import Any

import torch


def slow_actor(model: Any, share: float, still_until: int) -> None:
    """The actor takes this share of each of the optimiser's steps, and none before a number of env steps.

    A gait that already works is wrecked by an untrained critic's advice, and by steps as large as the critic
    needs. Parameter groups would do the same, but `PPO.load` could not read such an optimiser.
    """
    policy = model.policy
    actor = [*policy.mlp_extractor.policy_net.parameters(), *policy.action_net.parameters(), policy.log_std]
    before = [torch.empty_like(values) for values in actor]

    def remember(*_: Any) -> None:
        for values, saved in zip(actor, before, strict=True):
            saved.copy_(values.data)

    def take_back(*_: Any) -> None:
        kept = share if model.num_timesteps > still_until else 0.0
        for values, saved in zip(actor, before, strict=True):
            values.data.lerp_(saved, 1 - kept)

    policy.optimizer.register_step_pre_hook(remember)
    policy.optimizer.register_step_post_hook(take_back)
