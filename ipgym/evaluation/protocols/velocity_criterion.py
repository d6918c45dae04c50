"""The recovery criterion of `push-v1`: no fall, and the commanded velocity both before and after."""

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import xy_distance
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.gait_metrics import GAIT_TOTALS
from ipgym.evaluation.protocols.base import RecoveryCriterion
from ipgym.evaluation.trials import Outcome

TOLERANCE = 0.15
"""How far the mean CoM velocity may be from the command, in m/s."""

SMOOTHING = 1.0  # seconds over which the velocity is averaged, to tell when it has recovered


class VelocityCriterion(RecoveryCriterion):
    """Recovered means no fall, and a mean velocity within `TOLERANCE` of the command in both windows."""

    def reset(self, sim: Simulation) -> None:
        self._sim = sim
        self._recent = np.zeros((sim.num_envs, max(round(SMOOTHING / sim.dt), 2)), GAIT_TOTALS)

    def judge(self, trial_states: Array, totals: Array, env_mask: Array) -> None:
        _judge(trial_states, self._sim.states, totals, self._recent, env_mask, self._sim.dt)

    def copy_trial(self, source: int, targets: Array) -> None:
        self._recent[targets] = self._recent[source]


@kernel
def _judge(trial_states: Array, states: Array, totals: Array, recent: Array, mask: Array, dt: float) -> None:
    for i in range(len(trial_states)):
        if mask[i]:
            trial, oldest = trial_states[i], round(states[i].time / dt) % len(recent[i])
            is_off = trial.num_onsets > 0 and _velocity_error(recent[i, oldest], totals[i]) > TOLERANCE
            update_recovery_time(trial, totals[i], recent[i], oldest, is_off)
            trial.outcome = _outcome(trial, states[i], totals[i])


@kernel
def fall_outcome(trial: Record, state: Record) -> int:
    """The outcome of a trial whose robot has fallen, or whose simulation has diverged."""
    if state.diverged:
        return Outcome.DIVERGED.value
    was_disturbed = trial.num_onsets > 0 and state.time > trial.first_onset
    return Outcome.FELL.value if was_disturbed else Outcome.FELL_BEFORE.value


@kernel
def _outcome(trial: Record, state: Record, totals: Record) -> int:
    if state.diverged or state.fallen:
        return fall_outcome(trial, state)
    is_first_onset = trial.is_onset_due and trial.num_onsets == 0
    if is_first_onset and _velocity_error(trial.totals_at_first_window_start, totals) > TOLERANCE:
        return Outcome.OFF_SPEED_BEFORE.value
    if not trial.is_time_up:
        return Outcome.RUNNING.value
    is_on_speed = _velocity_error(trial.totals_at_last_window_start, totals) <= TOLERANCE
    return Outcome.RECOVERED.value if is_on_speed else Outcome.OFF_SPEED.value


@kernel
def update_recovery_time(trial: Record, totals: Record, recent: Array, oldest: int, is_off: bool) -> None:
    """Note when the smoothed velocity was last off its target. `recent` is a ring buffer of totals."""
    # A mean over the last second describes the moment half a second ago.
    middle = recent[(oldest + len(recent) // 2) % len(recent)]
    if is_off:
        trial.recovered_at = middle.time
        trial.steps_to_recover = max(middle.landings - trial.totals_at_last_onset.landings, 0.0)
    recent[oldest] = totals


@kernel
def _velocity_error(start: Record, end: Record) -> float:
    """How far the mean velocity between two `GAIT_TOTALS` is from the mean command, in m/s."""
    travel = (end.travel[0] - start.travel[0], end.travel[1] - start.travel[1])
    commanded = (end.commanded[0] - start.commanded[0], end.commanded[1] - start.commanded[1])
    return xy_distance(travel, commanded) / (end.time - start.time)
