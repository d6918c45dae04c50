"""The floor of a user's scene: finding it, and adding one if there is none."""

import copy

import mujoco
import numpy as np

from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.bodies.legs import ContactObject
from ipgym.bodies.scene import SCENE_PREFIX
from ipgym.core.records import Array

_DOWN = np.array([0.0, 0.0, -1.0])
_FIRST_GROUP = np.array([1, 0, 0, 0, 0, 0], np.uint8)
_ALL_BITS = 2**31 - 1
_DEFAULT_FIELDS = (
    "condim",
    "priority",
    "friction",
    "adhesion",
    "surfacevel",
    "solref",
    "solimp",
    "margin",
    "gap",
    "group",
)


class Floor:
    """The fixed geoms of a scene that can collide, for casting rays down at them.

    Args:
        tree: The scene, in any pose.
        root: The id of the robot's root body.

    Attributes:
        geom: The id of the geom under the robot, or None if it has nothing to stand on.
        height: The height of that geom's top there, in m.
    """

    def __init__(self, tree: KinematicTree, root: int) -> None:
        self._tree, self._model = tree, (model := copy.copy(tree.model))
        is_moving = tree.in_subtree[model.body_jntnum > 0].any(axis=0)
        self._is_fixed = tree.collides & ~is_moving[model.geom_bodyid]
        # A ray skips what is transparent, and meets a plane only where that is drawn. Collisions do neither.
        model.geom_group[:], model.geom_matid[:], model.geom_rgba[:, 3] = ~self._is_fixed, -1, 1
        model.geom_size[model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE, :2] = 0
        # Rays start at the robot's top: under any ceiling, and above a floor in which its legs are sunk.
        heights = np.stack([tree.data.xpos, tree.data.xipos])[:, tree.in_subtree[root], 2]
        self._ray_height = heights.max() + 0.1 * np.ptp(heights)
        self.geom, self.height = self._cast(tree.data.subtree_com[root])

    def height_under(self, point: Array) -> float:
        """The height of the floor at a point's x and y, in m."""
        geom, height = self._cast(point)
        return self.height if geom is None else height

    def contact_object(self) -> ContactObject:
        """The floor as one side of a contact sensor: the world body, or the fixed subtree that holds it."""
        top = self._top_body()
        return (mujoco.mjtObj.mjOBJ_XBODY if top else mujoco.mjtObj.mjOBJ_BODY), self._model.body(top).name

    def other_fixed_geoms(self) -> list[str]:
        """The names of the fixed geoms that `contact_object` does not cover."""
        model = self._model
        others = self._is_fixed & (model.body_rootid[model.geom_bodyid] != self._top_body())
        return [model.geom(geom).name for geom in np.flatnonzero(others)]

    def _top_body(self) -> int:
        return int(self._model.body_rootid[self._model.geom_bodyid[self.geom]])

    def _cast(self, point: Array) -> tuple[int | None, float]:
        start, hit = np.array([point[0], point[1], self._ray_height]), np.zeros(1, np.int32)
        drop = mujoco.mj_ray(self._model, self._tree.data, start, _DOWN, _FIRST_GROUP, True, -1, hit)
        return (int(hit[0]), round(float(self._ray_height - drop), 9)) if drop >= 0 else (None, 0.0)


def add_floor(spec: mujoco.MjSpec) -> None:
    """Add a level plane at z = 0 that everything collides with. Its contacts have MuJoCo's defaults."""
    plain = mujoco.MjSpec().worldbody.add_geom()  # A geom of `spec` would take on the file's defaults.
    floor = spec.worldbody.add_geom(name=f"{SCENE_PREFIX}floor", type=mujoco.mjtGeom.mjGEOM_PLANE)
    for field in (*_DEFAULT_FIELDS, "pos", "quat", "fromto", "meshname"):
        setattr(floor, field, getattr(plain, field))
    floor.size, floor.contype, floor.conaffinity = (0, 0, 1), _ALL_BITS, _ALL_BITS
    floor.material, floor.rgba = "", (0.7, 0.73, 0.76, 1)
