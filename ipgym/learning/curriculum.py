"""The push curriculum: pushes that grow as the learner gets better at surviving them."""

import math

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.records import Array
from ipgym.envs.robot_simulation import RobotSimulation

_MIN_SCALE = 0.3


class PushCurriculum(BaseCallback):
    """Scales the task's pushes by an adaptive staircase: up a little at each push, and down at each fall.

    The `scale` settles where `fall_share` of the pushes end in a fall. Each fall takes `log_step` off its
    logarithm. A push is drawn seconds before it lands, so too large a step makes the scale oscillate.
    """

    def __init__(self, sim: RobotSimulation, fall_share: float, log_step: float) -> None:
        super().__init__()
        self._sim, self._fall_share, self._log_step = sim, fall_share, log_step
        self._was_pushed: Array = np.zeros(sim.num_envs, bool)
        self.scale = 1.0

    def set_scale(self, scale: float) -> None:
        """Make the task's pushes this many times their own size."""
        self.scale = scale
        self._sim.scale_pushes(scale)

    def update(self, dones: Array, infos: list[dict]) -> None:
        """Count the pushes that began and the falls that happened in the last step of the `VecEnv`."""
        is_pushed = np.asarray(self._sim.states["push_force"].any(axis=1))
        pushes = np.count_nonzero(is_pushed & ~self._was_pushed)
        kinds = ("fallen", *self._sim.rule_flags)  # Else a strict rule would let the pushes grow for ever.
        falls = sum(any(infos[env][kind] for kind in kinds) for env in np.flatnonzero(dones))
        factor = math.exp(self._log_step * (self._fall_share * pushes - falls))
        self.set_scale(max(self.scale * factor, _MIN_SCALE))
        self._was_pushed = is_pushed

    def _on_step(self) -> bool:
        self.update(self.locals["dones"], self.locals["infos"])
        return True
