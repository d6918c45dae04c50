"""The kinematic tree of a MuJoCo model, the robots in it, and the poses in which they stand."""

from collections.abc import Iterable

import mujoco
import numpy as np

from ipgym.bodies.shapes import lowest_z
from ipgym.core.records import Array

Chain = tuple[int, ...]
"""The ids of the joints on the way to a body, from the trunk outward."""

_ON_JOINTS = (mujoco.mjtTrn.mjTRN_JOINT.value, mujoco.mjtTrn.mjTRN_JOINTINPARENT.value)
_STANDING_KEYFRAMES = ("home", "stand", "standing", "default")
UPRIGHT = 0.8  # the cosine of the trunk's largest tilt, from the pose as written, in a standing keyframe


class KinematicTree:
    """A model in a pose, with queries on its structure. Bodies, joints and geoms go by their ids.

    A link is a body that has joints, together with the bodies that are welded to it. A robot's root is its
    link nearest to the world.

    Attributes:
        model: The model. It is never modified.
        data: The present pose. At first it is `qpos0`, the pose as written.
        in_subtree: `in_subtree[a, b]` is true if body `b` is `a` or one of its descendants.
        collides: Whether each geom can collide with anything, by its collision bits or in a contact pair.
        joint_actuators: The actuators that act directly on a joint, each with that joint.
    """

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model, self.data = model, mujoco.MjData(model)
        self.in_subtree = np.eye(model.nbody, dtype=bool)
        for body in range(1, model.nbody):
            self.in_subtree[:, body] |= self.in_subtree[:, model.body_parentid[body]]
        self.collides = (model.geom_contype | model.geom_conaffinity) != 0
        self.collides[model.pair_geom1] = self.collides[model.pair_geom2] = True
        actuators = np.flatnonzero(np.isin(model.actuator_trntype, _ON_JOINTS)).tolist()
        self.joint_actuators = {actuator: model.actuator_trnid[actuator, 0] for actuator in actuators}
        self.set_qpos(model.qpos0)

    def set_qpos(self, qpos: Array) -> None:
        """Take this pose, and update the positions and CoMs in `data`."""
        self.data.qpos[:] = qpos
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)

    def set_qpos_within_limits(self, qpos: Array, *joint_types: mujoco.mjtJoint) -> None:
        """Like `set_qpos`, with each joint of these types (hinge or slide) brought within its range."""
        limited = self.model.jnt_limited & np.isin(self.model.jnt_type, [kind.value for kind in joint_types])
        clipped, addresses = qpos.copy(), self.model.jnt_qposadr[limited]
        clipped[addresses] = np.clip(qpos[addresses], *self.model.jnt_range[limited].T)
        self.set_qpos(clipped)

    def find_standing_qpos(self, trunk: int) -> Array:
        """The keyframe that is named for standing, else the first upright one, else the pose as written.

        The tree is left in an arbitrary pose.
        """
        keyframes, written = self.model.key_qpos, self.model.qpos0
        names = [self.model.key(key).name.lower() for key in range(len(keyframes))]
        for name in _STANDING_KEYFRAMES:
            if name in names:
                return keyframes[names.index(name)]

        def up_in_trunk_frame(qpos: Array) -> Array:
            self.set_qpos(qpos)
            return self.data.xmat[trunk, 6:].copy()

        up = up_in_trunk_frame(written)
        return next((qpos for qpos in keyframes if up_in_trunk_frame(qpos) @ up > UPRIGHT), written)

    def roots(self) -> list[int]:
        """The root of everything that can fall, be it a robot or a loose object."""
        links = np.flatnonzero(self.model.body_jntnum).tolist()
        return [link for link in links if self.links_to(link) == [link] and self.trunk_dofs(link)[2]]

    def trunk_of(self, root: int) -> int:
        """The root itself or, if its joints are spread over a chain of empty bodies, the end of the chain."""
        children = np.flatnonzero(self.model.body_parentid == root)
        is_empty = self.model.body_geomnum[root] == 0 and self.model.body_dofnum[root] < 6
        return self.trunk_of(int(children[0])) if is_empty and len(children) == 1 else root

    def trunk_dofs(self, root: int) -> Array:
        """Six flags: whether the trunk can move along the world's x, y and z, and turn about them."""
        jacobian = np.zeros((6, self.model.nv))
        mujoco.mj_jacBody(self.model, self.data, jacobian[:3], jacobian[3:], self.trunk_of(root))
        return np.abs(jacobian).sum(axis=1) > 1e-6

    def count_actuators(self, root: int) -> int:
        """The number of actuators on the joints of this body's subtree."""
        return sum(self.in_subtree[root, self.model.jnt_bodyid[j]] for j in self.joint_actuators.values())

    def limb_joints(self, root: int) -> list[int]:
        """The joints beyond this robot's trunk."""
        trunk, bodies = self.trunk_of(root), self.model.jnt_bodyid
        return np.flatnonzero(self.in_subtree[trunk, bodies] & (bodies != trunk)).tolist()

    def links_to(self, body: int) -> list[int]:
        """The links from the world out to this body. The first is its robot's root."""
        return np.flatnonzero(self.in_subtree[:, body] & (self.model.body_jntnum > 0)).tolist()

    def chain_to(self, body: int, joints: Iterable[int]) -> Chain:
        """Those of these joints that move this body."""
        return tuple(joint for joint in sorted(joints) if self.in_subtree[self.model.jnt_bodyid[joint], body])

    def colliding_geoms(self, body: int) -> Array:
        """The geoms of this body's subtree that can collide."""
        return np.flatnonzero(self.collides & self.in_subtree[body, self.model.geom_bodyid])

    def lowest_z(self, *geoms: int) -> float:
        """The world height of the lowest point of these geoms in the present pose, in m."""
        return lowest_z(self.model, self.data, geoms)

    def name_of(self, body: int) -> str:
        """A body's name, or "body 3" if it has none."""
        return self.model.body(body).name or f"body {body}"
