"""How like a database's a gait is."""

import numpy as np
from scipy.spatial import KDTree

from ipgym.core.records import Array
from ipgym.gait.database import Database
from ipgym.gait.poses import both

TOLERANCE = 0.2
"""The distance at which the likeness is 1/2, in radians."""

_NEIGHBOURS = 8  # so that one odd step vouches for nothing


class Likeness:
    """The distance counts the knees too: people's loops fill a ring of the plane, where any walk lies."""

    def __init__(self, database: Database) -> None:
        points = np.concatenate([database.plane, database.poses[..., both("knee")]], axis=-1).reshape(-1, 4)
        self._tree = KDTree(points)

    def __call__(self, plane: Array, knees: Array) -> Array:
        """From 0 to 1, for each row of points in the plane and of the left and right knees' bends."""
        points = np.where(plane[:, :1] < 0, np.hstack([-plane, knees[:, ::-1]]), np.hstack([plane, knees]))
        is_finite = np.isfinite(points.sum(axis=1))
        distances = self._tree.query(np.where(is_finite[:, None], points, 0), _NEIGHBOURS)[0].mean(axis=1)
        return is_finite / (1 + (distances / TOLERANCE) ** 2)

    def of_steps(self, steps: Database) -> float:
        """The mean over their time."""
        each = self(steps.plane.reshape(-1, 2), steps.poses[..., both("knee")].reshape(-1, 2))
        return float(np.average(each.reshape(len(steps), -1).mean(axis=1), weights=steps.durations))
