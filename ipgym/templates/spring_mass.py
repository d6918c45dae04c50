"""A mass on lossless springs: running (Seyfarth et al., 2002) and walking (Geyer et al., 2006).

Every energy has its own gaits, so the energy is a parameter and the section holds it fixed.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.model import Event, PointMass, Pose, Rates, figure, length
from ipgym.templates.periodic import NoGaitError


class SpringState(NamedTuple):
    position: Array
    velocity: Array
    feet: tuple[Array, ...]
    """Those on the ground, the last to land last."""
    side: int = 1
    """Of the last foot to land."""
    is_reaching: bool = True
    """Whether the next leg is held out to land."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class _SpringMass(PointMass):
    leg_length: float = figure(1.0)
    stiffness: float = figure(20e3)
    landing_angle: float = figure(math.radians(68), 0.1, math.pi - 0.1)
    """The leg's, from the ground."""
    splay: float = figure(0.0, -1.5, 1.5)
    """In space, how far the landing leg is turned about the vertical, out to its own side."""
    total_energy: float = figure(1784.8)

    def flow(self, s: SpringState) -> Rates:
        force = self.vector(up=-self.mass * self.gravity)
        for foot in s.feet:
            leg = s.position - foot
            force += self.stiffness * (self.leg_length / length(leg) - 1) * leg
        return {"position": s.velocity, "velocity": force / self.mass}

    def energy(self, s: SpringState) -> float:
        squeezes = [self.leg_length - length(s.position - foot) for foot in s.feet]
        return super().energy(s) + self.stiffness * sum(squeeze**2 for squeeze in squeezes) / 2

    def pose(self, s: SpringState) -> Pose:
        feet = [*s.feet, self._next_foot(s)] if s.is_reaching else s.feet
        return Pose([s.position], [[s.position, foot] for foot in feet])

    def _next_foot(self, s: SpringState) -> Array:
        out, splay = math.cos(self.landing_angle), self.splay * (self.dimensions == 3)
        leg = self.vector(
            out * math.cos(splay), -s.side * out * math.sin(splay), -math.sin(self.landing_angle)
        )
        return s.position + self.leg_length * leg

    def _touchdown(self) -> Event:
        def land(s: SpringState) -> SpringState:
            return s._replace(feet=(*s.feet, self._next_foot(s)), side=-s.side, is_reaching=False)

        return Event("touchdown", lambda s: self._next_foot(s)[-1], land, lambda s: s.velocity[-1] < 0)

    def _lift_off(self, foot: int, is_a_fall: bool = False) -> Event:
        def lift(s: SpringState) -> SpringState:
            return s._replace(feet=s.feet[:foot] + s.feet[foot + 1 :])

        return Event(
            "loss of contact" if is_a_fall else "lift-off",
            guard=lambda s: self.leg_length - length(s.position - s.feet[foot]),
            jump=None if is_a_fall else lift,
            applies=lambda s: (s.position - s.feet[foot]) @ s.velocity > 0,
        )

    def _falls(self) -> list[Event]:
        return [Event("fall", lambda s: s.position[-1]), Event("reversal", lambda s: s.velocity[0])]

    def _with_energy(self, s: SpringState) -> SpringState:
        """A state with no forward velocity, given as much as makes up the total."""
        if (spare := self.total_energy - self.energy(s)) <= 0:
            raise NoGaitError(f"this state needs more than the total_energy of {self.total_energy:g} J")
        return s._replace(velocity=s.velocity + self.vector(math.sqrt(2 * spare / self.mass)))


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpringRunner(_SpringMass):
    """The spring-loaded inverted pendulum, or SLIP. Its "step" is the apex of each flight."""

    def start(self) -> SpringState:
        return self.from_section(np.array([self.leg_length, 0])[: self.dimensions - 1])

    def events(self, s: SpringState) -> list[Event]:
        if s.feet:
            return [self._lift_off(0), *self._falls()]
        if s.is_reaching:
            trip = Event("trip", lambda s: self._next_foot(s)[-1] + 1e-6)
            return [trip, self._touchdown()]
        apex = Event("step", lambda s: s.velocity[-1], lambda s: s._replace(is_reaching=True))
        return [Event("dive", lambda _: s.velocity[-1]), apex]

    def to_section(self, s: SpringState) -> Array:
        """The apex's height, and in space the leftward velocity, as after the left foot."""
        return np.array([s.position[-1], *self.mirrored(s.velocity, s.side)[1:-1]])

    def from_section(self, point: Array) -> SpringState:
        return self._with_energy(SpringState(self.vector(up=point[0]), self.vector(left=point[-1]), ()))


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpringWalker(_SpringMass):
    """Two such legs, never both off the ground. Its "step" is mid-stance, as the mass passes the foot."""

    stiffness: float = figure(14e3)
    landing_angle: float = figure(math.radians(69), 0.1, math.pi - 0.1)
    total_energy: float = figure(816.0)

    def start(self) -> SpringState:
        return self.from_section(np.array([0.97 * self.leg_length, 0, 0, 0])[: 2 * self.dimensions - 2])

    def events(self, s: SpringState) -> list[Event]:
        if len(s.feet) == 2:
            return [self._lift_off(0), self._lift_off(1, is_a_fall=True), *self._falls()]
        passing = Event(
            "step", lambda s: s.feet[0][0] - s.position[0], lambda s: s._replace(is_reaching=True)
        )
        return [self._touchdown() if s.is_reaching else passing, self._lift_off(0, True), *self._falls()]

    def to_section(self, s: SpringState) -> Array:
        """The height and the vertical velocity. In space, also the leftward offset and velocity."""
        leg, velocity = self.mirrored(s.position - s.feet[0], s.side), self.mirrored(s.velocity, s.side)
        return np.array([leg[-1], velocity[-1], *leg[1:-1], *velocity[1:-1]])

    def from_section(self, point: Array) -> SpringState:
        position, velocity = self.vector(0, point[-2], point[0]), self.vector(0, point[-1], point[1])
        return self._with_energy(SpringState(position, velocity, (self.vector(),)))
