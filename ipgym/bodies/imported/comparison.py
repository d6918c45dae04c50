"""Comparing an imported robot with its file's own model, in all that the importer means to keep.

Both are put in the same random states. Whatever depends on the frame is taken in that of the file's root.
"""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from ipgym.bodies.imported.mechanism import Mechanism
from ipgym.core.records import Array

_STATES = 2
_RELATIVE, _ABSOLUTE = 1e-4, 1e-8  # MuJoCo's principal axes of an inertia are no more exact.
_TENDON_FORCES = ("stiffness", "stiffnesspoly", "damping", "dampingpoly", "armature")

Quantities = Iterator[tuple[str, ArrayLike]]
"""Values, each after the words for it."""


class _Robot(NamedTuple):
    """The robot in one of the two models: its root's frame and inertia are those of the body `root`."""

    model: mujoco.MjModel
    root: str
    tendons: Sequence[int]
    equalities: Sequence[int]


def unintended_differences(source: Mechanism, imported: mujoco.MjModel, trunk_mass: str) -> list[str]:
    """The words for each quantity that differs. `trunk_mass` is the body that stands for the file's root."""
    if (imported.ntendon, imported.neq) != (len(source.tendons), len(source.equalities)):
        return ["the number of its tendons or equality constraints"]
    in_file = _Robot(
        _without_what_is_left_out(source), source.name_of(source.root), source.tendons, source.equalities
    )
    ours = _Robot(imported, trunk_mass, range(imported.ntendon), range(imported.neq))
    found = {}
    for seed in range(_STATES):
        pairs = zip(_quantities(source, in_file, seed), _quantities(source, ours, seed), strict=True)
        for (what, expected), (_, value) in pairs:
            if not _agree(np.asarray(expected, float), np.asarray(value, float)):
                is_number = np.size(expected) == np.size(value) == 1
                found[what] = (
                    f"{what}, from {np.sum(expected):.4g} to {np.sum(value):.4g}" if is_number else what
                )
    return list(found.values())


def _agree(expected: Array, value: Array) -> bool:
    tolerance = _ABSOLUTE + _RELATIVE * np.abs(expected).max(initial=0)
    return expected.shape == value.shape and bool((np.abs(value - expected) <= tolerance).all())


def _without_what_is_left_out(source: Mechanism) -> mujoco.MjModel:
    """The file's model without its flags, its ties to the scene, and the actuators that are not imported."""
    model = copy.copy(source.original)
    model.opt.disableflags = model.opt.enableflags = model.opt.disableactuator = 0
    for name in _TENDON_FORCES:
        getattr(model, f"tendon_{name}")[
            np.setdiff1d(np.arange(model.ntendon), source.tendons).astype(int)
        ] = 0
    imported = [actuator for ids in source.actuators.values() for actuator in ids]
    for values in (model.actuator_armature, model.actuator_damping, model.actuator_dampingpoly):
        values[~np.isin(np.arange(model.nactuator), imported)] = 0
    return model


def _quantities(source: Mechanism, robot: _Robot, seed: int) -> Quantities:
    joints = [source.model.joint(joint).name for joint in source.limb_joints(source.root)]
    data = _random_state(robot.model, joints, seed)
    yield from _links(source, robot, data)
    yield from _joints(robot, data, joints)
    yield from _constraints(robot, data)
    geoms = np.flatnonzero(source.in_robot[source.model.geom_bodyid])
    yield from _geoms(robot, data, [source.model.geom(geom).name for geom in geoms])


def _random_state(model: mujoco.MjModel, joints: Sequence[str], seed: int) -> mujoco.MjData:
    """Data with these joints displaced and moving, and all that follows from that, but for contacts."""
    data, random = mujoco.MjData(model), np.random.default_rng(seed)
    for name in joints:
        data.joint(name).qvel = random.uniform(-1, 1, len(data.joint(name).qvel))
    mujoco.mj_integratePos(model, data.qpos, data.qvel, 0.5)
    for stage in ("kinematics", "comPos", "flex", "tendon", "transmission", "makeM", "makeConstraint"):
        getattr(mujoco, f"mj_{stage}")(model, data)
    mujoco.mj_fwdVelocity(model, data)
    return data


def _in_root_frame(robot: _Robot, data: mujoco.MjData, point: Array, axes: Array) -> tuple[Array, Array]:
    """A point with a 1 after it, which sets the scale of its tolerance, and the columns of `axes`."""
    root = data.body(robot.root)
    to_root = root.xmat.reshape(3, 3).T
    return np.append(to_root @ (point - root.xpos), 1), to_root @ axes.reshape(3, -1)


def _links(source: Mechanism, robot: _Robot, data: mujoco.MjData) -> Quantities:
    for index in np.flatnonzero(source.in_robot).tolist():
        name = source.name_of(index)
        body = robot.model.body(robot.root if index == source.root else name)
        yield f"the mass of {name}", body.mass
        place, axes = _in_root_frame(robot, data, data.xipos[body.id], data.ximat[body.id])
        yield f"the place of the CoM of {name}", place * (body.mass > 0)
        yield f"the inertia of {name}", axes * body.inertia @ axes.T
        yield f"the gravity compensation of {name}", robot.model.body_gravcomp[body.id]


def _joints(robot: _Robot, data: mujoco.MjData, names: Sequence[str]) -> Quantities:
    model, momentum = robot.model, np.zeros(robot.model.nv)
    mujoco.mj_mulM(model, data, momentum, data.qvel)
    for name in names:
        joint, posed = model.joint(name), data.joint(name)
        dofs = joint.dofadr[0] + np.arange(len(posed.qvel))
        place, axis = _in_root_frame(robot, data, posed.xanchor, posed.xaxis)
        yield f"the place or the axis of {name}", np.append(place, axis)
        zero = model.qpos0[joint.qposadr[0]] * (len(dofs) == 1)
        yield f"the limits of {name}", (joint.range - zero) * joint.limited
        yield f"the friction loss of {name}", model.dof_frictionloss[dofs]
        yield f"the spring torque at {name}", data.qfrc_spring[dofs]
        yield f"the damping torque at {name}", data.qfrc_damper[dofs]
        yield f"the armature or the inertia at {name}", momentum[dofs]


def _constraints(robot: _Robot, data: mujoco.MjData) -> Quantities:
    model, is_equality = robot.model, data.efc_type == mujoco.mjtConstraint.mjCNSTR_EQUALITY
    for index in robot.tendons:
        slack = (model.tendon_range[index] - data.ten_length[index]) * model.tendon_limited[index]
        yield f"the limits of the tendon {model.tendon(index).name or index}", slack
    for index in robot.equalities:
        residual = np.linalg.norm(data.efc_pos[is_equality & (data.efc_id == index)])
        yield f"the equality constraint {model.equality(index).name or index}", np.append(residual, 1)


def _geoms(robot: _Robot, data: mujoco.MjData, names: Sequence[str]) -> Quantities:
    model, ids = robot.model, [robot.model.geom(name).id for name in names]
    collides = (model.geom_contype[ids, None] & model.geom_conaffinity[ids]) != 0
    for name, geom, partners in zip(names, ids, collides, strict=True):
        place, axes = _in_root_frame(robot, data, data.geom_xpos[geom], data.geom_xmat[geom])
        yield f"the place of the geom {name}", np.append(place, axes)
        yield f"the size of the geom {name}", model.geom_size[geom]
        yield f"what the geom {name} collides with", partners
