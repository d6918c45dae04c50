"""Passive dynamic walkers with two straight legs. The swing foot passes through the ground in mid-swing."""

import abc
import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.linkage import Linkage, link_axes, link_tangents
from ipgym.templates.model import Event, Pose, Rates, State, Template, parameter

MIN_SPREAD = 0.05
"""A foot that meets the ground with a smaller angle between the legs, in rad, only scuffs it."""
MAX_LEG_ANGLE = 1.2
"""A walker whose stance leg leans further from the vertical, in rad, has fallen."""
FALL = Event("fall", lambda s: MAX_LEG_ANGLE - abs(s.angles[0]))


def is_swing_ahead(s: State) -> bool:
    """Whether the swing leg is far enough ahead for its foot to land, rather than scuff."""
    return bool(s.angles[1] - s.angles[0] > MIN_SPREAD)


class WalkerState(NamedTuple):
    """The state of a `CompassGait` or a `SimplestWalker`.

    Attributes:
        angles: Of the stance leg and the swing leg, from the vertical, in rad. An angle is positive when its
            foot is ahead of the hip.
        rates: Of those angles, in rad/s.
        foot: The stance foot's (x, z) in the world frame, in m.
    """

    angles: Array
    rates: Array
    foot: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class _StraightLegs(Template):
    """The base class of both walkers, whose events are a "step" at heel strike and a "fall".

    Attributes:
        slope: Of the ground, positive downhill, in rad.
    """

    slope: float = parameter(0.0, -0.5, 0.5)

    def events(self, s: WalkerState) -> list[Event]:
        step = Event("step", lambda s: s.angles.sum() + 2 * self.slope, self._heel_strike, is_swing_ahead)
        return [step, FALL]

    @abc.abstractmethod
    def _heel_strike(self, s: WalkerState) -> WalkerState:
        """The state just after the heel strike, with the legs exchanged."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class CompassGait(_StraightLegs):
    """The compass-gait walker: a mass at the hip, and one on each straight leg.

    It walks down a slope unpowered, or on the level if driven. Its state is a `WalkerState`, and its "step"
    is the heel strike.

    Attributes:
        slope: Of the ground, positive downhill, in rad.
        hip_mass: In kg.
        leg_mass: Of each leg, in kg.
        leg_length: In m.
        leg_centre: From the hip down to a leg's mass, in m.
        gravity: In m/s².
        hip_torque: Swings the free leg forward throughout the step, in N m.
        push_off: An impulse along the trailing leg just before each heel strike, in N s.

    Example:
        >>> from ipgym.templates import CompassGait, simulate
        >>> simulate(CompassGait(), steps=5).fell
        False
    """

    slope: float = parameter(0.0525, -0.5, 0.5)
    hip_mass: float = parameter(10.0)
    leg_mass: float = parameter(5.0)
    leg_length: float = parameter(1.0)
    leg_centre: float = parameter(0.5)
    gravity: float = parameter(9.81)
    hip_torque: float = parameter(0.0, -1e6)
    push_off: float = parameter(0.0, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.leg_centre > self.leg_length:
            raise InputError(f"leg_centre must be within the leg_length of {self.leg_length:g} m")

    @functools.cached_property
    def _chain(self) -> Linkage:
        leg, centre = self.leg_length, self.leg_centre
        masses = [self.leg_mass, self.hip_mass, self.leg_mass]
        return Linkage(masses, [(leg - centre, 0), (leg, 0), (leg, -centre)])

    def start(self) -> WalkerState:
        rates = np.array([-1.09, -0.37]) * math.sqrt(self.gravity / 9.81 / self.leg_length)
        return self.from_section(np.array([0.27 - self.slope, *rates]))

    def flow(self, s: WalkerState) -> Rates:
        torques = np.array([-self.hip_torque, self.hip_torque])
        accelerations = self._chain.accelerations(s.angles, s.rates, self.gravity, torques)
        return {"angles": s.rates, "rates": accelerations}

    def _heel_strike(self, s: WalkerState) -> WalkerState:
        angles, (trailing, leading) = s.angles[::-1], link_axes(s.angles)
        impulses = self.leg_length * np.array([1, -1]) * (link_tangents(angles) @ (self.push_off * trailing))
        rates = self._chain.after_impact(angles, self._chain.velocities(s.angles, s.rates)[::-1], impulses)
        return WalkerState(angles, rates, s.foot + self.leg_length * (trailing - leading))

    def energy(self, s: WalkerState) -> float:
        """The kinetic energy, plus the gravitational energy from z = 0.

        Args:
            s: The state.

        Returns:
            The energy, in J.
        """
        return self._chain.energy(s.angles, s.rates, self.gravity, s.foot[1])

    def pose(self, s: WalkerState) -> Pose:
        stance, hip, swing = s.foot + self._chain.positions(s.angles)
        swing_foot = hip - self.leg_length * link_axes(s.angles)[1]
        return Pose([hip, stance, swing], [[hip, s.foot], [hip, swing_foot]])

    def to_section(self, s: WalkerState) -> Array:
        """A state's coordinates on the Poincaré section.

        Args:
            s: A state on the section.

        Returns:
            The stance leg's angle in rad, and the rates of the stance and the swing leg in rad/s.
        """
        return np.array([s.angles[0], *s.rates])

    def from_section(self, point: Array) -> WalkerState:
        return WalkerState(np.array([point[0], -point[0] - 2 * self.slope]), point[1:], np.zeros(2))


@dataclasses.dataclass(frozen=True, kw_only=True)
class SimplestWalker(_StraightLegs):
    """The compass gait with all its mass at the hip and next to none at the feet (Garcia et al., 1998).

    It is dimensionless: the units of mass, length and time are the hip's mass, the leg's length and
    sqrt(l / g). Its state is a `WalkerState`, and its "step" is the heel strike.

    Attributes:
        slope: Of the ground, positive downhill, in rad.
    """

    slope: float = parameter(0.009, 1e-6, 0.5)

    def start(self) -> WalkerState:
        """The default initial state.

        Returns:
            The known expansion of the long-period gait in powers of the slope.
        """
        angle = 0.970956 * self.slope ** (1 / 3) - 0.270837 * self.slope
        return self.from_section(np.array([angle, -1.045203 * angle + 1.062895 * self.slope]))

    def flow(self, s: WalkerState) -> Rates:
        stance, spread = s.angles[0], s.angles[0] - s.angles[1]
        swing = (math.cos(stance) - s.rates[0] ** 2) * math.sin(spread)
        return {"angles": s.rates, "rates": (math.sin(stance), swing)}

    def _heel_strike(self, s: WalkerState) -> WalkerState:
        cos_spread, (trailing, leading) = math.cos(s.angles[1] - s.angles[0]), link_axes(s.angles)
        rates = s.rates[0] * np.array([cos_spread, cos_spread**2])
        return WalkerState(s.angles[::-1], rates, s.foot + trailing - leading)

    def energy(self, s: WalkerState) -> float:
        """The hip's kinetic energy, plus its gravitational energy from z = 0.

        Args:
            s: The state.

        Returns:
            The energy, in units of m g l.
        """
        return float(s.rates[0] ** 2 / 2 + s.foot[1] + math.cos(s.angles[0]))

    def pose(self, s: WalkerState) -> Pose:
        stance, swing = link_axes(s.angles)
        hip = s.foot + stance
        return Pose([hip], [[hip, s.foot], [hip, hip - swing]])

    def to_section(self, s: WalkerState) -> Array:
        """A state's coordinates on the Poincaré section.

        Args:
            s: A state on the section.

        Returns:
            The paper's theta, which is the stance leg's angle from the normal to the slope in rad, and its
            rate.
        """
        return np.array([s.angles[0] + self.slope, s.rates[0]])

    def from_section(self, point: Array) -> WalkerState:
        angle, rate = point
        angles = np.array([angle, -angle]) - self.slope
        return WalkerState(angles, rate * np.array([1, math.cos(2 * angle)]), np.zeros(2))
