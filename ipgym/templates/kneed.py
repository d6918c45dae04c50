"""The walker with knees (Chen, 2007): passive on a slope, or driven on level ground by an oscillator."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.compass import LEAST_SPREAD, STEEPEST_LEG
from ipgym.templates.linkage import Linkage, upward
from ipgym.templates.model import Event, Pose, Rates, Template, figure
from ipgym.templates.motion import Motion
from ipgym.templates.oscillator import Matsuoka, Neurons

_HAIR = 1e-12  # A swing starts with the knee straight and the foot down, and neither is then an event.
_BOTH = [0, 1, 1]  # from (stance leg, straight swing leg) to the three links


class KneedState(NamedTuple):
    angles: Array
    """Of the stance leg, the swing thigh and the swing shank, from the vertical: positive with the lower
    end ahead."""
    rates: Array
    foot: Array
    """The stance foot's (x, z)."""
    is_locked: bool = False
    """Whether the swing knee has straightened. The stance knee always has."""
    side: int = 1
    """1 on the left foot, and -1 on the right."""
    potentials: Array = np.zeros(0)
    """This and the next are the oscillator's, if there is one. Its first neuron is the swing leg's."""
    fatigues: Array = np.zeros(0)


class LegTracks(NamedTuple):
    """A row for each time. The first three have a column for the left leg and one for the right."""

    thigh_angles: Array
    """From the vertical, positive forward."""
    thigh_rates: Array
    knee_angles: Array
    """0 when straight, and positive when bent."""
    hip: Array
    """(x, z)."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class KneedWalker(Template):
    """The swing knee bends freely, and so lifts the foot clear. It locks as it straightens."""

    slope: float = figure(math.asin(7.25 / 144), -0.5, 0.5)
    """Downhill."""
    hip_mass: float = figure(0.5)
    thigh_mass: float = figure(0.5)
    shank_mass: float = figure(0.05)
    thigh_length: float = figure(0.5)
    shank_length: float = figure(0.5)
    thigh_centre: float = figure(0.325)
    """From the hip down to the thigh's mass."""
    shank_centre: float = figure(0.125)
    """From the knee down to the shank's."""
    gravity: float = figure(9.8)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.thigh_centre > self.thigh_length or self.shank_centre > self.shank_length:
            raise InputError("thigh_centre and shank_centre must be within thigh_length and shank_length")

    @functools.cached_property
    def _bent(self) -> Linkage:
        thigh, shank, leg = self.thigh_length, self.shank_length, self.thigh_length + self.shank_length
        return Linkage(
            [self.shank_mass, self.thigh_mass, self.hip_mass, self.thigh_mass, self.shank_mass],
            [
                (shank - self.shank_centre, 0, 0),
                (leg - self.thigh_centre, 0, 0),
                (leg, 0, 0),
                (leg, -self.thigh_centre, 0),
                (leg, -thigh, -self.shank_centre),
            ],
        )

    @functools.cached_property
    def _straight(self) -> Linkage:
        return Linkage(self._bent.masses, self._bent.arms @ np.eye(2)[_BOTH])

    def start(self) -> KneedState:
        """The state that is quoted for the thesis."""
        return self.from_section(np.array([0.1877, -1.101439, -0.039885]))

    def torques(self, s: KneedState) -> Array:
        """On the three links, counter-clockwise."""
        return np.zeros(3)

    def flow(self, s: KneedState) -> Rates:
        torques = self.torques(s)
        if s.is_locked:
            both = self._straight.accelerations(s.angles[:2], s.rates[:2], self.gravity, torques[:2])
            return {"angles": s.rates, "rates": both[_BOTH]}
        return {
            "angles": s.rates,
            "rates": self._bent.accelerations(s.angles, s.rates, self.gravity, torques),
        }

    def events(self, s: KneedState) -> list[Event]:
        fall = Event("fall", lambda s: STEEPEST_LEG - abs(s.angles[0]))
        if not s.is_locked:
            lock = Event("knee strike", lambda s: s.angles[1] - s.angles[2] + _HAIR, self._lock)
            return [lock, Event("trip", lambda s: self.clearance(s) + _HAIR), fall]

        def is_ahead(s: KneedState) -> bool:
            return bool(s.angles[1] - s.angles[0] > LEAST_SPREAD)

        def clearance(s: KneedState) -> float:
            return self.clearance(s) + _HAIR

        step = Event("step", self.clearance, self._strike, is_ahead)
        return [step, Event("trip", clearance, applies=lambda s: not is_ahead(s)), fall]

    def clearance(self, s: KneedState) -> float:
        """The swing foot's distance from the ground."""
        return float(self._stride(s) @ (math.sin(self.slope), math.cos(self.slope)))

    def _stride(self, s: KneedState) -> Array:
        """From the stance foot to the swing foot."""
        thigh, shank = self.thigh_length, self.shank_length
        return np.array([thigh + shank, -thigh, -shank]) @ upward(s.angles)

    def _lock(self, s: KneedState) -> KneedState:
        rates = self._straight.after_impact(s.angles[:2], self._bent.velocities(s.angles, s.rates))
        return s._replace(angles=s.angles[_BOTH], rates=rates[_BOTH], is_locked=True)

    def _strike(self, s: KneedState) -> KneedState:
        """Both knees are straight during the impact. The legs then trade places, and so do their neurons."""
        angles = s.angles[[1, 0]]
        rates = self._straight.after_impact(angles, self._bent.velocities(s.angles, s.rates)[::-1])
        foot = s.foot + self._stride(s)
        return KneedState(
            angles[_BOTH], rates[_BOTH], foot, False, -s.side, s.potentials[::-1], s.fatigues[::-1]
        )

    def energy(self, s: KneedState) -> float:
        return self._bent.energy(s.angles, s.rates, self.gravity, s.foot[1])

    def pose(self, s: KneedState) -> Pose:
        masses, (stance, thigh, _) = s.foot + self._bent.positions(s.angles), upward(s.angles)
        hip, reach = masses[2], self.thigh_length
        legs = [[hip, hip - reach * stance, s.foot], [hip, hip - reach * thigh, s.foot + self._stride(s)]]
        return Pose(list(masses[[2, 0, 1, 3, 4]]), legs)

    def legs(self, motion: Motion, times: ArrayLike) -> LegTracks:
        """A motion of this walker by left and right leg, rather than by stance and swing."""
        rows = []
        for time in np.ravel(times):
            s = motion.at(time)
            pairs = (s.angles[:2], s.rates[:2], np.array([0, s.angles[1] - s.angles[2]]))
            rows.append([*(pair[:: s.side] for pair in pairs), self.pose(s).masses[0]])
        return LegTracks(*np.reshape(rows, (-1, 4, 2)).transpose(1, 0, 2))

    def to_section(self, s: KneedState) -> Array:
        """The stance leg's angle, both legs' rates, and then any neurons."""
        return np.array([s.angles[0], *s.rates[:2], *s.potentials, *s.fatigues])

    def from_section(self, point: Array) -> KneedState:
        angles = np.array([point[0], -point[0] - 2 * self.slope])[_BOTH]
        return KneedState(angles, point[1:3][_BOTH], np.zeros(2), potentials=point[3:5], fatigues=point[5:])


@dataclasses.dataclass(frozen=True, kw_only=True)
class DrivenWalker(KneedWalker):
    """The kneed walker on level ground, driven by an oscillator that senses the thighs and so entrains.

    The output goes to the hip and to the stance ankle. The hip alone sustains only steps of about 0.2 m,
    since most of what it gives the swing leg is lost as the knee locks.
    """

    slope: float = figure(0.0, -0.5, 0.5)
    oscillator: Matsuoka = Matsuoka(rise_time=0.15, fatigue_time=0.3)  # noqa: RUF009 (It is frozen.)
    hip_gain: float = figure(0.22, 0)
    """The torque that swings the free thigh forward, for each unit of the oscillator's output."""
    ankle_gain: float = figure(1.15, 0)
    """Likewise, the torque that tips the stance leg forward."""
    angle_gain: float = figure(-0.5, -1e3, 1e3)
    """The oscillator senses the angle between the thighs times this, plus its rate times the next."""
    rate_gain: float = figure(0.4, -1e3, 1e3)

    def start(self) -> KneedState:
        return self.from_section(np.array([0.2485, -1.0238, 0.2713, 0.2355, -0.3411, 0.0589, 0.3622]))

    def flow(self, s: KneedState) -> Rates:
        sensed = self.angle_gain * (s.angles[1] - s.angles[0]) + self.rate_gain * (s.rates[1] - s.rates[0])
        return super().flow(s) | self.oscillator.flow(Neurons(s.potentials, s.fatigues), sensed)

    def torques(self, s: KneedState) -> Array:
        output = self.oscillator.output(Neurons(s.potentials, s.fatigues))
        return output * np.array([-self.hip_gain - self.ankle_gain, self.hip_gain, 0])
