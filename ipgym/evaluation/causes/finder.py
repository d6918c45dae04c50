"""Giving each failed trial of a simulation its cause, as the trial ends."""

import abc
import functools
import weakref
from typing import Any

import numpy as np

from ipgym.balance.pendulum import propagate_lipm
from ipgym.core.records import Array, Record
from ipgym.envs.reduced.lipm import PENDULUM
from ipgym.evaluation.causes.classifier import Blame, Classifier
from ipgym.evaluation.causes.history import History
from ipgym.evaluation.trials import Cause, Outcome

_CAUSE_OF = {
    Outcome.OFF_SPEED: Cause.OFF_SPEED,
    Outcome.POLICY_ERROR: Cause.POLICY_ERROR,
    Outcome.DIVERGED: Cause.DIVERGED,
}
_CLASSIFIERS: "weakref.WeakKeyDictionary[Any, Classifier]" = weakref.WeakKeyDictionary()  # by simulation


class CauseFinder(abc.ABC):
    """Watches a simulation, which it only reads. Make one after the reset, and call `add` at each step."""

    def __init__(self, sim: Any) -> None:
        self._sim = sim

    @abc.abstractmethod
    def add(self) -> None:
        """Take note of the step that was just taken."""

    def copy_env(self, source: int, targets: Array) -> None:  # noqa: B027 (for a finder that keeps notes)
        """Give the envs `targets` the past of the env `source`."""

    def explain(self, env: int, trial: Record) -> Blame | None:
        """The cause of a trial that has just ended, or None if it recovered. `trial` is a `TRIAL_STATE`."""
        outcome = Outcome(trial["outcome"])
        if outcome is Outcome.RECOVERED:
            return None
        if outcome in _CAUSE_OF:
            return Blame(_CAUSE_OF[outcome])
        if outcome is Outcome.OFF_SPEED_BEFORE:
            return self._explain_gait(env, trial["totals_at_first_window_start"]["time"])
        if rule := self._sim.rule_met(env):
            return Blame(Cause.TERMINATED, rule, self._sim.states["time"][env])
        return self._explain_fall(env, trial["first_onset"] if outcome is Outcome.FELL else None)

    @abc.abstractmethod
    def _explain_gait(self, env: int, since: float) -> Blame:
        """Why it has not followed its command since that time."""

    @abc.abstractmethod
    def _explain_fall(self, env: int, onset: float | None) -> Blame:
        """Why it fell. `onset` is when it was disturbed, if it was."""


class RobotCauseFinder(CauseFinder):
    """For a full robot, whose causes are read from its `History`."""

    def __init__(self, sim: Any) -> None:
        super().__init__(sim)
        self._history = History(sim)

    def add(self) -> None:
        self._history.add()

    def copy_env(self, source: int, targets: Array) -> None:
        self._history.copy_env(source, targets)

    def _explain_gait(self, env: int, since: float) -> Blame:
        frames = self._history.frames(env)
        return self._classifier.explain_gait(frames[frames["time"] >= since], self._sim.states[env])

    def _explain_fall(self, env: int, onset: float | None) -> Blame:
        return self._classifier.explain_fall(self._history.frames(env), self._sim.states[env], onset)

    @functools.cached_property
    def _classifier(self) -> Classifier:
        """The simulation's own, which outlasts one trial since it is slow to make."""
        if self._sim not in _CLASSIFIERS:
            _CLASSIFIERS[self._sim] = Classifier(self._sim.robot, self._history.dt)
        return _CLASSIFIERS[self._sim]


class PendulumCauseFinder(CauseFinder):
    """For `IPLipm-v0`, which can only step too late or in the wrong place."""

    def add(self) -> None:
        """Do nothing: the last step's past follows from the state."""

    def _explain_gait(self, env: int, since: float) -> Blame:
        return Blame(Cause.OFF_SPEED)

    def _explain_fall(self, env: int, onset: float | None) -> Blame:
        state = self._sim.states[env]
        if onset is not None and state["began"] <= onset:
            return Blame(Cause.NO_STEP, "", onset)
        offset, back = (state["com"] - state["zmp"])[:2], state["began"] - state["time"]
        motion = zip(offset, state["com_velocity"], strict=False)
        velocity_at_landing = [propagate_lipm(*each, PENDULUM.omega, back)[1] for each in motion]
        if np.dot(velocity_at_landing, offset) <= 0:  # It stepped too far, and fell back.
            return Blame(Cause.UNKNOWN)
        return Blame(Cause.SHORT_STEP, ("left_foot", "right_foot")[state["stance_foot"]], state["began"])
