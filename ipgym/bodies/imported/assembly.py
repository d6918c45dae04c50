"""Taking a user's robot out of its file, and fitting it out as the built-in bodies are."""

import dataclasses
import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ipgym.bodies.anatomy.legs import turning
from ipgym.bodies.imported.description import read_description
from ipgym.bodies.imported.scenery import remove_scene
from ipgym.bodies.imported.source import Source
from ipgym.bodies.imported.survey import survey
from ipgym.bodies.robot import Robot, build_robot
from ipgym.bodies.scene import copy_solver
from ipgym.bodies.shapes import centre_of_mass, subtree

_TRUNK_MASS = "ipgym/trunk_mass"
_BYTES_PER_DOF = 2**15  # of MuJoCo's arena
_NO, _YES = mujoco.mjtLimited.mjLIMITED_FALSE, mujoco.mjtLimited.mjLIMITED_TRUE
_SLIDE, _HINGE = mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE
_PLANAR_JOINTS = ((_SLIDE, (1, 0, 0)), (_SLIDE, (0, 0, 1)), (_HINGE, (0, 1, 0)))


def import_robot(choice: str | os.PathLike[str] | Mapping[str, Any]) -> Robot:
    """The robot of an MJCF file, or of a description as a TOML file or a dict."""
    given = read_description(choice)
    source = Source(Path(given["model"]), given.get("trunk"))
    description, kind, legs = survey(source, given)
    parts = description | {"kind": kind, "legs": [vars(leg) for leg in legs]}
    try:
        robot = build_robot(functools.partial(_fitted_spec, description), parts)
    except ValueError as error:
        raise source.error(f"the robot cannot be taken out of its scene: {error}") from None
    if description["solver"] == "file":
        copy_solver(source.model, robot.model)
    robot.model.opt.timestep = description["timestep"]
    return dataclasses.replace(robot, description=description)


def _fitted_spec(description: Mapping[str, Any]) -> mujoco.MjSpec:
    source = Source(Path(description["model"]), description["trunk"])
    servos = description["joints"] | description["held"]
    source.pose({name: servo["nominal"] for name, servo in servos.items()})
    _freeze_inertia(source)
    _move_rotors(source)
    _collide_with_ground(source)
    remove_scene(source)
    _centre_trunk(source, description["legs"], description["heading"])

    spec = source.spec
    spec.memory = _BYTES_PER_DOF * source.model.nv
    for name, servo in servos.items():
        _add_servo(spec, name, servo)
    return spec


def _add_servo(spec: mujoco.MjSpec, joint: str, servo: Mapping[str, float]) -> None:
    spec.joint(joint).actfrclimited = _NO  # The actuator has that limit now.
    actuator = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    # It has the file's defaults so far.
    actuator.dyntype, actuator.gear[0], actuator.delay = mujoco.mjtDyn.mjDYN_NONE, 1, 0
    actuator.armature = actuator.damping[:] = 0
    actuator.ctrllimited, actuator.actlimited, actuator.forcelimited = _NO, _NO, _YES
    actuator.forcerange = (-servo["torque_limit"], servo["torque_limit"])
    actuator.set_to_position(kp=servo["kp"], kv=servo["kv"])


def _freeze_inertia(source: Source) -> None:
    """Write down the masses as they were compiled, so that they do not depend on the rest of the scene."""
    compiler = source.spec.compiler
    compiler.inertiafromgeom, compiler.settotalmass = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_AUTO, -1
    compiler.boundmass = compiler.boundinertia = 0
    for part in np.flatnonzero(source.parts):
        compiled = source.model.body(part)
        body = source.spec.body(compiled.name)
        body.mass, body.inertia, body.fullinertia[0] = compiled.mass[0], compiled.inertia, np.nan
        body.ipos, body.iquat, body.explicitinertial = compiled.ipos, compiled.iquat, True
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def _move_rotors(source: Source) -> None:
    """Give each joint the armature and the damping of the actuators that are about to be replaced."""
    model = source.model
    for name, numbers in source.actuators.items():
        joint, squares = source.spec.joint(name), model.actuator_gear[numbers, 0] ** 2
        joint.armature += squares @ model.actuator_armature[numbers]
        joint.damping[0] += squares @ model.actuator_damping[numbers]


def _collide_with_ground(source: Source) -> None:
    """Move the file's collision bits up by one, since the first is the ground's."""
    for geom in source.spec.geoms:
        number = source.model.geom(geom.name).id
        geom.contype = (geom.contype & 2**30 - 1) << 1
        geom.conaffinity = (geom.conaffinity & 2**30 - 1) << 1 | (number in source.friction)
        geom.friction[0] = source.friction.get(number, geom.friction[0])


def _centre_trunk(source: Source, legs: Sequence[Mapping[str, Any]], heading: float) -> None:
    """Move the frame of the root body to between the hips, upright and facing x. The body itself stays.

    Its mass goes to a new child, so that the point where pushes act can be the centre of all but the legs.
    """
    model, data, facing = source.model, source.data, turning(-heading)
    hips = [model.joint(leg["hip"][0]) for leg in legs]
    middle = np.mean([data.xanchor[hip.id] for hip in hips], axis=0)
    upper = source.parts & ~np.any([subtree(model, hip.bodyid[0]) for hip in hips], axis=0)
    trunk, posed = source.spec.body(model.body(source.root).name), data.body(source.root)

    inertial = {
        name: getattr(trunk, name) for name in ("mass", "inertia", "ipos", "iquat", "explicitinertial")
    }
    trunk.add_body(name=_TRUNK_MASS, gravcomp=trunk.gravcomp, **inertial)
    trunk.mass, trunk.inertia = 0, (0, 0, 0)
    trunk.ipos = facing.apply(centre_of_mass(model, data, upper) - middle)

    loose = [
        part
        for kind in ("bodies", "geoms", "sites", "cameras", "frames")
        for part in getattr(trunk, kind)
        if part.frame is None
    ]
    attitude = facing * Rotation.from_quat(posed.xquat, scalar_first=True)
    frame = trunk.add_frame(pos=facing.apply(posed.xpos - middle), quat=attitude.as_quat(scalar_first=True))
    for part in loose:
        part.set_frame(frame)
    trunk.set_frame(source.spec.worldbody.add_frame())
    trunk.pos, trunk.quat, trunk.alt.type = (0, 0, 0), (1, 0, 0, 0), mujoco.mjtOrientation.mjORIENTATION_QUAT
    _free(source, trunk)


def _free(source: Source, trunk: mujoco.MjsBody) -> None:
    """Give the trunk the joints of a built-in body's."""
    for joint in trunk.joints:
        source.spec.delete(joint)
    if source.is_planar:
        for kind, axis in _PLANAR_JOINTS:
            joint = trunk.add_joint(type=kind, axis=axis, pos=(0, 0, 0), ref=0, limited=_NO)
            joint.armature = joint.frictionloss = joint.damping[:] = joint.stiffness[:] = 0
    else:
        trunk.add_freejoint(align=False)
