"""The env that `gym.make` returns."""

from typing import Any, cast

import gymnasium as gym
import mujoco

from ipgym.core.records import Array
from ipgym.envs import spaces
from ipgym.envs.controls import Controls
from ipgym.envs.options import RENDER_MODES, Options
from ipgym.envs.pickling import Rebuilt
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.screen import Screen
from ipgym.simulation.physics import SinglePhysics


class SimulationEnv(Rebuilt, gym.Env[Array, Array]):
    """Gymnasium's face of a world that has one row."""

    _rows = 0

    def _attach(self, sim: Any, screen: Any) -> None:
        self.simulation, self._screen = sim, screen
        self.action_space = spaces.action_space(sim)
        self.observation_space = spaces.observation_space(sim)
        self.render_mode = sim.options.render_mode
        self._action_shape = (len(sim.action_names),)
        self._fallen, self._diverged = sim.states["fallen"], sim.states["diverged"]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        sim = self.simulation
        sim.seed([seed])
        super().reset(seed=None if seed is None else int(seed))
        if seed is None and not sim.is_started:
            sim.seed([int(self.np_random.integers(2**32))])
        sim.reset(sim.all_envs)
        if self._screen.is_live:
            self.render()
        return self._observation(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        sim, scorer = self.simulation, self.simulation.scorer
        sim.step(action, sim.all_envs, self._action_shape)
        fallen, diverged = self._fallen.item(), self._diverged.item()
        terms = dict(zip(scorer.names, scorer.terms[0].tolist(), strict=True))
        info = {"reward_terms": terms, "fallen": fallen, "diverged": diverged}
        for name in sim.info_fields:
            info[name] = sim.states[name].item()
        if self._screen.is_live:
            self.render()
        return self._observation(), scorer.totals.item(), fallen or diverged, False, info

    def render(self) -> Any:
        pictures = self._screen.render()
        return pictures and pictures[0]

    def close(self) -> None:
        self._screen.close()


class LeggedEnv(Controls, SimulationEnv):
    metadata = {"render_modes": RENDER_MODES, "render_fps": 50}  # noqa: RUF012 (Gymnasium's convention)

    def __init__(self, body: str = "biped", task: str = "", **options: Any) -> None:
        sim = RobotSimulation(body, task, Options.parse(options), count=None)
        self._attach(sim, Screen(sim))
        self.metadata = {**self.metadata, "render_fps": round(sim.options.control_hz)}

    @property
    def data(self) -> mujoco.MjData:
        """The live simulation state."""
        return cast(SinglePhysics, self.simulation.physics).data
