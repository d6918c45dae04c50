"""A user's MJCF file as they wrote it, and the robot in it."""

from collections.abc import Mapping
from pathlib import Path

import mujoco
import numpy as np

from ipgym.bodies.anatomy.pose import clip_to_limits, find_standing_qpos
from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.bodies.imported.friction import ground_friction
from ipgym.bodies.imported.mjcf import load_mjcf
from ipgym.core.errors import InputError, check_names

_JOINT = mujoco.mjtJoint


class SourceModel(KinematicTree):
    """The kinematic tree of a user's MJCF file, with its robot in the standing pose.

    Args:
        path: The file.
        trunk: The name of the robot's root body. By default it is the free body with the most actuators.

    Attributes:
        spec: The file's spec, which the importer edits. `model` stays as it was loaded.
        root: The id of the robot's root body.
        in_robot: A mask of the robot's bodies.
        actuators: For each actuated hinge or slide of the robot, its actuators' ids, in the file's order.
        standing_angles: The position of each of those joints in the file's standing pose, in rad or m.
        friction: For each of the robot's geoms that can touch the ground, its friction coefficient there.
    """

    def __init__(self, path: Path, trunk: str | None = None) -> None:
        self.spec, model = load_mjcf(path)
        super().__init__(model)
        self.path = path
        self.root = self._choose_root(trunk)
        self.in_robot = self.in_subtree[self.root]
        self.actuators: dict[str, list[int]] = {}
        for actuator, joint in self.joint_actuators.items():
            body, is_scalar = model.jnt_bodyid[joint], model.jnt_type[joint] >= _JOINT.mjJNT_SLIDE.value
            if is_scalar and self.in_robot[body] and body != self.root:
                self.actuators.setdefault(model.joint(joint).name, []).append(actuator)
        self.set_qpos(clip_to_limits(model, find_standing_qpos(self, self.root), _JOINT.mjJNT_HINGE))
        self.standing_angles = {name: float(self.data.joint(name).qpos[0]) for name in self.actuators}
        self.friction = ground_friction(model, self.data, self.in_robot)

    @property
    def is_planar(self) -> bool:
        return bool(self.model.body_dofnum[self.root] == 3)

    @property
    def unsupported_actuators(self) -> list[str]:
        """The names of the actuators that cannot be imported, such as those on tendons or ball joints."""
        model, joints = self.model, self.joint_actuators
        supported = [actuator for actuator in joints if model.jnt_type[joints[actuator]] != _JOINT.mjJNT_BALL]
        others = np.setdiff1d(range(len(model.actuator_trntype)), supported)
        return [model.actuator(actuator).name or f"actuator {actuator}" for actuator in others]

    def set_angles(self, angles: Mapping[str, float]) -> None:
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
                "write <freejoint/> as the only joint of its top body, in MJCF"
            )
        if trunk is not None:
            check_names(f"free body of {self.path}", [trunk], [model.body(root).name for root in roots])
            return model.body(trunk).id
        return max(roots, key=lambda root: (self.count_actuators(root), model.body_subtreemass[root]))


def _is_free_or_planar(model: mujoco.MjModel, body: int) -> bool:
    """Whether a body has a free joint, or two slides and a hinge that keep it in a vertical plane."""
    joints = np.flatnonzero(model.jnt_bodyid == body)
    kinds = sorted(model.jnt_type[joints].tolist())
    if kinds == [_JOINT.mjJNT_SLIDE, _JOINT.mjJNT_SLIDE, _JOINT.mjJNT_HINGE]:
        hinge = joints[model.jnt_type[joints] == _JOINT.mjJNT_HINGE][0]
        return model.body_parentid[body] == 0 and abs(model.jnt_axis[hinge, 2]) < 0.1
    return kinds == [_JOINT.mjJNT_FREE]
