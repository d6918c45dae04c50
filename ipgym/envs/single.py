"""The env that `gym.make` returns."""

from typing import Any, cast

import gymnasium as gym
import mujoco

from ipgym.core.records import Array
from ipgym.envs import spaces
from ipgym.envs.controls import Controls
from ipgym.envs.options import RENDER_MODES, Options
from ipgym.envs.pickling import Rebuilt
from ipgym.envs.screen import Screen
from ipgym.envs.world import World
from ipgym.simulation.physics import SinglePhysics


class WorldEnv(Rebuilt, gym.Env[Array, Array]):
    """Gymnasium's face of a world that has one row."""

    _rows = 0

    def _attach(self, world: Any, screen: Any) -> None:
        self._world, self._screen = world, screen
        self.action_space = spaces.action_space(world)
        self.observation_space = spaces.observation_space(world)
        self.render_mode = world.options.render_mode
        self._action_shape = (len(world.action_names),)
        self._fallen, self._diverged = world.states["fallen"], world.states["diverged"]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        world = self._world
        world.seed([seed])
        super().reset(seed=None if seed is None else int(seed))
        if seed is None and not world.is_started:
            world.seed([int(self.np_random.integers(2**32))])
        world.reset(world.all_rows)
        if self._screen.is_live:
            self.render()
        return self._observation(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        world, scorer = self._world, self._world.scorer
        world.step(action, world.all_rows, self._action_shape)
        fallen, diverged = self._fallen.item(), self._diverged.item()
        terms = dict(zip(scorer.names, scorer.terms[0].tolist(), strict=True))
        info = {"reward_terms": terms, "fallen": fallen, "diverged": diverged}
        for name in world.reported:
            info[name] = world.states[name].item()
        if self._screen.is_live:
            self.render()
        return self._observation(), scorer.totals.item(), fallen or diverged, False, info

    def render(self) -> Any:
        pictures = self._screen.render()
        return pictures and pictures[0]

    def close(self) -> None:
        self._screen.close()


class LeggedEnv(Controls, WorldEnv):
    metadata = {"render_modes": RENDER_MODES, "render_fps": 50}  # noqa: RUF012 (Gymnasium's convention)

    def __init__(self, body: str = "biped", task: str = "", **options: Any) -> None:
        world = World(body, task, Options.parse(options), count=None)
        self._attach(world, Screen(world))
        self.metadata = {**self.metadata, "render_fps": round(world.options.control_hz)}

    @property
    def data(self) -> mujoco.MjData:
        """The live simulation state."""
        return cast(SinglePhysics, self._world.physics).data
