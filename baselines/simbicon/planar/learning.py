"""Feedback-error learning: a feedforward torque on the trunk, for each phase of a stride."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp

from .pose import trunk_feedback

_BINS = 48  # for each leg's step; a step that outlasts them stays in the last
_BIN_TIME = 0.02  # seconds
_TRUNK_LAG = 0.056  # seconds
_MOST_TORQUE = 0.2  # of kp, as in the paper

LEARNED = np.dtype([("torque", float, 2 * _BINS), ("credit", float, 2 * _BINS)], align=True)


@kernel
def feedforward(memory: Record) -> float:
    return memory.learned.torque[_phase_bin(memory)]


@kernel
def learn(body: Record, obs: Record, memory: Record, gait: Record) -> None:
    """Add a share of the feedback torque to the bins just passed, whose torques led to the present error."""
    torque, credit = memory.learned.torque, memory.learned.credit
    lesson = gait.learning_rate * trunk_feedback(body, obs, memory, gait) * body.dt / _BIN_TIME
    most, fading = _MOST_TORQUE * body.kp, math.exp(-body.dt / _TRUNK_LAG)
    for k in range(len(torque)):
        torque[k] = clamp(torque[k] + credit[k] * lesson, -most, most)
        credit[k] *= fading
    credit[_phase_bin(memory)] = 1.0


@kernel
def _phase_bin(memory: Record) -> int:
    """Each leg has its own bins, since the two steps of a stride often differ by one action."""
    return memory.swing * _BINS + min(round(memory.step_time / _BIN_TIME), _BINS - 1)
