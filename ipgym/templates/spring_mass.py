"""A mass on lossless springs: running (Seyfarth et al., 2002) and walking (Geyer et al., 2006).

Every energy has its own gaits, so the energy is a parameter and the section holds it fixed.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.model import Event, PointMass, Pose, Rates, norm, parameter
from ipgym.templates.periodic import NoGaitError

_FALLS = (Event("fall", lambda s: s.position[-1]), Event("reversal", lambda s: s.velocity[0]))
"""The events that end a motion: the mass meets the ground, or moves backward."""


class SpringState(NamedTuple):
    """The state of a `SpringRunner` or a `SpringWalker`.

    Attributes:
        position: Of the mass, in the world frame, in m.
        velocity: Of the mass, in m/s.
        feet: The positions of those on the ground, in m, in the order in which they landed.
        side: Of the last foot to land: 1 for the left, and -1 for the right.
        is_reaching: Whether the next leg is held out to land.
    """

    position: Array
    velocity: Array
    feet: tuple[Array, ...]
    side: int = 1
    is_reaching: bool = True


def _reach_out(s: SpringState) -> SpringState:
    return s._replace(is_reaching=True)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _SpringMass(PointMass):
    """The base class of both spring-mass models."""

    leg_length: float = parameter(1.0)
    stiffness: float = parameter(20e3)
    landing_angle: float = parameter(math.radians(68), 0.1, math.pi - 0.1)
    """The leg's, from the ground."""
    splay: float = parameter(0.0, -1.5, 1.5)
    """In space, how far the landing leg is turned about the vertical, out to its own side."""
    total_energy: float = parameter(1784.8)

    def flow(self, s: SpringState) -> Rates:
        force = self.vector(up=-self.mass * self.gravity)
        for foot in s.feet:
            leg = s.position - foot
            force += self.stiffness * (self.leg_length / norm(leg) - 1) * leg
        return {"position": s.velocity, "velocity": force / self.mass}

    def energy(self, s: SpringState) -> float:
        compressions = [self.leg_length - norm(s.position - foot) for foot in s.feet]
        return super().energy(s) + self.stiffness * sum(x**2 for x in compressions) / 2

    def pose(self, s: SpringState) -> Pose:
        feet = [*s.feet, self._next_foot(s)] if s.is_reaching else s.feet
        return Pose([s.position], [[s.position, foot] for foot in feet])

    def _next_foot(self, s: SpringState) -> Array:
        """Where the foot is that is held out to land."""
        out, splay = math.cos(self.landing_angle), self.splay * (self.dimensions == 3)
        forward, left = out * math.cos(splay), -s.side * out * math.sin(splay)
        return s.position + self.leg_length * self.vector(forward, left, -math.sin(self.landing_angle))

    def _touchdown(self) -> Event:
        def land(s: SpringState) -> SpringState:
            return s._replace(feet=(*s.feet, self._next_foot(s)), side=-s.side, is_reaching=False)

        return Event("touchdown", lambda s: self._next_foot(s)[-1], land, lambda s: s.velocity[-1] < 0)

    def _lift_off(self, foot: int, is_a_fall: bool = False) -> Event:
        """The event in which the foot at this index of `feet` leaves the ground."""

        def lift(s: SpringState) -> SpringState:
            return s._replace(feet=s.feet[:foot] + s.feet[foot + 1 :])

        return Event(
            "loss of contact" if is_a_fall else "lift-off",
            guard=lambda s: self.leg_length - norm(s.position - s.feet[foot]),
            jump=None if is_a_fall else lift,
            applies=lambda s: (s.position - s.feet[foot]) @ s.velocity > 0,
        )

    def _with_energy(self, s: SpringState) -> SpringState:
        """Give a state that has no forward velocity as much of it as makes up `total_energy`."""
        if (spare := self.total_energy - self.energy(s)) <= 0:
            raise NoGaitError(f"this state needs more than the total_energy of {self.total_energy:g} J")
        return s._replace(velocity=s.velocity + self.vector(math.sqrt(2 * spare / self.mass)))


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpringRunner(_SpringMass):
    """The spring-loaded inverted pendulum (SLIP), which runs (Seyfarth et al., 2002).

    Its state is a `SpringState`. Its "step" is the apex of each flight, between a "lift-off" and a
    "touchdown". A "trip", a "dive", a "reversal" or a "fall" ends its motion.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        leg_length: The rest length of a leg, in m.
        stiffness: Of a leg, in N/m.
        landing_angle: Between the landing leg and the ground, in rad.
        splay: In space, how far the landing leg is turned about the vertical, out to its own side, in rad.
        total_energy: Kinetic, gravitational and elastic, in J. It sets the speed.

    Example:
        >>> from ipgym.templates import SpringRunner, periodic_gait
        >>> periodic_gait(SpringRunner()).is_stable
        True
    """

    def start(self) -> SpringState:
        return self.from_section(np.array([self.leg_length, 0])[: self.dimensions - 1])

    def events(self, s: SpringState) -> list[Event]:
        if s.feet:
            return [self._lift_off(0), *_FALLS]
        if s.is_reaching:
            return [Event("trip", lambda s: self._next_foot(s)[-1] + 1e-6), self._touchdown()]
        apex = Event("step", lambda s: s.velocity[-1], _reach_out)
        return [Event("dive", lambda _: s.velocity[-1]), apex]

    def to_section(self, s: SpringState) -> Array:
        """A state's coordinates on the Poincaré section, as after the left foot.

        Args:
            s: A state on the section.

        Returns:
            The height of the apex in m. In space, also the leftward velocity in m/s.
        """
        return np.array([s.position[-1], *self.mirrored(s.velocity, s.side)[1:-1]])

    def from_section(self, point: Array) -> SpringState:
        return self._with_energy(SpringState(self.vector(up=point[0]), self.vector(left=point[-1]), ()))


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpringWalker(_SpringMass):
    """The bipedal spring-mass model, which walks with double support (Geyer et al., 2006).

    Its state is a `SpringState`. Its "step" is mid-stance, as the mass passes the foot, and is followed by a
    "touchdown" and a "lift-off". A "loss of contact", a "reversal" or a "fall" ends its motion.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        leg_length: The rest length of a leg, in m.
        stiffness: Of a leg, in N/m.
        landing_angle: Between the landing leg and the ground, in rad.
        splay: In space, how far the landing leg is turned about the vertical, out to its own side, in rad.
        total_energy: Kinetic, gravitational and elastic, in J. It sets the speed.
    """

    stiffness: float = parameter(14e3)
    landing_angle: float = parameter(math.radians(69), 0.1, math.pi - 0.1)
    total_energy: float = parameter(816.0)

    def start(self) -> SpringState:
        return self.from_section(np.array([0.97 * self.leg_length, 0, 0, 0])[: 2 * self.dimensions - 2])

    def events(self, s: SpringState) -> list[Event]:
        if len(s.feet) == 2:
            return [self._lift_off(0), self._lift_off(1, is_a_fall=True), *_FALLS]
        passing = Event("step", lambda s: s.feet[0][0] - s.position[0], _reach_out)
        return [self._touchdown() if s.is_reaching else passing, self._lift_off(0, is_a_fall=True), *_FALLS]

    def to_section(self, s: SpringState) -> Array:
        """A state's coordinates on the Poincaré section, as on the left foot.

        Args:
            s: A state on the section.

        Returns:
            The height in m and the vertical velocity in m/s. In space, also the leftward offset and velocity.
        """
        leg, velocity = self.mirrored(s.position - s.feet[0], s.side), self.mirrored(s.velocity, s.side)
        return np.array([leg[-1], velocity[-1], *leg[1:-1], *velocity[1:-1]])

    def from_section(self, point: Array) -> SpringState:
        position, velocity = self.vector(0, point[-2], point[0]), self.vector(0, point[-1], point[1])
        return self._with_energy(SpringState(position, velocity, (self.vector(),)))
