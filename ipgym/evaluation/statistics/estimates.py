"""J50, J95 and comparisons between policies, with intervals. `docs/evaluation.md` gives the method."""

import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from ipgym.core.records import Array
from ipgym.evaluation.statistics.curve import thresholds
from ipgym.evaluation.trials import Trial

PRECISION = 0.03
"""The search goes on until the interval on mean J50 is within this share of it."""

_RESAMPLES = 1000
_TAIL = 0.02
"""Of the resamples, on each side of a percentile interval. At 0.025, it covers under 95%."""
_J50_BAND = 1.0
"""Over the square root of the number of trials, so that its bias shrinks faster than the interval."""
_J95_BAND = 0.04
_BLUR = 4
"""Beside a shelf in the curve, an estimate errs toward it by less than a band this much wider moves it."""


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. None stands for a figure or a bound that the trials cannot support."""

    value: float | None
    low: float | None
    high: float | None
    found: bool = True
    """False if recovery never crossed the level. The value is then 0 if every push failed, else None."""

    @property
    def reach(self) -> float | None:
        """How far the interval reaches on its longer side, as a share of the figure."""
        if not self.value or self.low is None or self.high is None:
            return None
        return max(self.high - self.value, self.value - self.low) / abs(self.value)


class Curves:
    """One policy's recovery curves."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self.directions = sorted({trial.direction for trial in trials})
        self._curves = {
            d: _Curve([trial for trial in trials if trial.direction == d]) for d in self.directions
        }

    def j50(self, direction: float) -> Estimate:
        return _centred(self._curves[direction].j50)

    def j95(self, direction: float) -> Estimate:
        """Resampling cannot draw failures that were never seen, so the lower bound is binomial."""
        curve = self._curves[direction]
        estimate = _estimate(curve.draws(0.95, _J95_BAND))
        low = curve.surely_safe()
        return dataclasses.replace(estimate, low=low and min(low, estimate.value or low))

    def mean_j50(self) -> Estimate:
        return _centred(self._mean_draws)

    def less(self, other: "Curves") -> Estimate:
        """This policy's mean J50 less another's. Both are resampled with the same seeds."""
        ours, theirs = self._mean_draws, other._mean_draws
        with np.errstate(invalid="ignore"):
            least, most = ours.least - theirs.most, ours.most - theirs.least
            return _centred(_Draws(ours.value - theirs.value, least, most, bias=ours.bias - theirs.bias))

    @functools.cached_property
    def _mean_draws(self) -> "_Draws":
        draws = [curve.j50 for curve in self._curves.values()]
        return _Draws(
            float(np.mean([draw.value for draw in draws])),
            np.mean([draw.least for draw in draws], axis=0),
            np.mean([draw.most for draw in draws], axis=0),
            all(draw.found for draw in draws),
            float(np.mean([draw.bias for draw in draws])),
        )


def interquartile_mean(scores: Sequence[float]) -> Estimate:
    """The mean of the middle half, with the wider of Tukey and McLaughlin's interval and Student's.

    The first suits a trimmed mean, but alone it covers only 93% with five scores.
    """
    ordered, cut = np.sort(scores), len(scores) // 4
    middle = ordered[cut : len(ordered) - cut]
    mean, kept = float(middle.mean()), len(middle)
    if kept < 2:
        return Estimate(mean, None, None)
    winsorised = np.clip(ordered, middle[0], middle[-1])
    error = math.sqrt(np.sum((winsorised - winsorised.mean()) ** 2) / (kept * (kept - 1)))
    plain_error = np.std(scores, ddof=1) / math.sqrt(len(scores))
    reach = float(max(special.stdtrit([kept - 1, len(scores) - 1], 0.975) * (error, plain_error)))
    return Estimate(mean, max(mean - reach, 0.0), mean + reach)


def unpaired_difference(ours: Estimate, theirs: Estimate) -> Estimate:
    """One figure less another whose error is independent, so that their intervals add in quadrature."""
    if ours.value is None or theirs.value is None:
        return Estimate(None, None, None, found=False)
    value, found = ours.value - theirs.value, ours.found and theirs.found
    if ours.high is None or theirs.high is None:
        return Estimate(value, None, None, found)
    reach = math.hypot(ours.high - ours.value, theirs.high - theirs.value)  # A lower bound may stop at 0.
    return Estimate(value, value - reach, value + reach, found)


@dataclasses.dataclass(frozen=True)
class _Draws:
    """A figure, and in each resample the least and the most that it can be: equal, if it was found."""

    value: float
    least: Array
    most: Array
    found: bool = True
    bias: float = 0.0
    """How far the figure moves if its band is widened: a measure of the bias that resampling misses."""


class _Curve:
    def __init__(self, trials: Sequence[Trial]) -> None:
        ordered = sorted(trials, key=lambda trial: trial.impulse)
        self._impulses = np.array([trial.impulse for trial in ordered])
        self._recovered = np.array([trial.recovered for trial in ordered], np.float64)
        self._weights = np.array([_seed_weights(trial.seed) for trial in ordered]).T.copy()

    @functools.cached_property
    def j50(self) -> _Draws:
        return self.draws(0.5, _J50_BAND / math.sqrt(len(self._impulses)))

    def draws(self, level: float, band: float) -> _Draws:
        found = thresholds(self._impulses, self._recovered, self._weights, level, band)
        least = np.clip(found[1:], 0, self._impulses[-1])
        most = np.maximum(found[1:], self._impulses[0])
        if not math.isfinite(found[0]):
            return _Draws(max(float(found[0]), 0.0), least, most, found=False)
        blurred = thresholds(self._impulses, self._recovered, self._weights[:1], level, _BLUR * band)
        return _Draws(float(found[0]), least, most, bias=float(blurred[0] - found[0]))

    def surely_safe(self) -> float | None:
        """The mean impulse of the most trials, gentlest first, that show under 5% failing at 95% confidence.

        Where the failure rate is convex, as it is in its lower tail, its value at their mean is lower still.
        This takes at least 59 trials.
        """
        failures = np.cumsum(self._recovered == 0)
        safe = np.flatnonzero(special.bdtr(failures, np.arange(1, len(failures) + 1), 0.05) <= 0.05)
        return float(self._impulses[: safe[-1] + 1].mean()) if len(safe) else None


@functools.lru_cache(maxsize=16384)
def _seed_weights(seed: int) -> Array:
    """How often a seed's trials are in each resample, after a 1 for the sample itself: a Poisson bootstrap.

    They depend on the seed alone, which pairs any two policies, even with different numbers of trials.
    """
    return np.append(1, np.random.default_rng([seed, 1]).poisson(1, _RESAMPLES)).astype(np.uint8)


def _centred(draws: _Draws) -> Estimate:
    """An interval as wide on both sides as the resamples stray, plus the bias.

    Beside a shelf the resamples lean the way that the estimate's own error does, so their percentiles would
    move the interval away from the truth.
    """
    if draws.found and math.isfinite(draws.value):
        strays = np.maximum(draws.value - draws.least, draws.most - draws.value)
        reach = float(np.quantile(strays, 0.95, method="higher") + abs(draws.bias))
        if math.isfinite(reach):
            return Estimate(draws.value, draws.value - reach, draws.value + reach)
    return _estimate(draws)


def _estimate(draws: _Draws) -> Estimate:
    low = np.quantile(draws.least, _TAIL, method="lower")
    high = np.quantile(draws.most, 1 - _TAIL, method="higher")
    value, low, high = (
        float(figure) if math.isfinite(figure) else None for figure in (draws.value, low, high)
    )
    return Estimate(value, low, high, draws.found and value is not None)
