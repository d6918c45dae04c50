"""Pendulums joined by springs, for four legs and for many (after Kenwright, 2012)."""

import dataclasses
import functools

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.model import Event, Pose, Rates, Template, figure
from ipgym.templates.spring_leg import LegState, SpringLeg


@dataclasses.dataclass(frozen=True, kw_only=True)
class PendulumChain(Template):
    """Spring legs in a row, joined by damped springs. Each stands for a pair of legs that take turns.

    So two make a dog, and many a centipede. Nothing times the pairs but the springs, which bring a dog's
    half a step apart, as in its walk. Its "step" is the leading pair's.
    """

    pairs: int = figure(2, 2, 100)
    pendulum: SpringLeg = SpringLeg(  # noqa: RUF009 (It is frozen.)
        mass=10.0, leg_length=0.4, stiffness=4e3, damping=120.0, threshold=0.3, speed=0.85, splay=0.015
    )
    spacing: float = figure(0.5)
    stiffness: float = figure(1e3, 0)
    damping: float = figure(40.0, 0)
    side_stiffness: float = figure(30.0, 0)
    """In space, what keeps each mass behind the one before. Without it the chain drifts into a slant."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.pendulum, SpringLeg):
            raise InputError(f"pendulum must be a SpringLeg; got {self.pendulum!r}")

    def start(self) -> LegState:
        """Every second pair has just landed, and the others are over their feet."""
        one, rows = self.pendulum, []
        landed = one.start().position - one.start().foot
        for pair in range(self.pairs):
            side, leg = (-1) ** pair, landed * one.vector(1 - pair % 2, 1, 1)
            x = landed[0] - leg[0] - pair * self.spacing
            foot = one.vector(x, -side * leg[1], one.ground_at(x))
            rows.append((foot + one.mirrored(leg, side), one.vector(0.8 * one.speed), foot, side))
        return _stacked(rows)

    def flow(self, s: LegState) -> Rates:
        links, closing = np.diff(s.position, axis=0), np.diff(s.velocity, axis=0)
        spans = np.linalg.norm(links, axis=1, keepdims=True)
        stretching = (links * closing).sum(axis=1, keepdims=True) / spans
        pulls = (self.stiffness * (spans - self.spacing) + self.damping * stretching) * links / spans
        pulls += self.side_stiffness * links * self.pendulum.vector(left=1)
        joined = np.diff(pulls, axis=0, prepend=0, append=0) / self.pendulum.mass
        alone = [self.pendulum.acceleration(_row(s, pair)) for pair in range(self.pairs)]
        return {"position": s.velocity, "velocity": joined + alone}

    def events(self, s: LegState) -> list[Event]:
        landings = [
            Event(
                f"landing {pair}" if pair else "step",
                guard=functools.partial(self._slack, pair),
                jump=functools.partial(self._step, pair),
            )
            for pair in range(self.pairs)
        ]
        return [*landings, Event("fall", lambda s: min(map(self.pendulum.headroom, self._rows(s))))]

    def _slack(self, pair: int, s: LegState) -> float:
        return self.pendulum.slack(_row(s, pair))

    def _step(self, pair: int, s: LegState) -> LegState:
        rows = self._rows(s)
        rows[pair] = self.pendulum.step(rows[pair])
        return _stacked(rows)

    def _rows(self, s: LegState) -> list[LegState]:
        return [_row(s, pair) for pair in range(self.pairs)]

    def energy(self, s: LegState) -> float:
        links = np.diff(s.position, axis=0)
        stretches, slants = np.linalg.norm(links, axis=1) - self.spacing, links[:, 1:-1]
        stored = (self.stiffness * (stretches**2).sum() + self.side_stiffness * (slants**2).sum()) / 2
        return float(sum(map(self.pendulum.energy, self._rows(s))) + stored)

    def pose(self, s: LegState) -> Pose:
        return Pose(list(s.position), [*zip(s.position, s.foot, strict=True), list(s.position)])

    @property
    def cycle(self) -> int:
        return self.pendulum.cycle

    def to_section(self, s: LegState) -> Array:
        """The masses and the other feet from the leader's foot, and the velocities, as on its left foot."""
        rows = np.concatenate([s.position - s.foot[0], s.velocity, s.foot[1:] - s.foot[0]])
        return self.pendulum.mirrored(rows, s.side[0]).ravel()

    def from_section(self, point: Array) -> LegState:
        rows = point.reshape(-1, self.pendulum.dimensions)
        position, velocity, feet = np.split(rows, [self.pairs, 2 * self.pairs])
        return LegState(position, velocity, np.insert(feet, 0, 0, axis=0), (-1) ** np.arange(self.pairs))


def _row(s: LegState, pair: int) -> LegState:
    return LegState(*(field[pair] for field in s))


def _stacked(rows: list) -> LegState:
    return LegState(*map(np.array, zip(*rows, strict=True)))
