"""The parts of a protocol: a disturbance, and a criterion for having recovered from it.

Both are handed `trial_states`, the live `TRIAL_STATE` records of `timeline.py`. Trial i runs in env i of the
simulation, which may have more envs than there are trials.
"""

import abc
import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_array, check_number
from ipgym.core.records import Array
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.protocols.timeline import LATEST_ONSET, RECOVERY_TIME


class SearchRange(NamedTuple):
    """The magnitudes that the search tries first: `low` to `high` times `scale`."""

    low: float
    high: float
    scale: float
    """A magnitude that is typical for the robot. The search stays within a factor of 1,000 of it."""
    limits: tuple[float, float] = (0.0, math.inf)
    """The lowest and the highest magnitude that the disturbance can have, in its own unit."""
    is_lower_harder: bool = False
    seed_factor: int = 1
    """A factor on the number of seeds in each round."""


class Magnitude(NamedTuple):
    """What a protocol varies, for tables and figures. The defaults are those of a push."""

    name: str = "impulse"
    unit: str = "N s"
    """It is empty for a ratio, such as a friction coefficient."""
    is_lower_harder: bool = False
    has_directions: bool = True


class TrialDisturbance(abc.ABC):
    """The part of a protocol that disturbs its trials, with the magnitudes and directions of their plans."""

    @abc.abstractmethod
    def first_range(self, measurements: Mapping[str, float], robot: Robot | None = None) -> SearchRange:
        """The magnitudes that the search starts with. `measurements` is `Setup.robot`."""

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

    def copy_trial(self, source: int, targets: Array) -> None:
        """Give the trials `targets` all that it remembers of `source`. Only a shared walk needs this."""
        raise NotImplementedError


class TrialProtocol(abc.ABC):
    """One disturbance, one criterion, and their settings. A subclass is a frozen dataclass of settings."""

    is_for_any_robot: ClassVar[bool] = False
    """Whether any robot is on-protocol, and is named by the results' label. A scene then runs as written."""

    speed: float
    """The commanded forward speed, in m/s."""
    directions: tuple[float, ...]
    """The directions to test, in degrees from the heading."""
    phase: float | None = None
    """The gait phase that each disturbance waits for, if any."""

    @property
    def standard(self) -> str:
        """The name of the protocol from which any difference in the settings is off-protocol."""
        return "push-v1"

    def standard_form(self) -> "TrialProtocol":
        """That protocol."""
        return type(self)()

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that a user may override, as results store them."""
        return dict(vars(self))

    @property
    def magnitude(self) -> Magnitude:
        """What it varies."""
        return Magnitude()

    @property
    def env_options(self) -> dict[str, Any]:
        """The options of `gym.make` that its disturbance needs."""
        return {}

    @property
    def longest_trial(self) -> float:
        """The longest that a trial can last, in s, not counting any wait for a phase or an obstacle."""
        return LATEST_ONSET + self.repeats * RECOVERY_TIME

    @property
    def repeats(self) -> int:
        """How many times one trial is disturbed."""
        return 1

    @abc.abstractmethod
    def make_disturbance(self) -> TrialDisturbance:
        """A new instance of the protocol's disturbance."""

    @abc.abstractmethod
    def make_criterion(self) -> RecoveryCriterion:
        """A new instance of the protocol's recovery criterion."""


def check_shared_settings(protocol: TrialProtocol) -> dict[str, Any]:
    """The settings that every protocol has, checked, and with the directions sorted."""
    given = protocol.directions
    count = len(given) if np.ndim(given) == 1 else 0
    if not 1 <= count <= 72:
        raise InputError(f"directions must list 1 to 72 angles in degrees; got {given!r}")
    return {
        "speed": check_number("speed", protocol.speed, -5, 5),
        "directions": tuple(np.unique(check_array("directions", given, (count,)) % 360).tolist()),
        "phase": None if protocol.phase is None else check_number("phase", protocol.phase, 0, 1),
    }
