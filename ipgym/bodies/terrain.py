"""The kinds of ground. Each starts the body on a level patch, facing along x, and lies ahead of it."""

import abc
import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.bodies.landscape import Landscape
from ipgym.core.errors import InputError, check_names, check_number

_MOST_STAIRS = 100
_ROUGH_FIELDS = 8
_ROUGH_LENGTH = 12.0  # metres
_COURSE_PARTS = 36
_COURSE_STARTS = 24  # Even the last has enough ahead of it for an episode.
_PART_LENGTH = 4.2  # metres


class Terrain(abc.ABC):
    @abc.abstractmethod
    def lay(self, land: Landscape) -> None:
        """Extend a landscape that ends just ahead of the first start."""

    def landscape(self) -> Landscape:
        land = Landscape()
        self.lay(land)
        land.ramp(100.0)  # Level again, for farther than an episode goes.
        return land

    def settings(self) -> dict[str, Any]:
        """As plain data, which `terrain=` also takes."""
        return {"kind": type(self).__name__.lower(), **vars(self)}

    def _check(self, name: str, low: float, high: float) -> None:
        value = check_number(f"{name} of {type(self).__name__}", getattr(self, name), low, high)
        object.__setattr__(self, name, value)


@dataclasses.dataclass(frozen=True)
class Slope(Terrain):
    """A ramp. Positive degrees climb."""

    degrees: float

    def __post_init__(self) -> None:
        self._check("degrees", -35, 35)

    def lay(self, land: Landscape) -> None:
        land.ramp(150.0, math.radians(self.degrees))


@dataclasses.dataclass(frozen=True)
class Steps(Terrain):
    """A step of this height every `spacing` metres. Positive heights climb."""

    height: float
    spacing: float = 2.0

    def __post_init__(self) -> None:
        self._check("height", -0.5, 0.5)
        self._check("spacing", 0.5, 20)

    def lay(self, land: Landscape) -> None:
        land.ramp(self.spacing / 2)
        land.stairs(_MOST_STAIRS // 2, self.height, self.spacing)


@dataclasses.dataclass(frozen=True)
class Stairs(Terrain):
    """A flight of a hundred stairs, in metres. A positive rise climbs."""

    rise: float
    tread: float = 0.3

    def __post_init__(self) -> None:
        self._check("rise", -0.3, 0.3)
        self._check("tread", 0.15, 2)

    def lay(self, land: Landscape) -> None:
        land.stairs(_MOST_STAIRS, self.rise, self.tread)


@dataclasses.dataclass(frozen=True)
class Rough(Terrain):
    """Random bumps of up to this height in metres. Each episode starts before one of several fields."""

    height: float

    def __post_init__(self) -> None:
        self._check("height", 0, 0.3)

    def lay(self, land: Landscape) -> None:
        random = np.random.RandomState(0)  # This generator's stream is frozen, and so is the ground.
        for field in range(_ROUGH_FIELDS + 2):
            land.bumps(_ROUGH_LENGTH, self.height, random)
            land.landing(is_start=field < _ROUGH_FIELDS - 1)


@dataclasses.dataclass(frozen=True)
class Bridge(Terrain):
    """A chain of planks that sags under the load, and swings sideways like a pendulum. All in metres."""

    length: float = 8.0
    sag: float = 0.2
    """Of its middle, with no load."""
    swing: float = 0.05
    """How far it swings to either side as an episode starts."""
    width: float = 2.4

    def __post_init__(self) -> None:
        self._check("length", 3, 20)
        self._check("sag", round(self.length / 100, 3), round(self.length / 10, 3))
        self._check("swing", 0, 0.5)
        self._check("width", 0.5, 20)

    def lay(self, land: Landscape) -> None:
        land.span(self.length, self.sag, self.swing, self.width)


@dataclasses.dataclass(frozen=True)
class Course(Terrain):
    """Slopes, steps and bumps in turn, each from half of these sizes up to them. Episodes start between."""

    degrees: float = 8.0
    step: float = 0.06
    bumps: float = 0.04

    def __post_init__(self) -> None:
        self._check("degrees", 0, 35)
        self._check("step", 0, 0.5)
        self._check("bumps", 0, 0.3)

    def lay(self, land: Landscape) -> None:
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


TERRAINS: dict[str, Any] = {
    kind.__name__.lower(): kind for kind in (Slope, Steps, Stairs, Rough, Bridge, Course)
}


def choose_terrain(choice: Any) -> Terrain | None:
    """The ground that the option `terrain=choice` asks for. None is level."""
    if choice is None or choice is False or isinstance(choice, Terrain):
        return choice or None
    if isinstance(choice, str):
        if choice == "level":
            return None
        choice = {"kind": choice}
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
