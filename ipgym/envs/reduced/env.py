"""What `gym.make` and `gym.make_vec` return for a reduced model."""

from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from ipgym.core.errors import check_names
from ipgym.core.records import Array
from ipgym.envs.reduced.compass import Compass
from ipgym.envs.reduced.lipm import Lipm
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.envs.reduced.slip import Slip
from ipgym.envs.single import SimulationEnv
from ipgym.envs.vector import SimulationVectorEnv
from ipgym.viewing.moment import Moment
from ipgym.viewing.sketch import sketch

SIMULATIONS: dict[str, type[ReducedSimulation]] = {world.kind: world for world in (Lipm, Slip, Compass)}

_METADATA = {"render_modes": ["rgb_array"], "render_fps": 3}
_REMEMBERED = 400  # ticks


class ReducedEnv(SimulationEnv):
    metadata = _METADATA

    def __init__(self, kind: str, **options: Any) -> None:
        check_names("reduced model", [kind], SIMULATIONS)
        sim = SIMULATIONS[kind](1, options)
        self._attach(sim, _Sketchbook(sim))


class ReducedVectorEnv(SimulationVectorEnv):
    metadata = _METADATA

    def __init__(
        self,
        kind: str,
        num_envs: int = 1,
        num_threads: int = 0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        """`num_threads` is taken as for a body, but one thread is enough."""
        self._configure(num_envs, num_threads, autoreset_mode, max_episode_steps)
        check_names("reduced model", [kind], SIMULATIONS)
        sim = SIMULATIONS[kind](self.num_envs, options)
        self._attach(sim, _Sketchbook(sim))


class _Sketchbook:
    """There is a picture for each step, so it also shows the way there."""

    is_live = False

    def __init__(self, sim: ReducedSimulation) -> None:
        self.simulation = sim
        self._pasts: list[deque[Moment]] = []
        if sim.options.render_mode:
            self._pasts = [deque(maxlen=_REMEMBERED) for _ in range(sim.num_envs)]
            sim.on_tick = self._remember

    def _remember(self, env_mask: Array) -> None:
        for row in np.flatnonzero(env_mask).tolist():
            past, moment = self._pasts[row], self.simulation.moment(row)
            if past and (
                moment.state.steps < past[-1].state.steps or moment.state.time < past[-1].state.time
            ):
                past.clear()  # It has been reset or restored.
            past.append(moment)

    def render(self) -> tuple[Array, ...] | None:
        if not self._pasts:
            gym.logger.warn("render() draws nothing unless the env is made with a render_mode")
            return None
        self.simulation.require_started("render")
        self._remember(self.simulation.all_envs)
        return tuple(sketch(list(past), len(past) - 1) for past in self._pasts)

    def close(self) -> None:
        pass
