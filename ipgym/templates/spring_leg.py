"""The damped spring leg that steps at a threshold (after Kenwright, 2012)."""

import dataclasses
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_number
from ipgym.core.records import Array
from ipgym.templates.feet import clip_norm
from ipgym.templates.model import Event, PointMass, Rates, norm, parameter
from ipgym.templates.noise import coherent_noise
from ipgym.templates.periodic import NoGaitError

_MIN_HEIGHT = 0.4  # of the leg's length: with its mass lower over the foot, it has fallen
_WAVELENGTH = 3.0  # leg lengths: the distance over which the noise changes


class LegState(NamedTuple):
    """The state of a `SpringLeg`. For a `PendulumChain`, each field has a row for each pendulum.

    Attributes:
        position: Of the mass, in the world frame, in m.
        velocity: Of the mass, in m/s.
        foot: The position of the stance foot, in m.
        side: 1 on the left foot, and -1 on the right.
    """

    position: Array
    velocity: Array
    foot: Array
    side: Array


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpringLeg(PointMass):
    """A mass on a damped spring leg, which steps at a threshold angle (after Kenwright, 2012).

    When the leg has leaned as far as `threshold`, the other foot is put down ahead at once. Landing at a
    wider angle slows the mass, and at a narrower one speeds it up: that is how it steers. Each new leg lands
    already compressed, which makes up for the damper. Its state is a `LegState`.

    Attributes:
        dimensions: 2 to move in the plane (x, z), or 3 in space (x, y, z).
        mass: In kg.
        gravity: In m/s².
        leg_length: The rest length of a leg, in m.
        stiffness: Of a leg, in N/m.
        damping: Of a leg, in N s/m.
        threshold: The leg's angle from the vertical at which it steps, in rad.
        speed: The forward velocity at which it lands at the threshold angle, in m/s. Its mean speed is lower.
        splay: In space, how far outside the capture point it steps, in m.
        limp: How much shorter the right leg is than the left, as a fraction.
        noise: The most by which its footholds wander, forward and sideways, in m.
        seed: Selects that noise.
        ground: The ground's height as a function of x, in m. It is level by default.
    """

    leg_length: float = parameter(1.0)
    stiffness: float = parameter(12e3)
    damping: float = parameter(600.0, 0)
    threshold: float = parameter(0.25, 0.01, 1)
    speed: float = parameter(1.2, 0, 20)
    splay: float = parameter(0.03, 0)
    limp: float = parameter(0.0, -0.5, 0.5)
    noise: float = parameter(0.0, 0, 10)
    seed: int = parameter(0, 0)
    ground: Callable[[float], float] | None = None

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
        """The acceleration of the mass under gravity and the leg, which can only push.

        Args:
            s: The state.

        Returns:
            The acceleration in the world frame, in m/s².
        """
        leg = s.position - s.foot
        span, rest = norm(leg), self._rest_length(s)
        push = self.stiffness * (rest - span) - self.damping * (s.velocity @ leg) / span if span < rest else 0
        return max(push, 0) / (self.mass * span) * leg - self.vector(up=self.gravity)

    def _rest_length(self, s: LegState) -> float:
        return self.leg_length * (1 - self.limp * bool(s.side < 0))

    def flow(self, s: LegState) -> Rates:
        return {"position": s.velocity, "velocity": self.acceleration(s)}

    def events(self, s: LegState) -> list[Event]:
        return [Event("step", self.slack, self.step), Event("fall", self.headroom)]

    def slack(self, s: LegState) -> float:
        """The guard of the "step" event.

        Args:
            s: The state.

        Returns:
            A value that is negative once the leg is past the threshold angle and leaning further. So a leg
            may land beyond that angle.
        """
        leg = s.position - s.foot
        return max(self.threshold - math.atan2(norm(leg[:-1]), leg[-1]), -(leg[:-1] @ s.velocity[:-1]))

    def headroom(self, s: LegState) -> float:
        """The guard of the "fall" event.

        Args:
            s: The state.

        Returns:
            The height of the mass over the foot minus 0.4 of `leg_length`, in m.
        """
        return float(s.position[-1] - s.foot[-1] - _MIN_HEIGHT * self.leg_length)

    def step(self, s: LegState) -> LegState:
        """Put the other foot down near the capture point, but never so far off that a step is due at once.

        Args:
            s: The state just before the step.

        Returns:
            The state just after it.
        """
        reach = (s.position[-1] - s.foot[-1]) * math.tan(self.threshold)
        place = s.position[0] / (_WAVELENGTH * self.leg_length)
        ahead, aside = self.noise * coherent_noise([place, place + 2000.5], self.seed)
        aim = self.vector(reach - self._time_scale * self.speed + ahead, aside - int(s.side) * self.splay)
        foot = s.position + self._time_scale * s.velocity + clip_norm(aim, 0.9 * reach)
        foot[-1] = self.ground_at(foot[0])
        return s._replace(foot=foot, side=-s.side)

    @property
    def _time_scale(self) -> float:
        return math.sqrt(self.leg_length / self.gravity)

    def ground_at(self, x: float) -> float:
        """The height of the ground.

        Args:
            x: The forward position in the world frame, in m.

        Returns:
            The ground's z there, in m.
        """
        if not self.ground:
            return 0.0
        return check_number(f"the ground's height at {x:g} m", np.asarray(self.ground(x))[()])

    def energy(self, s: LegState) -> float:
        compression = max(self._rest_length(s) - norm(s.position - s.foot), 0)
        return super().energy(s) + float(self.stiffness * compression**2 / 2)

    @property
    def cycle(self) -> int:
        if self.noise or self.ground:
            raise NoGaitError("with noise or on uneven ground no gait repeats: set noise=0.0 and ground=None")
        return 2 if self.limp else 1

    def to_section(self, s: LegState) -> Array:
        """A state's coordinates on the Poincaré section, as on the left foot.

        Args:
            s: A state on the section.

        Returns:
            The position of the mass from the foot in m, and then its velocity in m/s.
        """
        return self.mirrored(np.array([s.position - s.foot, s.velocity]), int(s.side)).ravel()

    def from_section(self, point: Array) -> LegState:
        leg, velocity = point.reshape(2, -1)
        return LegState(leg, velocity, self.vector(), np.array(1))
