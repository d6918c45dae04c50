"""Writing recorded clips as a CSV time series, for `ipgym view --trace`."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.files import escape_csv_cell, make_folder, write_text
from ipgym.simulation.state import BALANCE_FIELDS, ROBOT_FIELDS, Field
from ipgym.viewing.moment import Clip

_FIELDS = {"time": Field((), ""), "command": Field((3,), ""), "push_force": Field((3,), "")}
_FIELDS |= BALANCE_FIELDS | ROBOT_FIELDS

_COMPONENT_NAMES = {
    "command": ("forward", "leftward", "turn"),
    "orbital_energy": ("forward", "leftward"),
    "gait_polar": ("r", "phi"),
    "trunk_angles": ("roll", "pitch", "yaw"),
}
"""The column suffixes of the vectors whose components are not x, y and z."""


def write_trace(path: Path, robot: Robot, clips: Sequence[Clip]) -> None:
    """Write a row for each moment of each clip, with a column for each scalar, such as `zmp.x`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["policy", *(column for name in _FIELDS for column in _columns(name, robot))])
    for clip in clips:
        for moment in clip.moments:
            values = (value for name in _FIELDS for value in np.ravel(moment.state[name]).astype(float))
            writer.writerow([escape_csv_cell(clip.name), *(f"{value:.9g}" for value in values)])
    make_folder(path.parent)
    write_text(path, text.getvalue())


def _columns(name: str, robot: Robot) -> list[str]:
    """The column names of one state field, in the order in which it is flattened."""
    named_axes: dict[str, Sequence[str | int]] = {
        "joints": robot.joint_names,
        "feet": [leg.foot for leg in robot.legs],
        "points": range(sum(sole.corners for sole in robot.soles)),
    }
    columns = [name]
    for size in _FIELDS[name].shape:
        labels = named_axes[size] if isinstance(size, str) else _COMPONENT_NAMES.get(name, "xyz"[:size])
        columns = [f"{column}.{label}" for column in columns for label in labels]
    return columns
