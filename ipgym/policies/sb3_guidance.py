"""The wrappers of `guidance`, for a Stable-Baselines3 `VecEnv`."""

from typing import Any

from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from ipgym.core.records import Array


class GuidedVecEnv(VecEnvWrapper):
    def __init__(self, venv: VecEnv, guide: Any, changes_actions: bool) -> None:
        super().__init__(venv)
        self.guide, self.changes_actions = guide, changes_actions

    def reset(self) -> VecEnvObs:
        observations = self.venv.reset()
        self.guide.see(observations, True)
        return observations

    def step_async(self, actions: Array) -> None:
        actions, self._terms = self.guide.act(actions)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        self.guide.see(observations, dones)
        for name, values in self._terms.items():
            rewards = rewards + values.astype(rewards.dtype)
            for info, value in zip(infos, values.tolist(), strict=True):
                info["reward_terms"][name] = value
        return observations, rewards, dones, infos
