"""A lower learning rate for PPO's actor than for its critic, and a warm-up in which the actor is frozen."""

import torch
from stable_baselines3 import PPO

from ipgym.policies.sb3 import actor_modules


def scale_actor_updates(model: PPO, scale: float, frozen_steps: int) -> None:
    """Make the actor take only `scale` of each optimiser step, and none for the first `frozen_steps`.

    A gait that already works is wrecked by an untrained critic's advantages, and by steps as large as the
    critic needs. Parameter groups would do the same, but `PPO.load` could not read such an optimiser.
    """
    policy = model.policy
    parameters = [*torch.nn.ModuleList(actor_modules(policy)).parameters(), policy.log_std]
    before_step = [torch.empty_like(parameter) for parameter in parameters]

    def save_parameters(*_: object) -> None:
        for parameter, saved in zip(parameters, before_step, strict=True):
            saved.copy_(parameter.data)

    def scale_step(*_: object) -> None:
        kept = scale if model.num_timesteps > frozen_steps else 0.0
        for parameter, saved in zip(parameters, before_step, strict=True):
            parameter.data.lerp_(saved, 1 - kept)

    policy.optimizer.register_step_pre_hook(save_parameters)
    policy.optimizer.register_step_post_hook(scale_step)
