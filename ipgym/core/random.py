"""A random stream (SplitMix64) that lives in a record.

Each env owns one, so its draws depend on its seed alone, never on the batch around it.
"""

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.kernel import kernel
from ipgym.core.records import Array


def stream_from(seed: int) -> int:
    """The start of a stream, unrelated to that of any other seed."""
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"a seed must be a whole number, 0 or more; got {seed!r}")
    return int(np.random.SeedSequence(int(seed)).generate_state(1, np.uint64)[0])


@kernel
def uniform(stream: Array, low: float, high: float) -> float:
    """Draw from [low, high) and advance `stream`, an array of one uint64."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return low + (high - low) * (bits >> np.uint64(11)) / 2.0**53
