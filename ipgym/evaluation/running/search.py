"""Choosing the impulses to try. Each seed meets at most one impulse in each direction.

An impulse depends only on the trials of earlier seeds, never on that seed's own, so the share of recoveries
at any impulse is an unbiased sample of the recovery curve.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.protocols.push import FIRST_SEED
from ipgym.evaluation.statistics.curve import thresholds
from ipgym.evaluation.statistics.estimates import PRECISION, Curves
from ipgym.evaluation.trials import BEFORE_THE_PUSH, Outcome, Plan, Trial

_QUICK_ROUNDS = (12, 12, 24)  # trials in each, over the number of directions
_ROUNDS = (16, 16, 32, 64, 64)
_EXTRA_ROUNDS = (32, 32, 64, 64, 64, 64, 128, 128, 128, 128, 256, 256, 256, 256)
_UNCERTAIN = 0.4  # of the widest direction's interval: narrower ones sit out an extra round
_SHELF, _SHELF_SEEDS = 0.15, 1500
"""So wide an interval in one direction means a shelf near 50%, on which fewer seeds bias the estimate."""
_FIRST_KICKS = (0.3, 4.0)  # m/s: impulse over mass
_WIDEST_KICKS = (1e-3, 1e3)
_WIDENING = np.log(4)

_SPREAD = ((0.0, 0.1, 0.3, 0.4, 1.0), (-2.8, -1.9, -1.2, -0.9, 0.9))
"""Those shares of a round lie below these offsets from the curve's middle, in units of its width.

The trials low on the curve are for J95. The rest must stay this spread out: bunched around an early estimate
they would bias J50 toward it.
"""
_EXTRA_SPREAD = ((0.0, 1.0), (-0.6, 0.6))
"""The extra rounds serve J50 alone, and by then the middle is well known."""

Spread = tuple[Sequence[float], Sequence[float]]
Run = Callable[[Sequence[Plan]], list[Trial]]


def search(run: Run, directions: Sequence[float], mass: float, quick: bool = False) -> list[Trial]:
    """All the trials of one policy, in order of seed and then of direction."""
    trials: list[Trial] = []
    rounds = _QUICK_ROUNDS if quick else _ROUNDS + _EXTRA_ROUNDS
    for number, size in enumerate(rounds):
        wanted = directions if number < len(_ROUNDS) else _least_certain(trials)
        if not wanted or (number >= 2 and _cannot_walk(trials)):
            break
        spread = _SPREAD if number < len(_ROUNDS) else _EXTRA_SPREAD
        plans = _plan_round(trials, wanted, size * len(directions) // len(wanted), mass, spread)
        trials += sorted(run(plans), key=lambda trial: trial.plan)
    return trials


def planned_trials(directions: Sequence[float], quick: bool) -> int:
    """How many trials a search takes if it needs no extra round."""
    return len(directions) * sum(_QUICK_ROUNDS if quick else _ROUNDS)


def _cannot_walk(trials: Sequence[Trial]) -> bool:
    return bool(
        np.mean([trial.outcome in (*BEFORE_THE_PUSH, Outcome.POLICY_ERROR) for trial in trials]) > 0.9
    )


def _least_certain(trials: Sequence[Trial]) -> list[float]:
    """The directions that need more trials."""
    curves, counts = Curves(trials), Counter(trial.direction for trial in trials)
    reach = curves.mean_j50().reach
    if reach is None:  # More trials of the same kind would not find a missing J50.
        return []
    j50s = {direction: curves.j50(direction) for direction in curves.directions}
    if reach <= PRECISION:
        return [d for d, j50 in j50s.items() if (j50.reach or 0) > _SHELF and counts[d] < _SHELF_SEEDS]
    widths = {d: np.inf if j50.high is None else j50.high - (j50.value or 0) for d, j50 in j50s.items()}
    return [direction for direction, width in widths.items() if width >= _UNCERTAIN * max(widths.values())]


def _plan_round(
    trials: Sequence[Trial], directions: Sequence[float], seeds: int, mass: float, spread: Spread
) -> list[Plan]:
    first = trials[-1].seed + 1 if trials else FIRST_SEED
    random = np.random.default_rng(first)
    plans = []
    for direction in directions:
        shares = (random.permutation(seeds) + random.random(seeds)) / seeds
        earlier = sorted((t.impulse / mass, t.recovered) for t in trials if t.direction == direction)
        kicks = np.clip(np.exp(_log_kicks(np.array(earlier), shares, spread)), *_WIDEST_KICKS)
        plans += [Plan(first + k, direction, float(f"{kick * mass:.5g}")) for k, kick in enumerate(kicks)]
    return plans


def _log_kicks(earlier: Array, shares: Array, spread: Spread) -> Array:
    """Spread a round over the curve so far. `earlier` has rows of (kick, recovered), in order of kick."""
    if len(earlier) == 0:
        return np.interp(shares, (0, 1), np.log(_FIRST_KICKS))
    kicks, recovered = np.log(earlier[:, 0]), earlier[:, 1].copy()

    def crossing(level: float, band: float) -> float:
        return thresholds(kicks, recovered, np.ones((1, len(kicks)), np.uint8), level, band)[0]

    middle = crossing(0.5, 0.5)
    if middle == np.inf:
        return kicks[-1] + _WIDENING * (1.2 * shares - 0.2)
    if middle == -np.inf:
        return kicks[0] - _WIDENING * (1.2 * shares - 0.2)
    late, early = np.clip((crossing(0.25, 0.25), crossing(0.75, 0.25)), kicks[0] - 0.7, kicks[-1] + 0.7)
    resolution = np.ptp(kicks[np.argsort(np.abs(kicks - middle))[:4]])
    return middle + max(late - early, resolution, 1e-3) * np.interp(shares, *spread)
