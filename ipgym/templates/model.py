"""The interface of a reduced model: a hybrid system, whose smooth motion is broken by discrete events."""

import abc
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import check_count, check_number
from ipgym.core.records import Array

State: TypeAlias = Any
"""A model's state, called `s` throughout. Each model has its own named tuple for it.

`state._replace(velocity=...)` disturbs it.
"""
Rates: TypeAlias = dict[str, ArrayLike]
"""The time derivative of each field of a state that moves, by name. The others change only at events."""


class Event(NamedTuple):
    """Something that can end a phase of smooth motion, such as a heel strike or a fall.

    Attributes:
        name: Its label. The one named "step" is what `simulate` counts, and where the return map is taken.
        guard: A function of the state. The event happens as it falls through zero, or at once if the phase
            starts with it at or below zero.
        jump: The reset map: from the state just before to the state just after. An event with none is a fall,
            and ends the motion.
        applies: A condition on the state. Where it is false the crossing is ignored, as when a straight leg
            scuffs the ground.
    """

    name: str
    guard: Callable[[State], float]
    jump: Callable[[State], State] | None = None
    applies: Callable[[State], bool] = lambda _: True


class Pose(NamedTuple):
    """What there is to draw of a model. A point is (x, z) or (x, y, z) in m, with x forward and z up.

    Attributes:
        masses: The positions of the point masses, the main one first.
        limbs: For each limb, the points of a polyline. A leg ends at its foot.
    """

    masses: Sequence[Array]
    limbs: Sequence[Sequence[Array]]


def parameter(default: float, low: float = 1e-6, high: float = 1e9) -> Any:
    """Declare a parameter of a model, with its valid range. An int default makes it a whole number."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Template(abc.ABC):
    """The base class of reduced models, which `simulate` and `periodic_gait` take.

    A model is a frozen dataclass of keyword parameters, in SI units and radians. Its state `s` is a named
    tuple, in a world frame with x forward, y to the left and z up. Its *section* is the Poincaré section: the
    states just after a "step" event, or any state if the model only stands.

    Example:
        >>> from ipgym.templates import CompassGait
        >>> model = CompassGait(slope=0.06)
        >>> [event.name for event in model.events(model.start())]
        ['step', 'fall']
    """

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if bounds := field.metadata.get("range"):
                check = check_count if isinstance(field.default, int) else check_number
                check(f"the {field.name} of a {type(self).__name__}", getattr(self, field.name), *bounds)

    @abc.abstractmethod
    def start(self) -> State:
        """The default initial state.

        Returns:
            A state on the section, near the gait of the default parameters.
        """

    @abc.abstractmethod
    def flow(self, s: State) -> Rates:
        """The equations of motion.

        Args:
            s: The state.

        Returns:
            The time derivative of each field of the state that moves, by the field's name.
        """

    @abc.abstractmethod
    def events(self, s: State) -> Sequence[Event]:
        """The events that can end a phase of smooth motion.

        Args:
            s: The state with which the phase begins.

        Returns:
            The events, of which the first to happen ends the phase.
        """

    @abc.abstractmethod
    def pose(self, s: State) -> Pose:
        """The model's geometry, for drawing.

        Args:
            s: The state.

        Returns:
            Its masses and limbs in the world frame, in m.
        """

    def constrained(self, s: State) -> State:
        """Make a state obey the model's joints, by stopping any motion that they forbid as an impact would.

        Args:
            s: An initial state that a user gave.

        Returns:
            The state from which to simulate.
        """
        return s

    @property
    def cycle(self) -> int:
        """How many "step" events bring the motion back to the section; 0 if the model only stands."""
        return 1

    @abc.abstractmethod
    def to_section(self, s: State) -> Array:
        """A state's coordinates on the Poincaré section.

        Args:
            s: A state on the section.

        Returns:
            The fewest numbers that fix the state, whatever its place in the world and its stance side.
        """

    @abc.abstractmethod
    def from_section(self, point: Array) -> State:
        """The state at a point of the Poincaré section: the inverse of `to_section`.

        Args:
            point: Its coordinates, as `to_section` gives them.

        Returns:
            The state, placed at the origin and on the left foot.
        """


@dataclasses.dataclass(frozen=True, kw_only=True)
class PointMass(Template):
    """The base class of models that are one mass on massless legs.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
    """

    dimensions: int = parameter(2, 2, 3)
    mass: float = parameter(80.0)
    gravity: float = parameter(9.81)

    def vector(self, forward: float = 0.0, left: float = 0.0, up: float = 0.0) -> Array:
        """Make a vector with as many dimensions as the model.

        Args:
            forward: Its x.
            left: Its y, which is dropped in the plane.
            up: Its z.

        Returns:
            (x, z) or (x, y, z).
        """
        return np.array([forward, up] if self.dimensions == 2 else [forward, left, up], float)

    def mirrored(self, vector: Array, side: int) -> Array:
        """A vector as it would be on the left foot.

        Args:
            vector: (x, z) or (x, y, z), or rows of them.
            side: 1 on the left foot, and -1 on the right.

        Returns:
            The vector, with its y multiplied by `side`.
        """
        return vector * self.vector(1, side, 1)

    def energy(self, s: State) -> float:
        """The mechanical energy: kinetic, gravitational from z = 0, and that of any springs.

        Args:
            s: The state.

        Returns:
            The energy, in J.
        """
        return float(self.mass * (s.velocity @ s.velocity / 2 + self.gravity * s.position[-1]))

    def pose(self, s: State) -> Pose:
        return Pose([s.position], [[s.position, s.foot]])


def norm(vector: Array) -> float:
    """The Euclidean norm of a vector."""
    return float(np.sqrt(vector @ vector))
