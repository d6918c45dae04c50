"""ipgym's vector env behind the `VecEnv` interface of Stable-Baselines3 (SB3)."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from ipgym.core.errors import InputError, check_count
from ipgym.core.records import Array
from ipgym.envs.mixins import EnvMixin, RobotEnvMixin
from ipgym.envs.options import check_reset_options
from ipgym.envs.registration import make_batch
from ipgym.envs.simulation import Simulation
from ipgym.envs.vector import SimulationVectorEnv
from ipgym.simulation.state import Balance

_SINGLE_NAMES = {"observation_space": "single_observation_space", "action_space": "single_action_space"}
_UNCLIPPED_LIMIT = 100  # SB3 needs bounds, which a description need not give. These are legged_gym's.
_WITH_BATCH_AXIS = ("state", "restore", "render")


def make_sb3_vec_env(env_id: str, n_envs: int = 256, seed: int | None = None, **options: Any) -> VecEnv:
    """Make a batch of envs for Stable-Baselines3. All step in one call, on a thread pool.

    It gives the same values as a `DummyVecEnv` of single envs, much faster.

    Args:
        env_id: An ipgym env's id, such as "IPBiped-v0".
        n_envs: How many envs.
        seed: The first reset seeds env `i` with `seed + i`. By default, the seeds are random.
        **options: Those of `gym.make_vec`, such as `rewards` or `num_threads`, but not `autoreset_mode`.

    Returns:
        A `VecEnv` inside a `VecMonitor`. It also has the calls of an ipgym vector env, such as `push` and
        `set_command`, and each env's info has its `reward_terms`.

    Example:
        >>> venv = ipgym.make_sb3_vec_env("IPBiped-v0", n_envs=4, seed=0)
        >>> observations = venv.reset()
        >>> observations, rewards, dones, infos = venv.step([[0.0] * 12] * 4)
        >>> rewards.shape
        (4,)
    """
    if "autoreset_mode" in options:
        raise InputError("autoreset_mode cannot be set: Stable-Baselines3 always resets in the same step")
    if seed is not None:
        check_count("a seed", seed, 0)
    batch = make_batch(env_id, n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    venv = (LeggedVecEnv if isinstance(batch, RobotEnvMixin) else BatchVecEnv)(batch)
    if seed is not None:
        venv.seed(seed)
    return VecMonitor(venv)


class BatchVecEnv(EnvMixin, VecEnv):
    """Adapts an ipgym vector env that resets in the same step. See SB3's `VecEnv` for the methods."""

    has_only_final_infos = False
    """Whether an env's info is left empty until the step that ends its episode, which is faster."""

    def __init__(self, batch: SimulationVectorEnv) -> None:
        self._batch = batch
        actions: Any = batch.single_action_space
        if not actions.is_bounded():
            actions = Box(*np.clip([actions.low, actions.high], -_UNCLIPPED_LIMIT, _UNCLIPPED_LIMIT))
        VecEnv.__init__(self, batch.num_envs, batch.single_observation_space, actions)
        self.metadata["render_fps"] = batch.metadata["render_fps"]

    @property
    def simulation(self) -> Simulation:  # type: ignore[override]
        """The batch's own, which is built anew when the batch is unpickled."""
        return self._batch.simulation

    @property
    def batch(self) -> SimulationVectorEnv:
        """The vector env that this adapts."""
        return self._batch

    def reset(self) -> Array:
        for options in self._options:
            check_reset_options(options)
        observations, _ = self._batch.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Step the batch, and split its one info of arrays into the dict for each env that SB3 expects."""
        observations, rewards, terminated, truncated, info = self._batch.step(self._actions)
        dones, info["TimeLimit.truncated"] = terminated | truncated, truncated & ~terminated
        ended = np.flatnonzero(dones).tolist()
        infos = self._infos(info, ended if self.has_only_final_infos else list(range(self.num_envs)))
        for env in ended:
            infos[env]["terminal_observation"] = info["final_obs"][env]
        return observations, rewards.astype(np.float32), dones, infos

    def _infos(self, info: dict[str, Any], filled: list[int]) -> list[dict[str, Any]]:
        """A dict for each env from the batch's info of the last step. Only those in `filled` have entries."""
        sim, rows = self.simulation, np.array(filled, int)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for env, terms in zip(filled, sim.reward_terms[rows].tolist(), strict=True):
            infos[env]["reward_terms"] = dict(zip(sim.reward_names, terms, strict=True))
        for name in filter(info.__contains__, (*sim.terminations, "TimeLimit.truncated", *sim.info_fields)):
            for env, value in zip(filled, info[name][rows].tolist(), strict=True):
                infos[env][name] = value
        return infos

    def close(self) -> None:
        self._batch.close()

    def get_images(self) -> Sequence[Array | None]:
        return self._batch.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """What each of these envs would give as a single env, such as its own `state` or `balance`."""
        value = getattr(self._batch, _SINGLE_NAMES.get(attr_name, attr_name))
        return [_value_of_env(attr_name, value, env) for env in self._envs(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all_envs(f"{attr_name} is shared", indices)
        setattr(self._batch, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method for these envs, and return each one's own result.

        `push`, `set_command` and `reset` take any `indices`. Arguments are the batch's: `reset` seeds env `i`
        with `seed + i`. A `snapshot` is of the whole batch, as is `restore`.
        """
        envs = self._envs(indices)
        if method_name == "get_wrapper_attr":
            return self.get_attr(args[0] if args else kwargs["name"], envs)
        method = getattr(self._batch, method_name)
        if method_name in ("push", "set_command"):
            with self._only_for(envs):
                result = method(*args, **kwargs)
        elif method_name == "reset":
            if not (mask := np.isin(np.arange(self.num_envs), envs)).all():
                kwargs["options"] = (kwargs.get("options") or {}) | {"reset_mask": mask}
            observations, info = method(*args, **kwargs)
            return [(_row(observations, env), dict(info)) for env in envs]
        elif method_name == "step":
            self._require_all_envs("step acts on them all", indices)
            *arrays, info = method(*args, **kwargs)
            infos = self._infos(info, envs)
            return [(*(_row(values, env) for values in arrays), infos[env]) for env in envs]
        else:
            if method_name != "render":
                self._require_all_envs(f"{method_name} acts on them all", indices)
            result = method(*args, **kwargs)
        return [_value_of_env(method_name, result, env) for env in envs]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _envs(self, indices: VecEnvIndices) -> list[int]:
        """The indices as a list. Negative ones count from the end."""
        return np.arange(self.num_envs)[list(self._get_indices(indices))].tolist()

    def _require_all_envs(self, reason: str, indices: VecEnvIndices) -> None:
        if len(set(self._envs(indices))) < self.num_envs:
            raise InputError(f"these envs are one batch, and {reason}: drop `indices`")

    @contextlib.contextmanager
    def _only_for(self, envs: list[int]) -> Iterator[None]:
        """Undo, in the other envs, what the block does to the commands and the pushes."""
        sim, others = self.simulation, ~np.isin(np.arange(self.num_envs), envs)
        states, pushes = sim.states[others], sim.pushes[others]
        yield
        sim.states[others] = states
        sim.pushes["impulse"][others] = 0  # The block may have added slots.
        sim.pushes[others, : pushes.shape[1]] = pushes


def _row(values: Any, env: int) -> Any:
    """One env's part of a batch's array, or of each group of its observation."""
    return {key: part[env] for key, part in values.items()} if isinstance(values, dict) else values[env]


def _value_of_env(name: str, value: Any, env: int) -> Any:
    """One env's part of the batch's attribute, or of the result of its method, of this name."""
    if isinstance(value, Balance):
        return Balance(**{field: values[env] for field, values in vars(value).items()})
    return _row(value, env) if name in _WITH_BATCH_AXIS and value is not None else value


class LeggedVecEnv(RobotEnvMixin, BatchVecEnv):
    """The same, with the calls that need a full robot, such as `balance`."""
