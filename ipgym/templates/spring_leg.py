"""The damped spring leg that steps at a threshold, alone or joined to others (after Kenwright, 2012)."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.feet import within
from ipgym.templates.model import Event, PointMass, Pose, Rates, Template, figure, length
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

    def start(self) -> LegState:
        height = self.leg_length - self.mass * self.gravity / self.stiffness
        leg = height * self.vector(-math.sin(self.threshold), 0, math.cos(self.threshold))
        foot = self.vector(up=self.ground_at(0.0))
        position = foot + leg + self.vector(left=-2 * self.splay)
        return LegState(position, self.vector(self.speed, self.splay / self._time_scale), foot, np.array(1))

    def acceleration(self, s: LegState) -> Array:
        """The leg can only push."""
        leg = s.position - s.foot
        span, rest = length(leg), self.leg_length * (1 - self.limp * (s.side < 0))
        push = self.stiffness * (rest - span) - self.damping * (s.velocity @ leg) / span if span < rest else 0
        return max(push, 0) / (self.mass * span) * leg - self.vector(up=self.gravity)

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
        wander = self.vector(*self.noise * coherent_noise([place, place + 2000.5], self.seed))
        aim = self.vector(level - self._time_scale * self.speed, -s.side * self.splay) + wander
        foot = s.position + self._time_scale * s.velocity + within(aim, 0.9 * level)
        foot[-1] = self.ground_at(foot[0])
        return s._replace(foot=foot, side=-s.side)

    @property
    def _time_scale(self) -> float:
        return math.sqrt(self.leg_length / self.gravity)

    def ground_at(self, x: float) -> float:
        return self.ground(x) if self.ground else 0.0

    def energy(self, s: LegState) -> float:
        squeeze = max(self.leg_length * (1 - self.limp * (s.side < 0)) - length(s.position - s.foot), 0)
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
        return np.append(self.mirrored(s.position - s.foot, int(s.side)), self.mirrored(s.velocity, int(s.side)))

    def from_section(self, point: Array) -> LegState:
        leg, velocity = point.reshape(2, -1)
        return LegState(leg, velocity, self.vector(), np.array(1))


@dataclasses.dataclass(frozen=True, kw_only=True)
class PendulumChain(Template):
    """Spring legs in a row, joined by damped springs. Each stands for a pair of legs that take turns.

    So two make a dog, and many a centipede. Neighbours start on opposite feet, as in a trot. They fall into
    step, so its "step" is a calmer moment than a landing: as the leader passes over its foot.
    """

    pairs: int = figure(2, 2, 100)
    pendulum: SpringLeg = SpringLeg(  # noqa: RUF009 (It is frozen.)
        mass=10.0, leg_length=0.4, stiffness=4e3, damping=120.0, threshold=0.3, speed=0.85, splay=0.015
    )
    spacing: float = figure(0.5)
    stiffness: float = figure(1e3, 0)
    damping: float = figure(40.0, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.pendulum, SpringLeg):
            raise InputError(f"pendulum must be a SpringLeg; got {self.pendulum!r}")

    def start(self) -> LegState:
        one, rows = self.pendulum, []
        height = length(one.start().position - one.start().foot)
        for pair in range(self.pairs):
            side, x = (-1) ** pair, -pair * self.spacing
            foot = one.vector(x, side * one.splay, one.ground_at(x))
            rows.append((foot + one.vector(0, -side * one.splay, height), one.vector(one.speed), foot, side))
        return _stacked(rows)

    def flow(self, s: LegState) -> Rates:
        links, closing = np.diff(s.position, axis=0), np.diff(s.velocity, axis=0)
        spans = np.linalg.norm(links, axis=1, keepdims=True)
        stretching = (links * closing).sum(axis=1, keepdims=True) / spans
        pulls = (self.stiffness * (spans - self.spacing) + self.damping * stretching) * links / spans
        joined = np.diff(pulls, axis=0, prepend=0, append=0) / self.pendulum.mass
        alone = [self.pendulum.acceleration(_row(s, pair)) for pair in range(self.pairs)]
        return {"position": s.velocity, "velocity": joined + alone}

    def events(self, s: LegState) -> list[Event]:
        def approach(s: LegState) -> float:
            return float(s.foot[0, 0] - s.position[0, 0])

        landings = [
            Event(f"landing {pair}", functools.partial(self._slack, pair), functools.partial(self._step, pair))
            for pair in range(self.pairs)
        ]
        passing = [Event("step", approach, lambda s: s)] if approach(s) > 1e-9 else []
        return [*landings, *passing, Event("fall", lambda s: min(map(self.pendulum.headroom, self._rows(s))))]

    def _slack(self, pair: int, s: LegState) -> float:
        return self.pendulum.slack(_row(s, pair))

    def _step(self, pair: int, s: LegState) -> LegState:
        rows = self._rows(s)
        rows[pair] = self.pendulum.step(rows[pair])
        return _stacked(rows)

    def _rows(self, s: LegState) -> list[LegState]:
        return [_row(s, pair) for pair in range(self.pairs)]

    def energy(self, s: LegState) -> float:
        stretches = [length(a - b) - self.spacing for a, b in itertools.pairwise(s.position)]
        return sum(map(self.pendulum.energy, self._rows(s))) + self.stiffness * sum(np.square(stretches)) / 2

    def pose(self, s: LegState) -> Pose:
        return Pose(list(s.position), [*zip(s.position, s.foot, strict=True), list(s.position)])

    @property
    def cycle(self) -> int:
        return self.pendulum.cycle

    def to_section(self, s: LegState) -> Array:
        """The masses and the other feet from the leader's foot, and the velocities, as on its left foot."""
        rows = np.concatenate([s.position - s.foot[0], s.velocity, s.foot[1:] - s.foot[0]])
        return self.pendulum.mirrored(rows, s.side[0]).ravel()[1:]

    def from_section(self, point: Array) -> LegState:
        rows = np.append(0, point).reshape(-1, self.pendulum.dimensions)
        position, velocity, feet = np.split(rows, [self.pairs, 2 * self.pairs])
        return LegState(position, velocity, np.insert(feet, 0, 0, axis=0), (-1) ** np.arange(self.pairs))


def _row(s: LegState, pair: int) -> LegState:
    return LegState(*(field[pair] for field in s))


def _stacked(rows: list) -> LegState:
    return LegState(*map(np.array, zip(*rows, strict=True)))
