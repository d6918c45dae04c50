"""Matsuoka's oscillator: two neurons that tire, and inhibit each other."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.model import Event, Pose, Rates, Template, figure
from ipgym.templates.periodic import NoGaitError


class Neurons(NamedTuple):
    potentials: Array
    """A neuron fires at the rate of its potential, while that is positive."""
    fatigues: Array
    leader: int = 0
    """The neuron with the higher potential."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Matsuoka(Template):
    """It oscillates if `1 + rise_time / fatigue_time < inhibition < 1 + adaptation`.

    Its "step" is the moment at which the output rises through zero.
    """

    rise_time: float = figure(0.1)
    fatigue_time: float = figure(0.2)
    inhibition: float = figure(2.5, 0)
    adaptation: float = figure(2.5, 0)
    drive: float = figure(1.0)
    """Scales the amplitude, and nothing else."""

    @property
    def approximate_period(self) -> float:
        """By the describing function."""
        self._require_oscillation()
        rise, fatigue = self.rise_time, self.fatigue_time
        ratio = (rise + fatigue) * self.adaptation / (rise * self.inhibition)
        return math.tau * fatigue / math.sqrt(ratio - 1)

    @property
    def cycle(self) -> int:
        self._require_oscillation()
        return 1

    def _require_oscillation(self) -> None:
        low, high = 1 + self.rise_time / self.fatigue_time, 1 + self.adaptation
        if not low < self.inhibition < high:
            raise NoGaitError(f"{self} does not oscillate: inhibition must lie between {low:g} and {high:g}")

    def output(self, s: Neurons) -> float:
        return float(max(s.potentials[0], 0) - max(s.potentials[1], 0))

    def start(self) -> Neurons:
        return self.from_section(self.drive * np.array([0.15, 0.1, 0.3]))

    def flow(self, s: Neurons, sensed: float = 0.0) -> Rates:
        """What is `sensed` excites the first neuron and inhibits the second."""
        firing = np.maximum(s.potentials, 0)
        excitation = self.drive + np.array([sensed, -sensed]) - self.inhibition * firing[::-1]
        return {
            "potentials": (excitation - s.potentials - self.adaptation * s.fatigues) / self.rise_time,
            "fatigues": (firing - s.fatigues) / self.fatigue_time,
        }

    def events(self, s: Neurons) -> list[Event]:
        margin = 1e-12 * self.drive  # The potentials are equal as each half begins.

        def lead(s: Neurons) -> float:
            return float(s.potentials[s.leader] - s.potentials[1 - s.leader] + margin)

        return [Event("step" if s.leader else "reversal", lead, lambda s: s._replace(leader=1 - s.leader))]

    def pose(self, s: Neurons) -> Pose:
        """It has no body: the two potentials, as a point."""
        return Pose([s.potentials], [])

    def to_section(self, s: Neurons) -> Array:
        """The potential that the neurons then share, and their fatigues."""
        return np.array([s.potentials[0], *s.fatigues])

    def from_section(self, point: Array) -> Neurons:
        return Neurons(np.full(2, point[0]), point[1:])
