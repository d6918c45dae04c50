"""How much of the bare physics' speed the envs keep. Run it on a quiet machine.

Both sides replay one recorded walk, in turns, and must end in the same state.
"""

import contextlib
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import gymnasium as gym
import mujoco
import numpy as np
from mujoco.batch import Batch

import ipgym
from benchmarks.pushes import BASELINES_BY_ENV
from ipgym.core.records import Array
from ipgym.evaluation.tables import Table
from ipgym.simulation.physics import BatchPhysics

ENV = "IPBiped-v0"
ROUNDS = 9

Side = Callable[[], tuple[float, Array]]
"""Replays the walk, and returns the seconds that it took and the last positions."""


def record_walk(env: Any, steps: int) -> tuple[Array, Array]:
    """The physical state after a reset, and the actions with which `coros` walks on from it."""
    policy = ipgym.load_policy("coros", env)
    observation, _ = env.reset(seed=0)
    start, actions = env.unwrapped.snapshot().physics, []
    for _ in range(steps):
        actions.append(policy.predict(observation)[0])
        observation = env.step(actions[-1])[0]
    return start, np.array(actions)


def through_env(env: Any, actions: Array) -> Side:
    def replay() -> tuple[float, Array]:
        env.reset(seed=0)
        began = time.perf_counter()
        for action in actions:
            env.step(action)
        return time.perf_counter() - began, env.unwrapped.snapshot().physics[:, 1:8]

    return replay


def bare_single(sim: Any, start: Array, actions: Array) -> Side:
    model, data = sim.model, mujoco.MjData(sim.model)
    controls, substeps, ctrl = sim.robot.to_targets(actions), round(sim.dt / model.opt.timestep), data.ctrl

    def replay() -> tuple[float, Array]:
        mujoco.mj_setState(model, data, start[0], mujoco.mjtState.mjSTATE_INTEGRATION)
        began = time.perf_counter()
        for control in controls:
            ctrl[:] = control
            mujoco.mj_step(model, data, substeps)
        return time.perf_counter() - began, data.qpos[None, :7].copy()

    return replay


def bare_batch(sim: Any, start: Array, actions: Array) -> Side:
    batch = Batch(sim.model, len(start), persistent=True)
    controls, substeps = sim.robot.to_targets(actions), round(sim.dt / sim.model.opt.timestep)
    ctrl = batch.bind("ctrl")

    def replay() -> tuple[float, Array]:
        batch.state[:] = start
        batch.forward()
        began = time.perf_counter()
        for control in controls:
            ctrl[:] = control
            batch.step(nstep=substeps)
        return time.perf_counter() - began, batch.state[:, 1:8].copy()

    return replay


def compare(name: str, env: Any, bare_side: Callable[[Any, Array, Array], Side], steps: int) -> list[str]:
    start, actions = record_walk(env, steps)
    sides = through_env(env, actions), bare_side(env.unwrapped, start, actions)
    rates = []
    for _ in range(ROUNDS):
        (env_seconds, env_end), (bare_seconds, bare_end) = (side() for side in sides)
        np.testing.assert_array_equal(env_end, bare_end, "the two sides took different walks")
        rates.append((steps * len(start) / env_seconds, steps * len(start) / bare_seconds))
    ratio = statistics.median(ours / bare for ours, bare in rates)
    return [name, *(f"{rate:,.0f}" for rate in np.median(rates, axis=0)), f"{ratio:.0%}"]


@contextlib.contextmanager
def timing_physics() -> Iterator[list[float]]:
    """A list that gets the seconds of each step of a batch's physics."""
    step, times = BatchPhysics.step, []

    def timed_step(*arguments: Any) -> None:
        began = time.perf_counter()
        step(*arguments)
        times.append(time.perf_counter() - began)

    with mock.patch.object(BatchPhysics, "step", timed_step):
        yield times


def physics_share(name: str) -> list[str]:
    """How much of a default evaluation is spent in MuJoCo, once everything is compiled."""
    ipgym.evaluate_push_recovery(name, quick=True, directions=[0])
    with timing_physics() as in_physics:
        began = time.perf_counter()
        trials = len(ipgym.evaluate_push_recovery(name).policies[0].trials)
        seconds = time.perf_counter() - began
    return [name, f"{trials:,}", f"{seconds:.0f}", f"{sum(in_physics) / seconds:.0%}"]


def baseline_cost(name: str, env_id: str, steps: int = 300) -> list[str]:
    """The time in `predict` for 256 envs, over the time in the physics that its actions drive."""
    envs = gym.make_vec(env_id, num_envs=256)
    policy, (observations, _) = ipgym.load_policy(name, envs), envs.reset(seed=0)
    observations = envs.step(policy.predict(observations)[0])[0]  # This compiles.
    thinking = 0.0
    with timing_physics() as in_physics:
        for _ in range(steps):
            began = time.perf_counter()
            actions, _ = policy.predict(observations)
            thinking += time.perf_counter() - began
            observations = envs.step(actions)[0]
    micros = [f"{1e6 * seconds / (256 * steps):.1f}" for seconds in (thinking, sum(in_physics))]
    return [f"`{name}`", f"`{env_id}`", *micros, f"{thinking / sum(in_physics):.0%}"]


def measure() -> Iterator[Table]:
    rows = [
        compare("256 envs, against `Batch.step`", gym.make_vec(ENV, num_envs=256), bare_batch, 200),
        compare("one env from `gym.make`, against `mj_step`", gym.make(ENV), bare_single, 990),
    ]
    yield Table("speed", ["", "env, steps/s", "bare physics, steps/s", "ratio"], rows)
    rows = [physics_share(name) for name in ("coros", "simbicon")]
    yield Table("evaluation speed", ["policy", "trials", "seconds", "in physics"], rows)
    rows = [baseline_cost(name, env_id) for env_id, names in BASELINES_BY_ENV.items() for name in names]
    yield Table("baseline cost", ["policy", "env", "predict, µs a row", "physics, µs a row", "ratio"], rows)
