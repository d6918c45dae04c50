"""The parts of a protocol: a disturbance, and a criterion for having recovered from it.

Both are handed `trial_states`, the live `TRIAL_STATE` records of `timeline.py`. Trial i runs in env i of the
simulation, which may have more envs than there are trials.
"""

import abc
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from ipgym.core.records import Array
from ipgym.envs.simulation import Simulation


class SearchRange(NamedTuple):
    """The magnitudes that the search tries first: `low` to `high` times `scale`."""

    low: float
    high: float
    scale: float
    """A magnitude that is typical for the robot. The search stays within a factor of 1,000 of it."""


class Disturbance(abc.ABC):
    """Something that is done to the robot, with a magnitude and a direction. A larger magnitude is harder."""

    name: str
    unit: str
    """The unit of the magnitude."""

    @abc.abstractmethod
    def first_range(self, robot: Mapping[str, float]) -> SearchRange:
        """The magnitudes that the search starts with, for a robot with these measurements (`Setup.robot`)."""

    @abc.abstractmethod
    def reset(self, sim: Simulation) -> None:
        """Get ready for new trials in a simulation that was just reset, or refuse it with an `InputError`."""

    @abc.abstractmethod
    def apply(self, trial_states: Array) -> None:
        """Act on the simulation between two steps. It is called after every step.

        Where `is_onset_due` is set, start a disturbance of the trial's `magnitude` and `direction` at the
        time `last_onset`.
        """


class RecoveryCriterion(abc.ABC):
    """The rule that says when a trial has ended, and how."""

    @abc.abstractmethod
    def reset(self, sim: Simulation) -> None:
        """Get ready for new trials in a simulation that was just reset."""

    @abc.abstractmethod
    def judge(self, trial_states: Array, totals: Array, env_mask: Array) -> None:
        """Set `outcome`, `recovered_at` and `steps_to_recover` in the masked trials, which have just stepped.

        `totals` are the `GAIT_TOTALS` of each env since the reset.
        """


class TrialProtocol(abc.ABC):
    """One disturbance, one criterion, and their settings. A subclass is a frozen dataclass of settings."""

    standard: ClassVar[str] = "push-v1"
    """The named protocol from which any difference in the settings is off-protocol."""
    is_for_any_robot: ClassVar[bool] = False
    """Whether any robot is on-protocol, and is named by the results' label. A scene then runs as written."""

    speed: float
    """The commanded forward speed, in m/s."""
    directions: tuple[float, ...]
    """The directions to test, in degrees from the heading."""
    phase: float | None = None
    """The gait phase that each disturbance waits for, if any."""

    @property
    def repeats(self) -> int:
        """How many times one trial is disturbed."""
        return 1

    @abc.abstractmethod
    def make_disturbance(self) -> Disturbance:
        """A new instance of the protocol's disturbance."""

    @abc.abstractmethod
    def make_criterion(self) -> RecoveryCriterion:
        """A new instance of the protocol's recovery criterion."""
