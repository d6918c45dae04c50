"""The mean stride of some steps, in the form that a controller tracks."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ipgym.core.records import Array
from ipgym.gait.database import Database
from ipgym.gait.polar import LEG
from ipgym.gait.poses import both

KNOTS = 16
CURVES = ("thigh", "knee", "ankle")


class Cycle(NamedTuple):
    step_time: float
    speed: float
    curves: Array
    """(curves, knots): one leg's angles, evenly spaced in a stride from the moment that it lands."""


def cycle_of(steps: Database) -> Cycle:
    """Both legs' mean. A foot is taken to land when it is furthest ahead of the hips."""
    leading, trailing = steps.poses.mean(axis=0)[:-1, [both(curve) for curve in CURVES]].transpose(2, 0, 1)
    closed = np.concatenate([leading, trailing, leading[:1]])
    stride = CubicSpline(np.linspace(0, 1, len(closed)), closed, bc_type="periodic")
    phases = np.linspace(0, 0.5, 501)
    thigh, knee, _ = stride(phases).T
    landing = phases[np.argmax(_ahead(thigh, knee))]
    step_time = float(steps.durations.mean())
    return Cycle(
        step_time, float(steps.lengths.mean()) / step_time, stride(landing + np.arange(KNOTS) / KNOTS).T
    )


def flat_footed_step(curves: Array) -> float:
    """Metres between the ankles as one lands. People step further, as the pelvis turns and feet roll."""
    ahead = _ahead(curves[0], curves[1])
    return float(ahead[0] - ahead[KNOTS // 2])


def _ahead(thigh: Array, knee: Array) -> Array:
    """From the hip to the ankle."""
    return LEG / 2 * (np.sin(thigh) + np.sin(thigh - knee))
