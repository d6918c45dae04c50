"""What the recipe "classic" learns. It was tuned on seeds from 100 up, and is measured on seeds from 0."""

import concurrent.futures
import functools
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ipgym
from benchmarks.gaits import walk
from ipgym.envs.registration import EPISODE_SECONDS
from ipgym.evaluation.results.tables import Table, format_estimate
from ipgym.learning.progress import TrainingProgress
from ipgym.learning.settings import Settings
from ipgym.learning.training import RuntimeOptions, train

_RUNS = [
    ("ppo", "IPBiped-v0", 0),
    ("ppo", "IPBiped-v0", 1),
    ("ppo", "IPBiped-v0", 2),
    ("ppo", "IPBipedPush-v0", 0),
    ("ppo", "IPBipedStand-v0", 0),
    ("ppo", "IPBipedJoystick-v0", 0),
    ("ppo", "IPBiped2D-v0", 0),
    ("ppo", "IPQuadruped-v0", 1),
    ("ppo", "IPHumanoid-v0", 0),
    ("sac", "IPBiped-v0", 0),
]
_HEADER = [
    "recipe",
    "seed",
    "steps",
    "minutes of one core",
    "walks after",
    "episode length",
    "speed error, m/s",
    "J50, N s (95%)",
]


_SCRATCH = tempfile.TemporaryDirectory()


class Trained(NamedTuple):
    folder: Path
    history: list[TrainingProgress]
    minutes: float


@functools.cache
def trained(algo: str, env_id: str, seed: int, recipe: str = "classic") -> Trained:
    """On one thread, so that what is learned does not depend on the number of cores."""
    folder, began = Path(_SCRATCH.name, f"{algo}-{recipe}-{env_id}-{seed}"), time.process_time()
    history: list[TrainingProgress] = []
    settings = Settings.parse({"env": env_id, "algo": algo, "seed": seed, "recipe": recipe})
    train(folder, settings, RuntimeOptions(threads=1, report=history.append))
    return Trained(folder, history, (time.process_time() - began) / 60)


def is_walking(progress: TrainingProgress) -> bool:
    return progress.episode_seconds >= 0.9 * EPISODE_SECONDS and progress.speed_error < 0.15


def measure() -> Iterator[Table]:
    with concurrent.futures.ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        rows = list(pool.map(_row, *zip(*_RUNS, strict=True)))
    yield Table("learning", _HEADER, rows)


def _row(algo: str, env_id: str, seed: int) -> list[str]:
    folder, history, minutes = trained(algo, env_id, seed)
    walking = [progress.steps for progress in history if is_walking(progress)]

    lifetimes, gait = walk(folder, seeds=100, seconds=EPISODE_SECONDS, env_id=env_id)
    speed = 0 if "Stand" in env_id else 0.6
    j50 = ipgym.evaluate_push_recovery(folder, env_id, speed=speed).summary["policies"][0]["j50"]
    return [
        f"{algo}, `{env_id}`",
        str(seed),
        f"{history[-1].total / 1e6:.1f} M",
        f"{minutes:.1f}",
        f"{walking[0] / 1e6:.2f} M" if walking else "-",
        f"{lifetimes.mean() / EPISODE_SECONDS:.0%}",
        f"{gait.speed_error.mean():.3f}",
        format_estimate(j50) + ", standing" * (speed == 0),
    ]
