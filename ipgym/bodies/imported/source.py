"""A user's MJCF file as they wrote it, and the robot in it."""

from pathlib import Path

import mujoco
import numpy as np

from ipgym.bodies.imported.floor import ground_friction
from ipgym.bodies.imported.mjcf import load_mjcf
from ipgym.bodies.shapes import subtree
from ipgym.core.errors import InputError, check_names
from ipgym.core.records import Array

_JOINT = mujoco.mjtJoint
_ON_JOINTS = (mujoco.mjtTrn.mjTRN_JOINT.value, mujoco.mjtTrn.mjTRN_JOINTINPARENT.value)
_UPRIGHT = 0.8  # the cosine of the trunk's greatest tilt in a keyframe that stands
_STANDING_KEYS = ("home", "stand", "standing", "default")


class Source:
    """`data` starts in the standing pose."""

    def __init__(self, path: Path, trunk: str | None = None) -> None:
        self.path = path
        self.spec, self.model = load_mjcf(path)
        self.root = self._find_root(trunk)
        self.parts = subtree(self.model, self.root)
        self.data = mujoco.MjData(self.model)
        self._stand()
        self.written = {name: float(self.data.joint(name).qpos[0]) for name in self.actuators}
        """The driven joints' angles in the file's standing pose."""
        self.friction = ground_friction(self.model, self.data, self.parts)
        """For each of the robot's geoms that can touch the ground, its friction there."""

    @property
    def is_planar(self) -> bool:
        return bool(self.model.body_dofnum[self.root] == 3)

    @property
    def actuators(self) -> dict[str, list[int]]:
        """The numbers of those that drive each of the robot's hinges and slides, in the file's order."""
        model, found = self.model, dict[str, list[int]]()
        for number in np.flatnonzero(np.isin(model.actuator_trntype, _ON_JOINTS)):
            joint = model.joint(model.actuator_trnid[number, 0])
            is_scalar = int(joint.type[0]) in (_JOINT.mjJNT_HINGE, _JOINT.mjJNT_SLIDE)
            if is_scalar and self.parts[joint.bodyid[0]] and joint.bodyid[0] != self.root:
                found.setdefault(joint.name, []).append(number)
        return found

    @property
    def unread_actuators(self) -> list[str]:
        model = self.model
        others = ~np.isin(model.actuator_trntype, _ON_JOINTS)
        others[~others] = model.jnt_type[model.actuator_trnid[~others, 0]] == _JOINT.mjJNT_BALL
        return [model.actuator(number).name or f"actuator {number}" for number in np.flatnonzero(others)]

    def pose(self, angles: dict[str, float]) -> None:
        for name, angle in angles.items():
            self.data.joint(name).qpos = angle
        mujoco.mj_kinematics(self.model, self.data)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: {problem}")

    def _find_root(self, trunk: str | None) -> int:
        """The named body, or of those that move freely the one that carries the most actuators."""
        model = self.model
        roots = [body for body in range(1, model.nbody) if _is_floating(model, body)]
        if not roots:
            raise self.error(
                "no body has a free joint or a planar root, so this is not a legged robot. If it is one, "
                "write <freejoint/> as the only joint of its top body, in MJCF"
            )
        if trunk is not None:
            check_names(f"free body of {self.path}", [trunk], [model.body(root).name for root in roots])
            return model.body(trunk).id
        on_joints = model.actuator_trnid[np.isin(model.actuator_trntype, _ON_JOINTS), 0]
        driven = model.jnt_bodyid[on_joints]
        return max(roots, key=lambda root: (subtree(model, root)[driven].sum(), model.body_subtreemass[root]))

    def _stand(self) -> None:
        """Take the keyframe that is named for standing, or else the first upright one, within the limits."""
        model, qpos = self.model, self.data.qpos
        self.pose({})
        attitude = self.data.xmat[self.root]
        up = attitude[6:].copy()
        named = [
            key for name in _STANDING_KEYS for key in range(model.nkey) if model.key(key).name.lower() == name
        ]
        for pose in (*model.key_qpos[named[:1] or slice(None)], model.qpos0):
            qpos[:] = pose
            self.pose({})
            if named or attitude[6:] @ up > _UPRIGHT:
                break
        for joint in np.flatnonzero(model.jnt_limited & (model.jnt_type == _JOINT.mjJNT_HINGE)):
            qpos[model.jnt_qposadr[joint]] = np.clip(qpos[model.jnt_qposadr[joint]], *model.jnt_range[joint])
        self.pose({})


def _is_floating(model: mujoco.MjModel, body: int) -> bool:
    """Whether it has a free joint, or two slides and a hinge that keep it in an upright plane."""
    joints: Array = np.flatnonzero(model.jnt_bodyid == body)
    kinds = sorted(model.jnt_type[joints].tolist())
    if kinds == [_JOINT.mjJNT_SLIDE, _JOINT.mjJNT_SLIDE, _JOINT.mjJNT_HINGE]:
        hinge = joints[model.jnt_type[joints] == _JOINT.mjJNT_HINGE][0]
        return model.body_parentid[body] == 0 and abs(model.jnt_axis[hinge, 2]) < 0.1
    return kinds == [_JOINT.mjJNT_FREE]
