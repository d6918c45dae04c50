"""The walker with knees (Chen, 2007): passive on a slope, or driven on level ground by an oscillator."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.compass import FALL, is_swing_ahead
from ipgym.templates.linkage import Linkage, link_axes
from ipgym.templates.model import Event, Pose, Rates, Template, parameter
from ipgym.templates.motion import Motion
from ipgym.templates.oscillator import Matsuoka, Neurons

_EPSILON = 1e-12  # A swing starts with the knee straight and the foot down, and neither is then an event.
_TO_LINKS = [0, 1, 1]  # from (stance leg, straight swing leg) to the three links


class KneedState(NamedTuple):
    """The state of a `KneedWalker` or a `DrivenWalker`.

    Attributes:
        angles: Of the stance leg, the swing thigh and the swing shank, from the vertical, in rad. An angle is
            positive with the link's lower end ahead.
        rates: Of those angles, in rad/s.
        foot: The stance foot's (x, z) in the world frame, in m.
        is_locked: Whether the swing knee has straightened. The stance knee always has.
        side: 1 on the left foot, and -1 on the right.
        potentials: Of the oscillator's two `Neurons`, the swing leg's first. Empty if there is no oscillator.
        fatigues: Of those neurons.
    """

    angles: Array
    rates: Array
    foot: Array
    is_locked: bool = False
    side: int = 1
    potentials: Array = np.zeros(0)
    fatigues: Array = np.zeros(0)


class LegTracks(NamedTuple):
    """A kneed walker's motion by left and right leg. Each array has a row for each time.

    Attributes:
        thigh_angles: (left, right), from the vertical and positive forward, in rad.
        thigh_rates: (left, right), in rad/s.
        knee_angles: (left, right), 0 when straight and positive when bent, in rad.
        hip: Its (x, z) in the world frame, in m.
    """

    thigh_angles: Array
    thigh_rates: Array
    knee_angles: Array
    hip: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class KneedWalker(Template):
    """The passive dynamic walker with knees (Chen, 2007).

    The swing knee bends freely, and so lifts the foot clear. It locks as it straightens. The state is a
    `KneedState`, and the events are "knee strike", "step" at heel strike, "trip" and "fall".

    Attributes:
        slope: Of the ground, positive downhill, in rad.
        hip_mass: In kg.
        thigh_mass: Of each thigh, in kg.
        shank_mass: Of each shank, in kg.
        thigh_length: In m.
        shank_length: In m.
        thigh_centre: From the hip down to the thigh's mass, in m.
        shank_centre: From the knee down to the shank's mass, in m.
        gravity: In m/s².
    """

    slope: float = parameter(math.asin(7.25 / 144), -0.5, 0.5)
    hip_mass: float = parameter(0.5)
    thigh_mass: float = parameter(0.5)
    shank_mass: float = parameter(0.05)
    thigh_length: float = parameter(0.5)
    shank_length: float = parameter(0.5)
    thigh_centre: float = parameter(0.325)
    shank_centre: float = parameter(0.125)
    gravity: float = parameter(9.8)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.thigh_centre > self.thigh_length or self.shank_centre > self.shank_length:
            raise InputError("thigh_centre and shank_centre must be within thigh_length and shank_length")

    @functools.cached_property
    def _bent(self) -> Linkage:
        """The three links while the swing knee is free."""
        thigh, shank, leg = self.thigh_length, self.shank_length, self.thigh_length + self.shank_length
        masses = [self.shank_mass, self.thigh_mass, self.hip_mass, self.thigh_mass, self.shank_mass]
        stance = [(shank - self.shank_centre, 0, 0), (leg - self.thigh_centre, 0, 0)]
        swing = [(leg, -self.thigh_centre, 0), (leg, -thigh, -self.shank_centre)]
        return Linkage(masses, [*stance, (leg, 0, 0), *swing])

    @functools.cached_property
    def _straight(self) -> Linkage:
        """The two links once it has locked."""
        return Linkage(self._bent.masses, self._bent.arms @ np.eye(2)[_TO_LINKS])

    def start(self) -> KneedState:
        """The default initial state.

        Returns:
            The state that is quoted for Chen's thesis.
        """
        return self.from_section(np.array([0.1877, -1.101439, -0.039885]))

    def torques(self, s: KneedState) -> Array:
        """The driving torques, which are zero for the passive walker.

        Args:
            s: The state.

        Returns:
            Those on the stance leg, the swing thigh and the swing shank, anticlockwise, in N m.
        """
        return np.zeros(3)

    def flow(self, s: KneedState) -> Rates:
        torques = self.torques(s)
        if s.is_locked:
            legs = self._straight.accelerations(s.angles[:2], s.rates[:2], self.gravity, torques[:2])
            return {"angles": s.rates, "rates": legs[_TO_LINKS]}
        links = self._bent.accelerations(s.angles, s.rates, self.gravity, torques)
        return {"angles": s.rates, "rates": links}

    def events(self, s: KneedState) -> list[Event]:
        trip = Event("trip", lambda s: self.clearance(s) + _EPSILON)
        if not s.is_locked:
            lock = Event("knee strike", lambda s: s.angles[1] - s.angles[2] + _EPSILON, self._knee_strike)
            return [lock, trip, FALL]
        step = Event("step", self.clearance, self._heel_strike, is_swing_ahead)
        return [step, trip._replace(applies=lambda s: not is_swing_ahead(s)), FALL]

    def clearance(self, s: KneedState) -> float:
        """How far the swing foot is above the ground.

        Args:
            s: The state.

        Returns:
            The distance along the normal to the slope, in m.
        """
        return float(self._stride(s) @ (math.sin(self.slope), math.cos(self.slope)))

    def _stride(self, s: KneedState) -> Array:
        """From the stance foot to the swing foot."""
        thigh, shank = self.thigh_length, self.shank_length
        return np.array([thigh + shank, -thigh, -shank]) @ link_axes(s.angles)

    def _knee_strike(self, s: KneedState) -> KneedState:
        """The state just after the knee strike, a plastic impact."""
        rates = self._straight.after_impact(s.angles[:2], self._bent.velocities(s.angles, s.rates))
        return s._replace(angles=s.angles[_TO_LINKS], rates=rates[_TO_LINKS], is_locked=True)

    def _heel_strike(self, s: KneedState) -> KneedState:
        """The state just after the heel strike, with both knees straight during the impact.

        The legs then trade places, and so do their neurons.
        """
        angles, foot = s.angles[[1, 0]], s.foot + self._stride(s)
        rates = self._straight.after_impact(angles, self._bent.velocities(s.angles, s.rates)[::-1])
        neurons = s.potentials[::-1], s.fatigues[::-1]
        return KneedState(angles[_TO_LINKS], rates[_TO_LINKS], foot, False, -s.side, *neurons)

    def energy(self, s: KneedState) -> float:
        """The kinetic energy, plus the gravitational energy from z = 0.

        Args:
            s: The state.

        Returns:
            The energy, in J.
        """
        return self._bent.energy(s.angles, s.rates, self.gravity, s.foot[1])

    def pose(self, s: KneedState) -> Pose:
        masses, (stance, thigh, _) = s.foot + self._bent.positions(s.angles), link_axes(s.angles)
        hip, reach = masses[2], self.thigh_length
        legs = [[hip, hip - reach * stance, s.foot], [hip, hip - reach * thigh, s.foot + self._stride(s)]]
        return Pose(list(masses[[2, 0, 1, 3, 4]]), legs)

    def legs(self, motion: Motion, times: ArrayLike) -> LegTracks:
        """Sample a motion of this walker by left and right leg, rather than by stance and swing.

        Args:
            motion: As from `simulate`.
            times: In s, from 0 to the motion's duration.

        Returns:
            The angles of the thighs and the knees, and the position of the hip, at those times.
        """
        rows = []
        for time in np.ravel(times):
            s = motion.at(time)
            pairs = (s.angles[:2], s.rates[:2], np.array([0, s.angles[1] - s.angles[2]]))
            rows.append([*(pair[:: s.side] for pair in pairs), self.pose(s).masses[0]])
        return LegTracks(*np.reshape(rows, (-1, 4, 2)).transpose(1, 0, 2))

    def to_section(self, s: KneedState) -> Array:
        """A state's coordinates on the Poincaré section.

        Args:
            s: A state on the section.

        Returns:
            The stance leg's angle in rad, the rates of the stance and the swing leg in rad/s, and then any
            neurons' potentials and fatigues.
        """
        return np.array([s.angles[0], *s.rates[:2], *s.potentials, *s.fatigues])

    def from_section(self, point: Array) -> KneedState:
        angles, rates = np.array([point[0], -point[0] - 2 * self.slope])[_TO_LINKS], point[1:3][_TO_LINKS]
        return KneedState(angles, rates, np.zeros(2), potentials=point[3:5], fatigues=point[5:])


@dataclasses.dataclass(frozen=True, kw_only=True)
class DrivenWalker(KneedWalker):
    """The kneed walker on level ground, driven by an oscillator that senses the thighs and so entrains.

    The oscillator is a central pattern generator. Its output goes to the hip and to the stance ankle. The hip
    alone sustains only steps of about 0.2 m, since most of what it gives the swing leg is lost as the knee
    locks.

    Attributes:
        slope: Of the ground, positive downhill, in rad.
        hip_mass: In kg.
        thigh_mass: Of each thigh, in kg.
        shank_mass: Of each shank, in kg.
        thigh_length: In m.
        shank_length: In m.
        thigh_centre: From the hip down to the thigh's mass, in m.
        shank_centre: From the knee down to the shank's mass, in m.
        gravity: In m/s².
        oscillator: The pattern generator.
        hip_gain: The torque that swings the free thigh forward, in N m for each unit of the oscillator's
            output.
        ankle_gain: The torque that tips the stance leg forward, likewise.
        angle_gain: The oscillator's input for each rad of the swing thigh's angle minus the stance leg's.
        rate_gain: Its input for each rad/s of that angle's rate.
    """

    slope: float = parameter(0.0, -0.5, 0.5)
    oscillator: Matsuoka = Matsuoka(rise_time=0.15, fatigue_time=0.3)  # noqa: RUF009 (It is frozen.)
    hip_gain: float = parameter(0.22, 0)
    ankle_gain: float = parameter(1.15, 0)
    angle_gain: float = parameter(-0.5, -1e3, 1e3)
    rate_gain: float = parameter(0.4, -1e3, 1e3)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.oscillator, Matsuoka):
            raise InputError(f"oscillator must be a Matsuoka; got {self.oscillator!r}")

    def start(self) -> KneedState:
        """The default initial state.

        Returns:
            A state near the gait of the default parameters.
        """
        return self.from_section(np.array([0.2485, -1.0238, 0.2713, 0.2355, -0.3411, 0.0589, 0.3622]))

    def flow(self, s: KneedState) -> Rates:
        sensed = self.angle_gain * (s.angles[1] - s.angles[0]) + self.rate_gain * (s.rates[1] - s.rates[0])
        return super().flow(s) | self.oscillator.flow(Neurons(s.potentials, s.fatigues), sensed)

    def torques(self, s: KneedState) -> Array:
        """The torques that the oscillator's output gives.

        Args:
            s: The state.

        Returns:
            Those on the stance leg, the swing thigh and the swing shank, anticlockwise, in N m.
        """
        output = self.oscillator.output(Neurons(s.potentials, s.fatigues))
        return output * np.array([-self.hip_gain - self.ankle_gain, self.hip_gain, 0])
