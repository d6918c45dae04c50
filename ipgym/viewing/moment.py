"""What there is to draw of one body."""

from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.records import Array, Record


class Moment(NamedTuple):
    qpos: Array
    state: Record


class Clip(NamedTuple):
    """An episode from its reset, with a moment every `period` seconds."""

    name: str
    period: float
    moments: list[Moment]


def pose(robot: Robot, data: mujoco.MjData, moment: Moment) -> Array:
    """Pose `data` for drawing, with the light over the body, and return the point to look at."""
    model = robot.model
    data.qpos[:] = moment.qpos
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    x, y, _ = moment.state.com
    data.light_xdir[:] = model.light_dir
    data.light_xpos[:] = model.light_pos + np.array([x, y, 0])
    return np.array([x, y, moment.state.support_height + 0.85 * robot.leg_length])


def frame_body(view: mujoco.MjvCamera, robot: Robot, azimuth: float) -> None:
    """Set a camera far enough to see the whole body, and high enough to see the marks on the ground."""
    view.distance, view.azimuth, view.elevation = 3.2 * robot.leg_length, azimuth, -20
