"""The env that `gym.make_vec` returns: all the bodies step in one call, on a thread pool."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ipgym.core.errors import InputError, check_count, unknown_name_error
from ipgym.core.records import Array
from ipgym.envs import spaces
from ipgym.envs.controls import Controls
from ipgym.envs.options import RENDER_MODES, Options
from ipgym.envs.pickling import Rebuilt
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.screen import Screen

_MOST_ENVS = 65_536


class SimulationVectorEnv(Rebuilt, VectorEnv[Array, Array, Array]):
    """After `reset(seed=s)`, env i gives the same bits as a single env after `reset(seed=s + i)`."""

    def _configure(
        self,
        num_envs: int,
        num_threads: int,
        autoreset_mode: AutoresetMode | str,
        max_episode_steps: int | None,
    ) -> None:
        self.num_envs = check_count("num_envs", num_envs, 1, _MOST_ENVS)
        check_count("num_threads", num_threads, 0, 1024)
        self._autoreset = _autoreset_mode(autoreset_mode)
        is_endless = max_episode_steps in (None, -1)
        self._last_step = np.inf if is_endless else check_count("max_episode_steps", max_episode_steps)

    def _attach(self, sim: Any, screen: Any) -> None:
        self.simulation, self._screen = sim, screen
        self.single_action_space = spaces.action_space(sim)
        self.single_observation_space = spaces.observation_space(sim)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.render_mode = sim.options.render_mode
        self.metadata = {**self.metadata, "autoreset_mode": self._autoreset}
        self._action_shape = (self.num_envs, len(sim.action_names))

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`seed` may list a seed for each env. `options={"reset_mask": mask}` resets only some."""
        sim = self.simulation
        env_mask = self._reset_mask(options)
        seeds = self._seeds(seed)
        sim.seed([seed if is_reset else None for seed, is_reset in zip(seeds, env_mask, strict=True)])
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        if not sim.is_started:
            sim.seed([int(self.np_random.integers(2**32)) if seed is None else None for seed in seeds])
        sim.reset(env_mask)
        if self._screen.is_live:
            self.render()
        return self._observation(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Where autoreset is disabled, an env whose episode has ended stays as it is until its reset."""
        sim = self.simulation
        over = sim.terminated() | self._truncated()
        env_mask = ~over
        sim.step(actions, env_mask, self._action_shape)
        if self._autoreset is AutoresetMode.NEXT_STEP and np.count_nonzero(over):
            sim.reset(over)

        terminated, truncated = sim.terminated(), self._truncated()
        info = self._info(env_mask)
        if self._autoreset is AutoresetMode.SAME_STEP and np.count_nonzero(ended := terminated | truncated):
            final = np.full(self.num_envs, None, object)
            for row in np.flatnonzero(ended):
                final[row] = sim.observations[row].copy()
            info.update(final_obs=final, _final_obs=ended, final_info=self._info(ended), _final_info=ended)
            sim.reset(ended)
        if self._screen.is_live:
            self.render()
        return self._observation(), sim.rewards.copy(), terminated, truncated, info

    def render(self) -> Any:
        return self._screen.render()

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_screen"):
            self._screen.close()

    def _truncated(self) -> Array:
        return self.simulation.states["steps"] >= self._last_step

    def _info(self, env_mask: Array) -> dict[str, Any]:
        """The last step's info. Gymnasium's masks, such as `_fallen`, say which rows have one."""
        scorer, states = self.simulation.scorer, self.simulation.states
        info = {
            "reward_terms": dict(zip(scorer.names, scorer.terms.T.copy(), strict=True)),
            **{name: states[name].copy() for name in ("fallen", "diverged", *self.simulation.info_fields)},
        }
        return info | {f"_{key}": env_mask.copy() for key in info}

    def _reset_mask(self, options: dict[str, Any] | None) -> Array:
        if not options or "reset_mask" not in options:
            return self.simulation.all_envs
        self.simulation.require_started("a reset with reset_mask")
        mask = np.array(options["reset_mask"])
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans; got {mask.dtype} {mask.shape}")
        return mask

    def _seeds(self, seed: Any) -> list[Any]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            return [check_count("a seed", seed, 0) + row for row in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"give one seed, or one for each of the {self.num_envs} envs; got {len(seed)}")
        return list(seed)


class LeggedVectorEnv(Controls, SimulationVectorEnv):
    def __init__(
        self,
        body: str = "biped",
        task: str = "",
        num_envs: int = 1,
        num_threads: int = 0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self._configure(num_envs, num_threads, autoreset_mode, max_episode_steps)
        sim = RobotSimulation(body, task, Options.parse(options), self.num_envs, int(num_threads))
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": round(sim.options.control_hz)}
        self._attach(sim, Screen(sim))


def _autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    """Takes Gymnasium's enum, its value ("SameStep") or its name ("same_step")."""
    for mode in AutoresetMode:
        if given in (mode, mode.value, mode.name.lower()):
            return mode
    raise unknown_name_error("autoreset mode", given, (mode.value for mode in AutoresetMode))
