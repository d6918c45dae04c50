"""Poses: a body's angles in its heading frame.

They come from the bones' directions, so no rest pose matters.
"""

import numpy as np

from ipgym.core.records import Array
from ipgym.gait.animation import euler_matrix
from ipgym.gait.landmarks import SIDES
from ipgym.gait.motion import Motion

_BONES = {
    "thigh": ("hip", "knee"),
    "shank": ("knee", "ankle"),
    "foot": ("ankle", "toe"),
    "arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
}
_PAIRED = ("thigh", "knee", "ankle", "arm", "elbow", *(f"{bone}_splay" for bone in _BONES))
_SYMMETRIC = ("lean", "nod")  # Mirroring leaves these as they are, and negates the next.
_ANTISYMMETRIC = ("side_lean", "pelvis_roll", "pelvis_yaw", "chest_yaw")

ANGLES = (*(f"{side}_{name}" for side in SIDES for name in _PAIRED), *_SYMMETRIC, *_ANTISYMMETRIC)
"""The names of a pose's columns, which are angles in rad.

Seen from the side, a thigh or an arm is positive forward of the vertical, a knee or an elbow when bent, and
an ankle with its toes up. A splay is a bone's angle outward from that view. Rolls and yaws follow the
right-hand rule.
"""

_OTHER_SIDE = np.r_[np.roll(np.arange(2 * len(_PAIRED)), len(_PAIRED)), 2 * len(_PAIRED) : len(ANGLES)]
_MIRROR_SIGNS = np.where(np.isin(ANGLES, _ANTISYMMETRIC), -1, 1)


def side_columns(name: str) -> list[int]:
    """The columns of a pose that hold the left and the right one of an angle, such as "knee"."""
    return [ANGLES.index(f"{side}_{name}") for side in SIDES]


def mirror(poses: Array) -> Array:
    """The same poses with left and right exchanged."""
    return poses[..., _OTHER_SIDE] * _MIRROR_SIGNS


def spread_of(poses: Array) -> Array:
    """The left thigh's angle minus the right's, in rad."""
    left, right = side_columns("thigh")
    return poses[..., left] - poses[..., right]


def poses_of(motion: Motion) -> Array:
    """A motion's poses, (frames, `ANGLES`) in rad. An ankle is zero with its toe square to the shank."""
    facing = euler_matrix([(2, motion.heading())])
    local = Motion(motion.name, motion.period, (motion.points - motion.pelvis[:, None]) @ facing)
    pitch, angles = {}, {}
    for bone, (near, far) in _BONES.items():
        x, y, z = np.moveaxis(local[far] - local[near], -1, 0)
        pitch[bone], angles[f"{bone}_splay"] = np.arctan2(x, -z), np.arctan2(y * (1, -1), np.hypot(x, z))
    angles["thigh"], angles["arm"] = pitch["thigh"], pitch["arm"]
    angles["knee"] = pitch["thigh"] - pitch["shank"]
    angles["ankle"] = pitch["foot"] - pitch["shank"] - np.pi / 2
    angles["elbow"] = pitch["forearm"] - pitch["arm"]

    spine, head = local["neck"].T, (local["head"] - local["neck"]).T
    hips, shoulders = local["left_hip"].T, (local["left_shoulder"] - local["right_shoulder"]).T
    trunk = {
        "lean": np.arctan2(spine[0], spine[2]),
        "nod": np.arctan2(head[0], head[2]),
        "side_lean": np.arctan2(-spine[1], spine[2]),
        "pelvis_roll": np.arctan2(hips[2], np.hypot(hips[0], hips[1])),
        "pelvis_yaw": np.arctan2(-hips[0], hips[1]),
        "chest_yaw": np.arctan2(-shoulders[0], shoulders[1]),
    }
    limbs = [angles[name][:, side] for side in range(2) for name in _PAIRED]
    return np.stack([*limbs, *(trunk[name] for name in (*_SYMMETRIC, *_ANTISYMMETRIC))], axis=-1)
