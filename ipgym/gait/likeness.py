"""Gait likeness: a score from 0 to 1 for how near a gait is to the steps of a database."""

import numpy as np
from scipy.spatial import KDTree

from ipgym.core.records import Array
from ipgym.gait.database import Database
from ipgym.gait.poses import side_columns

TOLERANCE = 0.2
"""The distance at which the likeness is 1/2, in radians."""

_NEIGHBOURS = 8  # so that one unusual step in the database cannot give a high score alone


class Likeness:
    """Scores poses by their mean distance to the nearest samples of a database.

    The distance counts both knees beside the phase plane of the thighs, since people's loops fill a ring of
    that plane in which any walk lies.
    """

    def __init__(self, database: Database) -> None:
        points = np.concatenate([database.plane, database.poses[..., side_columns("knee")]], axis=-1)
        self._tree = KDTree(points.reshape(-1, 4))

    def __call__(self, plane: Array, knees: Array) -> Array:
        """The likeness of each row of `plane` and of `knees` (left, right), in rad; 0 if it is not finite."""
        points = np.where(plane[:, :1] < 0, np.hstack([-plane, knees[:, ::-1]]), np.hstack([plane, knees]))
        is_finite = np.isfinite(points.sum(axis=1))
        distances = self._tree.query(np.where(is_finite[:, None], points, 0), _NEIGHBOURS)[0].mean(axis=1)
        return is_finite / (1 + (distances / TOLERANCE) ** 2)

    def of_steps(self, steps: Database) -> float:
        """The mean likeness of some steps, each weighted by its duration."""
        scores = self(steps.plane.reshape(-1, 2), steps.poses[..., side_columns("knee")].reshape(-1, 2))
        return float(np.average(scores.reshape(len(steps), -1).mean(axis=1), weights=steps.durations))
