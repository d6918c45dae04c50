"""The robot of a policy description: its scene as written, with the description's pose and gains."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ipgym.bodies.anatomy.tree import UPRIGHT, KinematicTree
from ipgym.bodies.as_written.actuators import Drive, find_servo
from ipgym.bodies.as_written.robot import build_as_written, scene_settings, with_solver_of
from ipgym.bodies.as_written.scene import SceneSource
from ipgym.bodies.choice import RobotLike
from ipgym.bodies.digest import physics_digest
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, error_context
from ipgym.core.records import Array
from ipgym.envs.description.format import PolicyDescription


def described_robot(description: PolicyDescription, scene: RobotLike = None) -> Robot:
    """Build the robot that a description drives. Its joints are the driven ones, in order, and then the rest.

    Args:
        description: The policy's.
        scene: Overrules the description's own: an MJCF file or a robot description. A `Robot` as written
            also brings its solver settings and, unless the description states one, its timestep.
    """
    with error_context(str(description.path)):
        source = SceneSource(scene_settings(description.robot if scene is None else scene))
        _check_names(description, source)
        qpos = _default_qpos(description, source)
        angles = {name: float(qpos[source.model.joint(name).qposadr[0]]) for name in source.actuators}
        drives = _driven_joints(description, angles) | _held_joints(description, source, angles)
        if kept := [name for name, drive in drives.items() if drive.kp is None]:
            _require_own_servos(description, source, kept)
        robot = with_solver_of(scene, build_as_written(source, drives, {}, source.settings, qpos))
    return robot.with_timestep(description.timestep) if description.timestep else robot


def _is_own_scene(description: PolicyDescription, source: SceneSource) -> bool:
    """Whether a scene is the one that a description names, or has the same physics."""
    if not description.robot.is_file():
        return False
    own = scene_settings(description.robot)
    return source.path.samefile(own["model"]) or physics_digest(SceneSource(own).written) == physics_digest(
        source.written
    )


def _check_names(description: PolicyDescription, source: SceneSource) -> None:
    """Refuse a joint or a site that the scene's robot does not have."""
    model, file = source.model, source.path.name
    joints = [model.joint(joint) for joint in source.limb_joints(source.root)]
    scalars = [joint.name for joint in joints if len(joint.qpos0) == 1]
    check_names(f"joint of {file}", description.joints + description.observed_joints, scalars)
    if passive := [name for name in description.joints if name not in source.actuators]:
        raise InputError(f"{file} has no actuator on {', '.join(passive)}: give each a <motor joint=...>")
    if description.imu is not None:
        sites = [model.site(site).name for site in np.flatnonzero(source.in_robot[model.site_bodyid])]
        check_names(f"imu site of {file}", [description.imu], [name for name in sites if name])


def _default_qpos(description: PolicyDescription, source: SceneSource) -> Array:
    """The whole scene's `qpos` in the default pose, wherever that leaves the feet."""
    model, pose = source.model, description.default_pose
    if isinstance(pose, str):
        keyframes = [model.key(key).name for key in range(model.nkey)]
        check_names(f"keyframe of {source.path.name}", [pose], [name for name in keyframes if name])
        return model.key(pose).qpos.copy()
    # The root is as written, unless the file writes the robot lying down and stands it up in a keyframe.
    up_as_written, up_standing = (tree.data.xmat[source.root, 6:] for tree in (KinematicTree(model), source))
    qpos = (model.qpos0 if up_as_written @ up_standing > UPRIGHT else source.data.qpos).copy()
    names = description.joints if len(pose) == len(description.joints) else description.observed_joints
    for name, angle in (dict.fromkeys(source.actuators, 0.0) | dict(zip(names, pose, strict=True))).items():
        qpos[model.joint(name).qposadr] = angle
    return qpos


def _driven_joints(description: PolicyDescription, angles: Mapping[str, float]) -> dict[str, Drive]:
    count = len(description.joints)
    kp, kd = description.kp or (None,) * count, description.kd or (0.0,) * count
    settings = zip(
        description.action_scale, kp, kd, description.torque_limit or (math.inf,) * count, strict=True
    )
    return {
        name: Drive(angles[name], *drive) for name, drive in zip(description.joints, settings, strict=True)
    }


def _held_joints(
    description: PolicyDescription, source: SceneSource, angles: Mapping[str, float]
) -> dict[str, Drive]:
    """The drives of the actuated joints that the network leaves alone."""
    names = [name for name in source.actuators if name not in description.joints]
    if description.held is None or not names:
        return {name: Drive(angles[name]) for name in names}
    for key, gains in vars(description.held).items():
        if len(gains) not in (1, len(names)):
            raise InputError(
                f"held.{key} has {len(gains)} values for {len(names)} held joints ({', '.join(names)}): "
                f"give {len(names)}, or one number"
            )
    kp, kd = (np.broadcast_to(gains, len(names)).tolist() for gains in vars(description.held).values())
    return {name: Drive(angles[name], kp=kp[k], kv=kd[k]) for k, name in enumerate(names)}


def _require_own_servos(description: PolicyDescription, source: SceneSource, joints: Sequence[str]) -> None:
    """Refuse to drive joints that have no gains in the description with anything but its own scene's."""
    file, has_gains = source.path.name, description.kp is not None
    if motors := [name for name in joints if not find_servo(source.model, source.actuators[name])]:
        cure = "give the kp and kd that it was trained with"
        if motors[0] not in description.joints:
            cure = "the network does not drive them, so give held = { kp = ..., kd = ... }"
        raise InputError(f"{file} has motors, not position actuators, on {_some(motors)}: {cure}")
    if not _is_own_scene(description, source):
        lack = f"no held gains for {_some(joints)}" if has_gains else "no kp"
        raise InputError(
            f"it gives {lack}, so it takes the gains of its own scene, {description.robot.name}, and cannot "
            f"run on {source.path}. To run it there, write {'held' if has_gains else 'kp and kd'} into it"
        )
    if has_gains:
        source.notes.append(
            f"{description.path.name} gives no held gains, so {_some(joints)} keep the scene's "
            "position actuators"
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more joints"
