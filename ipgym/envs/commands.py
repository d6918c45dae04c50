"""Checks of a velocity command: (forward m/s, leftward m/s, turn rad/s)."""

import numpy as np
from numpy.typing import ArrayLike

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_array
from ipgym.core.records import Array


def check_command(command: ArrayLike, num_envs: int) -> Array:
    """The command as finite floats: one for all envs, of shape (3,), or one for each, (num_envs, 3)."""
    return check_array("the command (forward m/s, leftward m/s, turn rad/s)", command, (3,), (num_envs, 3))


def check_robot_command(command: ArrayLike, num_envs: int, robot: Robot) -> Array:
    """As `check_command`, and also refuse an absurd command or one that leaves a planar robot's plane."""
    values = check_command(command, num_envs)
    if np.abs(values).max() > 100:
        raise InputError(f"a command must be within 100 m/s and 100 rad/s; got {np.abs(values).max():g}")
    if robot.is_planar and values[..., 1:].any():
        raise InputError(f"a planar body takes only commands of (forward, 0, 0); got {command!r}")
    return values
