"""What the named recipes learn. They were tuned on seeds from 100 up, and are measured on seeds from 0."""

import concurrent.futures
import multiprocessing
from collections.abc import Iterator

import ipgym
from benchmarks.gaits import walk
from benchmarks.learning import Trained, trained
from ipgym.envs.registration import EPISODE_SECONDS
from ipgym.evaluation.results.tables import Table, format_estimate

_SEEDS = {
    ("default", "IPBiped-v0"): 10,
    ("default", "IPBiped2D-v0"): 3,
    ("default", "IPQuadruped-v0"): 3,
    ("default", "IPHumanoid-v0"): 3,
    ("robust", "IPBiped-v0"): 5,
}
HEADER = [
    "recipe",
    "env",
    "seed",
    "steps",
    "full episodes",
    "speed error, m/s",
    "heading error, rad",
    "slip, m/s",
    "step rate, Hz",
    "J50, N s (95%)",
]


def measure() -> Iterator[Table]:
    runs = [(*case, seed) for case, count in _SEEDS.items() for seed in range(count)]
    with concurrent.futures.ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        yield Table("recipes", HEADER, list(pool.map(_train_and_score, *zip(*runs, strict=True))))


def _train_and_score(recipe: str, env_id: str, seed: int) -> list[str]:
    return row(recipe, env_id, seed, trained("ppo", env_id, seed, recipe))


def row(recipe: str, env_id: str, seed: int, run: Trained) -> list[str]:
    lifetimes, gait = walk(run.folder, seeds=100, seconds=EPISODE_SECONDS, env_id=env_id, num_threads=1)
    is_up = lifetimes == EPISODE_SECONDS
    results = ipgym.evaluate_push_recovery(run.folder, env_id, quick=True, num_threads=1)
    return [
        recipe,
        f"`{env_id}`",
        str(seed),
        f"{run.history[-1].total / 1e6:.1f} M",
        f"{is_up.sum()} of 100",
        *(f"{values[is_up].mean():.3f}" for values in (gait.speed_error, gait.heading_error, gait.slip)),
        f"{gait.step_rate[is_up].mean():.2f}",
        format_estimate(results.summary["policies"][0]["j50"]),
    ]
