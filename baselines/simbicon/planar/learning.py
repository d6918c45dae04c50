"""Feedback-error learning: a feedforward torque on the trunk, learned for each phase of a stride."""

import math

import numpy as np

from ipgym.core.kernel import kernel
from ipgym.core.records import Record
from ipgym.core.vectors import clamp

from .control_law import trunk_feedback

_BINS = 48  # phase bins in each leg's step; a step that outlasts them stays in the last
_BIN_TIME = 0.02  # s
_TRUNK_LAG = 0.056  # s: how long a torque takes to show in the trunk, and so the eligibility's decay time
_MAX_TORQUE = 0.2  # times kp, as in the paper

FEEDFORWARD = np.dtype([("torque", float, 2 * _BINS), ("eligibility", float, 2 * _BINS)], align=True)


@kernel
def feedforward_torque(memory: Record) -> float:
    """The learned torque for the present phase, in N m."""
    return memory.feedforward.torque[_phase_bin(memory)]


@kernel
def learn_feedforward(model: Record, obs: Record, memory: Record, gait: Record) -> None:
    """Add part of the feedback torque to the bins just passed, whose torques caused the present error."""
    torque, eligibility = memory.feedforward.torque, memory.feedforward.eligibility
    update = gait.learning_rate * trunk_feedback(model, obs, memory, gait) * model.dt / _BIN_TIME
    limit, decay = _MAX_TORQUE * model.kp, math.exp(-model.dt / _TRUNK_LAG)
    for k in range(len(torque)):
        torque[k] = clamp(torque[k] + eligibility[k] * update, -limit, limit)
        eligibility[k] *= decay
    eligibility[_phase_bin(memory)] = 1.0


@kernel
def _phase_bin(memory: Record) -> int:
    """The present bin. Each leg has its own, since a stride's two steps often differ by a control step."""
    return memory.swing * _BINS + min(round(memory.step_time / _BIN_TIME), _BINS - 1)
