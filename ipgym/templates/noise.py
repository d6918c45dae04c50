"""Coherent noise, which varies a gait without shaking it."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import check_array, check_count
from ipgym.core.records import Array

_REPEAT = 4096


def coherent_noise(places: ArrayLike, seed: int = 0) -> Array:
    """Perlin's gradient noise along a line: smooth, from -1 to 1, and unrelated at places 2 or more apart.

    It is 0 at whole numbers, and repeats after 4,096.
    """
    cell, part = np.divmod(check_array("places", places, np.asarray(places, object).shape), 1)
    slopes, index = _slopes(check_count("seed", seed, 0)), (cell % _REPEAT).astype(int)
    blend = part**3 * (10 - 15 * part + 6 * part**2)
    return 2 * ((1 - blend) * slopes[index] * part + blend * slopes[(index + 1) % _REPEAT] * (part - 1))


@functools.lru_cache(16)
def _slopes(seed: int) -> Array:
    return np.random.default_rng(seed).uniform(-1, 1, _REPEAT)
