"""The env that `gym.make_vec` returns: a batch of robots that step in one call, on a thread pool."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ipgym.core.errors import InputError, check_count, unknown_name_error
from ipgym.core.records import Array
from ipgym.envs.mixins import PicklableEnvMixin, RobotEnvMixin
from ipgym.envs.options import RENDER_MODES, Options, check_reset_options
from ipgym.envs.rendering import Renderer, RobotRenderer
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.simulation import Simulation
from ipgym.envs.tasks.definitions import Task

_MAX_ENVS = 65_536


class SimulationVectorEnv(PicklableEnvMixin, VectorEnv[Array, Array, Array]):
    """Gymnasium's `VectorEnv` API over a simulation.

    After `reset(seed=s)`, env i gives the same bits as a single env after `reset(seed=s + i)`.
    """

    def _set_batch_options(
        self, num_envs: int, num_threads: int, autoreset: AutoresetMode | str, max_steps: int | None
    ) -> None:
        """Check and keep the arguments that only a batch has, before the simulation is built."""
        self.num_envs = check_count("num_envs", num_envs, 1, _MAX_ENVS)
        check_count("num_threads", num_threads, 0, 1024)
        self._autoreset = _autoreset_mode(autoreset)
        limit = np.inf if max_steps in (None, -1) else check_count("max_episode_steps", max_steps)
        self.step_limits = np.full(self.num_envs, limit, float)
        """The number of actions after which each env's episode is truncated."""

    def _attach(self, sim: Simulation, renderer: Renderer) -> None:
        self.simulation, self._renderer = sim, renderer
        self.single_action_space, self.single_observation_space = sim.spaces()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.render_mode = sim.options.render_mode
        self.metadata = {**self.metadata, "autoreset_mode": self._autoreset}
        self._action_shape = (self.num_envs, len(sim.action_names))

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a new episode in every env, or in some.

        Args:
            seed: One seed, which gives env i `seed + i`, or a list with a seed or None for each env.
            options: `{"reset_mask": mask}` resets only the envs where the boolean `mask` is true. Any
                other option gives a warning.

        Returns:
            The observations of all the envs, and an empty info.
        """
        sim = self.simulation
        env_mask = self._reset_mask(options)
        seeds = self._seeds(seed)
        sim.seed([seed if is_reset else None for seed, is_reset in zip(seeds, env_mask, strict=True)])
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        if not sim.is_started:
            sim.seed([int(self.np_random.integers(2**32)) if seed is None else None for seed in seeds])
        sim.reset(env_mask)
        if self._renderer.is_live:
            self.render()
        return self._observation(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Apply one action in each env.

        With autoreset disabled, an env whose episode has ended stays as it is until it is reset.

        Args:
            actions: An array of shape (num_envs, action size). It is clipped to the action space.

        Returns:
            The observations, the rewards, `terminated`, `truncated` and the info. The info has the keys of a
            single env's, with an array in the place of each value.
        """
        sim = self.simulation
        was_done = sim.terminated() | self._truncated()
        env_mask = ~was_done
        sim.step(actions, env_mask, self._action_shape)
        if self._autoreset is AutoresetMode.NEXT_STEP and np.count_nonzero(was_done):
            sim.reset(was_done)

        terminated, truncated = sim.terminated(), self._truncated()
        info = self._info(env_mask)
        if self._autoreset is AutoresetMode.SAME_STEP and np.count_nonzero(ended := terminated | truncated):
            final = np.full(self.num_envs, None, object)
            for env in np.flatnonzero(ended).tolist():
                final[env] = sim.copy_observation(env)
            info.update(final_obs=final, _final_obs=ended, final_info=self._info(ended), _final_info=ended)
            sim.reset(ended)
        if self._renderer.is_live:
            self.render()
        return self._observation(), sim.rewards.copy(), terminated, truncated, info

    def render(self) -> Any:
        """Draw the envs in their `render_mode`.

        Returns:
            A tuple with an RGB image of each env in "rgb_array" mode, and otherwise None.
        """
        return self._renderer.render()

    def close_extras(self, **kwargs: Any) -> None:
        """Free the threads, the window and the graphics context. Gymnasium's `close` calls this.

        A closed batch can still be read, pickled and even stepped, on one thread.

        Args:
            **kwargs: Not used.
        """
        if hasattr(self, "_renderer"):
            self._renderer.close()
            self.simulation.close()

    def _truncated(self) -> Array:
        return self.simulation.states["steps"] >= self.step_limits

    def _info(self, env_mask: Array) -> dict[str, Any]:
        """The last step's info. Gymnasium's masks, such as `_fallen`, say which envs have each entry."""
        sim = self.simulation
        terms = dict(zip(sim.reward_names, sim.reward_terms.T.copy(), strict=True))
        info: dict[str, Any] = {"reward_terms": _with_masks(terms, env_mask)}
        info |= {name: flag.copy() for name, flag in sim.terminations.items()}
        info |= {name: sim.states[name].copy() for name in sim.info_fields}
        return _with_masks(info, env_mask)

    def _reset_mask(self, options: dict[str, Any] | None) -> Array:
        check_reset_options(options, ["reset_mask"])
        if not options or "reset_mask" not in options:
            return self.simulation.all_envs
        self.simulation.require_started("a reset with reset_mask")
        mask = np.array(options["reset_mask"])
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs} booleans; got {mask.dtype} {mask.shape}")
        return mask

    def _seeds(self, seed: Any) -> list[int | None]:
        """A seed or None for each env, from `reset`'s argument."""
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            return [check_count("a seed", seed, 0) + env for env in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"give one seed, or one for each of the {self.num_envs} envs; got {len(seed)}")
        return list(seed)


class LeggedVectorEnv(RobotEnvMixin, SimulationVectorEnv):
    """A batch of robots doing one task in MuJoCo. Make it with `gym.make_vec`.

    Args:
        body: The kind of robot. The env id sets it.
        task: The name of a built-in task, which the env id sets, or an `ipgym.Task` of your own.
        num_envs: The size of the batch.
        num_threads: How many threads step the envs; 0 for one on each core that the process may use.
        autoreset_mode: When an ended episode restarts: "NextStep", "SameStep" or "Disabled".
        max_episode_steps: The number of actions after which an episode is truncated; None or -1 for never.
        **options: Those of `LeggedEnv`.

    Example:
        >>> import gymnasium as gym
        >>> import ipgym
        >>> envs = gym.make_vec("IPBiped-v0", num_envs=4)
        >>> envs.reset(seed=0)[0].shape
        (4, 90)
    """

    def __init__(
        self,
        body: str = "biped",
        task: str | Task = "",
        num_envs: int = 1,
        num_threads: int = 0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self._set_batch_options(num_envs, num_threads, autoreset_mode, max_episode_steps)
        sim = RobotSimulation(body, task, Options.parse(options), self.num_envs, int(num_threads))
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": round(sim.options.control_hz)}
        self._attach(sim, RobotRenderer(sim))


def _with_masks(info: dict[str, Any], env_mask: Array) -> dict[str, Any]:
    """The same entries, and for each `key` its own copy of the mask, as `_key`."""
    masks = env_mask[None].repeat(len(info), axis=0)
    return info | dict(zip(_mask_keys(*info), masks, strict=True))


@functools.cache
def _mask_keys(*keys: str) -> tuple[str, ...]:
    return tuple(f"_{key}" for key in keys)


def _autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    """The mode for Gymnasium's enum, its value ("SameStep") or its name ("same_step")."""
    for mode in AutoresetMode:
        if given in (mode, mode.value, mode.name.lower()):
            return mode
    raise unknown_name_error("autoreset mode", given, (mode.value for mode in AutoresetMode))
