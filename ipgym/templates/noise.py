"""Coherent noise, which varies a gait without shaking it."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import check_array, check_count
from ipgym.core.records import Array

_NOISE_PERIOD = 4096


def coherent_noise(places: ArrayLike, seed: int = 0) -> Array:
    """Perlin's gradient noise along a line: smooth, and unrelated at places 2 or more apart.

    It is 0 at whole numbers, and repeats after 4,096.

    Args:
        places: Where to sample it, in an array of any shape. They have no unit: divide by a wavelength.
        seed: Selects the noise.

    Returns:
        Its values, from -1 to 1, in the shape of `places`.

    Example:
        >>> import numpy as np
        >>> from ipgym.templates import coherent_noise
        >>> noise = coherent_noise(np.linspace(0, 10, 101), seed=3)
        >>> bool(abs(noise).max() <= 1)
        True
    """
    cell, t = np.divmod(check_array("places", places, np.asarray(places, object).shape), 1)
    slopes, index = _slopes(check_count("seed", seed, 0)), (cell % _NOISE_PERIOD).astype(int)
    blend = t**3 * (10 - 15 * t + 6 * t**2)
    return 2 * ((1 - blend) * slopes[index] * t + blend * slopes[(index + 1) % _NOISE_PERIOD] * (t - 1))


@functools.lru_cache(16)
def _slopes(seed: int) -> Array:
    """The gradient at each whole number."""
    return np.random.default_rng(seed).uniform(-1, 1, _NOISE_PERIOD)
