"""Ways to replay one recorded walk: through our envs, on the bare physics, and as a plain Gymnasium env."""

import copy
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import mujoco
import numpy as np
from gymnasium.envs.mujoco import MujocoEnv
from mujoco.batch import Batch

import ipgym
from ipgym.core.cores import available_cores
from ipgym.core.records import Array
from ipgym.policies.interface import robot_simulation_of

_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
_ROOT = slice(1, 8)  # of such a state: the trunk's position and attitude


class Lap(NamedTuple):
    rate: float
    """Steps a second."""
    end: Array | None = None
    """Where the trunks ended, for a side that replays the walk."""


Side = Callable[[], Lap]


class Walk:
    """The actions with which `coros` walks on from a reset of this env."""

    def __init__(self, env: Any, steps: int) -> None:
        self.env, self.model, robot = env, env.unwrapped.model, env.unwrapped.robot
        policy, (observation, _) = ipgym.load_policy("coros", env), env.reset(seed=0)
        self.start, self.actions = robot_simulation_of(env).physics.get_state(), []
        for _ in range(steps):
            self.actions.append(policy.predict(observation)[0])
            observation = env.step(self.actions[-1])[0]
        self.controls = robot.to_targets(np.array(self.actions))
        self.substeps = round(env.unwrapped.dt / self.model.opt.timestep)

    def timed(self, step: Callable[[Array], Any], inputs: Any) -> float:
        began = time.perf_counter()
        for row in inputs:
            step(row)
        return len(inputs) * len(self.start) / (time.perf_counter() - began)


def through_env(walk: Walk) -> Side:
    def replay() -> Lap:
        walk.env.reset(seed=0)
        return Lap(
            walk.timed(walk.env.step, walk.actions),
            robot_simulation_of(walk.env).physics.get_state()[:, _ROOT],
        )

    return replay


def bare_single(walk: Walk) -> Side:
    model, data = walk.model, mujoco.MjData(walk.model)
    ctrl, substeps = data.ctrl, walk.substeps

    def step(control: Array) -> None:
        ctrl[:] = control
        mujoco.mj_step(model, data, substeps)

    def replay() -> Lap:
        mujoco.mj_setState(model, data, walk.start[0], _STATE)
        return Lap(walk.timed(step, walk.controls), data.qpos[None, :7].copy())

    return replay


def bare_batch(walk: Walk, persistent: bool) -> Side:
    batch = Batch(walk.model, len(walk.start), available_cores(), persistent)
    ctrl = batch.bind("ctrl")

    def step(controls: Array) -> None:
        ctrl[:] = controls
        batch.step(nstep=walk.substeps)

    def replay() -> Lap:
        batch.state[:] = walk.start
        batch.forward()
        return Lap(walk.timed(step, walk.controls), batch.state[:, _ROOT].copy())

    return replay


def plain_vector(walk: Walk, vector_env: Any) -> Side:
    """`vector_env` is Gymnasium's sync or async class."""
    model, substeps = walk.model, walk.substeps
    envs = vector_env([lambda start=start: _PlainEnv(model, substeps, start) for start in walk.start])

    def replay() -> Lap:
        envs.reset()
        return Lap(walk.timed(envs.step, walk.controls), np.array(envs.call("root")))

    return replay


class _PlainEnv(MujocoEnv):
    """The least that a `MujocoEnv` can do: it observes positions and velocities, and pays for speed."""

    def __init__(self, model: mujoco.MjModel, substeps: int, start: Array) -> None:
        self._model, self._start = model, start
        space = gym.spaces.Box(-np.inf, np.inf, (model.nq + model.nv,), np.float64)
        self.metadata = {"render_modes": ["human", "rgb_array", "depth_array", "rgbd_tuple"]}
        super().__init__(__file__, substeps, space)  # It wants a file that exists, but gets the model below.

    def _initialize_simulation(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        return copy.copy(self._model), mujoco.MjData(self._model)

    def reset_model(self) -> Array:
        mujoco.mj_setState(self.model, self.data, self._start, _STATE)
        return self.state_vector()

    def step(self, action: Array) -> tuple[Array, np.float64, bool, bool, dict[str, Any]]:
        self.do_simulation(action, self.frame_skip)
        return self.state_vector(), self.data.qvel[0], False, False, {}

    def root(self) -> Array:
        return self.data.qpos[:7].copy()
