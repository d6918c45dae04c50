"""Linear inverted pendulums (LIPM): the mass keeps its height, which makes its motion linear."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.feet import clip_norm
from ipgym.templates.model import Event, PointMass, Pose, Rates, State, norm, parameter

# The shift of the centre of pressure for each metre of capture point error. With 1 the capture point would
# stay where it is. With 2 it returns at the rate omega.
ANKLE_GAIN = 2.0
MAX_LEAN = 1.5  # times the height: with its mass further from the foot, it has fallen


class LinearState(NamedTuple):
    """The state of a `LinearPendulum` or a `GravityCompensatedPendulum`.

    Attributes:
        position: Of the mass, in the world frame, in m.
        velocity: Of the mass, in m/s.
        foot: The centre of the stance foot, in m.
        clock: The time since the swing began, in s.
        side: 1 on the left foot, and -1 on the right.
        is_stepping: Whether a foot is swinging. It is false while the model stands.
    """

    position: Array
    velocity: Array
    foot: Array
    clock: float = 0.0
    side: int = 1
    is_stepping: bool = True


@dataclasses.dataclass(frozen=True, kw_only=True)
class LevelMass(PointMass):
    """The base class of models whose mass stays at one height.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        height: Of the mass above the ground, in m.
    """

    height: float = parameter(0.9)

    @property
    def omega(self) -> float:
        """The natural frequency, sqrt(gravity / height), in 1/s."""
        return math.sqrt(self.gravity / self.height)

    def offset(self, s: State) -> Array:
        """Where the mass is, from the foot.

        Args:
            s: The state.

        Returns:
            The horizontal vector from the foot to the ground under the mass, in m.
        """
        return s.position - s.foot - self.vector(up=self.height)

    def capture_offset(self, s: State) -> Array:
        """Where the capture point, also called the DCM, is from the foot.

        Args:
            s: The state.

        Returns:
            The horizontal vector from the foot to that point, in m.
        """
        return self.offset(s) + s.velocity / self.omega

    def energy(self, s: State) -> float:
        """The orbital energy, which a pendulum on a point foot conserves.

        Args:
            s: The state.

        Returns:
            The energy, in J.
        """
        return float(self.mass * (s.velocity @ s.velocity - (self.omega * norm(self.offset(s))) ** 2) / 2)

    def _fall_event(self) -> Event:
        return Event("fall", lambda s: MAX_LEAN * self.height - norm(self.offset(s)))

    def _unpack(self, point: Array) -> tuple[Array, Array, Array]:
        """The position, the velocity and the foot at a point of the section."""
        offset, velocity = point.reshape(2, -1)
        return np.append(offset, self.height), np.append(velocity, 0), self.vector()

    def to_section(self, s: State) -> Array:
        """A state's coordinates on the Poincaré section, as on the left foot.

        Args:
            s: A state on the section.

        Returns:
            The horizontal offset of the mass from the foot in m, and then its horizontal velocity in m/s.
        """
        side = getattr(s, "side", 1)
        return np.append(self.mirrored(self.offset(s), side)[:-1], self.mirrored(s.velocity, side)[:-1])


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Stepping(LevelMass):
    """The base class of linear pendulums that step at a fixed rate."""

    step_length: float = parameter(0.5, -10, 10)
    step_width: float = parameter(0.2, 0, 10)
    step_time: float = parameter(0.5, 1e-3, 10)

    def _stride(self, side: int) -> Array:
        """From the stance foot on this side to the next foothold of a steady gait."""
        return self.vector(self.step_length, -side * self.step_width)

    def _steady_dcm(self, side: int) -> Array:
        """From the foot to the capture point, as a steady step begins."""
        growth = math.exp(self.omega * self.step_time)
        return self._stride(side) / self.vector(growth - 1, growth + 1, 1)

    def start(self) -> LinearState:
        offset = self._stride(1) * self.vector(-0.5, 0.5)
        return self.from_section(np.append(offset[:-1], self.omega * (self._steady_dcm(1) - offset)[:-1]))

    def from_section(self, point: Array) -> LinearState:
        return LinearState(*self._unpack(point), is_stepping=bool(self.cycle))


@dataclasses.dataclass(frozen=True, kw_only=True)
class LinearPendulum(_Stepping):
    """The linear inverted pendulum (LIPM), which walks by its capture point.

    It steps just short of that point, and moves its centre of pressure within the foot to keep the point on
    course. With a `step_length` of 0 it stands, and steps only when the capture point leaves the foot. Its
    state is a `LinearState`, and its events are "lift", "step" and "fall".

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        height: Of the mass above the ground, in m.
        step_length: Of a steady step, forward, in m.
        step_width: Between the feet of a steady step, in m; only in space.
        step_time: The duration of a step, in s.
        reach: The longest step that it can take, in m.
        foot_radius: How far the centre of pressure can move from the foot's centre, in m.

    Example:
        >>> from ipgym.templates import LinearPendulum, periodic_gait
        >>> gait = periodic_gait(LinearPendulum(step_length=0.4, step_time=0.5))
        >>> round(gait.distance / gait.period, 3)
        0.8
    """

    reach: float = parameter(0.8)
    foot_radius: float = parameter(0.0, 0)

    def _stride(self, side: int) -> Array:
        return super()._stride(side) * (self.step_length != 0)

    def centre_of_pressure(self, s: LinearState) -> Array:
        """Where the ankle strategy presses on the ground, within the foot.

        Args:
            s: The state.

        Returns:
            The point in the world frame, in m.
        """
        error = self.capture_offset(s) - self._steady_dcm(s.side) * math.exp(self.omega * s.clock)
        return s.foot + clip_norm(ANKLE_GAIN * error, self.foot_radius)

    def flow(self, s: LinearState) -> Rates:
        lever = self.offset(s) + s.foot - self.centre_of_pressure(s)
        return {"position": s.velocity, "velocity": self.omega**2 * lever, "clock": float(s.is_stepping)}

    def events(self, s: LinearState) -> list[Event]:
        if s.is_stepping:
            return [Event("step", lambda s: self.step_time - s.clock, self._step), self._fall_event()]

        def margin(s: LinearState) -> float:
            return max(self.foot_radius, 1e-3) - norm(self.capture_offset(s))

        return [Event("lift", margin, lambda s: s._replace(is_stepping=True))]

    def _step(self, s: LinearState) -> LinearState:
        stride = clip_norm(self.capture_offset(s) - self._steady_dcm(-s.side), self.reach)
        return LinearState(s.position, s.velocity, s.foot + stride, 0.0, -s.side, bool(self.cycle))

    @property
    def cycle(self) -> int:
        return int(self.step_length != 0)


@dataclasses.dataclass(frozen=True, kw_only=True)
class GravityCompensatedPendulum(_Stepping):
    """The linear pendulum, with the weight of a second mass at its swing foot (after Park and Kim, 1998).

    It is a pattern generator: its footholds are fixed and its ZMP stays on them, so its gait is unstable. Its
    state is a `LinearState`.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        height: Of the mass above the ground, in m.
        step_length: Of a steady step, forward, in m.
        step_width: Between the feet of a steady step, in m; only in space.
        step_time: The duration of a step, in s.
        swing_mass: At the swing foot, in kg.
    """

    swing_mass: float = parameter(12.0, 0)

    def swing_foot(self, s: LinearState) -> Array:
        """Where the swing foot is. It skims the ground from its last foothold to its next.

        Args:
            s: The state.

        Returns:
            Its position from the stance foot, in m.
        """
        return self._stride(s.side) * self.vector(-math.cos(math.pi * s.clock / self.step_time), 1)

    def flow(self, s: LinearState) -> Rates:
        lever = self.offset(s) + self.swing_mass / self.mass * self.swing_foot(s)
        return {"position": s.velocity, "velocity": self.omega**2 * lever, "clock": 1.0}

    def events(self, s: LinearState) -> list[Event]:
        def step(s: LinearState) -> LinearState:
            return s._replace(foot=s.foot + self._stride(s.side), clock=0.0, side=-s.side)

        return [Event("step", lambda s: self.step_time - s.clock, step), self._fall_event()]

    def pose(self, s: LinearState) -> Pose:
        swing = s.foot + self.swing_foot(s)
        return Pose([s.position, swing], [[s.position, s.foot], [s.position, swing]])
