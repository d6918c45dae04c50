"""What every reduced model is: smooth motion, broken by events such as a heel strike."""

import abc
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ipgym.core.errors import check_count, check_number
from ipgym.core.records import Array

State: TypeAlias = Any
"""A named tuple of the model's own. `state._replace(velocity=...)` disturbs it."""
Rates: TypeAlias = dict[str, Any]
"""The time derivative of each field of a state that moves. The other fields change only at events."""


class Event(NamedTuple):
    name: str
    guard: Callable[[State], float]
    """The event happens as this falls through zero, or at once if it starts below zero."""
    jump: Callable[[State], State] | None = None
    """The state just after it. An event with no jump is a fall, and ends the motion."""
    applies: Callable[[State], bool] = lambda _: True
    """Where this is false the crossing is ignored, as when a straight leg scuffs the ground."""


class Pose(NamedTuple):
    """What there is to draw. A point is (x, z) or (x, y, z), with x forward and z up."""

    masses: Sequence[Array]
    """The main one is first."""
    limbs: Sequence[Sequence[Array]]
    """Each is a line through some points. A leg ends at its foot."""


def figure(default: float, low: float = 1e-6, high: float = 1e9) -> Any:
    """A parameter of a model, with its valid range. An int default makes it a whole number."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Template(abc.ABC):
    """A model is its parameters, in SI units and radians. `simulate` and `periodic_gait` take any of them."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if bounds := field.metadata.get("range"):
                check = check_count if isinstance(field.default, int) else check_number
                check(f"the {field.name} of a {type(self).__name__}", getattr(self, field.name), *bounds)

    @abc.abstractmethod
    def start(self) -> State:
        """A state on the section, near the gait of the default parameters."""

    @abc.abstractmethod
    def flow(self, s: State) -> Rates: ...

    @abc.abstractmethod
    def events(self, s: State) -> Sequence[Event]:
        """Those that can end the phase which begins with this state."""

    @abc.abstractmethod
    def pose(self, s: State) -> Pose: ...

    def constrained(self, s: State) -> State:
        """A user's start, with any motion that the model's joints forbid stopped as by an impact."""
        return s

    @property
    def cycle(self) -> int:
        """How many events named "step" bring the motion back to the section: 0 if the model only stands."""
        return 1

    @abc.abstractmethod
    def to_section(self, s: State) -> Array:
        """The fewest numbers that fix a state just after a step, whatever its place and its stance side."""

    @abc.abstractmethod
    def from_section(self, point: Array) -> State: ...


@dataclasses.dataclass(frozen=True, kw_only=True)
class PointMass(Template):
    """A mass on massless legs, in the plane (x, z) or in space (x, y, z)."""

    dimensions: int = figure(2, 2, 3)
    mass: float = figure(80.0)
    gravity: float = figure(9.81)

    def vector(self, forward: float = 0.0, left: float = 0.0, up: float = 0.0) -> Array:
        """In the plane, `left` is dropped."""
        return np.array([forward, up] if self.dimensions == 2 else [forward, left, up], float)

    def mirrored(self, vector: Array, side: int) -> Array:
        """A vector as it would be on the left foot. `side` is 1 on that foot, and -1 on the right."""
        return vector * self.vector(1, side, 1)

    def energy(self, s: State) -> float:
        """In joules."""
        return float(self.mass * (s.velocity @ s.velocity / 2 + self.gravity * s.position[-1]))


def length(vector: Array) -> float:
    return float(np.sqrt(vector @ vector))
