"""Poses as a whole skeleton that walks along the ground, ready to be written as BVH.

The skeleton has Mixamo's joint names and conventions: centimetres, y up, and facing z.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from ipgym.core.records import Array
from ipgym.gait.animation import Animation, Joint, euler_matrix
from ipgym.gait.bvh import END_SITE
from ipgym.gait.poses import ANGLES

_ROLL, _PITCH, _YAW = range(3)
_TO_FILE = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])  # from (forward, left, up)
_HEEL = _TO_FILE @ (-6.0, 0.0, -7.0)  # cm from the ankle
_SOFTNESS = 0.7  # cm: a point of a sole that is this much higher carries 1/e as much load

_PosedJoint = tuple[str, str | None, tuple[float, float, float], Array | None]
"""A joint's name, its parent's, its offset (forward, left, up) in cm, and its rotations in the world."""


def animate(poses: Array, period: float) -> Animation:
    """The skeleton's animation for `poses`, (frames, `ANGLES`) in rad, that are `period` seconds apart.

    The root moves so that the lowest point of the feet stays on the ground, and does not slide.
    """
    joints: list[Joint] = []
    world: dict[str | None, Array] = {None: np.eye(3)}
    columns = [np.zeros((len(poses), 3))]
    for name, parent, offset, rotation in _posed_joints(dict(zip(ANGLES, poses.T, strict=True))):
        joint = Joint(name, [j.name for j in joints].index(parent) if parent else None, _TO_FILE @ offset)
        if rotation is not None:
            world[name] = _TO_FILE @ rotation @ _TO_FILE.T
            joint.rotations = [(axis, 3 * len(columns) + k) for k, axis in enumerate((0, 2, 1))]
            local = Rotation.from_matrix(world[parent].swapaxes(-1, -2) @ world[name])
            columns.append(np.degrees(np.unwrap(local.as_euler("XZY"), axis=0)))
        joints.append(joint)
    joints[0].translations = {axis: axis for axis in range(3)}

    fixed_root = Animation(joints, np.hstack(columns), period)
    paths = {j.name: fixed_root.joint_positions(i) for i, j in enumerate(joints) if j.name != END_SITE}
    heels = [paths[f"{side}Foot"] + world[f"{side}Foot"] @ _HEEL for side in ("Left", "Right")]
    soles = np.stack([*heels, paths["LeftToeBase"], paths["RightToeBase"]], axis=1)
    return dataclasses.replace(fixed_root, channels=np.hstack([_root_path(soles), *columns[1:]]))


def _posed_joints(angles: dict[str, Array]) -> Iterator[_PosedJoint]:
    """The skeleton's joints in depth-first order, posed by these angles."""
    pelvis = euler_matrix([(_YAW, angles["pelvis_yaw"]), (_ROLL, angles["pelvis_roll"])])
    yield "Hips", None, (0, 0, 0), pelvis
    for side, outward, own in _sides(angles):
        shank_pitch = own["thigh"] - own["knee"]
        thigh = _hanging(own["thigh"], outward * own["thigh_splay"])
        shank = _hanging(shank_pitch, outward * own["shank_splay"])
        foot = euler_matrix([(_PITCH, -shank_pitch - own["ankle"]), (_YAW, outward * own["foot_splay"])])
        yield f"{side}UpLeg", "Hips", (0, 9 * outward, 0), thigh
        yield f"{side}Leg", f"{side}UpLeg", (0, 0, -42), shank
        yield f"{side}Foot", f"{side}Leg", (0, 0, -42), foot
        yield f"{side}ToeBase", f"{side}Foot", (14, 0, -7), foot
        yield END_SITE, f"{side}ToeBase", (5, 0, 0), None

    trunk = [(_PITCH, angles["lean"]), (_ROLL, angles["side_lean"]), (_YAW, angles["chest_yaw"])]
    yield "Spine", "Hips", (0, 0, 0), euler_matrix(trunk)
    yield "Neck", "Spine", (0, 0, 52), euler_matrix([(_PITCH, angles["nod"])])
    yield "Head", "Neck", (0, 0, 14), euler_matrix([(_PITCH, angles["nod"])])
    yield END_SITE, "Head", (0, 0, 16), None
    for side, outward, own in _sides(angles):
        forearm = _hanging(own["arm"] + own["elbow"], outward * own["forearm_splay"])
        yield f"{side}Arm", "Spine", (0, 18 * outward, 49), _hanging(own["arm"], outward * own["arm_splay"])
        yield f"{side}ForeArm", f"{side}Arm", (0, 0, -29), forearm
        yield f"{side}Hand", f"{side}ForeArm", (0, 0, -26), forearm
        yield END_SITE, f"{side}Hand", (0, 0, -9), None


def _sides(angles: dict[str, Array]) -> Iterator[tuple[str, int, dict[str, Array]]]:
    """Yield each side's name, the sign of its outward direction, and the angles with its prefix removed."""
    for side, outward in (("Left", 1), ("Right", -1)):
        yield side, outward, {name.removeprefix(f"{side.lower()}_"): angles[name] for name in angles}


def _hanging(forward: Array, leftward: Array) -> Array:
    """The rotation of a bone that hangs straight down at zero, swung forward and leftward, in rad."""
    return euler_matrix([(_PITCH, -forward), (_ROLL, leftward)])


def _root_path(soles: Array) -> Array:
    """The root's position in each frame that keeps the loaded points of the soles still.

    `soles` is (frames, points, 3), relative to the root, in the file's axes.
    """
    lowest = soles[..., 1].min(axis=1)
    loads = np.exp((lowest[:, None] - soles[..., 1]) / _SOFTNESS)[1:]
    moves = np.diff(soles, axis=0)
    loads *= np.where(moves[..., 2] < 0, 1, 1e-6)  # A foot that skims the ground going forward has no load.
    slides = np.einsum("fp,fpx->fx", loads / loads.sum(axis=1, keepdims=True), moves)
    path = np.cumsum(np.vstack([np.zeros(3), -slides]), axis=0)
    path[:, 1] = -lowest
    return path
