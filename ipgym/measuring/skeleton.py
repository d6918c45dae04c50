"""What a bare model tells about its bodies: how they hang together, and where they are when it stands."""

from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.shapes import outline
from ipgym.core.records import Array

_STEEPEST_SOLE = 0.2  # rise over run: a foot may be tilted this much in the standing pose
_ROUGHNESS = 1e-4  # metres


class Outline(NamedTuple):
    """Balls in the world frame, whose hull is that of some geoms. A corner has a radius of 0."""

    centres: Array
    radii: Array
    geoms: Array

    @property
    def heights(self) -> Array:
        return self.centres[:, 2] - self.radii

    def underside(self) -> "Outline":
        """Those that are about level with the lowest."""
        lowest = self.heights.argmin()
        run = np.linalg.norm(self.centres[:, :2] - self.centres[lowest, :2], axis=1)
        is_level = self.heights - self.heights[lowest] <= _STEEPEST_SOLE * run + _ROUGHNESS
        return Outline(*(values[is_level] for values in self))


class Skeleton:
    """Bodies and geoms go by their ids. A link is a body with joints, and those that are welded to it."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model
        self.is_solid = (model.geom_contype | model.geom_conaffinity) != 0
        """Whether each geom can collide."""
        self.is_solid[model.pair_geom1] = self.is_solid[model.pair_geom2] = True

        self.is_within = np.eye(model.nbody, dtype=bool)
        """`is_within[a, b]` if body `b` is `a` or hangs from it."""
        for body in range(1, model.nbody):
            self.is_within[:, body] |= self.is_within[:, model.body_parentid[body]]

        self.standing = mujoco.MjData(model)
        """The pose as written, with each joint brought within its range."""
        limited = model.jnt_limited & (model.jnt_type >= mujoco.mjtJoint.mjJNT_SLIDE.value)
        places = model.jnt_qposadr[limited]
        self.standing.qpos[places] = np.clip(model.qpos0[places], *model.jnt_range[limited].T)
        mujoco.mj_kinematics(model, self.standing)
        mujoco.mj_comPos(model, self.standing)

    def links_to(self, body: int) -> list[int]:
        """The links from the world out to this body. The first is its robot's root."""
        return np.flatnonzero(self.is_within[:, body] & (self.model.body_jntnum > 0)).tolist()

    def solids_within(self, body: int) -> Array:
        return np.flatnonzero(self.is_solid & self.is_within[body, self.model.geom_bodyid])

    def solids_on(self, link: int) -> Array:
        return np.flatnonzero(self.is_solid & (self.model.body_weldid[self.model.geom_bodyid] == link))

    def trunk_of(self, root: int) -> int:
        """A root's joints may be spread over a chain of empty bodies. This is the body that ends it."""
        children = np.flatnonzero(self.model.body_parentid == root)
        is_empty = self.model.body_geomnum[root] == 0 and self.model.body_dofnum[root] < 6
        return self.trunk_of(int(children[0])) if is_empty and len(children) == 1 else root

    def freedoms(self, root: int) -> Array:
        """Whether the trunk can move along x, y and z, and turn about them."""
        jacobian = np.zeros((6, self.model.nv))
        mujoco.mj_jacBody(self.model, self.standing, jacobian[:3], jacobian[3:], self.trunk_of(root))
        return np.abs(jacobian).sum(axis=1) > 1e-6

    def can_fall(self, root: int) -> bool:
        return bool(self.freedoms(root)[2])

    def outline(self, geoms: Array) -> Outline:
        """Of these geoms, in the standing pose."""
        centres, radii = zip(*(outline(self.model, self.standing, [geom]) for geom in geoms), strict=True)
        counts = [len(points) for points in centres]
        return Outline(np.concatenate(centres), np.concatenate(radii), np.repeat(geoms, counts))

    def name_of(self, body: int) -> str:
        return self.model.body(body).name or f"body {body}"
