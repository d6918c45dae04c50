"""A user's MJCF file as they wrote it, and the robot in it."""

import itertools
from pathlib import Path

import mujoco
import numpy as np

from ipgym.bodies.shapes import subtree
from ipgym.core.errors import InputError, check_names
from ipgym.core.records import Array

_JOINT = mujoco.mjtJoint
_STANDING_KEYS = ("home", "stand", "standing", "default")


class Source:
    """Parts with no name get one from their number, such as "geom12". `data` starts in the standing pose."""

    def __init__(self, path: Path, trunk: str | None = None) -> None:
        self.path = path
        self.spec, self.model = _load(path)
        self.root = self._find_root(trunk)
        self.parts = subtree(self.model, self.root)
        self.friction = self._ground_friction()
        """For each of the robot's geoms that can touch the ground, its friction there."""
        self.data = mujoco.MjData(self.model)
        self._stand()

    @property
    def is_planar(self) -> bool:
        return bool(self.model.body_dofnum[self.root] == 3)

    @property
    def actuators(self) -> dict[str, list[int]]:
        """The numbers of those that drive each of the robot's hinges and slides, in the file's order."""
        model, found = self.model, dict[str, list[int]]()
        for number in np.flatnonzero(model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT):
            joint = model.joint(model.actuator_trnid[number, 0])
            is_scalar = int(joint.type[0]) in (_JOINT.mjJNT_HINGE, _JOINT.mjJNT_SLIDE)
            if is_scalar and self.parts[joint.bodyid[0]] and joint.bodyid[0] != self.root:
                found.setdefault(joint.name, []).append(number)
        return found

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
                "no body is free to move, so this is not a legged robot. If it is one that is fixed to the "
                "world, write <freejoint/> as the first line of its top body"
            )
        if trunk is not None:
            check_names(f"free body of {self.path}", [trunk], [model.body(root).name for root in roots])
            return model.body(trunk).id
        on_joints = model.actuator_trnid[model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT, 0]
        driven = model.jnt_bodyid[on_joints]
        return max(roots, key=lambda root: (subtree(model, root)[driven].sum(), model.body_subtreemass[root]))

    def _ground_friction(self) -> dict[int, float]:
        """As against the file's own floor: by collision bits or, with no such floor, by having any."""
        model = self.model
        is_fixed, collides = (
            model.body_weldid[model.geom_bodyid] == 0,
            model.geom_contype | model.geom_conaffinity,
        )
        own, friction = self.parts[model.geom_bodyid], model.geom_friction[:, 0]
        for floor in np.flatnonzero(
            is_fixed & (collides > 0) & (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
        )[:1]:
            collides = (
                model.geom_contype & model.geom_conaffinity[floor]
                | model.geom_conaffinity & model.geom_contype[floor]
            )
            rank = model.geom_priority - model.geom_priority[floor]
            friction = np.select(
                [rank > 0, rank < 0], [friction, friction[floor]], np.maximum(friction, friction[floor])
            )
        found = {int(geom): float(friction[geom]) for geom in np.flatnonzero(own & (collides > 0))}
        for pair in range(model.npair):
            for geom, other in itertools.permutations((model.pair_geom1[pair], model.pair_geom2[pair])):
                if own[geom] and is_fixed[other]:
                    found[int(geom)] = float(model.pair_friction[pair, 0])
        return found

    def _stand(self) -> None:
        """Take the keyframe that is named for standing, or the first, with joints kept within limits."""
        model, qpos = self.model, self.data.qpos
        if model.nkey:
            names = [model.key(key).name.lower() for key in range(model.nkey)]
            qpos[:] = model.key_qpos[next((names.index(name) for name in _STANDING_KEYS if name in names), 0)]
        for joint in np.flatnonzero(model.jnt_limited & (model.jnt_type == _JOINT.mjJNT_HINGE)):
            qpos[model.jnt_qposadr[joint]] = np.clip(qpos[model.jnt_qposadr[joint]], *model.jnt_range[joint])
        self.pose({})


def _load(path: Path) -> tuple[mujoco.MjSpec, mujoco.MjModel]:
    if not path.is_file():
        raise InputError(f"there is no file {path}: give the robot's MJCF (.xml) or its description (.toml)")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        spec.compiler.fusestatic = spec.compiler.alignfree = False
        for kind, parts in (("body", spec.bodies), ("joint", spec.joints), ("geom", spec.geoms)):
            taken = {part.name for part in parts}
            for number, part in enumerate(parts):
                names = (f"{kind}{number}{'_' * count}" for count in itertools.count())
                part.name = part.name or next(name for name in names if name not in taken)
        return spec, spec.compile()
    except ValueError as error:
        problem = " ".join(str(error).split())
        advice = (
            ". Put that file there, or write its folder as <compiler meshdir=... texturedir=...>, "
            "relative to this one"
        )
        raise InputError(
            f"MuJoCo cannot load {path}: {problem}{advice * ('opening file' in problem)}"
        ) from None


def _is_floating(model: mujoco.MjModel, body: int) -> bool:
    """Whether it has a free joint, or two slides and a hinge that keep it in an upright plane."""
    joints: Array = np.flatnonzero(model.jnt_bodyid == body)
    kinds = sorted(model.jnt_type[joints].tolist())
    if kinds == [_JOINT.mjJNT_SLIDE, _JOINT.mjJNT_SLIDE, _JOINT.mjJNT_HINGE]:
        hinge = joints[model.jnt_type[joints] == _JOINT.mjJNT_HINGE][0]
        return model.body_parentid[body] == 0 and abs(model.jnt_axis[hinge, 2]) < 0.1
    return kinds == [_JOINT.mjJNT_FREE]
