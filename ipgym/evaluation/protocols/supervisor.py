"""Running a protocol in a simulation: the supervisor disturbs each trial, ends it, and reports it."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ipgym.core.records import Array
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.causes.classifier import Blame
from ipgym.evaluation.causes.finder import CauseFinder, RobotCauseFinder
from ipgym.evaluation.gait_metrics import GaitMetrics, gait_means
from ipgym.evaluation.protocols import timeline
from ipgym.evaluation.protocols.base import TrialProtocol
from ipgym.evaluation.trials import Outcome, Trial, TrialPlan

StepCallback = Callable[[Simulation], None]
"""It is called with the simulation after the reset and after each step, to record a trial."""

_SLOWEST_TRAVEL = 0.15  # m/s: at or below this speed, a cost of transport means nothing


class TrialSupervisor:
    """Runs plan i in env i. Make one right after the reset, and call `after_step` after every step."""

    metrics_type: Any = GaitMetrics
    cause_finder_type: type[CauseFinder] = RobotCauseFinder

    def __init__(
        self, sim: Simulation, protocol: TrialProtocol, plans: Sequence[TrialPlan], on_step: StepCallback
    ) -> None:
        self._sim, self._protocol, self._plans, self._on_step = sim, protocol, plans, on_step
        self._disturbance, self._criterion = protocol.make_disturbance(), protocol.make_criterion()
        self._disturbance.reset(sim)
        self._criterion.reset(sim)
        self._metrics = self.metrics_type(sim)
        self._trial_states = timeline.new_trial_states(plans)
        self._errors: dict[int, str] = {}
        self._cause_finder = self.cause_finder_type(sim)
        self._blames: dict[int, Blame | None] = {}
        self.running = np.arange(sim.num_envs) < len(plans)
        """The mask of the envs whose trials have not ended."""
        self.stepping = self.running.copy()
        """The mask of those among them that are not on hold. Only these are to be stepped."""
        on_step(sim)

    def after_step(self) -> None:
        """Judge the step that the envs in `stepping` have just taken, and disturb them before the next."""
        self._update(self.stepping)
        self._on_step(self._sim)

    def hold(self, envs: Array) -> None:
        """Leave these trials as they are, until `copy_trial` gives them the past of another."""
        self.stepping[envs] = False

    def copy_trial(self, source: int, targets: Array) -> None:
        """Give the trials `targets` the past of `source`, which has their seed and was not yet disturbed.

        They keep their own magnitudes and directions. If it has ended, they end in the same way.
        """
        trial_states, own = self._trial_states, self._trial_states[targets]
        trial_states[targets] = trial_states[source]
        for name in ("magnitude", "direction"):
            trial_states[name][targets] = own[name]
        self._metrics.copy_env(source, targets)
        self._criterion.copy_trial(source, targets)
        self._cause_finder.copy_env(source, targets)
        self.running[targets] = self.stepping[targets] = self.running[source]
        if source in self._blames:
            self._blames |= dict.fromkeys(targets.tolist(), self._blames[source])
        if source in self._errors:
            self._errors |= dict.fromkeys(targets.tolist(), self._errors[source])

    def _update(self, env_mask: Array) -> None:
        sim, protocol, totals = self._sim, self._protocol, self._metrics.totals
        wanted_phase = math.nan if protocol.phase is None else protocol.phase
        self._metrics.add(env_mask)
        timeline.advance(self._trial_states, sim.states, totals, env_mask, sim.dt, protocol.repeats)
        self._criterion.judge(self._trial_states, totals, env_mask)
        self._cause_finder.add()
        was_running = self.running.tobytes()  # Comparing bytes is the cheapest test for a trial's end.
        timeline.schedule_onsets(self._trial_states, self.running, wanted_phase)
        if self.running.tobytes() != was_running:
            for i in np.flatnonzero(np.frombuffer(was_running, bool) & ~self.running).tolist():
                self._blames[i] = self._cause_finder.explain(i, self._trial_states[i])
            self.stepping &= self.running
        self._disturbance.apply(self._trial_states)

    def disqualify(self, index: int, error: str) -> None:
        """End a trial in which the policy gave no usable action."""
        self._trial_states["outcome"][index], self._errors[index] = Outcome.POLICY_ERROR, error
        self._blames[index] = self._cause_finder.explain(index, self._trial_states[index])
        self.running[index] = self.stepping[index] = False

    def ended_trials(self) -> Iterator[Trial]:
        """The record of each trial that has ended."""
        at_onset = self._trial_states["totals_at_first_onset"].copy()
        gait = gait_means(self._trial_states["totals_at_first_window_start"].copy(), at_onset)
        speed, robot_weights = np.linalg.norm(gait.velocity, axis=1), self._metrics.robot_weights
        cost_of_transport = gait.power / (robot_weights[: len(speed)] * speed.clip(_SLOWEST_TRAVEL))
        for i in np.flatnonzero(self._trial_states["outcome"]).tolist():
            trial, outcome = self._trial_states[i], Outcome(self._trial_states["outcome"][i])
            is_measured, is_recovered = at_onset["time"][i] > 0, outcome is Outcome.RECOVERED
            is_travelling = is_measured and self._protocol.speed != 0 and speed[i] > _SLOWEST_TRAVEL
            yield Trial(
                *self._plans[i],
                push_time=round(float(trial["first_onset"]), 4),
                outcome=outcome,
                end_time=round(float(self._sim.states["time"][i]), 4),
                gait_phase=_rounded(trial["gait_phase"], math.isfinite(trial["gait_phase"])),
                speed_error=_rounded(gait.speed_error[i], is_measured),
                step_rate=_rounded(gait.step_rate[i], is_measured),
                cost_of_transport=_rounded(cost_of_transport[i], is_travelling),
                steps_to_recover=_rounded(trial["steps_to_recover"], is_recovered),
                time_to_recover=_rounded(max(trial["recovered_at"] - trial["last_onset"], 0), is_recovered),
                error=self._errors.get(i, ""),
                forward_speed=_rounded(gait.velocity[i, 0], is_measured),
                turn_rate=_rounded(gait.turn_rate[i], is_measured),
                **_cause_fields(self._blames[i]),
            )


def _cause_fields(blame: Blame | None) -> dict[str, Any]:
    if blame is None:
        return {}
    time = None if blame.time is None else round(float(blame.time), 4)
    return {"cause": blame.cause.value, "cause_detail": blame.detail, "cause_time": time}


def _rounded(value: float, is_known: bool) -> float | None:
    return round(float(value), 4) if is_known else None
