"""A lighter model of a robot: the joints that no action moves are welded in the pose that they hold."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ipgym.bodies.measurements import read_only
from ipgym.bodies.robot import Robot, recompile
from ipgym.bodies.scene import copy_solver
from ipgym.bodies.written_scene import WrittenScene
from ipgym.core.records import Array

_JOINT_ARRAYS = ("joint_limits", "torque_limits", "nominal_pose", "action_range", "kp", "kv")
_ON_JOINTS = (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
_READ_BY_SENSORS = (mujoco.mjtObj.mjOBJ_JOINT, mujoco.mjtObj.mjOBJ_ACTUATOR)

_Poses = Mapping[str, tuple[Array, Array]]
"""For each body to weld, its position and its quaternion in its parent's frame."""


def weld_held_joints(robot: Robot, driven: Collection[str]) -> Robot:
    """The robot without its other actuated joints. A joint of a leg, a tendon or an equality stays."""
    model, data = robot.model, robot.posed(robot.nominal_pose)
    held = {*robot.joint_names, *robot.held} - {*driven, *(name for leg in robot.legs for name in leg.joints)}
    held -= {model.joint(joint).name for joint in _coupled_joints(model)}
    poses, welded = {}, set[str]()
    for body in map(model.body, range(model.nbody)):
        joints = {model.joint(joint).name for joint in np.flatnonzero(model.jnt_bodyid == body.id)}
        if joints and joints <= held:
            poses[body.name] = _pose_in_parent(data, body.id, body.parentid[0])
            welded |= joints
    if not welded:
        return robot
    new_spec = functools.partial(_welded_spec, robot.new_spec, poses)
    if robot.scene:
        copy_solver(model, light := new_spec().compile())
    else:
        light = recompile(robot, new_spec(), terrain=robot.terrain.landscape() if robot.terrain else None)
    kept = [index for index, name in enumerate(robot.joint_names) if name not in welded]
    return dataclasses.replace(
        robot,
        model=light,
        new_spec=new_spec,
        joint_names=tuple(robot.joint_names[index] for index in kept),
        held={name: angle for name, angle in robot.held.items() if name not in welded},
        scene=robot.scene and _without_joints(robot.scene, model, welded),
        **{name: read_only(getattr(robot, name)[kept]) for name in _JOINT_ARRAYS},  # type: ignore[arg-type]
    )


def _coupled_joints(model: mujoco.MjModel) -> set[int]:
    is_gear = model.eq_type == mujoco.mjtEq.mjEQ_JOINT.value
    in_tendons = model.wrap_objid[model.wrap_type == mujoco.mjtWrap.mjWRAP_JOINT.value]
    return {*model.eq_obj1id[is_gear], *model.eq_obj2id[is_gear], *in_tendons} - {-1}


def _pose_in_parent(data: mujoco.MjData, body: int, parent: int) -> tuple[Array, Array]:
    own, to_parent = (Rotation.from_quat(data.xquat[each], scalar_first=True) for each in (body, parent))
    to_parent = to_parent.inv()
    return to_parent.apply(data.xpos[body] - data.xpos[parent]), (to_parent * own).as_quat(scalar_first=True)


def _welded_spec(new_spec: Callable[[], mujoco.MjSpec], poses: _Poses) -> mujoco.MjSpec:
    """A fresh spec in which these bodies have no joints. Pickled robots name this function."""
    spec = new_spec()
    joints = [joint for name in poses for joint in spec.body(name).joints]
    names = {joint.name for joint in joints}
    actuators = [each for each in spec.actuators if each.trntype in _ON_JOINTS and each.target in names]
    names |= {actuator.name for actuator in actuators}
    sensors = [each for each in spec.sensors if each.objtype in _READ_BY_SENSORS and each.objname in names]
    for part in (*spec.keys, *sensors, *actuators, *joints):
        spec.delete(part)
    for name, (position, quaternion) in poses.items():
        body = spec.body(name)
        body.set_frame(body.parent.add_frame())
        body.pos, body.quat, body.alt.type = position, quaternion, mujoco.mjtOrientation.mjORIENTATION_QUAT
    return spec


def _without_joints(scene: WrittenScene, model: mujoco.MjModel, names: Collection[str]) -> WrittenScene:
    """The scene's poses and controls without these joints of `model`, which each have one value."""
    joints = [model.joint(name).id for name in names]
    on_joints = np.isin(model.actuator_trntype, [kind.value for kind in _ON_JOINTS])
    is_gone = np.repeat(on_joints & np.isin(model.actuator_trnid[:, 0], joints), model.actuator_ctrlnum)
    return dataclasses.replace(
        scene,
        start_qpos=np.delete(scene.start_qpos, model.jnt_qposadr[joints]),
        upright_qpos=np.delete(scene.upright_qpos, model.jnt_qposadr[joints]),
        root_velocities=np.ascontiguousarray(np.delete(scene.root_velocities, model.jnt_dofadr[joints], 1)),
        controls={
            name: (index - int(is_gone[:index].sum()), per_rad)
            for name, (index, per_rad) in scene.controls.items()
            if name not in names
        },
    )
