"""The spline from which trajectories are generated."""

from ipgym.core.kernel import kernel
from ipgym.core.vectors import clamp


@kernel
def catmull_rom(knots: tuple[float, ...], phase: float) -> float:
    """A smooth curve through evenly spaced knots, from the first at phase 0 to the last at phase 1."""
    last = len(knots) - 1
    position = clamp(phase, 0.0, 1.0) * last
    index = min(int(position), last - 1)
    t = position - index
    start, end = knots[index], knots[index + 1]
    before = knots[index - 1] if index > 0 else 2 * start - end
    after = knots[index + 2] if index + 1 < last else 2 * end - start
    start_slope, end_slope = (end - before) / 2, (after - start) / 2
    return start + t * t * (3 - 2 * t) * (end - start) + t * (1 - t) * ((1 - t) * start_slope - t * end_slope)
