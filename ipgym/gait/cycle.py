"""The mean gait cycle of some steps, in the form that a controller tracks."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ipgym.core.records import Array
from ipgym.gait.database import Database
from ipgym.gait.polar import LEG_LENGTH
from ipgym.gait.poses import side_columns

KNOTS = 16
CURVES = ("thigh", "knee", "ankle")


class Cycle(NamedTuple):
    """One leg's joint angles over a stride, which is two steps.

    Attributes:
        step_time: The mean duration of a step, in s.
        speed: The mean forward speed, in m/s.
        curves: (`CURVES`, `KNOTS`): the angles in rad, evenly spaced in time from the moment that the leg
            lands.
    """

    step_time: float
    speed: float
    curves: Array


def cycle_of(steps: Database) -> Cycle:
    """The mean cycle of both legs. A foot is taken to land when it is furthest ahead of the hips."""
    columns = [side_columns(curve) for curve in CURVES]
    leading, trailing = steps.poses.mean(axis=0)[:-1, columns].transpose(2, 0, 1)
    closed = np.concatenate([leading, trailing, leading[:1]])
    stride = CubicSpline(np.linspace(0, 1, len(closed)), closed, bc_type="periodic")
    phases = np.linspace(0, 0.5, 501)
    thigh, knee, _ = stride(phases).T
    landing = phases[np.argmax(_ankle_ahead(thigh, knee))]
    step_time = float(steps.durations.mean())
    curves = stride(landing + np.arange(KNOTS) / KNOTS).T
    return Cycle(step_time, float(steps.lengths.mean()) / step_time, curves)


def flat_footed_step(curves: Array) -> float:
    """The step length in m that a cycle's curves give: the distance between the ankles as one lands.

    People step further, as the pelvis turns and the feet roll.
    """
    ahead = _ankle_ahead(curves[0], curves[1])
    return float(ahead[0] - ahead[KNOTS // 2])


def _ankle_ahead(thigh: Array, knee: Array) -> Array:
    """How far the ankle is ahead of the hip, in m."""
    return LEG_LENGTH / 2 * (np.sin(thigh) + np.sin(thigh - knee))
