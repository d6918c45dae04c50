"""Whether the evaluation's intervals hold, on simulated responders whose J50 and J95 are known.

A responder recovers if the impulse is under a threshold that it draws for each trial. As in a real
evaluation, a seed's trials share one gait phase, and the search and the estimator are the product's own.
"""

import concurrent.futures
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.protocols.push import PushProtocol
from ipgym.evaluation.results.tables import Table
from ipgym.evaluation.running.search import search_threshold
from ipgym.evaluation.statistics.estimates import PRECISION, Curves, Estimate
from ipgym.evaluation.trials import FIRST_SEED, Outcome, Trial, TrialPlan

DIRECTIONS = PushProtocol().directions
_IS_SIDEWAYS = np.mod(DIRECTIONS, 180) == 90
_MOST_SEEDS = 16384

Responder = Callable[[Array, Array, Array], Array]
"""The threshold, as a multiple of the direction's strength, from a phase, a normal and a uniform draw."""

RESPONDERS: dict[str, Responder] = {
    "smooth": lambda phase, normal, uniform: np.exp(0.12 * normal),
    "depends on gait phase": lambda phase, normal, uniform: (
        (1 + 0.25 * np.cos(math.tau * phase)) * np.exp(0.05 * normal)
    ),
    "weak on one leg": lambda phase, normal, uniform: np.where(phase < 0.4, 0.65, 1) * np.exp(0.08 * normal),
    "trips sideways": lambda phase, normal, uniform: np.where(
        _IS_SIDEWAYS, np.where(phase < 0.45, 0.4, 1) * np.exp(0.08 * normal), np.exp(0.12 * normal)
    ),
    "falls by itself in 2%": lambda phase, normal, uniform: (uniform > 0.02) * np.exp(0.12 * normal),
    "never falls": lambda phase, normal, uniform: np.full_like(normal, np.inf),
    "cannot walk": lambda phase, normal, uniform: np.zeros_like(normal),
}

_STRENGTHS = 95 + 25 * np.cos(2 * np.radians(DIRECTIONS))


@functools.cache
def truth(name: str) -> tuple[Array, Array]:
    """J50 and J95 in each direction: quantiles of the threshold, to about four digits."""
    random, size = np.random.default_rng(0), 2_000_000
    draws = (random.random((size, 1)), random.standard_normal((size, 1)), random.random((size, 1)))
    j50, j95 = _STRENGTHS * np.quantile(RESPONDERS[name](*draws), (0.5, 0.05), axis=0, method="lower")
    return j50, j95


def evaluate(name: str, replication: int, quick: bool = False) -> tuple[Curves, int]:
    """A responder's curves, and its number of trials."""
    trials = trials_of(name, replication, quick)
    return Curves(trials), len(trials)


def trials_of(name: str, replication: int, quick: bool = False) -> list[Trial]:
    """All responders in a replication share their phases."""
    shape = (_MOST_SEEDS, len(DIRECTIONS))
    phases = (np.random.default_rng(replication).random((_MOST_SEEDS, 1)) + np.divide(DIRECTIONS, 360)) % 1
    random = np.random.default_rng([replication, list(RESPONDERS).index(name) + 1])
    limits = _STRENGTHS * RESPONDERS[name](phases, random.standard_normal(shape), random.random(shape))

    def trial(plan: TrialPlan) -> Trial:
        limit = limits[plan.seed - FIRST_SEED, DIRECTIONS.index(plan.direction)]
        failure = Outcome.FELL if limit > 0 else Outcome.FELL_BEFORE
        outcome = Outcome.RECOVERED if plan.impulse < limit else failure
        return Trial(*plan, 3.0, outcome, 8.0, None, None, None, None, None, None)

    first_range = PushProtocol().make_disturbance().first_range({"mass": 70})
    return search_threshold(lambda plans: [trial(plan) for plan in plans], DIRECTIONS, first_range, quick)


def covers(estimate: Estimate, value: float) -> bool:
    """An absent bound excludes nothing."""
    return (estimate.low is None or estimate.low <= value) and (
        estimate.high is None or value <= estimate.high
    )


def replicate(replication: int, names: Sequence[str] = tuple(RESPONDERS)) -> dict[str, dict[str, float]]:
    """What came of one evaluation of each responder. Differences are from the first."""
    evaluations = {name: evaluate(name, replication) for name in names}
    first, first_j50 = evaluations[names[0]][0], truth(names[0])[0].mean()
    outcomes: dict[str, dict[str, Any]] = {}
    for name, (curves, trials) in evaluations.items():
        j50, j95 = truth(name)
        mean = curves.mean_j50()
        outcomes[name] = {
            "mean J50": covers(mean, j50.mean()),
            "J50": np.mean([covers(curves.j50(d), j) for d, j in zip(DIRECTIONS, j50, strict=True)]),
            "J95": np.mean([covers(curves.j95(d), j) for d, j in zip(DIRECTIONS, j95, strict=True)]),
            "difference": math.nan
            if curves is first
            else covers(curves.minus(first), j50.mean() - first_j50),
            "within ±3%": mean.reach is not None and mean.reach <= PRECISION,
            "marked as not found": not mean.found,
            "trials": trials,
        }
    return outcomes


def measure(replications: int = 1000) -> Iterator[Table]:
    with concurrent.futures.ProcessPoolExecutor() as pool:
        runs = list(pool.map(replicate, range(replications), chunksize=10))
    columns = list(runs[0]["smooth"])
    rows = []
    for name in RESPONDERS:
        *shares, trials = (np.mean([run[name][column] for run in runs]) for column in columns)
        rows.append(
            [name, *("-" if math.isnan(share) else f"{share:.1%}" for share in shares), f"{trials:.0f}"]
        )
    yield Table("coverage", ["responder", *columns], rows)
