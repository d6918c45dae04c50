"""The recovery curve of one direction, and the impulses at which it drops to a given level.

The only assumption is that a harder push is never easier, so the curve is an isotonic regression. Where it
crosses one level is too rough to bootstrap, so a threshold is the mean crossing over a band of levels around
the one wanted: a trimmed Spearman-Kärber estimate.
"""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array


@kernel
def thresholds(impulses: Array, recovered: Array, weights: Array, level: float, band: float) -> Array:
    """The impulse at which recovery drops to `level`, for each row of trial `weights`.

    Trials are in order of impulse. The result is infinite where the curve stays above the level, and minus
    infinity where it starts below it.
    """
    result = np.empty(len(weights))
    rates, masses = np.empty(len(recovered)), np.empty(len(recovered))
    starts, ends = np.empty(len(recovered)), np.empty(len(recovered))
    for row in range(len(weights)):
        size = 0
        for trial in range(len(recovered)):
            if weights[row, trial] == 0:
                continue
            rates[size], masses[size] = recovered[trial], weights[row, trial]
            starts[size] = ends[size] = impulses[trial]
            size = _pool(rates, masses, ends, size + 1)
        result[row] = _mean_crossing(rates[:size], starts, ends, level, band)
    return result


@kernel
def _pool(rates: Array, masses: Array, ends: Array, size: int) -> int:
    """Merge the last block into those before it until the rates fall, and return the number of blocks."""
    while size > 1 and rates[size - 1] >= rates[size - 2]:
        last, before = size - 1, size - 2
        total = masses[before] + masses[last]
        rates[before] = (rates[before] * masses[before] + rates[last] * masses[last]) / total
        masses[before], ends[before] = total, ends[last]
        size -= 1
    return size


@kernel
def _mean_crossing(rates: Array, starts: Array, ends: Array, level: float, band: float) -> float:
    if len(rates) == 0 or rates[0] <= level:
        return -math.inf
    if rates[-1] > level:
        return math.inf
    total, covered = 0.0, 0.0
    for block in range(1, len(rates)):
        share = min(rates[block - 1], level + band) - max(rates[block], level - band)
        if share > 0:
            total += share * (ends[block - 1] + starts[block]) / 2
            covered += share
    return total / covered
