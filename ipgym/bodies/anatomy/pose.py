"""Finding the pose in which a robot stands."""

import mujoco
import numpy as np

from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.core.records import Array

_STANDING_KEYFRAMES = ("home", "stand", "standing", "default")
_UPRIGHT = 0.8  # the cosine of the trunk's largest tilt, from the pose as written, in a standing keyframe


def find_standing_qpos(tree: KinematicTree, trunk: int) -> Array:
    """The keyframe that is named for standing, else the first upright one, else the pose as written.

    The tree is left in an arbitrary pose.
    """
    model = tree.model
    names = [model.key(key).name.lower() for key in range(model.nkey)]
    for name in _STANDING_KEYFRAMES:
        if name in names:
            return model.key_qpos[names.index(name)]

    def up_in_trunk_frame(qpos: Array) -> Array:
        tree.set_qpos(qpos)
        return tree.data.xmat[trunk, 6:].copy()

    up = up_in_trunk_frame(model.qpos0)
    return next((qpos for qpos in model.key_qpos if up_in_trunk_frame(qpos) @ up > _UPRIGHT), model.qpos0)


def clip_to_limits(model: mujoco.MjModel, qpos: Array, *joint_types: mujoco.mjtJoint) -> Array:
    """A copy of a pose, with each joint of these types (hinge or slide) brought within its range."""
    limited = model.jnt_limited & np.isin(model.jnt_type, [kind.value for kind in joint_types])
    clipped, addresses = qpos.copy(), model.jnt_qposadr[limited]
    clipped[addresses] = np.clip(qpos[addresses], *model.jnt_range[limited].T)
    return clipped
