"""A random number generator for kernels (SplitMix64), whose state is one field of a record.

Each env owns one, so its draws depend on its seed alone, never on the batch around it.
"""

import math

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Array


def streams_from(seed: int, count: int) -> Array:
    """Initial states for `count` generators, independent of each other and of any other seed's."""
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"a seed must be a whole number, 0 or more; got {seed!r}")
    return np.random.SeedSequence(int(seed)).generate_state(count, np.uint64)


@kernel(inline=True)
def uniform(stream: Array, low: float, high: float) -> float:
    """Draw from [low, high) and advance `stream`, an array of one uint64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return low + (high - low) * (scramble(stream[0]) >> np.uint64(11)) / 2.0**53


@kernel(inline=True)
def normal(stream: Array) -> float:
    """Draw from the standard normal distribution, by Box and Muller's method."""
    radius = math.sqrt(-2 * math.log(1 - uniform(stream, 0.0, 1.0)))
    return radius * math.cos(uniform(stream, 0.0, math.tau))


@kernel(inline=True)
def scramble(bits: np.uint64) -> np.uint64:
    """The SplitMix64 hash of a 64-bit integer."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
