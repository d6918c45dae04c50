"""Pushes that grow with the learner."""

import math

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.records import Array
from ipgym.envs.robot_simulation import RobotSimulation

# A push is drawn seconds before it lands, so a staircase much faster than this would swing.
_STAIR = 0.002
_LEAST_SCALE = 0.3


class Curriculum(BaseCallback):
    """A staircase on the size of the task's pushes. It settles where `fall_share` of them end in a fall."""

    def __init__(self, sim: RobotSimulation, fall_share: float) -> None:
        super().__init__()
        self._sim, self._fall_share = sim, fall_share
        self._was_pushed: Array = np.zeros(sim.num_envs, bool)
        self.scale = 1.0

    def update(self, dones: Array, infos: list[dict]) -> None:
        is_pushed = np.asarray(self._sim.states["push_force"].any(axis=1))
        pushes = np.count_nonzero(is_pushed & ~self._was_pushed)
        falls = sum(infos[row]["fallen"] for row in np.flatnonzero(dones))
        self.scale = max(self.scale * math.exp(_STAIR * (self._fall_share * pushes - falls)), _LEAST_SCALE)
        self._sim.scale_pushes(self.scale)
        self._was_pushed = is_pushed

    def _on_step(self) -> bool:
        self.update(self.locals["dones"], self.locals["infos"])
        return True
