"""A skeleton and its channels, as either kind of file gives them, in the file's own units and axes."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ipgym.core.records import Array

AXES = "xyz"


@dataclasses.dataclass
class Joint:
    name: str
    parent: int | None
    offset: Array
    """From its parent, at zero angles."""
    shifts: dict[int, int] = dataclasses.field(default_factory=dict)
    """For an axis, the column that takes the place of the offset along it. Some exporters mean it to be
    added, and write zeros: then the offset stands."""
    turns: list[tuple[int, int]] = dataclasses.field(default_factory=list)
    """The axis and the column of each rotation, the outermost first."""
    basis: Array = dataclasses.field(default_factory=lambda: np.eye(3))
    """Its columns are the axes of those rotations."""


@dataclasses.dataclass(frozen=True)
class Animation:
    joints: list[Joint]
    """Each comes after its parent."""
    channels: Array
    """A row for each frame."""
    period: float
    angle_unit: float = np.pi / 180

    def lineage(self, joint: int) -> list[int]:
        """A joint and its ancestors, from the root down."""
        line = [joint]
        while (parent := self.joints[line[-1]].parent) is not None:
            line.append(parent)
        return line[::-1]

    def path_of(self, joint: int) -> Array:
        """Where a joint is in each frame."""
        position, rotation = np.zeros((len(self.channels), 3)), np.eye(3)[None]
        for link in (self.joints[index] for index in self.lineage(joint)):
            offset = np.full(position.shape, link.offset, float)
            if (shifts := self.channels[:, list(link.shifts.values())]).any():
                offset[:, list(link.shifts)] = shifts
            position += (rotation @ offset[..., None])[..., 0]
            turns = [(axis, self.angle_unit * self.channels[:, column]) for axis, column in link.turns]
            rotation = rotation @ link.basis @ product(turns) @ link.basis.T
        return position


def product(turns: Sequence[tuple[int, Array | float]]) -> Array:
    """The matrices of rotations about coordinate axes, each given as (axis, radians), the outermost first."""
    total = np.eye(3)
    for axis, angle in turns:
        a, b = (axis + 1) % 3, (axis + 2) % 3
        turn = np.zeros((*np.shape(angle), 3, 3))
        turn[..., axis, axis] = 1
        turn[..., a, a] = turn[..., b, b] = np.cos(angle)
        turn[..., b, a], turn[..., a, b] = np.sin(angle), -np.sin(angle)
        total = total @ turn
    return total
