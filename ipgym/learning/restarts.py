"""Short episodes in some of the training envs, so that the policy keeps practising its first steps."""

from typing import cast

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from ipgym.core.records import Array
from ipgym.envs.vector import SimulationVectorEnv

_SECONDS = (2.0, 6.0)  # They differ, so that the envs do not all start at once.


class EarlyRestarts(VecEnvWrapper):
    """Truncates the episodes of the first `count` envs early, and leaves them out of the episode statistics.

    Once a policy walks, an env starts only every thousand steps. PPO then forgets how to set off.
    """

    def __init__(self, venv: VecEnv, batch: SimulationVectorEnv, count: int) -> None:
        super().__init__(venv)
        self._count = count
        short = np.linspace(*_SECONDS, count) / batch.simulation.dt
        batch.step_limits[:count] = np.minimum(batch.step_limits[:count], short)

    def reset(self) -> Array:
        return cast(Array, self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for env in np.flatnonzero(dones[: self._count]):
            del infos[env]["episode"]
        return observations, rewards, dones, infos
