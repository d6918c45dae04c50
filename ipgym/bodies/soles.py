"""The part of a foot that meets the ground."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.legs import Part
from ipgym.bodies.shapes import bottom, outline, subtree
from ipgym.core.records import Array

_NEARLY_FLAT = 0.03  # of a foot's length: what is this near the ground will touch it
_MOST_TILT = 0.3  # radians: a foot that is tilted less is measured as if it stood flat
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
        return disc_radius(*self.half_size)

    def place(self, data: mujoco.MjData) -> Array:
        """Where its centre is in the world."""
        foot = data.body(self.body)
        return foot.xpos + foot.xmat.reshape(3, 3) @ self.centre


def disc_radius(half_length: float, half_width: float) -> float:
    """The radius of a disc that supports as well as this rectangle."""
    return math.sqrt(4 * half_length * half_width / math.pi) if half_width else half_length


def sole_of(model: mujoco.MjModel, standing: mujoco.MjData, foot: Part) -> Sole:
    """The rectangle around all of a foot that is near the ground, when the body stands like this."""
    kind, name = foot
    if kind == mujoco.mjtObj.mjOBJ_GEOM:
        body, geoms = standing.body(model.geom(name).bodyid[0]), np.array([model.geom(name).id])
    else:
        body = standing.body(name)
        geoms = np.flatnonzero(subtree(model, body.id)[model.geom_bodyid] & (model.geom_conaffinity & 1 > 0))
    centres, radii = outline(model, standing, geoms)
    lowest = min(geoms, key=lambda geom: bottom(model, standing, [geom]))
    friction = float(model.geom_friction[lowest, 0])
    axes = body.xmat.reshape(3, 3)
    soles = [
        Sole(body.name, *_underside((centres - body.xpos) @ turn.T, radii, turn @ axes), friction)
        for turn in (np.eye(3), _levelling(axes), _levelling(standing.geom_xmat[lowest].reshape(3, 3)))
    ]
    return max(soles, key=lambda sole: round(sum(sole.half_size), 6))


def _levelling(axes: Array) -> Array:
    """The rotation that makes a frame's nearly upright axis upright, if it has one."""
    axis = axes[:, np.abs(axes[2]).argmax()]
    tilt, matrix = np.zeros(4), np.zeros(9)
    mujoco.mju_quatZ2Vec(tilt, axis * np.sign(axis[2]))
    mujoco.mju_quat2Mat(matrix, tilt)
    return matrix.reshape(3, 3).T if abs(axis[2]) > math.cos(_MOST_TILT) else np.eye(3)


def _underside(centres: Array, radii: Array, axes: Array) -> tuple[Array, Array, tuple[float, float], float]:
    """A sole's centre, axes, half size and rounding, from the balls around a body that has these axes."""
    heights = centres[:, 2] - radii
    is_low = heights <= heights.min() + _NEARLY_FLAT * np.ptp(centres, axis=0).max()
    low, high = centres[is_low, :2].min(axis=0), centres[is_low, :2].max(axis=0)
    rounding = float(radii[is_low].min())
    centre = np.append((low + high) / 2, heights.min() + rounding) @ axes
    length, width = ((high - low) / 2).round(_DIGITS).tolist()
    return centre.round(_DIGITS), axes[:2].round(_DIGITS), (length, width), rounding
