"""Geometric queries on a MuJoCo model: the extent of geoms, subtrees, and the CoM of a set of bodies."""

import itertools
from collections.abc import Iterable

import mujoco
import numpy as np

from ipgym.core.records import Array

_GEOM = mujoco.mjtGeom
_BOX_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_CYLINDER_RIMS = np.array([(np.cos(angle), np.sin(angle), end) for angle in _ANGLES for end in (-1, 1)])
_SPHERE_POINTS = np.array(
    [(np.sin(a) * np.sin(b), -np.sin(a) * np.cos(b), np.cos(a)) for a in _ANGLES[:9] for b in _ANGLES]
)


def hull_spheres(model: mujoco.MjModel, data: mujoco.MjData, geoms: Iterable[int]) -> tuple[Array, Array]:
    """Spheres whose convex hull is that of these geoms: their world centres (n, 3) and radii (n,), in m.

    This treats every geom type alike: a capsule is two spheres, and a box or a mesh is its vertices, with a
    radius of 0. Cylinders and ellipsoids are sampled.
    """
    centres, radii = [], []
    for geom in geoms:
        points, radius = _local_spheres(model, geom)
        centres.append(data.geom_xpos[geom] + points @ data.geom_xmat[geom].reshape(3, 3).T)
        radii.append(np.full(len(points), radius))
    return np.concatenate(centres), np.concatenate(radii)


def lowest_z(model: mujoco.MjModel, data: mujoco.MjData, geoms: Iterable[int]) -> float:
    """The world height of the lowest point of these geoms, in m."""
    centres, radii = hull_spheres(model, data, geoms)
    return float((centres[:, 2] - radii).min())


def subtree(model: mujoco.MjModel, root: int) -> Array:
    """A mask over the model's bodies: true for `root` and all its descendants."""
    inside = np.arange(model.nbody) == root
    for body in range(root + 1, model.nbody):
        inside[body] = inside[model.body_parentid[body]]
    return inside


def centre_of_mass(model: mujoco.MjModel, data: mujoco.MjData, bodies: Array) -> Array:
    """The world position of the CoM of these bodies (a mask or ids), in m."""
    masses = model.body_mass[bodies]
    return masses / max(masses.sum(), 1e-12) @ data.xipos[bodies]


def _local_spheres(model: mujoco.MjModel, geom: int) -> tuple[Array, float]:
    """The centres of one geom's hull spheres in its own frame, and their common radius."""
    size = model.geom_size[geom]
    match _GEOM(model.geom_type[geom]):
        case _GEOM.mjGEOM_SPHERE:
            return np.zeros((1, 3)), size[0]
        case _GEOM.mjGEOM_CAPSULE:
            return np.array([(0, 0, -size[1]), (0, 0, size[1])]), size[0]
        case _GEOM.mjGEOM_CYLINDER:
            return _CYLINDER_RIMS * size[[0, 0, 1]], 0.0
        case _GEOM.mjGEOM_ELLIPSOID:
            return _SPHERE_POINTS * size, 0.0
        case _GEOM.mjGEOM_MESH | _GEOM.mjGEOM_SDF:
            mesh = model.geom_dataid[geom]
            return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]], 0.0
    return _BOX_CORNERS * size, 0.0
