"""Finding the robot in a user's file."""

from pathlib import Path

import mujoco
import numpy as np

from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.bodies.imported.floor import ground_contacts
from ipgym.bodies.imported.loading import LoadedFile
from ipgym.core.errors import InputError, check_names

Angles = dict[str, float]
"""Joint angles by the joints' names, in rad."""

_JOINT = mujoco.mjtJoint


class SourceModel(KinematicTree):
    """The kinematic tree of a user's file, with its robot in the standing pose.

    Args:
        path: The file.
        loaded: Its content.
        trunk: The name of the robot's root body. By default it is the free body with the most actuators.
        keyframe: The name of the standing pose. By default it is found.

    Attributes:
        spec: The file's spec, which the importer edits. `model` stays as it was loaded.
        root: The id of the robot's root body.
        in_robot: A mask of the robot's bodies.
        is_planar: Whether the root has two slides and a hinge, and no free joint.
        actuators: For each actuated hinge or slide of the robot, its actuators' ids, in the file's order.
            Those of a disabled group are left out, unless the joint has no other.
        limp: The joints whose actuators are all disabled.
        standing_angles: The position of each of those joints in the file's standing pose, in rad or m.
        contacts: For each of the robot's geoms that can touch the ground, its contact there.
        friction: The sliding friction coefficient of each of those.
    """

    def __init__(
        self, path: Path, loaded: LoadedFile, trunk: str | None = None, keyframe: str | None = None
    ) -> None:
        self.spec, model = loaded.spec, loaded.model
        super().__init__(model)
        self.path = path
        self.root = self._choose_root(trunk)
        self.in_robot = self.in_subtree[self.root]
        self.is_planar = bool(model.body_dofnum[self.root] == 3)
        self.actuators: dict[str, list[int]] = {}
        for actuator, joint in self.joint_actuators.items():
            body, is_scalar = model.jnt_bodyid[joint], model.jnt_type[joint] >= _JOINT.mjJNT_SLIDE.value
            if is_scalar and self.in_robot[body] and body != self.root:
                self.actuators.setdefault(model.joint(joint).name, []).append(actuator)
        groups = model.actuator_group
        is_off = (groups >= 0) & (groups <= 30) & (model.opt.disableactuator >> groups.clip(0, 30) & 1 > 0)
        self.limp = [joint for joint, ids in self.actuators.items() if is_off[ids].all()]
        for name in self.actuators.keys() - self.limp:
            self.actuators[name] = [actuator for actuator in self.actuators[name] if not is_off[actuator]]
        if keyframe is not None:
            names = [model.key(key).name for key in range(model.nkey)]
            check_names(f"keyframe of {path}", [keyframe], [name for name in names if name])
        standing = self.find_standing_qpos(self.root) if keyframe is None else model.key(keyframe).qpos
        self.set_qpos_within_limits(standing, _JOINT.mjJNT_HINGE)
        self.standing_angles = {name: float(self.data.joint(name).qpos[0]) for name in self.actuators}
        self.contacts = ground_contacts(model, self.data, self.in_robot)
        self.friction = {geom: float(contact.friction[0]) for geom, contact in self.contacts.items()}

    @property
    def unsupported_actuators(self) -> list[str]:
        """The names of the actuators that cannot be imported, such as those on tendons or ball joints."""
        model, joints = self.model, self.joint_actuators
        supported = [actuator for actuator in joints if model.jnt_type[joints[actuator]] != _JOINT.mjJNT_BALL]
        others = np.setdiff1d(range(len(model.actuator_trntype)), supported)
        return [model.actuator(actuator).name or f"actuator {actuator}" for actuator in others]

    def set_angles(self, angles: Angles) -> None:
        """Move these joints, and update the positions in `data`."""
        for name, angle in angles.items():
            self.data.joint(name).qpos = angle
        self.set_qpos(self.data.qpos)

    def error(self, problem: str) -> InputError:
        """An error to raise, with the file's path in front."""
        return InputError(f"{self.path}: {problem}")

    def _choose_root(self, trunk: str | None) -> int:
        model = self.model
        roots = [root for root in self.roots() if _is_free_or_planar(model, root)]
        if not roots:
            raise self.error(
                "no body has a free joint or a planar root, so this is not a legged robot. If it is one, "
                "write <freejoint/> as the only joint of its top body"
            )
        if trunk is not None:
            check_names(f"free body of {self.path}", [trunk], [model.body(root).name for root in roots])
            return model.body(trunk).id
        return max(roots, key=lambda root: (self.count_actuators(root), model.body_subtreemass[root]))


def _is_free_or_planar(model: mujoco.MjModel, body: int) -> bool:
    """Whether a body has a free joint, three slides and three turns, or a root in a vertical plane."""
    joints = np.flatnonzero(model.jnt_bodyid == body)
    kinds = sorted(model.jnt_type[joints].tolist())
    if kinds == [_JOINT.mjJNT_SLIDE, _JOINT.mjJNT_SLIDE, _JOINT.mjJNT_HINGE]:
        hinge = joints[model.jnt_type[joints] == _JOINT.mjJNT_HINGE][0]
        return model.body_parentid[body] == 0 and abs(model.jnt_axis[hinge, 2]) < 0.1
    if model.body_dofnum[body] == 6 and kinds.count(_JOINT.mjJNT_SLIDE.value) == 3:
        return bool(model.body_parentid[body] == 0)
    return kinds == [_JOINT.mjJNT_FREE]
