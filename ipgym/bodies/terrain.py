"""The terrains. Each starts the robot on a level patch, facing along x, with the uneven ground ahead."""

import abc
import dataclasses
import math
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from ipgym.bodies.terrain_geometry import TerrainGeometry
from ipgym.core.errors import InputError, check_names, check_number

_STAIR_COUNT = 100
_ROUGH_FIELDS = 8
_ROUGH_LENGTH = 12.0  # m
_COURSE_PARTS = 36
_COURSE_STARTS = 24  # Even the last start has enough terrain ahead of it for an episode.
_PART_LENGTH = 4.2  # m


class Terrain(abc.ABC):
    """The base class of the terrains that the `terrain` option takes."""

    @abc.abstractmethod
    def lay(self, land: TerrainGeometry) -> None:
        """Add this terrain's pieces to a geometry.

        Args:
            land: The geometry to extend. It ends just ahead of the first start position.
        """

    def landscape(self) -> TerrainGeometry:
        """Build this terrain's geometry.

        Returns:
            Its height profile, start positions, height fields and bridge.
        """
        land = TerrainGeometry()
        self.lay(land)
        land.ramp(100.0)  # End with more level ground than an episode can cover.
        return land

    def settings(self) -> dict[str, Any]:
        """Describe this terrain as plain data, which `terrain=` also takes.

        Returns:
            Its `kind` and its fields.

        Example:
            >>> import ipgym
            >>> ipgym.Slope(5).settings()
            {'kind': 'slope', 'degrees': 5.0}
        """
        return {"kind": type(self).__name__.lower(), **vars(self)}

    def _check(self, **ranges: tuple[float, float]) -> None:
        """Require each named field to be within its range, and store it as a float."""
        for name, (low, high) in ranges.items():
            value = check_number(f"{name} of {type(self).__name__}", getattr(self, name), low, high)
            object.__setattr__(self, name, value)


@dataclasses.dataclass(frozen=True)
class Slope(Terrain):
    """A constant slope.

    Attributes:
        degrees: Its angle, from -35 to 35 degrees. Positive is uphill.

    Example:
        >>> import gymnasium as gym, ipgym
        >>> gym.make("IPBiped-v0", terrain=ipgym.Slope(5)).unwrapped.robot.terrain
        Slope(degrees=5.0)
    """

    degrees: float

    def __post_init__(self) -> None:
        self._check(degrees=(-35, 35))

    def lay(self, land: TerrainGeometry) -> None:
        """Add the slope.

        Args:
            land: The geometry to extend. It ends just ahead of the first start position.
        """
        land.ramp(150.0, math.radians(self.degrees))


@dataclasses.dataclass(frozen=True)
class Steps(Terrain):
    """Fifty single steps, with level ground between them.

    Attributes:
        height: The height of each step, from -0.5 to 0.5 m. Positive is upward.
        spacing: The distance between steps, from 0.5 to 20 m.
    """

    height: float
    spacing: float = 2.0

    def __post_init__(self) -> None:
        self._check(height=(-0.5, 0.5), spacing=(0.5, 20))

    def lay(self, land: TerrainGeometry) -> None:
        """Add the steps.

        Args:
            land: The geometry to extend. It ends just ahead of the first start position.
        """
        land.ramp(self.spacing / 2)
        land.stairs(_STAIR_COUNT // 2, self.height, self.spacing)


@dataclasses.dataclass(frozen=True)
class Stairs(Terrain):
    """A flight of a hundred stairs.

    Attributes:
        rise: The height of each stair, from -0.3 to 0.3 m. Positive is upward.
        tread: The depth of each stair, from 0.15 to 2 m.
    """

    rise: float
    tread: float = 0.3

    def __post_init__(self) -> None:
        self._check(rise=(-0.3, 0.3), tread=(0.15, 2))

    def lay(self, land: TerrainGeometry) -> None:
        """Add the stairs.

        Args:
            land: The geometry to extend. It ends just ahead of the first start position.
        """
        land.stairs(_STAIR_COUNT, self.rise, self.tread)


@dataclasses.dataclass(frozen=True)
class Rough(Terrain):
    """Random bumps, 0.3 m apart. Each episode starts in front of one of several fixed height fields.

    Attributes:
        height: The largest bump height, from 0 to 0.3 m.
    """

    height: float

    def __post_init__(self) -> None:
        self._check(height=(0, 0.3))

    def lay(self, land: TerrainGeometry) -> None:
        """Add the height fields, with a landing after each.

        Args:
            land: The geometry to extend. It ends just ahead of the first start position.
        """
        random = np.random.RandomState(0)  # NumPy never changes this stream, so the ground is reproducible.
        for field in range(_ROUGH_FIELDS + 2):
            land.bumps(_ROUGH_LENGTH, self.height, random)
            land.landing(is_start=field < _ROUGH_FIELDS - 1)


@dataclasses.dataclass(frozen=True)
class Bridge(Terrain):
    """A hanging bridge: a chain of planks that sags under load, and swings sideways like a pendulum.

    Attributes:
        length: Its span, from 3 to 20 m.
        sag: How far its middle hangs down with no load, in m: from 1% to 10% of the length.
        swing: How far it swings to either side when an episode starts, from 0 to 0.5 m.
        width: The width of its deck, from 0.5 to 20 m.
    """

    length: float = 8.0
    sag: float = 0.2
    swing: float = 0.05
    width: float = 2.4

    def __post_init__(self) -> None:
        self._check(length=(3, 20))
        self._check(sag=(round(self.length / 100, 3), round(self.length / 10, 3)))
        self._check(swing=(0, 0.5), width=(0.5, 20))

    def lay(self, land: TerrainGeometry) -> None:
        """Add the gap and its bridge.

        Args:
            land: The geometry to extend. It ends just ahead of the first start position.
        """
        land.span(self.length, self.sag, self.swing, self.width)


@dataclasses.dataclass(frozen=True)
class Course(Terrain):
    """A fixed course of slopes, steps and bumps in turn. Each episode starts on a level patch between two.

    Each piece has a random size, from half of the value given here up to that value. Slopes and steps go up
    or down at random.

    Attributes:
        degrees: The steepest slope, from 0 to 35 degrees.
        step: The highest step, from 0 to 0.5 m.
        bumps: The largest bump height, from 0 to 0.3 m.
    """

    degrees: float = 8.0
    step: float = 0.06
    bumps: float = 0.04

    def __post_init__(self) -> None:
        self._check(degrees=(0, 35), step=(0, 0.5), bumps=(0, 0.3))

    def lay(self, land: TerrainGeometry) -> None:
        """Add the pieces of the course, with a landing after each.

        Args:
            land: The geometry to extend. It ends just ahead of the first start position.
        """
        random = np.random.RandomState(0)
        for part in range(_COURSE_PARTS):
            size = random.uniform(0.5, 1) * random.choice([-1, 1])
            if part % 3 == 0:
                land.ramp(_PART_LENGTH, math.radians(size * self.degrees))
            elif part % 3 == 1:
                land.stairs(3, size * self.step, _PART_LENGTH / 3)
            else:
                land.bumps(_PART_LENGTH, abs(size) * self.bumps, random)
            land.landing(is_start=part < _COURSE_STARTS - 1)


TERRAINS: dict[str, Any] = {cls.__name__.lower(): cls for cls in Terrain.__subclasses__()}
"""The terrain classes of this module, by the `kind` that names them in a dict."""

TerrainLike: TypeAlias = Terrain | str | Mapping[str, Any] | Literal[False] | None
"""What `terrain=` takes: a terrain, its kind, a dict of its `kind` and settings, or None for level ground."""


def choose_terrain(choice: TerrainLike) -> Terrain | None:
    """Validate the `terrain` option and return its terrain, or None for level ground."""
    if choice is None or choice is False or isinstance(choice, Terrain):
        return choice or None
    if isinstance(choice, str):
        return None if choice == "level" else choose_terrain({"kind": choice})
    if not isinstance(choice, Mapping) or "kind" not in choice:
        raise InputError(
            f"terrain must be None, one such as ipgym.Slope(5), or a dict such as "
            f"{{'kind': 'slope', 'degrees': 5}}; got {choice!r}"
        )
    settings = dict(choice)
    name = settings.pop("kind")
    check_names("terrain", [name], TERRAINS)
    fields = {field.name: field.default for field in dataclasses.fields(TERRAINS[name])}
    check_names(f"setting of the terrain {name}", settings, fields)
    if missing := [key for key, value in (fields | settings).items() if value is dataclasses.MISSING]:
        raise InputError(f"the terrain {name} needs a value for {missing[0]}")
    return TERRAINS[name](**settings)
