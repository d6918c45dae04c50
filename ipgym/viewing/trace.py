"""Recorded moments as a table over time."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.files import escape_csv_cell, make_folder, write_text
from ipgym.core.records import Record
from ipgym.simulation.state import BALANCE_FIELDS, BODY_FIELDS, Field
from ipgym.viewing.moment import Clip

_FIELDS = {"time": Field((), ""), "command": Field((3,), ""), "push_force": Field((3,), "")}
_FIELDS |= BALANCE_FIELDS | BODY_FIELDS

_COMPONENTS = {
    "command": ("forward", "leftward", "turn"),
    "orbital_energy": ("forward", "leftward"),
    "gait_polar": ("r", "phi"),
    "trunk_angles": ("roll", "pitch", "yaw"),
}


def write_trace(path: Path, robot: Robot, clips: Sequence[Clip]) -> None:
    """A row for each action of each clip, and a column for each number, such as `zmp.x`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["policy", *(column for name in _FIELDS for column in _columns(name, robot))])
    for clip in clips:
        writer.writerows([escape_csv_cell(clip.name), *_values(moment.state)] for moment in clip.moments)
    make_folder(path.parent)
    write_text(path, text.getvalue())


def _columns(name: str, robot: Robot) -> list[str]:
    parts: dict[Any, Sequence[Any]] = {
        "joints": robot.joint_names,
        "feet": [leg.foot for leg in robot.legs],
        "points": range(sum(sole.corners for sole in robot.soles)),
    }
    columns = [name]
    for size in _FIELDS[name].shape:
        labels = parts[size] if isinstance(size, str) else _COMPONENTS.get(name, "xyz"[:size])
        columns = [f"{column}.{label}" for column in columns for label in labels]
    return columns


def _values(state: Record) -> Iterator[str]:
    return (f"{value:.9g}" for name in _FIELDS for value in np.ravel(state[name]).astype(float))
