"""Pendulums whose mass keeps its height, which makes their motion linear."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.feet import within
from ipgym.templates.model import Event, PointMass, Pose, Rates, State, figure, length

ANKLE_GAIN = 2.0  # With 1 the capture point would stay where it is. With 2 it returns at the rate omega.
LONGEST_LEAN = 1.5  # of the height


class LinearState(NamedTuple):
    position: Array
    velocity: Array
    foot: Array
    clock: float = 0.0
    """The time since the swing began."""
    side: int = 1
    is_stepping: bool = True


@dataclasses.dataclass(frozen=True, kw_only=True)
class LevelMass(PointMass):
    height: float = figure(0.9)

    @property
    def omega(self) -> float:
        return math.sqrt(self.gravity / self.height)

    def offset(self, s: State) -> Array:
        """From the foot to the ground under the mass."""
        return s.position - s.foot - self.vector(up=self.height)

    def capture_offset(self, s: State) -> Array:
        """From the foot to the capture point."""
        return self.offset(s) + s.velocity / self.omega

    def energy(self, s: State) -> float:
        """The orbital energy, which a pendulum on a point foot conserves."""
        return float(self.mass * (s.velocity @ s.velocity - (self.omega * length(self.offset(s))) ** 2) / 2)

    def _fall(self) -> Event:
        return Event("fall", lambda s: LONGEST_LEAN * self.height - length(self.offset(s)))

    def _place(self, point: Array) -> tuple[Array, Array, Array]:
        offset, velocity = point.reshape(2, -1)
        return np.append(offset, self.height), np.append(velocity, 0), self.vector()

    def to_section(self, s: State) -> Array:
        """The horizontal offset from the foot and the velocity, as on the left foot."""
        side = getattr(s, "side", 1)
        return np.append(self.mirrored(self.offset(s), side)[:-1], self.mirrored(s.velocity, side)[:-1])


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Stepping(LevelMass):
    step_length: float = figure(0.5, -10, 10)
    step_width: float = figure(0.2, 0, 10)
    step_time: float = figure(0.5, 1e-3, 10)

    def _stride(self, side: int) -> Array:
        return self.vector(self.step_length, -side * self.step_width)

    def _lead(self, side: int) -> Array:
        """From the foot to the capture point, as a steady step begins."""
        growth = math.exp(self.omega * self.step_time)
        return self._stride(side) / self.vector(growth - 1, growth + 1, 1)

    def start(self) -> LinearState:
        offset = self._stride(1) * self.vector(-0.5, 0.5)
        return self.from_section(np.append(offset[:-1], self.omega * (self._lead(1) - offset)[:-1]))

    def from_section(self, point: Array) -> LinearState:
        return LinearState(*self._place(point))


@dataclasses.dataclass(frozen=True, kw_only=True)
class LinearPendulum(_Stepping):
    """It steps just short of its capture point, and presses within its foot to keep that point on course.

    With a `step_length` of 0 it stands, and steps only when the capture point leaves the foot.
    """

    reach: float = figure(0.8)
    foot_radius: float = figure(0.0, 0)

    def _stride(self, side: int) -> Array:
        return super()._stride(side) * (self.step_length != 0)

    def centre_of_pressure(self, s: LinearState) -> Array:
        error = self.capture_offset(s) - self._lead(s.side) * math.exp(self.omega * s.clock)
        return s.foot + within(ANKLE_GAIN * error, self.foot_radius)

    def flow(self, s: LinearState) -> Rates:
        lean = self.offset(s) + s.foot - self.centre_of_pressure(s)
        return {"position": s.velocity, "velocity": self.omega**2 * lean, "clock": float(s.is_stepping)}

    def events(self, s: LinearState) -> list[Event]:
        if s.is_stepping:
            return [Event("step", lambda s: self.step_time - s.clock, self._step), self._fall()]

        def margin(s: LinearState) -> float:
            return max(self.foot_radius, 1e-3) - length(self.capture_offset(s))

        return [Event("lift", margin, lambda s: s._replace(is_stepping=True))]

    def _step(self, s: LinearState) -> LinearState:
        stride = within(self.capture_offset(s) - self._lead(-s.side), self.reach)
        return LinearState(s.position, s.velocity, s.foot + stride, 0.0, -s.side, bool(self.cycle))

    def pose(self, s: LinearState) -> Pose:
        return Pose([s.position], [[s.position, s.foot]])

    @property
    def cycle(self) -> int:
        return int(self.step_length != 0)

    def from_section(self, point: Array) -> LinearState:
        return LinearState(*self._place(point), is_stepping=bool(self.cycle))


@dataclasses.dataclass(frozen=True, kw_only=True)
class GravityCompensatedPendulum(_Stepping):
    """The linear pendulum, and the weight of a second mass at its swing foot (after Park and Kim, 1998).

    It makes a pattern: its footholds are fixed and its ZMP stays on them, so its gait is unstable.
    """

    swing_mass: float = figure(12.0, 0)

    def swing_foot(self, s: LinearState) -> Array:
        """From the stance foot."""
        return self._stride(s.side) * self.vector(-math.cos(math.pi * s.clock / self.step_time), 1)

    def flow(self, s: LinearState) -> Rates:
        lean = self.offset(s) + self.swing_mass / self.mass * self.swing_foot(s)
        return {"position": s.velocity, "velocity": self.omega**2 * lean, "clock": 1.0}

    def events(self, s: LinearState) -> list[Event]:
        def step(s: LinearState) -> LinearState:
            return s._replace(foot=s.foot + self._stride(s.side), clock=0.0, side=-s.side)

        return [Event("step", lambda s: self.step_time - s.clock, step), self._fall()]

    def pose(self, s: LinearState) -> Pose:
        swing = s.foot + self.swing_foot(s)
        return Pose([s.position, swing], [[s.position, s.foot], [s.position, swing]])
