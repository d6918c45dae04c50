"""Ten million steps of abuse, shared among all the ids. Anything that is not finite stops it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ipgym.envs.registration import ENVS, REDUCED, make_batch
from ipgym.evaluation.results.tables import Table

_STEPS, _COUNT = 10_000_000, 96
_PUSH_CHANCE, _LARGEST_PUSH = 0.02, 1000.0  # for each step; N s
_UNPUSHABLE = ("IPSlip-v0", "IPCompass-v0")


class Abuse(NamedTuple):
    steps: int
    falls: int
    divergences: int


def abuse(envs: Any, steps: int, random: np.random.Generator) -> Abuse:
    """A third of the envs each act at random, at random extremes, and at alternate extremes."""
    shape, way = envs.action_space.shape, np.arange(envs.num_envs)[:, None] % 3
    sides, falls, divergences = random.choice([-1.0, 1.0], shape), 0, 0
    for step in range(steps):
        is_pushed = random.random(shape[0]) < _PUSH_CHANCE
        if is_pushed.any() and envs.spec.id not in _UNPUSHABLE:
            impulse = is_pushed * random.uniform(0, _LARGEST_PUSH, shape[0])
            envs.push(impulse, _directions(envs, random))
        drawn = random.uniform(-1, 1, shape)
        actions = np.choose(way, [drawn, np.sign(drawn), sides * (-1) ** step])
        observations, rewards, _, _, info = envs.step(actions)
        if not (np.isfinite(observations).all() and np.isfinite(rewards).all()):
            raise FloatingPointError(f"{envs.spec.id} gave a value that is not finite")
        falls, divergences = falls + info["fallen"].sum(), divergences + info["diverged"].sum()
    return Abuse(steps * envs.num_envs, falls, divergences)


def _directions(envs: Any, random: np.random.Generator) -> Any:
    is_planar = envs.spec.id in ENVS and envs.robot.is_planar
    return random.choice([0, 180], envs.num_envs) if is_planar else random.uniform(0, 360, envs.num_envs)


def measure() -> Iterator[Table]:
    ids, random = [*ENVS, *REDUCED], np.random.default_rng(0)
    half, tallies, growths = -(-_STEPS // (2 * _COUNT * len(ids))), [], []
    for env_id in ids:
        envs = make_batch(env_id, _COUNT, autoreset_mode="SameStep")
        envs.reset(seed=0)
        tallies.append(abuse(envs, half, random))
        settled = _resident_megabytes()
        tallies.append(abuse(envs, half, random))
        growths.append(_resident_megabytes() - settled)
    header = ["ids", "steps", "falls", "ended as `diverged`", "most growth in memory, MiB"]
    totals = [f"{total:,}" for total in np.sum(tallies, axis=0)]
    yield Table("endurance", header, [[str(len(ids)), *totals, f"{max(growths):.1f}"]])


def _resident_megabytes() -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
