"""The part of a foot that meets the ground."""

import math
from typing import NamedTuple

import mujoco

from ipgym.core.records import Array


class Sole(NamedTuple):
    """A level rectangle in the frame of the foot's body, thickened by `rounding`.

    That is the underside of a box, a capsule that points forward, or a ball.
    """

    centre: Array
    half_size: tuple[float, float]
    rounding: float

    @property
    def corners(self) -> int:
        """The most contacts that it makes with a plane."""
        return 2 ** sum(side > 0 for side in self.half_size)

    @property
    def disc_radius(self) -> float:
        """The radius of a disc that supports as well."""
        length, width = self.half_size
        return math.sqrt(4 * length * width / math.pi) if width else length


def sole_of(model: mujoco.MjModel, foot: str) -> Sole:
    geom = model.geom(foot)
    first, second, third = geom.size.tolist()
    if geom.type[0] == mujoco.mjtGeom.mjGEOM_BOX:
        return Sole(geom.pos - (0, 0, third), (first, second), 0.0)
    return Sole(geom.pos.copy(), (second, 0.0), first)
