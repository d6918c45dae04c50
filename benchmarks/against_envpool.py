"""256 envs around the model of `Humanoid-v5`, against EnvPool's. Run it on a quiet machine.

Both have the file's own step, integrator and solver, five steps to an action, all 17 motors and every core.
They take uniform random torques in turns, and restart when they fall.
"""

import importlib
import statistics
import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.outside_models import gymnasium_model
from ipgym.bodies.imported.assembly import import_robot
from ipgym.evaluation.results.tables import Table

COUNT, STEPS, ROUNDS, FRAME_SKIP = 256, 60, 7, 5


def our_humanoids() -> Any:
    description = {"model": gymnasium_model("humanoid"), "solver": "file"}
    robot = import_robot(description)
    every_joint: dict[str, Any] = {name: {} for name in (*robot.joint_names, *robot.held)}
    return gym.make_vec(
        "IPBiped-v0",
        COUNT,
        robot=description | {"joints": every_joint},
        control="torque",
        control_hz=1 / (FRAME_SKIP * robot.model.opt.timestep),
    )


def run(envs: Any, space: Any, random: np.random.Generator) -> tuple[float, int]:
    """Steps a second, and the number of falls."""
    actions = random.uniform(space.low, space.high, (STEPS, COUNT, *space.shape)).astype(space.dtype)
    began = time.perf_counter()
    falls = sum(envs.step(action)[2].sum() for action in actions)
    return STEPS * COUNT / (time.perf_counter() - began), falls


def measure() -> Iterator[Table]:
    ours, random = our_humanoids(), np.random.default_rng(0)
    theirs = importlib.import_module("envpool").make_gymnasium("Humanoid-v5", num_envs=COUNT)
    sides = {"ipgym": (ours, ours.single_action_space), "EnvPool": (theirs, theirs.action_space)}
    for envs, space in sides.values():
        envs.reset()
        run(envs, space, random)
    rates, falls = np.transpose([[run(*side, random) for side in sides.values()] for _ in range(ROUNDS)])
    rows = [
        [
            name,
            f"{np.median(rate):,.0f}",
            f"{statistics.median(rate / rates[-1]):.2f}",
            f"{ROUNDS * STEPS * COUNT / fell.sum():.0f}",
        ]
        for name, rate, fell in zip(sides, rates, falls, strict=True)
    ]
    yield Table("against EnvPool", ["", "steps/s", "ratio", "steps to a fall"], rows)
