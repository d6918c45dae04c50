"""The reward term `gait_likeness`: how much the gait resembles the steps in a database."""

import os

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.gait.database import Database, load_database
from ipgym.gait.likeness import Likeness
from ipgym.gait.polar import to_plane


class GaitLikeness:
    """The term as a function of a batch's states, like a user's own. `people` is the database or its path."""

    def __init__(self, people: str | os.PathLike[str] | Database, robot: Robot) -> None:
        if len(robot.legs) != 2:
            raise InputError(f"gait likeness is for bodies with two legs, and this is a {robot.kind}")
        self._likeness = Likeness(load_database(people))
        self._knees = [robot.joint_names.index(leg.knee) for leg in robot.legs]

    def __call__(self, states: Array) -> Array:
        return self._likeness(to_plane(states["gait_polar"]), np.abs(states["joint_angles"][:, self._knees]))
