"""Walkers with two straight legs. Their swing foot passes through the ground in mid-swing, unhindered."""

import abc
import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.linkage import Linkage, turning, upward
from ipgym.templates.model import Event, Pose, Rates, Template, figure

LEAST_SPREAD = 0.05
"""A foot that meets the ground with a smaller angle between the legs only scuffs it."""
STEEPEST_LEG = 1.2
"""A walker whose stance leg leans further has fallen."""


class WalkerState(NamedTuple):
    angles: Array
    """Of the stance leg and the swing leg, from the vertical: positive when the foot is ahead of the hip."""
    rates: Array
    foot: Array
    """The stance foot's (x, z)."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class _StraightLegs(Template):
    slope: float = figure(0.0, -0.5, 0.5)
    """Downhill."""

    def events(self, s: WalkerState) -> list[Event]:
        return [
            Event(
                "step",
                guard=lambda s: s.angles.sum() + 2 * self.slope,
                jump=self._strike,
                applies=lambda s: s.angles[1] - s.angles[0] > LEAST_SPREAD,
            ),
            Event("fall", lambda s: STEEPEST_LEG - abs(s.angles[0])),
        ]

    @abc.abstractmethod
    def _strike(self, s: WalkerState) -> WalkerState: ...


@dataclasses.dataclass(frozen=True, kw_only=True)
class CompassGait(_StraightLegs):
    """A mass at the hip and one on each leg. It walks down a slope unpowered, or on the level if driven."""

    slope: float = figure(0.0525, -0.5, 0.5)
    hip_mass: float = figure(10.0)
    leg_mass: float = figure(5.0)
    leg_length: float = figure(1.0)
    leg_centre: float = figure(0.5)
    """From the hip down to a leg's mass."""
    gravity: float = figure(9.81)
    hip_torque: float = figure(0.0, -1e6)
    """Swings the free leg forward, throughout the step."""
    push_off: float = figure(0.0, 0)
    """An impulse along the trailing leg, just before each heel strike."""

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
        return {
            "angles": s.rates,
            "rates": self._chain.accelerations(s.angles, s.rates, self.gravity, torques),
        }

    def _strike(self, s: WalkerState) -> WalkerState:
        angles, (trailing, leading) = s.angles[::-1], upward(s.angles)
        kick = self.leg_length * np.array([1, -1]) * (turning(angles) @ (self.push_off * trailing))
        rates = self._chain.after_impact(angles, self._chain.velocities(s.angles, s.rates)[::-1], kick)
        return WalkerState(angles, rates, s.foot + self.leg_length * (trailing - leading))

    def energy(self, s: WalkerState) -> float:
        return self._chain.energy(s.angles, s.rates, self.gravity, s.foot[1])

    def pose(self, s: WalkerState) -> Pose:
        stance, hip, swing = s.foot + self._chain.positions(s.angles)
        return Pose([hip, stance, swing], [[hip, s.foot], [hip, hip - self.leg_length * upward(s.angles)[1]]])

    def to_section(self, s: WalkerState) -> Array:
        """The stance leg's angle, and both rates."""
        return np.array([s.angles[0], *s.rates])

    def from_section(self, point: Array) -> WalkerState:
        return WalkerState(np.array([point[0], -point[0] - 2 * self.slope]), point[1:], np.zeros(2))


@dataclasses.dataclass(frozen=True, kw_only=True)
class SimplestWalker(_StraightLegs):
    """The compass gait with all its mass at the hip and a speck at each foot (Garcia et al., 1998).

    Only the slope is left. The units of mass, length and time are the hip's, the leg's and sqrt(l / g).
    """

    slope: float = figure(0.009, 1e-6, 0.5)

    def start(self) -> WalkerState:
        """The known expansion of the long-period gait in powers of the slope."""
        angle = 0.970956 * self.slope ** (1 / 3) - 0.270837 * self.slope
        return self.from_section(np.array([angle, -1.045203 * angle + 1.062895 * self.slope]))

    def flow(self, s: WalkerState) -> Rates:
        stance, spread = s.angles[0], s.angles[0] - s.angles[1]
        swing = (math.cos(stance) - s.rates[0] ** 2) * math.sin(spread)
        return {"angles": s.rates, "rates": (math.sin(stance), swing)}

    def _strike(self, s: WalkerState) -> WalkerState:
        kept, (trailing, leading) = math.cos(s.angles[1] - s.angles[0]), upward(s.angles)
        return WalkerState(
            s.angles[::-1], s.rates[0] * np.array([kept, kept**2]), s.foot + trailing - leading
        )

    def energy(self, s: WalkerState) -> float:
        return float(s.rates[0] ** 2 / 2 + s.foot[1] + math.cos(s.angles[0]))

    def pose(self, s: WalkerState) -> Pose:
        stance, swing = upward(s.angles)
        hip = s.foot + stance
        return Pose([hip], [[hip, s.foot], [hip, hip - swing]])

    def to_section(self, s: WalkerState) -> Array:
        """The paper's theta, the stance leg's angle from the normal to the slope, and its rate."""
        return np.array([s.angles[0] + self.slope, s.rates[0]])

    def from_section(self, point: Array) -> WalkerState:
        angle, rate = point
        angles = np.array([angle, -angle]) - self.slope
        return WalkerState(angles, rate * np.array([1, math.cos(2 * angle)]), np.zeros(2))
