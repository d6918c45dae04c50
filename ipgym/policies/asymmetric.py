"""`AsymmetricPolicy`. Saved models name it by this module's path, so it must stay here."""

from typing import Any

import torch
from gymnasium.spaces import Dict, Space
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor

from ipgym.core.errors import InputError
from ipgym.envs.observation_groups import CRITIC, POLICY


class _BothGroups(BaseFeaturesExtractor):
    """The policy's observations, followed by the critic's."""

    def __init__(self, observation_space: Any) -> None:
        self.sizes = [observation_space[group].shape[0] for group in (POLICY, CRITIC)]
        super().__init__(observation_space, sum(self.sizes))

    def forward(self, observations: dict[str, torch.Tensor]) -> torch.Tensor:
        return torch.cat([observations[POLICY], observations[CRITIC]], dim=1)


class _SeparateNetworks(MlpExtractor):
    """The hidden layers of the actor and of the critic, each on its own part of `_BothGroups`."""

    def __init__(self, sizes: list[int], *arguments: Any) -> None:
        super().__init__(sizes[0], *arguments)
        critic = MlpExtractor(sizes[1], *arguments)
        self.value_net, self.latent_dim_vf, self._split = critic.value_net, critic.latent_dim_vf, sizes[0]

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        return self.policy_net(features[:, : self._split])

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        return self.value_net(features[:, self._split :])


class AsymmetricPolicy(ActorCriticPolicy):
    """An asymmetric actor-critic for Stable-Baselines3's PPO or A2C, on an env with `critic_observations`.

    The actor sees only the observation's "policy", and the critic only its "critic". So the trained actor
    runs, is evaluated and is exported without the privileged terms. `MultiInputPolicy` would give the actor
    both.

    Args:
        observation_space: The env's.
        *args: As for `MlpPolicy`.
        **kwargs: As for `MlpPolicy`, but no features extractor.

    Example:
        >>> from stable_baselines3 import PPO
        >>> env = gym.make("IPBiped-v0", observations="proprioceptive", critic_observations="default")
        >>> model = PPO(ipgym.AsymmetricPolicy, env)
    """

    def __init__(self, observation_space: Space, *args: Any, **kwargs: Any) -> None:
        if not isinstance(observation_space, Dict) or set(observation_space.spaces) != {POLICY, CRITIC}:
            raise InputError(
                "AsymmetricPolicy needs an env with critic_observations, such as critic_observations="
                "'default'. Without them, use 'MlpPolicy'"
            )
        if kwargs.setdefault("features_extractor_class", _BothGroups) is not _BothGroups:
            raise InputError("AsymmetricPolicy takes no features_extractor_class")
        super().__init__(observation_space, *args, **kwargs)

    def _build_mlp_extractor(self) -> None:
        extractor: Any = self.features_extractor
        self.mlp_extractor = _SeparateNetworks(
            extractor.sizes, self.net_arch, self.activation_fn, self.device
        )
