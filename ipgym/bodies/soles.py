"""The part of a foot that meets the ground."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.legs import Part
from ipgym.bodies.shapes import outline, subtree
from ipgym.core.records import Array

_NEARLY_FLAT = 0.03  # of a foot's length: what is this near the ground will touch it
_DIGITS = 12  # Rounding errors must not give a ball a length.


class Sole(NamedTuple):
    """A rectangle in the frame of the foot's body, thickened by `rounding`.

    That is exactly the underside of a box, a capsule that points forward, or a ball.
    """

    body: str
    centre: Array
    axes: Array
    """The directions of its length and of its width."""
    half_size: tuple[float, float]
    rounding: float
    friction: float

    @property
    def corners(self) -> int:
        """The most contacts that it makes with a plane."""
        return 2 ** sum(side > 0 for side in self.half_size)

    @property
    def disc_radius(self) -> float:
        """The radius of a disc that supports as well."""
        length, width = self.half_size
        return math.sqrt(4 * length * width / math.pi) if width else length

    def place(self, data: mujoco.MjData) -> Array:
        """Where its centre is in the world."""
        foot = data.body(self.body)
        return foot.xpos + foot.xmat.reshape(3, 3) @ self.centre


def sole_of(model: mujoco.MjModel, standing: mujoco.MjData, foot: Part) -> Sole:
    """The rectangle around all of a foot that is near the ground, when the body stands like this."""
    kind, name = foot
    if kind == mujoco.mjtObj.mjOBJ_GEOM:
        body, geoms = standing.body(model.geom(name).bodyid[0]), np.array([model.geom(name).id])
    else:
        body = standing.body(name)
        geoms = np.flatnonzero(subtree(model, body.id)[model.geom_bodyid] & (model.geom_conaffinity & 1 > 0))
    centres, radii = outline(model, standing, geoms)
    heights = centres[:, 2] - radii
    is_low = heights <= heights.min() + _NEARLY_FLAT * np.ptp(centres, axis=0).max()
    low, high, rounding = (
        centres[is_low, :2].min(axis=0),
        centres[is_low, :2].max(axis=0),
        float(radii[is_low].min()),
    )

    axes = body.xmat.reshape(3, 3)
    centre = (np.append((low + high) / 2, heights.min() + rounding) - body.xpos) @ axes
    length, width = ((high - low) / 2).round(_DIGITS).tolist()
    friction = float(model.geom_friction[geoms, 0].max())
    return Sole(
        body.name, centre.round(_DIGITS), axes[:2].round(_DIGITS), (length, width), rounding, friction
    )
