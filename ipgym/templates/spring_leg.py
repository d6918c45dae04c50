"""The damped spring leg that steps at a threshold (after Kenwright, 2012)."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_number
from ipgym.core.records import Array
from ipgym.templates.feet import within
from ipgym.templates.model import Event, PointMass, Pose, Rates, figure, length
from ipgym.templates.noise import coherent_noise
from ipgym.templates.periodic import NoGaitError

_LOWEST = 0.4  # of the leg's length
_WAVELENGTH = 3.0  # leg lengths: the distance over which the noise changes


class LegState(NamedTuple):
    """In a chain, each field has a row for each pendulum."""

    position: Array
    velocity: Array
    foot: Array
    side: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpringLeg(PointMass):
    """When its leg has leaned as far as `threshold`, the other foot is put down ahead at once.

    Landing at a wider angle slows the mass, and at a narrower one speeds it up: that is how it steers. Each
    new leg lands already compressed, which makes up for the damper.
    """

    leg_length: float = figure(1.0)
    stiffness: float = figure(12e3)
    damping: float = figure(600.0, 0)
    threshold: float = figure(0.25, 0.01, 1)
    """The angle from the vertical."""
    speed: float = figure(1.2, 0, 20)
    """The forward velocity at which it lands at the threshold angle. Its mean speed is less."""
    splay: float = figure(0.03, 0)
    """In space, how far outside the capture point it steps."""
    limp: float = figure(0.0, -0.5, 0.5)
    """How much shorter the right leg is than the left, as a fraction."""
    noise: float = figure(0.0, 0, 10)
    """The most by which its footholds wander, forward and sideways."""
    seed: int = figure(0, 0)
    ground: Callable[[float], float] | None = None
    """The ground's height at each x. Level by default."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.ground is None or callable(self.ground)):
            raise InputError(f"ground must be a function of x, or None; got {self.ground!r}")

    def start(self) -> LegState:
        height = self.leg_length - self.mass * self.gravity / self.stiffness
        leg = height * self.vector(-math.sin(self.threshold), 0, math.cos(self.threshold))
        foot = self.vector(up=self.ground_at(0.0))
        position = foot + leg + self.vector(left=-2 * self.splay)
        return LegState(position, self.vector(self.speed, self.splay / self._time_scale), foot, np.array(1))

    def acceleration(self, s: LegState) -> Array:
        """The leg can only push."""
        leg = s.position - s.foot
        span, rest = length(leg), self._rest_length(s)
        push = self.stiffness * (rest - span) - self.damping * (s.velocity @ leg) / span if span < rest else 0
        return max(push, 0) / (self.mass * span) * leg - self.vector(up=self.gravity)

    def _rest_length(self, s: LegState) -> float:
        return self.leg_length * (1 - self.limp * bool(s.side < 0))

    def flow(self, s: LegState) -> Rates:
        return {"position": s.velocity, "velocity": self.acceleration(s)}

    def events(self, s: LegState) -> list[Event]:
        return [Event("step", self.slack, self.step), Event("fall", self.headroom)]

    def slack(self, s: LegState) -> float:
        """Negative once the leg is past the threshold and leaning further. A leg may land beyond it."""
        leg = s.position - s.foot
        return max(self.threshold - math.atan2(length(leg[:-1]), leg[-1]), -(leg[:-1] @ s.velocity[:-1]))

    def headroom(self, s: LegState) -> float:
        return float(s.position[-1] - s.foot[-1] - _LOWEST * self.leg_length)

    def step(self, s: LegState) -> LegState:
        """It steps near its capture point, but never so far off that the next step is due at once."""
        level = (s.position[-1] - s.foot[-1]) * math.tan(self.threshold)
        place = s.position[0] / (_WAVELENGTH * self.leg_length)
        ahead, aside = self.noise * coherent_noise([place, place + 2000.5], self.seed)
        aim = self.vector(level - self._time_scale * self.speed + ahead, aside - int(s.side) * self.splay)
        foot = s.position + self._time_scale * s.velocity + within(aim, 0.9 * level)
        foot[-1] = self.ground_at(foot[0])
        return s._replace(foot=foot, side=-s.side)

    @property
    def _time_scale(self) -> float:
        return math.sqrt(self.leg_length / self.gravity)

    def ground_at(self, x: float) -> float:
        return (
            check_number(f"the ground's height at {x:g} m", np.asarray(self.ground(x))[()])
            if self.ground
            else 0.0
        )

    def energy(self, s: LegState) -> float:
        squeeze = max(self._rest_length(s) - length(s.position - s.foot), 0)
        return super().energy(s) + float(self.stiffness * squeeze**2 / 2)

    def pose(self, s: LegState) -> Pose:
        return Pose([s.position], [[s.position, s.foot]])

    @property
    def cycle(self) -> int:
        if self.noise or self.ground:
            raise NoGaitError("with noise or on uneven ground no gait repeats: set noise=0.0 and ground=None")
        return 2 if self.limp else 1

    def to_section(self, s: LegState) -> Array:
        """The leg and the velocity, as on the left foot."""
        return np.append(
            self.mirrored(s.position - s.foot, int(s.side)), self.mirrored(s.velocity, int(s.side))
        )

    def from_section(self, point: Array) -> LegState:
        leg, velocity = point.reshape(2, -1)
        return LegState(leg, velocity, self.vector(), np.array(1))
