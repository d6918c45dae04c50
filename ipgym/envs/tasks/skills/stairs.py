"""The shape of a flight of stairs."""

import math

from ipgym.core.kernel import kernel
from ipgym.core.records import Array
from ipgym.core.vectors import clamp


@kernel
def stair_height(stairs: Array, x: float) -> float:
    """The ground's height at `x`. `stairs` is x of the first riser, the rise, the tread and the count."""
    start, rise, tread, count = stairs
    return rise * clamp(math.floor((x - start) / tread) + 1.0, 0.0, count) if count else 0.0
