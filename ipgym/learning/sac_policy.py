"""SAC's policy class. Saved models name it by this module's path, so it must stay here."""

from typing import Any

import torch
from gymnasium.spaces import Box, Space
from stable_baselines3.common.policies import ContinuousCritic
from stable_baselines3.sac.policies import SACPolicy


class NarrowPolicy(SACPolicy):
    """A `SACPolicy` whose actions span only ±`action_limit`, and whose critics use ReLU.

    The env's action range is much wider than walking needs. PPO can start with little noise, but SAC has no
    `log_std_init`: it starts by exploring its whole range, which here only saturates the motors. ReLU
    critics train faster than ELU ones; the actor keeps the ELU that a run folder's network needs.
    """

    def __init__(
        self, observation_space: Space, action_space: Space, *args: Any, action_limit: float, **kwargs: Any
    ) -> None:
        self.action_limit = action_limit
        narrow_space = Box(-action_limit, action_limit, action_space.shape)
        super().__init__(observation_space, narrow_space, *args, **kwargs)

    def make_critic(self, features_extractor: Any = None) -> ContinuousCritic:
        self.critic_kwargs["activation_fn"] = torch.nn.ReLU
        return super().make_critic(features_extractor)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"action_limit": self.action_limit}
