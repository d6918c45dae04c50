"""Casting a ray straight down, to find the ground under a robot in flight."""

import math

import mujoco
import numpy as np

from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.core.records import Array

_DOWN = np.array([0.0, 0.0, -1.0])


class GroundRay:
    """A vertical ray that hits the colliding geoms of everything but one robot.

    `mj_ray` will not do: it also hits the robot and visual geoms, and a plane only as far as it is drawn.
    """

    def __init__(self, tree: KinematicTree, root: int) -> None:
        self._model = model = tree.model
        is_scene = tree.collides & ~tree.in_subtree[root, model.geom_bodyid]
        is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
        self._planes = np.flatnonzero(is_scene & is_plane).tolist()
        self._solids = np.flatnonzero(is_scene & ~is_plane)

    def distance(self, data: mujoco.MjData, point: Array) -> float:
        """How far below this world point the nearest geom is, in m, or infinity if there is none."""
        distances = [_distance_to_plane(data, plane, point) for plane in self._planes]
        if len(self._solids):
            offsets = data.geom_xpos[self._solids] - point
            is_near = np.hypot(offsets[:, 0], offsets[:, 1]) <= self._model.geom_rbound[self._solids]
            distances += [self._distance_to_solid(data, geom, point) for geom in self._solids[is_near]]
        return min([distance for distance in distances if distance >= 0], default=math.inf)

    def _distance_to_solid(self, data: mujoco.MjData, geom: int, point: Array) -> float:
        """The ray's length to a geom that is not a plane. Negative for a miss."""
        model = self._model
        match kind := mujoco.mjtGeom(model.geom_type[geom]):
            case mujoco.mjtGeom.mjGEOM_HFIELD:
                return mujoco.mj_rayHfield(model, data, geom, point, _DOWN)
            case mujoco.mjtGeom.mjGEOM_MESH:
                return mujoco.mj_rayMesh(model, data, geom, point, _DOWN)
            case mujoco.mjtGeom.mjGEOM_SDF:
                return -1.0
        position, rotation = data.geom_xpos[geom], data.geom_xmat[geom]
        return mujoco.mju_rayGeom(position, rotation, model.geom_size[geom], point, _DOWN, kind)


def _distance_to_plane(data: mujoco.MjData, plane: int, point: Array) -> float:
    """The ray's length to an infinite plane. Negative for a miss."""
    x, y, z = (point - data.geom_xpos[plane]).tolist()
    normal_x, normal_y, normal_z = data.geom_xmat[plane, 2::3].tolist()
    return z + (normal_x * x + normal_y * y) / normal_z if normal_z > 1e-6 else -1.0
