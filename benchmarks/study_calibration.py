"""The coverage, false-positive rate and power of a study's statistics, on simulated seeds."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.results.tables import Table
from ipgym.evaluation.statistics.estimates import Estimate
from ipgym.learning.studies import statistics

MEAN, DEVIATION, GAIN = 150.0, 20.0, 40.0
"""In N s: the mean and the standard deviation of a variant's seeds, and what a better variant adds."""
STUDIES = 2000


class Seeds(NamedTuple):
    """How the scores of a variant's seeds are distributed.

    Attributes:
        noise: Draws so many values with a mean of 0 and a standard deviation of 1.
        failures: The share of the seeds that learn nothing, and score 0.
        spread_ratio: The first variant's standard deviation over that of the others.
        ceiling: Scores above it are known only as a bound.
    """

    noise: Callable[[np.random.Generator, int], Array] = np.random.Generator.standard_normal
    failures: float = 0.0
    spread_ratio: float = 1.0
    ceiling: float = math.inf

    def draw(self, rng: np.random.Generator, count: int, mean: float, is_first: bool) -> list[Estimate]:
        """One variant's scores. `mean` is that of the seeds that do not fail."""
        deviation = DEVIATION if is_first else DEVIATION / self.spread_ratio
        scores = (mean + deviation * self.noise(rng, count)) * (rng.random(count) >= self.failures)
        bound = Estimate(None, self.ceiling, None, found=False)
        return [Estimate(score, None, None) if score <= self.ceiling else bound for score in scores.tolist()]


DISTRIBUTIONS = {
    "normal": Seeds(),
    "skewed": Seeds(lambda rng, count: rng.exponential(size=count) - 1),
    "heavy tails": Seeds(lambda rng, count: rng.standard_t(3, count) / math.sqrt(3)),
    "one in ten fails": Seeds(failures=0.1),
    "unequal spreads": Seeds(spread_ratio=4),
    "bounds": Seeds(ceiling=MEAN + GAIN),
}


class Rates(NamedTuple):
    """Shares of the simulated studies. The last two are those of an interval that is clear of zero."""

    mean_coverage: float
    difference_coverage: float
    false_positives: float
    power: float
    interval_false_positives: float
    interval_power: float


def simulate(seeds: Seeds, count: int, studies: int, rng: np.random.Generator) -> Rates:
    """Compare a variant of `count` seeds with an equal one and with a better one, in each of many studies."""
    events, survivors = [], 1 - seeds.failures
    for _ in range(studies):
        base = seeds.draw(rng, count, MEAN, is_first=False)
        equal, better = (seeds.draw(rng, count, mean, is_first=True) for mean in (MEAN, MEAN + GAIN))
        gain, test = statistics.difference_of_means(better, base), statistics.rank_test(better, base)
        events.append(
            [
                _covers(statistics.mean_over_seeds(better), (MEAN + GAIN) * survivors),
                _covers(gain, GAIN * survivors),
                statistics.rank_test(equal, base).p <= statistics.SIGNIFICANCE,
                test.p <= statistics.SIGNIFICANCE and test.is_higher,
                not _covers(statistics.difference_of_means(equal, base), 0),
                gain.low is not None and gain.low > 0,
            ]
        )
    return Rates(*np.mean(events, axis=0))


def any_false_positive(count: int, studies: int, rng: np.random.Generator) -> tuple[float, float]:
    """How often any pair of four equal variants is called different: without Holm's correction, and with."""
    smallest = []
    for _ in range(studies):
        variants = [Seeds().draw(rng, count, MEAN, is_first=False) for _ in range(4)]
        p_values = [statistics.rank_test(*pair).p for pair in itertools.combinations(variants, 2)]
        smallest.append([min(p_values), min(statistics.holm(p_values))])
    return tuple(np.mean(np.array(smallest) <= statistics.SIGNIFICANCE, axis=0))


def _covers(estimate: Estimate, truth: float) -> bool:
    """Whether the interval holds the truth. An absent bound excludes nothing."""
    return (estimate.low is None or estimate.low <= truth) and (
        estimate.high is None or truth <= estimate.high
    )


def measure() -> Iterator[Table]:
    rng, counts = np.random.default_rng(0), (3, 5, 8)
    header = ["scores", "seeds", "coverage, mean", "coverage, difference", "false positives", "power"]
    rows = [
        [name, str(count), *(f"{rate:.1%}" for rate in simulate(seeds, count, STUDIES, rng))]
        for name, seeds in DISTRIBUTIONS.items()
        for count in counts
    ]
    yield Table("study calibration", [*header, "Welch's false positives", "Welch's power"], rows)
    rows = [[str(n), *(f"{rate:.1%}" for rate in any_false_positive(n, STUDIES, rng))] for n in counts]
    yield Table("study correction", ["seeds", "uncorrected", "corrected"], rows)
