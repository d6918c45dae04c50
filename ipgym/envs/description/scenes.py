"""Moving a policy description to another scene of its robot, with the pose that it has on its own."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import cast

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.bodies.written_scene import WrittenScene
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.description.robot import described_robot

_SEES_JOINTS = ("joint_pos", "joint_vel")
_SAME_ANGLE = 1e-6  # rad


def on_scene(description: PolicyDescription, scene: Path | None) -> PolicyDescription:
    """The description for another scene, or for its own. It refuses one in which it could not run."""
    robot = described_robot(description, scene)
    written = cast(WrittenScene, robot.scene)
    path = written.path if written.settings.keys() == {"model"} else (scene or description.robot).absolute()
    return with_pose(dataclasses.replace(description, robot=path), default_angles(robot), written.written)


def default_angles(robot: Robot) -> dict[str, float]:
    """The nominal angle of every actuated joint, in rad."""
    return dict(zip(robot.joint_names, robot.nominal_pose.tolist(), strict=True)) | dict(robot.held)


def with_pose(
    description: PolicyDescription, angles: Mapping[str, float], model: mujoco.MjModel
) -> PolicyDescription:
    """The description with these default angles, in the plainest form that says them on this model.

    A list of the driven joints' angles leaves the others at zero. If that will not do, a keyframe may. Else
    the list covers all the joints, which are then `observed_joints` that the terms' `index` leaves out.
    """
    description = _without_unseen_joints(description)
    driven, seen = description.joints, description.observed_joints
    keyframes = _keyframes_with(angles, model)
    if description.default_pose in keyframes:
        return description
    if not any(angle for name, angle in angles.items() if name not in driven):
        return dataclasses.replace(description, default_pose=tuple(angles[name] for name in driven))
    if keyframes:
        return dataclasses.replace(description, default_pose=keyframes[0])
    observed = (*seen, *(name for name in angles if name not in seen))
    terms = tuple(
        dataclasses.replace(term, index=tuple(range(len(seen))))
        if term.name in _SEES_JOINTS and not term.index and observed != seen
        else term
        for term in description.observations
    )
    pose = tuple(angles.get(name, 0.0) for name in observed)
    return dataclasses.replace(description, observed_joints=observed, default_pose=pose, observations=terms)


def _keyframes_with(angles: Mapping[str, float], model: mujoco.MjModel) -> list[str]:
    """The names of the keyframes in which these joints have these angles."""
    errors = model.key_qpos[:, [model.joint(name).qposadr[0] for name in angles]] - list(angles.values())
    keys = np.flatnonzero(np.abs(errors).max(axis=1) <= _SAME_ANGLE)
    return [name for key in keys if (name := model.key(key).name)]


def _without_unseen_joints(description: PolicyDescription) -> PolicyDescription:
    """Drop the `observed_joints` after the driven ones, if every term's `index` picks just those."""
    driven, terms = description.joints, description.observations
    picks = {term.index for term in terms if term.name in _SEES_JOINTS}
    if picks != {tuple(range(len(driven)))} or description.observed_joints[: len(driven)] != driven:
        return description
    plain = (dataclasses.replace(term, index=None) if term.name in _SEES_JOINTS else term for term in terms)
    return dataclasses.replace(description, observed_joints=driven, observations=tuple(plain))
