"""Where a model's geoms are, and which bodies hang from which."""

import itertools
from collections.abc import Iterable

import mujoco
import numpy as np

from ipgym.core.records import Array

_GEOM = mujoco.mjtGeom
_CUBE = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_TURNS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_RIMS = np.array([(np.cos(turn), np.sin(turn), end) for turn in _TURNS for end in (-1, 1)])
_GLOBE = np.array(
    [(np.sin(a) * np.sin(b), -np.sin(a) * np.cos(b), np.cos(a)) for a in _TURNS[:9] for b in _TURNS]
)


def outline(model: mujoco.MjModel, data: mujoco.MjData, geoms: Iterable[int]) -> tuple[Array, Array]:
    """The centres and radii of balls whose hull is that of these geoms. A corner is a ball of no radius."""
    centres, radii = [], []
    for geom in geoms:
        points, radius = _balls(model, geom)
        centres.append(data.geom_xpos[geom] + points @ data.geom_xmat[geom].reshape(3, 3).T)
        radii.append(np.full(len(points), radius))
    return np.concatenate(centres), np.concatenate(radii)


def bottom(model: mujoco.MjModel, data: mujoco.MjData, geoms: Iterable[int]) -> float:
    """The height of these geoms' lowest point."""
    centres, radii = outline(model, data, geoms)
    return float((centres[:, 2] - radii).min())


def subtree(model: mujoco.MjModel, root: int) -> Array:
    """A mask of this body, and of all that hang from it."""
    inside = np.arange(model.nbody) == root
    for body in range(root + 1, model.nbody):
        inside[body] = inside[model.body_parentid[body]]
    return inside


def centre_of_mass(model: mujoco.MjModel, data: mujoco.MjData, bodies: Array) -> Array:
    masses = model.body_mass[bodies]
    return masses / max(masses.sum(), 1e-12) @ data.xipos[bodies]


def _balls(model: mujoco.MjModel, geom: int) -> tuple[Array, float]:
    size = model.geom_size[geom]
    match _GEOM(model.geom_type[geom]):
        case _GEOM.mjGEOM_SPHERE:
            return np.zeros((1, 3)), size[0]
        case _GEOM.mjGEOM_CAPSULE:
            return np.array([(0, 0, -size[1]), (0, 0, size[1])]), size[0]
        case _GEOM.mjGEOM_CYLINDER:
            return _RIMS * size[[0, 0, 1]], 0.0
        case _GEOM.mjGEOM_ELLIPSOID:
            return _GLOBE * size, 0.0
        case _GEOM.mjGEOM_MESH | _GEOM.mjGEOM_SDF:
            mesh = model.geom_dataid[geom]
            return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]], 0.0
    return _CUBE * size, 0.0
