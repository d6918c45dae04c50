"""The geometry of a terrain: a height profile along x, with height fields on it and at most one bridge."""

import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array

BUMP_SPACING = 0.3
"""The cell size of a height field, in m."""

_START_MARGIN = 0.6  # m of level ground ahead of and behind a start position
_LENGTH_BEHIND = 40.0  # m of level ground behind the origin
_BUMP_ROWS = 41
_GAP_DEPTH = 2.5  # m, under a bridge


class HeightField(NamedTuple):
    """A patch of random bumps.

    Attributes:
        corner: The world position of `heights[0, 0]`, in m.
        heights: Heights above the profile, in m, with a row for each y and a column for each x. They are zero
            at the edges.
    """

    corner: tuple[float, float, float]
    heights: Array


class BridgeSpan(NamedTuple):
    """Where a bridge starts, as (x, z), and its dimensions as in `ipgym.Bridge`. All in m."""

    start: tuple[float, float]
    length: float
    sag: float
    swing: float
    width: float


class TerrainGeometry:
    """A terrain's shape, built piece by piece along x. Each method adds a piece at the far end.

    The same geometry gives the MuJoCo geoms and the ground heights that the kernels look up.

    Attributes:
        profile: The ground's (x, z) points in order of x, in m. Two at the same x make a step.
        starts: The (x, z) positions at which an episode may start, in m.
        fields: The height fields that lie on the profile.
        bridge: The bridge, if there is one.
    """

    def __init__(self) -> None:
        self.profile = [(-_LENGTH_BEHIND, 0.0), (_START_MARGIN, 0.0)]
        self.starts = [(0.0, 0.0)]
        self.fields: list[HeightField] = []
        self.bridge: BridgeSpan | None = None

    def ramp(self, length: float, angle: float = 0.0) -> None:
        """Add a flat piece, level or inclined.

        Args:
            length: Its horizontal length, in m.
            angle: Its slope, in rad. Positive is uphill.
        """
        (_, previous_z), (x, z) = self.profile[-2:]
        if angle == 0 and previous_z == z:  # Merge level pieces, since a seam could catch a foot.
            self.profile.pop()
        self.profile.append((x + length, z + length * math.tan(angle)))

    def stairs(self, count: int, rise: float, tread: float) -> None:
        """Add a flight of stairs.

        Args:
            count: The number of steps.
            rise: The height of each, in m. Negative is downward.
            tread: The depth of each, in m.
        """
        for _ in range(count):
            self._step(rise)
            self.ramp(tread)

    def landing(self, is_start: bool) -> None:
        """Add a level patch that is long enough to stand on.

        Args:
            is_start: Whether episodes may start in the middle of it.
        """
        self.ramp(2 * _START_MARGIN)
        if is_start:
            x, z = self.profile[-1]
            self.starts.append((x - _START_MARGIN, z))

    def bumps(self, length: float, height: float, random: np.random.RandomState) -> None:
        """Add a level piece with a random height field on it.

        Args:
            length: Its length, in m.
            height: The largest bump height, in m.
            random: The generator that draws the heights.
        """
        heights = np.pad(random.uniform(0, height, (_BUMP_ROWS - 2, round(length / BUMP_SPACING) - 1)), 1)
        x, z = self.profile[-1]
        if height > 0:  # The rows miss y = 0, where a planar robot would walk along their seams.
            self.fields.append(HeightField((x, -BUMP_SPACING * (_BUMP_ROWS // 2 + 0.25), z), heights))
        self.ramp(length)

    def span(self, length: float, sag: float, swing: float, width: float) -> None:
        """Add a gap with a hanging bridge across it.

        Args:
            length: The length of the gap, in m.
            sag: How far the middle hangs down with no load, in m.
            swing: The amplitude of the initial sideways swing, in m.
            width: The width of the deck, in m.
        """
        self.bridge = BridgeSpan(self.profile[-1], length, sag, swing, width)
        self.stairs(1, -_GAP_DEPTH, length)
        self._step(_GAP_DEPTH)

    def _step(self, rise: float) -> None:
        x, z = self.profile[-1]
        if rise:
            self.profile.append((x, z + rise))
