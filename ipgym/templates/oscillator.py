"""Matsuoka's oscillator, a central pattern generator: two neurons that tire, and inhibit each other."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ipgym.core.records import Array
from ipgym.templates.model import Event, Pose, Rates, Template, parameter
from ipgym.templates.periodic import NoGaitError


class Neurons(NamedTuple):
    """The state of a `Matsuoka` oscillator. Its values have no unit.

    Attributes:
        potentials: Of the two neurons. A neuron fires at the rate of its potential, while that is positive.
        fatigues: Their adaptation, which follows their firing and inhibits it.
        leader: The index of the neuron with the higher potential.
    """

    potentials: Array
    fatigues: Array
    leader: int = 0


@dataclasses.dataclass(frozen=True, kw_only=True)
class Matsuoka(Template):
    """Matsuoka's neural oscillator, a central pattern generator (CPG).

    It oscillates if `1 + rise_time / fatigue_time < inhibition < 1 + adaptation`. Its state is a `Neurons`.
    Its "step" is the moment at which the output rises through zero, and a "reversal" is when it falls.

    Attributes:
        rise_time: The time constant of the potentials, in s.
        fatigue_time: The time constant of the fatigues, in s.
        inhibition: How strongly each neuron's firing inhibits the other.
        adaptation: How strongly a neuron's fatigue inhibits it.
        drive: The constant input to both. It scales the amplitude, and nothing else.
    """

    rise_time: float = parameter(0.1)
    fatigue_time: float = parameter(0.2)
    inhibition: float = parameter(2.5, 0)
    adaptation: float = parameter(2.5, 0)
    drive: float = parameter(1.0)

    @property
    def approximate_period(self) -> float:
        """The period in s, as estimated by the describing function."""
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
        """The oscillator's signal.

        Args:
            s: The state.

        Returns:
            The first neuron's firing rate minus the second's.
        """
        return float(max(s.potentials[0], 0) - max(s.potentials[1], 0))

    def start(self) -> Neurons:
        return self.from_section(self.drive * np.array([0.15, 0.1, 0.3]))

    def flow(self, s: Neurons, sensed: float = 0.0) -> Rates:
        """The equations of the neurons.

        Args:
            s: The state.
            sensed: Sensory feedback, in the units of `drive`. It excites the first neuron and inhibits the
                second.

        Returns:
            The time derivatives of "potentials" and "fatigues", in 1/s.
        """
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
        """What there is to draw of a model that has no body.

        Args:
            s: The state.

        Returns:
            The two potentials as one point, and no limbs.
        """
        return Pose([s.potentials], [])

    def to_section(self, s: Neurons) -> Array:
        """A state's coordinates on the Poincaré section.

        Args:
            s: A state on the section.

        Returns:
            The potential that the neurons then share, and their two fatigues.
        """
        return np.array([s.potentials[0], *s.fatigues])

    def from_section(self, point: Array) -> Neurons:
        return Neurons(np.full(2, point[0]), point[1:])
