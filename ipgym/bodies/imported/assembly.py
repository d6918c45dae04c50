"""Importing a robot: cutting it out of its file, and giving it a built-in robot's root and actuators."""

import dataclasses
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ipgym.bodies.imported.changes import intended_changes
from ipgym.bodies.imported.comparison import unintended_differences
from ipgym.bodies.imported.completion import complete_description
from ipgym.bodies.imported.description import Description, read_description
from ipgym.bodies.imported.floor import neutral_contact
from ipgym.bodies.imported.legs import foot_geoms, yaw_rotation
from ipgym.bodies.imported.mechanism import Mechanism
from ipgym.bodies.imported.scene_removal import remove_scene
from ipgym.bodies.imported.source import SourceModel
from ipgym.bodies.imported.transmission import gear_of
from ipgym.bodies.legs import Leg
from ipgym.bodies.robot import Robot, build_robot
from ipgym.bodies.scene import copy_solver
from ipgym.bodies.shapes import centre_of_mass

_TRUNK_MASS_BODY = "ipgym/trunk_mass"
_INERTIAL_FIELDS = ("mass", "inertia", "ipos", "iquat", "explicitinertial")
_DIFFERENCES_SHOWN = 3
_BYTES_PER_DOF = 2**15  # of MuJoCo's memory arena
_NO, _YES = mujoco.mjtLimited.mjLIMITED_FALSE, mujoco.mjtLimited.mjLIMITED_TRUE
_SLIDE, _HINGE = mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE
_PLANAR_JOINTS = ((_SLIDE, (1, 0, 0)), (_SLIDE, (0, 0, 1)), (_HINGE, (0, 1, 0)))


def import_robot(choice: str | os.PathLike[str] | Mapping[str, Any]) -> Robot:
    """Build the robot of an MJCF or URDF file, or of a description given as a TOML file or a dict.

    The result is compared with the file's own model. Each difference is in its `changes`, or is an error.
    """
    given = read_description(choice)
    source = Mechanism(given)
    description, kind, legs = complete_description(source, given)
    parts = description | {
        "kind": kind,
        "legs": [vars(leg) for leg in legs],
        "passive": source.passive_pose(),
    }
    try:
        robot = build_robot(functools.partial(_fitted_spec, description), parts)
    except ValueError as error:
        raise source.error(f"the robot cannot be taken out of its scene: {error}") from None
    if description["solver"] == "file":
        copy_solver(source.model, robot.model)
    robot.model.opt.timestep = description["timestep"]
    if differences := unintended_differences(source, robot.model, _TRUNK_MASS_BODY):
        raise source.error(
            f"importing it would change {'; '.join(differences[:_DIFFERENCES_SHOWN])}. This is a limit of "
            "ipgym's importer: --protocol push-v2 and --as-written run the file as it is"
        )
    changes = tuple(intended_changes(source, description, robot))
    return dataclasses.replace(robot, description=description, changes=changes)


def _fitted_spec(description: Description) -> mujoco.MjSpec:
    """A fresh spec of the robot alone, from a complete description. Pickled robots name this function."""
    source = Mechanism(description)
    actuators = description["joints"] | description["held"]
    source.set_angles({name: settings["nominal"] for name, settings in actuators.items()})
    _freeze_inertia(source)
    _move_armature_to_joints(source)
    _collide_with_ground(source)
    _keep_foot_contacts(source, description["legs"])
    remove_scene(source)
    _centre_trunk(source, description["legs"], description["heading"])
    source.spec.memory = _BYTES_PER_DOF * source.model.nv
    for name, settings in actuators.items():
        _add_position_actuator(source.spec, name, settings)
    return source.spec


def _add_position_actuator(spec: mujoco.MjSpec, joint: str, settings: Mapping[str, float]) -> None:
    """Add a PD position actuator with these gains and this torque limit."""
    spec.joint(joint).actfrclimited = _NO  # The actuator's force range replaces it.
    actuator = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    # A new actuator inherits the file's defaults, so they are overwritten.
    actuator.dyntype, actuator.gear[0], actuator.delay = mujoco.mjtDyn.mjDYN_NONE, 1, 0
    actuator.armature = actuator.damping[:] = 0
    actuator.ctrllimited, actuator.actlimited, actuator.forcelimited = _NO, _NO, _YES
    actuator.forcerange = (-settings["torque_limit"], settings["torque_limit"])
    actuator.set_to_position(kp=settings["kp"], kv=settings["kv"])


def _freeze_inertia(source: SourceModel) -> None:
    """Write each body's compiled inertia into the spec, so that it no longer depends on the scene."""
    for compiler in (part.compiler for part in (source.spec, *source.spec.bodies)):
        compiler.inertiafromgeom, compiler.settotalmass = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO, -1
        compiler.boundmass = compiler.boundinertia = 0
    for body_id in np.flatnonzero(source.in_robot):
        compiled = source.model.body(body_id)
        body = source.spec.body(compiled.name)
        body.mass, body.inertia, body.fullinertia[0] = compiled.mass[0], compiled.inertia, np.nan
        body.ipos, body.iquat, body.explicitinertial = compiled.ipos, compiled.iquat, True
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def _move_armature_to_joints(source: SourceModel) -> None:
    """Give each joint the armature and the damping of the actuators that are about to be replaced."""
    model = source.model
    for actuator in (actuator for ids in source.actuators.values() for actuator in ids):
        joint = source.spec.joint(model.joint(source.joint_actuators[actuator]).name)
        gear_squared = gear_of(model, actuator) ** 2
        joint.armature += gear_squared * model.actuator_armature[actuator]
        joint.damping += (
            gear_squared * np.r_[model.actuator_damping[actuator], model.actuator_dampingpoly[actuator]]
        )


def _collide_with_ground(source: SourceModel) -> None:
    """Shift the file's collision bits up by one, since bit 0 is the ground's, and set ground frictions."""
    for geom in source.spec.geoms:
        geom_id = source.model.geom(geom.name).id
        geom.contype, geom.conaffinity = np.array([geom.contype, geom.conaffinity], np.int32) << 1
        geom.conaffinity |= geom_id in source.friction
        geom.friction[0] = source.friction.get(geom_id, geom.friction[0])
        geom.gap = 0  # Contacts within it have no force, but the ground's sensors would count them.


def _keep_foot_contacts(source: SourceModel, legs: Sequence[Description]) -> None:
    """Let a foot's geom overrule our ground, if their mix would lose the grip that it has in the file."""
    for leg in legs:
        for index in foot_geoms(source, Leg(**leg, phase=0.0)):
            geom, wanted = source.spec.geom(source.model.geom(index).name), source.contacts[index]
            mixed = neutral_contact(source.model, index)
            if geom.priority < 0 or (mixed.condim, mixed.grip[2:]) != (wanted.condim, wanted.grip[2:]):
                sliding, _, torsional, rolling, _ = wanted.friction
                geom.priority, geom.condim = max(geom.priority, 1), wanted.condim
                geom.friction, geom.margin = (sliding, torsional, rolling), wanted.margin
                geom.solref, geom.solimp = wanted.solref, wanted.solimp


def _centre_trunk(source: SourceModel, legs: Sequence[Description], heading: float) -> None:
    """Move the root body's frame to between the hips, upright and facing x, without moving what it carries.

    Its mass goes to a new child body. That frees its own CoM, where pushes act, to be that of the upper body.
    """
    model, data, to_heading = source.model, source.data, yaw_rotation(-heading)
    hips = [model.joint(leg["hip"][0]) for leg in legs]
    hip_centre = np.mean([data.xanchor[hip.id] for hip in hips], axis=0)
    upper_body = source.in_robot & ~source.in_subtree[[hip.bodyid[0] for hip in hips]].any(axis=0)
    trunk, posed = source.spec.body(source.name_of(source.root)), data.body(source.root)

    inertial = {name: getattr(trunk, name) for name in _INERTIAL_FIELDS}
    trunk.add_body(name=_TRUNK_MASS_BODY, gravcomp=trunk.gravcomp, **inertial)
    for equality in source.spec.equalities:  # Their anchors are in the frame that the new body keeps.
        for end in ("name1", "name2"):
            if equality.objtype == mujoco.mjtObj.mjOBJ_BODY and getattr(equality, end) == trunk.name:
                setattr(equality, end, _TRUNK_MASS_BODY)
    trunk.mass, trunk.inertia = 0, (0, 0, 0)
    trunk.ipos = to_heading.apply(centre_of_mass(model, data, upper_body) - hip_centre)

    children = (*trunk.bodies, *trunk.geoms, *trunk.sites, *trunk.cameras, *trunk.frames)
    unframed = [child for child in children if child.frame is None]
    quat = (to_heading * Rotation.from_quat(posed.xquat, scalar_first=True)).as_quat(scalar_first=True)
    frame = trunk.add_frame(pos=to_heading.apply(posed.xpos - hip_centre), quat=quat)
    for child in unframed:
        child.set_frame(frame)
    trunk.set_frame(source.spec.worldbody.add_frame())
    trunk.pos, trunk.quat, trunk.alt.type = (0, 0, 0), (1, 0, 0, 0), mujoco.mjtOrientation.mjORIENTATION_QUAT
    _replace_root_joints(source, trunk)


def _replace_root_joints(source: SourceModel, trunk: mujoco.MjsBody) -> None:
    """Give the trunk a built-in robot's root joints: one free joint, or two slides and a hinge."""
    for joint in trunk.joints:
        source.spec.delete(joint)
    if source.is_planar:
        for kind, axis in _PLANAR_JOINTS:
            joint = trunk.add_joint(type=kind, axis=axis, pos=(0, 0, 0), ref=0, limited=_NO)
            joint.armature = joint.frictionloss = joint.damping[:] = joint.stiffness[:] = 0
    else:
        trunk.add_freejoint(align=False)
