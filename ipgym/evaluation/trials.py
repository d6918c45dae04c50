"""One trial of a push evaluation: what was done, and what came of it."""

import dataclasses
import enum
from typing import NamedTuple


class Plan(NamedTuple):
    seed: int
    direction: float
    """Degrees."""
    impulse: float
    """N s."""


class Outcome(enum.IntEnum):
    RUNNING = 0
    RECOVERED = enum.auto()
    FELL = enum.auto()
    OFF_SPEED = enum.auto()
    """It stayed up, but did not regain the commanded velocity."""
    FELL_BEFORE = enum.auto()
    OFF_SPEED_BEFORE = enum.auto()
    POLICY_ERROR = enum.auto()
    """The policy raised, or returned an action that is not finite."""
    DIVERGED = enum.auto()


BEFORE_THE_PUSH = (Outcome.FELL_BEFORE, Outcome.OFF_SPEED_BEFORE)


@dataclasses.dataclass(frozen=True)
class Trial:
    """A figure is None where the trial ended too soon to measure it. Times are seconds from the reset."""

    seed: int
    direction: float
    impulse: float
    push_time: float
    outcome: Outcome
    end_time: float
    gait_phase: float | None
    """At the first push: 0 as the left foot lands, and about 0.5 as the right one does."""
    speed_error: float | None
    """This and the next two are measured over the 2 s before the push."""
    step_rate: float | None
    cost_of_transport: float | None
    steps_to_recover: float | None
    time_to_recover: float | None
    error: str = ""

    @property
    def plan(self) -> Plan:
        return Plan(self.seed, self.direction, self.impulse)

    @property
    def recovered(self) -> bool:
        return self.outcome is Outcome.RECOVERED
