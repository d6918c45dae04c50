"""The robot of a policy description: its scene as written, with the description's pose and gains."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import mujoco
import numpy as np

from ipgym.bodies.anatomy.tree import UPRIGHT, KinematicTree
from ipgym.bodies.as_written.actuators import Drive, find_servo
from ipgym.bodies.as_written.robot import build_as_written, scene_settings, with_solver_of
from ipgym.bodies.as_written.scene import SceneSource
from ipgym.bodies.choice import RobotLike
from ipgym.bodies.digest import physics_digest
from ipgym.bodies.measurements import joint_range
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, error_context
from ipgym.core.paths import MENAGERIE_PREFIX
from ipgym.core.records import Array
from ipgym.envs.description.format import PolicyDescription

_RANGE_TOLERANCE = 0.2  # rad: a PD target may lie a little beyond a limit, to press the joint against it


def described_robot(description: PolicyDescription, scene: RobotLike = None) -> Robot:
    """Build the robot that a description drives. Its joints are the driven ones, in order, and then the rest.

    Args:
        description: The policy's.
        scene: Overrules the description's own: an MJCF file or a robot description. A `Robot` as written
            also brings its solver settings and, unless the description states one, its timestep.
    """
    with error_context(str(description.path)):
        is_chosen = scene is not None and not (
            isinstance(scene, Robot) and scene.scene and scene.scene.is_implied
        )
        source = SceneSource(scene_settings(scene if is_chosen else description.robot))
        is_remote = str(description.robot).startswith(MENAGERIE_PREFIX)
        needs_own = isinstance(description.default_pose, str) or description.kp is None
        own = None if is_chosen and is_remote and not needs_own else _own_scene(description, source)
        is_own = own is source or (
            own is not None and physics_digest(own.written) == physics_digest(source.written)
        )
        _check_names(description, source)
        source.notes += _departures(description, source, own, is_own)
        qpos = _default_qpos(description, source, own or source, is_own or not own)
        angles = {name: float(qpos[source.model.joint(name).qposadr[0]]) for name in source.actuators}
        if beyond := [name for name, angle in angles.items() if _is_beyond_range(source.model, name, angle)]:
            source.notes.append(f"default_pose, which is in rad, is beyond the range of {_some(beyond)}")
        drives = _driven_joints(description, angles) | _held_joints(description, source, angles)
        if kept := [name for name, drive in drives.items() if drive.kp is None]:
            _require_own_servos(description, source, kept, is_own)
        robot = with_solver_of(scene, build_as_written(source, drives, {}, source.settings, qpos))
    return robot.with_timestep(description.timestep) if description.timestep else robot


def _own_scene(description: PolicyDescription, source: SceneSource) -> SceneSource | None:
    """The scene that a description names, which may be `source`. It need not load, if another was given."""
    try:
        settings = scene_settings(description.robot)
        return source if source.path.resolve() == Path(settings["model"]).resolve() else SceneSource(settings)
    except InputError:
        return None


def _departures(
    description: PolicyDescription, source: SceneSource, own: SceneSource | None, is_own: bool
) -> Iterator[str]:
    """A note for each way in which the scene that runs differs, for this policy, from its own."""
    file, own_file, imu = source.path.name, description.robot.name, description.imu
    if not is_own:
        yield f"the policy is run on {file}, and not on its description's own scene, {own_file}"
    if own is None and isinstance(description.default_pose, str):
        yield f"{own_file} cannot be read, so the pose is the keyframe {description.default_pose} of {file}"
    if imu and own and _site_placement(own.model, imu) != _site_placement(source.model, imu):
        yield f"the imu site {imu} is placed as in {file}, which is not where it is in {own_file}"


def _site_placement(model: mujoco.MjModel, name: str) -> tuple[object, ...] | None:
    """A site's body, and its position and orientation in that body's frame. None if there is no such site."""
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_SITE, name) < 0:
        return None
    site = model.site(name)
    return model.body(site.bodyid[0]).name, *site.pos.round(5), *site.quat.round(5)


def _check_names(description: PolicyDescription, source: SceneSource) -> None:
    """Refuse a joint or a site that the scene's robot does not have."""
    model, file = source.model, source.path.name
    check_names(f"joint of {file}", description.joints + description.observed_joints, _scalar_joints(source))
    if passive := [name for name in description.joints if name not in source.actuators]:
        raise InputError(f"{file} has no actuator on {', '.join(passive)}: give each a <motor joint=...>")
    if description.imu is not None:
        sites = [model.site(site).name for site in np.flatnonzero(source.in_robot[model.site_bodyid])]
        check_names(f"imu site of {file}", [description.imu], [name for name in sites if name])


def _default_qpos(
    description: PolicyDescription, source: SceneSource, own: SceneSource, has_same_physics: bool
) -> Array:
    """The whole scene's `qpos` in the default pose, wherever that leaves the feet.

    A keyframe is that of `own`, the policy's own scene, since its actions are offsets from it. Unless the
    two have the same physics, only its joints' angles carry over, by name.
    """
    model, pose = source.model, description.default_pose
    if isinstance(pose, str):
        keyframes = [own.model.key(key).name for key in range(own.model.nkey)]
        check_names(f"keyframe of {own.path.name}", [pose], [name for name in keyframes if name])
        keyframe = own.model.key(pose).qpos
        if has_same_physics:
            return keyframe.copy()
        shared = set(_scalar_joints(own)) & set(_scalar_joints(source))
        check_names(f"joint of {own.path.name}", description.joints, sorted(shared))
        angles = {name: keyframe[own.model.joint(name).qposadr[0]] for name in shared}
    else:
        names = description.joints if len(pose) == len(description.joints) else description.observed_joints
        angles = dict(zip(names, pose, strict=True))
    # The root is as written, unless the file writes the robot lying down and stands it up in a keyframe.
    up_as_written, up_standing = (tree.data.xmat[source.root, 6:] for tree in (KinematicTree(model), source))
    qpos = (model.qpos0 if up_as_written @ up_standing > UPRIGHT else source.data.qpos).copy()
    for name, angle in (dict.fromkeys(source.actuators, 0.0) | angles).items():
        qpos[model.joint(name).qposadr] = angle
    return qpos


def _is_beyond_range(model: mujoco.MjModel, joint: str, angle: float) -> bool:
    low, high = joint_range(model, joint)
    return not low - _RANGE_TOLERANCE <= angle <= high + _RANGE_TOLERANCE


def _scalar_joints(source: SceneSource) -> list[str]:
    """The names of the robot's hinges and slides, without those of its root."""
    joints = [source.model.joint(joint) for joint in source.limb_joints(source.root)]
    return [joint.name for joint in joints if len(joint.qpos0) == 1]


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


def _require_own_servos(
    description: PolicyDescription, source: SceneSource, joints: Sequence[str], is_own: bool
) -> None:
    """Refuse to drive joints that have no gains in the description with anything but its own scene's."""
    file, has_gains = source.path.name, description.kp is not None
    if motors := [name for name in joints if not find_servo(source.model, source.actuators[name])]:
        cure = "give the kp and kd that it was trained with"
        if motors[0] not in description.joints:
            cure = "the network does not drive them, so give held = { kp = ..., kd = ... }"
        raise InputError(f"{file} has motors, not position actuators, on {_some(motors)}: {cure}")
    if not is_own:
        lack = f"no held gains for {_some(joints)}" if has_gains else "no kp"
        raise InputError(
            f"the description has {lack}, so it uses the gains of its own scene, {description.robot.name}, "
            f"and cannot run on {source.path}: to run it there, add {'held' if has_gains else 'kp and kd'}"
        )
    if has_gains:
        source.notes.append(
            f"{description.path.name} gives no held gains, so {_some(joints)} keep the scene's "
            "position actuators"
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more joints"
