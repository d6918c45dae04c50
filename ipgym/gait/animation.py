"""A skeleton and its channels, as a BVH or an ASF/AMC file gives them, in the file's own units and axes."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ipgym.core.records import Array

AXES = "xyz"


@dataclasses.dataclass
class Joint:
    """One joint of a skeleton. Axes are numbered 0 to 2, and columns are those of `Animation.channels`.

    Attributes:
        name: As in the file.
        parent: The index of its parent, or None for the root.
        offset: Its position from its parent, at zero angles.
        translations: For an axis, the column that replaces the offset along it. Some exporters mean it to be
            added, and write zeros: then the offset stands.
        rotations: The axis and the column of each Euler rotation, the outermost first.
        basis: A matrix whose columns are the axes of those rotations.
    """

    name: str
    parent: int | None
    offset: Array
    translations: dict[int, int] = dataclasses.field(default_factory=dict)
    rotations: list[tuple[int, int]] = dataclasses.field(default_factory=list)
    basis: Array = dataclasses.field(default_factory=lambda: np.eye(3))


@dataclasses.dataclass(frozen=True)
class Animation:
    """A skeleton, and the values of its channels over time.

    Attributes:
        joints: Each comes after its parent.
        channels: (frames, columns).
        period: The time between frames, in s.
        angle_unit: The radians in one unit of a rotation channel.
    """

    joints: list[Joint]
    channels: Array
    period: float
    angle_unit: float = np.pi / 180

    def lineage(self, joint: int) -> list[int]:
        """A joint and its ancestors, from the root down."""
        chain = [joint]
        while (parent := self.joints[chain[-1]].parent) is not None:
            chain.append(parent)
        return chain[::-1]

    def joint_positions(self, joint: int) -> Array:
        """Forward kinematics: a joint's position in each frame, as (frames, 3)."""
        position, rotation = np.zeros((len(self.channels), 3)), np.eye(3)[None]
        for link in (self.joints[index] for index in self.lineage(joint)):
            offset = np.full(position.shape, link.offset, float)
            if (translations := self.channels[:, list(link.translations.values())]).any():
                offset[:, list(link.translations)] = translations
            position += (rotation @ offset[..., None])[..., 0]
            angles = [(axis, self.angle_unit * self.channels[:, column]) for axis, column in link.rotations]
            rotation = rotation @ link.basis @ euler_matrix(angles) @ link.basis.T
        return position


def euler_matrix(rotations: Sequence[tuple[int, Array | float]]) -> Array:
    """The rotation matrices of a sequence of (axis, angle in rad) about coordinate axes, outermost first."""
    total = np.eye(3)
    for axis, angle in rotations:
        a, b = (axis + 1) % 3, (axis + 2) % 3
        rotation = np.zeros((*np.shape(angle), 3, 3))
        rotation[..., axis, axis] = 1
        rotation[..., a, a] = rotation[..., b, b] = np.cos(angle)
        rotation[..., b, a], rotation[..., a, b] = np.sin(angle), -np.sin(angle)
        total = total @ rotation
    return total
