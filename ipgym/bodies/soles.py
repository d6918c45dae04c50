"""The sole of a foot, as a rounded rectangle that is fitted to its geoms."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.legs import ContactObject
from ipgym.bodies.shapes import hull_spheres, lowest_z, subtree
from ipgym.core.records import Array

_CONTACT_BAND = 0.03  # of the foot's length: points this near the ground count as touching it
_MAX_TILT = 0.3  # rad: a foot that is tilted less than this is measured as if it stood flat
_DIGITS = 12  # Rounding errors must not give a ball a length.


class Sole(NamedTuple):
    """The underside of a foot: a rectangle in the frame of the foot's body, thickened by `rounding`.

    That is exactly the underside of a box, of a capsule that points forward, or of a ball.

    Attributes:
        body: The name of the body to which it is fixed.
        centre: The centre of the rectangle in that body's frame, in m.
        axes: Unit vectors along its length and its width in that frame, as the rows of a (2, 3) array.
        half_size: Half its length and half its width, in m. Both are 0 for a ball.
        rounding: How far the foot's surface is from the rectangle, in m: 0 for a box, else the radius.
        friction: Its sliding friction coefficient.
    """

    body: str
    centre: Array
    axes: Array
    half_size: tuple[float, float]
    rounding: float
    friction: float

    @property
    def corners(self) -> int:
        """The largest number of contacts that it can make with a plane: 1, 2 or 4."""
        return 2 ** sum(side > 0 for side in self.half_size)

    @property
    def disc_radius(self) -> float:
        """The radius of a disc with its area or, if it has no width, half its length. In m."""
        return disc_radius(*self.half_size)

    def place(self, data: mujoco.MjData) -> Array:
        """Locate the centre of the rectangle.

        Args:
            data: Data whose body positions are up to date.

        Returns:
            Its position in the world frame, in m. The foot's surface is `rounding` below that.
        """
        foot = data.body(self.body)
        return foot.xpos + foot.xmat.reshape(3, 3) @ self.centre


def disc_radius(half_length: float, half_width: float) -> float:
    """The radius of a disc with this rectangle's area or, if it has no width, half its length."""
    return math.sqrt(4 * half_length * half_width / math.pi) if half_width else half_length


def fit_sole(model: mujoco.MjModel, standing: mujoco.MjData, foot: ContactObject) -> Sole:
    """The sole of a foot in our own scene, where the geoms that touch the ground have conaffinity bit 0."""
    kind, name = foot
    if kind == mujoco.mjtObj.mjOBJ_GEOM:
        body, geoms = model.geom(name).bodyid[0], [model.geom(name).id]
    else:
        body = model.body(name).id
        geoms = np.flatnonzero(
            subtree(model, body)[model.geom_bodyid] & (model.geom_conaffinity & 1 > 0)
        ).tolist()
    return fit_sole_to_geoms(model, standing, body, geoms, dict(enumerate(model.geom_friction[:, 0])))


def fit_sole_to_geoms(
    model: mujoco.MjModel,
    standing: mujoco.MjData,
    body_id: int,
    geoms: Sequence[int],
    frictions: Mapping[int, float],
) -> Sole:
    """Fit a rectangle around all of a foot's geoms that is near the ground in the pose `standing`.

    The foot may stand a little tilted, so it is fitted as posed, with its body levelled, and with its lowest
    geom levelled. The largest fit wins. `frictions` has each geom's coefficient against the ground.
    """
    body = standing.body(body_id)
    centres, radii = hull_spheres(model, standing, geoms)
    lowest = min(geoms, key=lambda geom: lowest_z(model, standing, [geom]))
    body_axes, geom_axes = body.xmat.reshape(3, 3), standing.geom_xmat[lowest].reshape(3, 3)
    friction, soles = float(frictions[lowest]), []
    for rotation in (np.eye(3), _levelling_rotation(body_axes), _levelling_rotation(geom_axes)):
        centre, half_size, rounding = _fit_rectangle((centres - body.xpos) @ rotation.T, radii)
        axes = rotation @ body_axes
        local_centre, local_axes = (centre @ axes).round(_DIGITS), axes[:2].round(_DIGITS)
        soles.append(Sole(body.name, local_centre, local_axes, half_size, rounding, friction))
    return max(soles, key=lambda sole: round(sum(sole.half_size), 6))


def _levelling_rotation(axes: Array) -> Array:
    """The rotation that makes a frame's most nearly vertical axis vertical; none if it is tilted too far."""
    axis = axes[:, np.abs(axes[2]).argmax()]
    tilt, matrix = np.zeros(4), np.zeros(9)
    mujoco.mju_quatZ2Vec(tilt, axis * np.sign(axis[2]))
    mujoco.mju_quat2Mat(matrix, tilt)
    return matrix.reshape(3, 3).T if abs(axis[2]) > math.cos(_MAX_TILT) else np.eye(3)


def _fit_rectangle(centres: Array, radii: Array) -> tuple[Array, tuple[float, float], float]:
    """The centre, half size and rounding of the level rectangle around the lowest of these hull spheres."""
    heights = centres[:, 2] - radii
    is_low = heights <= heights.min() + _CONTACT_BAND * np.ptp(centres, axis=0).max()
    low, high = centres[is_low, :2].min(axis=0), centres[is_low, :2].max(axis=0)
    rounding = float(radii[is_low].min())
    length, width = ((high - low) / 2).round(_DIGITS).tolist()
    return np.append((low + high) / 2, heights.min() + rounding), (length, width), rounding
