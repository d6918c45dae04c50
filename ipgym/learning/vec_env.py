"""The native batch as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from ipgym.core.errors import InputError, check_count
from ipgym.core.records import Array
from ipgym.envs.controls import CommonControls, Controls
from ipgym.envs.registration import make_batch


def make_sb3_vec_env(env_id: str, n_envs: int = 256, seed: int | None = None, **options: Any) -> VecEnv:
    """`n_envs` envs that step in one call, behind a `VecMonitor`. `options` are those of `gym.make_vec`."""
    if "autoreset_mode" in options:
        raise InputError("autoreset_mode cannot be set: Stable-Baselines3 always resets in the same step")
    if seed is not None:
        check_count("a seed", seed, 0)
    batch = make_batch(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    venv = (LeggedVecEnv if isinstance(batch, Controls) else BatchVecEnv)(batch)
    if seed is not None:
        venv.seed(seed)
    return VecMonitor(venv)


class BatchVecEnv(CommonControls, VecEnv):
    def __init__(self, batch: Any) -> None:
        self._batch = batch
        VecEnv.__init__(self, batch.num_envs, batch.single_observation_space, batch.single_action_space)
        self.metadata["render_fps"] = batch.metadata["render_fps"]

    @property
    def simulation(self) -> Any:
        return self._batch.simulation

    def reset(self) -> Array:
        observations, _ = self._batch.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._batch.step(self._actions)
        names = list(info["reward_terms"])
        rows = zip(
            self.simulation.reward_terms.tolist(),
            info["fallen"].tolist(),
            info["diverged"].tolist(),
            (truncated & ~terminated).tolist(),
            strict=True,
        )
        infos = [
            {
                "reward_terms": dict(zip(names, terms, strict=True)),
                "fallen": fallen,
                "diverged": diverged,
                "TimeLimit.truncated": timed_out,
            }
            for terms, fallen, diverged, timed_out in rows
        ]
        for name in self.simulation.info_fields:
            for row_info, value in zip(infos, info[name].tolist(), strict=True):
                row_info[name] = value
        dones = terminated | truncated
        for row in np.flatnonzero(dones):
            infos[row]["terminal_observation"] = info["final_obs"][row]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self._batch.close()

    def get_images(self) -> Sequence[Array | None]:
        return self._batch.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The envs share their attributes."""
        return [getattr(self._batch, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(indices)
        setattr(self._batch, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls the method once, on the whole batch."""
        self._require_all(indices)
        return [getattr(self._batch, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: VecEnvIndices) -> None:
        if sorted(self._get_indices(indices)) != list(range(self.num_envs)):
            raise InputError(
                "these envs are one batch: drop `indices`, and give an array with a value for each env"
            )


class LeggedVecEnv(Controls, BatchVecEnv):
    """With the calls of a full body."""
