"""Finding the ground under a robot in flight."""

import math

import mujoco
import numpy as np

from ipgym.core.records import Array
from ipgym.measuring.skeleton import Skeleton

_DOWN = np.array([0.0, 0.0, -1.0])


class PlumbLine:
    """`mj_ray` will not do: it sees the robot and its decorations, and a plane only as far as it is drawn."""

    def __init__(self, skeleton: Skeleton, root: int) -> None:
        self._model = model = skeleton.model
        is_outside = skeleton.is_solid & ~skeleton.is_within[root, model.geom_bodyid]
        is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE.value
        self._planes = np.flatnonzero(is_outside & is_plane).tolist()
        self._solids = np.flatnonzero(is_outside & ~is_plane)

    def drop(self, data: mujoco.MjData, point: Array) -> float:
        """How far under this point the first solid thing is: infinity if there is none."""
        depths = [_depth_of_plane(data, plane, point) for plane in self._planes]
        if len(self._solids):
            offsets = data.geom_xpos[self._solids] - point
            is_near = np.hypot(offsets[:, 0], offsets[:, 1]) <= self._model.geom_rbound[self._solids]
            depths += [self._depth_of_solid(data, geom, point) for geom in self._solids[is_near]]
        return min([depth for depth in depths if depth >= 0], default=math.inf)

    def _depth_of_solid(self, data: mujoco.MjData, geom: int, point: Array) -> float:
        """Negative for a miss."""
        model = self._model
        match kind := mujoco.mjtGeom(model.geom_type[geom]):
            case mujoco.mjtGeom.mjGEOM_HFIELD:
                return mujoco.mj_rayHfield(model, data, geom, point, _DOWN)
            case mujoco.mjtGeom.mjGEOM_MESH:
                return mujoco.mj_rayMesh(model, data, geom, point, _DOWN)
            case mujoco.mjtGeom.mjGEOM_SDF:
                return -1.0
            case _:
                place, rotation = data.geom_xpos[geom], data.geom_xmat[geom]
                return mujoco.mju_rayGeom(place, rotation, model.geom_size[geom], point, _DOWN, kind)


def _depth_of_plane(data: mujoco.MjData, plane: int, point: Array) -> float:
    x, y, z = (point - data.geom_xpos[plane]).tolist()
    normal_x, normal_y, normal_z = data.geom_xmat[plane, 2::3].tolist()
    return z + (normal_x * x + normal_y * y) / normal_z if normal_z > 1e-6 else -1.0
