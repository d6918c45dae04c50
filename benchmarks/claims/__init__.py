"""What each baseline must show. Each module here has a function `claims()`, which measures its rows."""

from typing import Any, NamedTuple

from benchmarks.gaits import walk

SEEDS, SECONDS = 100, 20
"""A policy "walks" if 95 of these seeds stay up for this long."""


class Claim(NamedTuple):
    test: str
    published: str
    """The paper's figure; "-" if it gives none, and "(recalled)" after one that could not be checked."""
    ours: str


def walkers(source: Any, env_id: str, **options: Any) -> str:
    """How many seeds stay up, and their mean forward speed."""
    lifetimes, gait = walk(source, SEEDS, SECONDS, env_id, **options)
    is_up = lifetimes == SECONDS
    speed = f", at {gait.velocity[is_up, 0].mean():z.2f} m/s" if is_up.any() else ""
    return f"{is_up.sum()} of {SEEDS}{speed}"
