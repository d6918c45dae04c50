"""The timeline that all protocols share, and the state that is kept of each trial along it.

    reset ... | WINDOW | first onset ...... last onset ...... | WINDOW | end
                                           |<----- RECOVERY_TIME ---->|

An onset is the start of a disturbance. Most protocols have one; further ones are `RECOVERY_TIME` apart.
"""

import math
from collections.abc import Sequence

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Record
from ipgym.core.vectors import assign
from ipgym.evaluation.gait_metrics import GAIT_TOTALS
from ipgym.evaluation.trials import Outcome, TrialPlan

WINDOW = 2.0
"""The seconds over which the gait is measured: before the first onset, and at the end of the trial."""
RECOVERY_TIME = 5.0
"""The seconds that a trial runs on after each onset."""
EARLIEST_ONSET, LATEST_ONSET = 3.0, 7.0  # seconds after the reset

_ONSET_GRID = 0.02  # seconds
_LONGEST_STRIDE = 2.0  # seconds: a robot whose left foot has not landed for longer has no gait phase
_EPSILON = 1e-6  # seconds: the allowance for rounding when times are compared

TRIAL_STATE = np.dtype(
    [
        ("magnitude", float),  # in the disturbance's unit
        ("direction", float),  # radians from the heading
        ("planned_onset", float),  # before any wait for a gait phase
        # Kept by the timeline. Times are in seconds from the reset.
        ("is_onset_due", bool),  # whether the next onset falls within the coming step
        ("is_time_up", bool),  # whether RECOVERY_TIME has passed since the last onset of all
        ("num_onsets", np.int64),  # so far
        ("first_onset", float),
        ("last_onset", float),
        ("gait_phase", float),  # at the first onset, or NaN
        ("left_touchdowns", float, 2),  # the times of the last two
        ("totals_at_first_window_start", GAIT_TOTALS),  # This and the next three are snapshots.
        ("totals_at_first_onset", GAIT_TOTALS),
        ("totals_at_last_onset", GAIT_TOTALS),
        ("totals_at_last_window_start", GAIT_TOTALS),
        # Set by the recovery criterion.
        ("outcome", np.int64),
        ("recovered_at", float),  # the recovery time: the last moment that was off the commanded velocity
        ("steps_to_recover", float),  # the footsteps from the last onset until then
    ],
    align=True,
)


def planned_onset(seed: int) -> float:
    """When the trials with this seed are first disturbed: the same for every policy, at any control rate."""
    ticks = np.random.default_rng(seed).integers(round((LATEST_ONSET - EARLIEST_ONSET) / _ONSET_GRID))
    return round(EARLIEST_ONSET + _ONSET_GRID * int(ticks), 2)


def new_trial_states(plans: Sequence[TrialPlan]) -> Array:
    """A `TRIAL_STATE` record for each plan, as it is at the reset."""
    trial_states = np.zeros(len(plans), TRIAL_STATE)
    trial_states["magnitude"] = [plan.magnitude for plan in plans]
    trial_states["direction"] = np.radians([plan.direction for plan in plans])
    trial_states["planned_onset"] = trial_states["first_onset"] = [planned_onset(plan.seed) for plan in plans]
    trial_states["gait_phase"], trial_states["left_touchdowns"] = math.nan, -math.inf
    return trial_states


@kernel
def advance(trial_states: Array, states: Array, totals: Array, mask: Array, dt: float, repeats: int) -> None:
    """Bring the trials in the envs of `mask` up to the present time, after a step."""
    for i in range(len(trial_states)):
        trial, time = trial_states[i], states[i].time
        has_more = trial.num_onsets < repeats
        trial.is_onset_due = mask[i] and has_more and time + dt > _next_onset(trial) + _EPSILON
        if mask[i]:
            trial.is_time_up = not has_more and time >= trial.last_onset + RECOVERY_TIME - _EPSILON
            if states[i].touchdown[0]:
                assign(trial.left_touchdowns, (trial.left_touchdowns[1], time))
            _save_totals(trial, totals[i], time)


@kernel
def _save_totals(trial: Record, totals: Record, time: float) -> None:
    """Snapshot the totals at four times, by copying them at every step until each time has passed."""
    if time < trial.planned_onset - WINDOW + _EPSILON:
        trial.totals_at_first_window_start = totals
    if trial.is_onset_due and trial.num_onsets == 0:
        trial.totals_at_first_onset = totals
    if trial.is_onset_due or time < trial.last_onset + _EPSILON:
        trial.totals_at_last_onset, trial.steps_to_recover = totals, 0.0
    if time < trial.last_onset + RECOVERY_TIME - WINDOW + _EPSILON:
        trial.totals_at_last_window_start = totals


@kernel
def schedule_onsets(trial_states: Array, running: Array, wanted_phase: float) -> None:
    """Stop the trials that have an outcome, and fix the time of each onset that is due in the others.

    Unless `wanted_phase` is NaN, an onset is put off to that phase, judging by the length of the last stride.
    """
    for i in range(len(trial_states)):
        trial = trial_states[i]
        running[i] = trial.outcome == Outcome.RUNNING.value
        trial.is_onset_due = trial.is_onset_due and running[i]
        if not trial.is_onset_due:
            continue
        onset, touchdowns = _next_onset(trial), trial.left_touchdowns
        stride, elapsed = touchdowns[1] - touchdowns[0], onset - touchdowns[1]
        is_stepping = stride < _LONGEST_STRIDE and elapsed < _LONGEST_STRIDE
        phase = min(elapsed / stride, 0.999) if is_stepping else math.nan
        if math.isfinite(wanted_phase + phase):
            onset += (wanted_phase - phase) % 1.0 * stride
            phase = wanted_phase
        if trial.num_onsets == 0:
            trial.first_onset, trial.gait_phase = onset, phase
        trial.num_onsets += 1
        trial.last_onset = onset


@kernel
def _next_onset(trial: Record) -> float:
    return trial.planned_onset + trial.num_onsets * RECOVERY_TIME
