"""The shape of uneven ground: a profile along x, with fields of bumps on it, and perhaps a gap to bridge."""

import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array

CELL = 0.3
"""The distance between bumps, in metres."""

_LANDING = 0.6  # metres of level ground before and behind a start
_BEHIND = 40.0  # metres
_BUMP_ROWS = 41
_GAP_DEPTH = 2.5  # metres


class BumpField(NamedTuple):
    corner: tuple[float, float, float]
    """Where `heights[0, 0]` is."""
    heights: Array
    """Over the profile, with a row for each y and a column for each x. They are zero at the edges."""


class Span(NamedTuple):
    start: tuple[float, float]
    length: float
    sag: float
    swing: float
    width: float


class Landscape:
    """Each method adds a piece at the far end."""

    def __init__(self) -> None:
        self.profile = [(-_BEHIND, 0.0), (_LANDING, 0.0)]
        """Points (x, z) in order of x. Two at one x make a step."""
        self.starts = [(0.0, 0.0)]
        self.fields: list[BumpField] = []
        self.bridge: Span | None = None

    def ramp(self, length: float, angle: float = 0.0) -> None:
        (_, before), (x, z) = self.profile[-2:]
        if angle == 0 and before == z:  # A seam could catch a foot.
            self.profile.pop()
        self.profile.append((x + length, z + length * math.tan(angle)))

    def stairs(self, count: int, rise: float, tread: float) -> None:
        for _ in range(count):
            self._step(rise)
            self.ramp(tread)

    def landing(self, is_start: bool) -> None:
        self.ramp(2 * _LANDING)
        if is_start:
            x, z = self.profile[-1]
            self.starts.append((x - _LANDING, z))

    def bumps(self, length: float, height: float, random: np.random.RandomState) -> None:
        heights = np.pad(random.uniform(0, height, (_BUMP_ROWS - 2, round(length / CELL) - 1)), 1)
        x, z = self.profile[-1]
        if height > 0:  # The rows miss y = 0, where a planar body would walk along their seams.
            self.fields.append(BumpField((x, -CELL * (_BUMP_ROWS // 2 + 0.25), z), heights))
        self.ramp(length)

    def span(self, length: float, sag: float, swing: float, width: float) -> None:
        self.bridge = Span(self.profile[-1], length, sag, swing, width)
        self.stairs(1, -_GAP_DEPTH, length)
        self._step(_GAP_DEPTH)

    def _step(self, rise: float) -> None:
        x, z = self.profile[-1]
        if rise:
            self.profile.append((x, z + rise))
