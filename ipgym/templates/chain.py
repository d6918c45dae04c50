"""Pendulums joined by springs, for four legs and for many (after Kenwright, 2012)."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.templates.model import Event, Pose, Rates, Template, parameter
from ipgym.templates.spring_leg import LegState, SpringLeg


@dataclasses.dataclass(frozen=True, kw_only=True)
class PendulumChain(Template):
    """Spring legs in a row, joined by damped springs. Each stands for a pair of legs that take turns.

    So two make a dog, and many a centipede. Nothing times the pairs but the springs, which bring a dog's half
    a step apart, as in its walk. Its "step" is the leading pair's, and pair n has a "landing n". Its state is
    a `LegState` with a row for each pair.

    Attributes:
        pairs: How many pendulums there are.
        pendulum: The model of each. Its `dimensions` are the chain's.
        spacing: The rest length of a joining spring, in m.
        stiffness: Of a joining spring, in N/m.
        damping: Of a joining spring, in N s/m.
        side_stiffness: In space, what keeps each mass behind the one before, in N/m. Without it the chain
            drifts into a slant.
    """

    pairs: int = parameter(2, 2, 100)
    pendulum: SpringLeg = SpringLeg(  # noqa: RUF009 (It is frozen.)
        mass=10.0, leg_length=0.4, stiffness=4e3, damping=120.0, threshold=0.3, speed=0.85, splay=0.015
    )
    spacing: float = parameter(0.5)
    stiffness: float = parameter(1e3, 0)
    damping: float = parameter(40.0, 0)
    side_stiffness: float = parameter(30.0, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.pendulum, SpringLeg):
            raise InputError(f"pendulum must be a SpringLeg; got {self.pendulum!r}")

    def start(self) -> LegState:
        """The default initial state.

        Returns:
            A state in which every second pair has just landed, and the others are over their feet.
        """
        single, rows = self.pendulum, []
        landed = single.start().position - single.start().foot
        for pair in range(self.pairs):
            side, leg = (-1) ** pair, landed * single.vector(1 - pair % 2, 1, 1)
            x = landed[0] - leg[0] - pair * self.spacing
            foot = single.vector(x, -side * leg[1], single.ground_at(x))
            rows.append((foot + single.mirrored(leg, side), single.vector(0.8 * single.speed), foot, side))
        return _chain_state(rows)

    def flow(self, s: LegState) -> Rates:
        links, link_rates = np.diff(s.position, axis=0), np.diff(s.velocity, axis=0)
        spans = np.linalg.norm(links, axis=1, keepdims=True)
        stretching = (links * link_rates).sum(axis=1, keepdims=True) / spans
        forces = (self.stiffness * (spans - self.spacing) + self.damping * stretching) * links / spans
        forces += self.side_stiffness * links * self.pendulum.vector(left=1)
        from_springs = np.diff(forces, axis=0, prepend=0, append=0) / self.pendulum.mass
        from_legs = [self.pendulum.acceleration(_pair_state(s, pair)) for pair in range(self.pairs)]
        return {"position": s.velocity, "velocity": from_springs + from_legs}

    def events(self, s: LegState) -> list[Event]:
        landings = [self._landing(pair) for pair in range(self.pairs)]
        return [*landings, Event("fall", lambda s: min(map(self.pendulum.headroom, self._pair_states(s))))]

    def _landing(self, pair: int) -> Event:
        """The event in which one pendulum steps."""

        def step(s: LegState) -> LegState:
            rows = self._pair_states(s)
            rows[pair] = self.pendulum.step(rows[pair])
            return _chain_state(rows)

        name = f"landing {pair}" if pair else "step"
        return Event(name, lambda s: self.pendulum.slack(_pair_state(s, pair)), step)

    def _pair_states(self, s: LegState) -> list[LegState]:
        return [_pair_state(s, pair) for pair in range(self.pairs)]

    def energy(self, s: LegState) -> float:
        """The mechanical energy of all the pendulums and the springs between them.

        Args:
            s: The state.

        Returns:
            The energy, in J.
        """
        links = np.diff(s.position, axis=0)
        stretches, slants = np.linalg.norm(links, axis=1) - self.spacing, links[:, 1:-1]
        elastic = (self.stiffness * (stretches**2).sum() + self.side_stiffness * (slants**2).sum()) / 2
        return float(sum(map(self.pendulum.energy, self._pair_states(s))) + elastic)

    def pose(self, s: LegState) -> Pose:
        return Pose(list(s.position), [*zip(s.position, s.foot, strict=True), list(s.position)])

    @property
    def cycle(self) -> int:
        return self.pendulum.cycle

    def to_section(self, s: LegState) -> Array:
        """A state's coordinates on the Poincaré section, as on the leader's left foot.

        Args:
            s: A state on the section.

        Returns:
            The positions of the masses in m, their velocities in m/s, and the positions of the other feet,
            all flattened. Positions are from the leader's foot.
        """
        rows = np.concatenate([s.position - s.foot[0], s.velocity, s.foot[1:] - s.foot[0]])
        return self.pendulum.mirrored(rows, s.side[0]).ravel()

    def from_section(self, point: Array) -> LegState:
        rows = point.reshape(-1, self.pendulum.dimensions)
        position, velocity, feet = np.split(rows, [self.pairs, 2 * self.pairs])
        return LegState(position, velocity, np.insert(feet, 0, 0, axis=0), (-1) ** np.arange(self.pairs))


def _pair_state(s: LegState, pair: int) -> LegState:
    """The state of one pendulum of a chain."""
    return LegState(*(field[pair] for field in s))


def _chain_state(rows: Sequence[tuple]) -> LegState:
    """The state of a chain, from those of its pendulums."""
    return LegState(*map(np.array, zip(*rows, strict=True)))
