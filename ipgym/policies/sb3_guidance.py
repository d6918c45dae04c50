"""The wrapper of `guidance` for a Stable-Baselines3 `VecEnv`. It stands apart because it imports torch."""

from typing import cast

from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from ipgym.core.records import Array
from ipgym.policies.expert_guidance import Guidance


class GuidedVecEnv(VecEnvWrapper):
    """Passes each action through a `Guidance`, and adds its reward terms."""

    def __init__(self, venv: VecEnv, guide: Guidance) -> None:
        super().__init__(venv)
        self.guide, self.changes_actions = guide, guide.changes_actions

    def reset(self) -> Array:
        observations = cast(Array, self.venv.reset())
        self.guide.observe(observations, episode_start=True)
        return observations

    def step_async(self, actions: Array) -> None:
        actions, self._terms = self.guide.apply(actions)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        self.guide.observe(cast(Array, observations), episode_start=dones)
        for name, values in self._terms.items():
            rewards = rewards + values.astype(rewards.dtype)
            for info, value in zip(infos, values.tolist(), strict=True):
                info["reward_terms"][name] = value
        return observations, rewards, dones, infos
