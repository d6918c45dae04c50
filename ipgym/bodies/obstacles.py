"""Adding boxes that collide as the floor does, to our own scene or to one as written."""

from collections.abc import Callable

import mujoco
import numpy as np

from ipgym.bodies.imported.floor import find_floor
from ipgym.bodies.robot import Robot, recompile
from ipgym.bodies.scene import SCENE_PREFIX, copy_solver
from ipgym.core.errors import InputError
from ipgym.core.records import Array

_CONTACT_FIELDS = ("solref", "solimp", "margin", "gap", "friction", "adhesion")
_GEOM_FIELDS = (*_CONTACT_FIELDS, "contype", "conaffinity", "condim", "priority")
_PARKED = 1000.0  # m under the floor


def level_floor(robot: Robot) -> int:
    """The id of the floor's geom. A robot on uneven ground is refused."""
    if robot.terrain:
        raise InputError("it needs level ground: leave out the terrain")
    model, data = robot.model, robot.posed(robot.nominal_pose)
    floor = find_floor(model, data)
    is_flat = mujoco.mjtGeom(model.geom_type[floor]) in (
        mujoco.mjtGeom.mjGEOM_PLANE,
        mujoco.mjtGeom.mjGEOM_BOX,
    )
    if not is_flat or np.abs(data.geom_xmat[floor, 6:]).max() < 1 - 1e-9:
        raise InputError("it needs level ground, and the floor of this scene is not a level plane or box")
    return floor


def compile_with_objects(robot: Robot, add_objects: Callable[[mujoco.MjSpec], None]) -> mujoco.MjModel:
    """The robot's model, with whatever `add_objects` adds to the spec of its whole scene."""
    spec = robot.spec_as_driven()
    if robot.scene is None:
        return recompile(robot, spec, add_props=add_objects)
    add_objects(spec)
    model = spec.compile()
    copy_solver(robot.model, model)
    return model


def add_obstacle(spec: mujoco.MjSpec, robot: Robot, name: str, half_size: Array) -> None:
    """Add a box to the ground, far under it, with the floor's contact parameters and contact pairs."""
    model, floor = robot.model, level_floor(robot)
    body = spec.bodies[model.geom_bodyid[floor]] if robot.scene else spec.body(f"{SCENE_PREFIX}ground")
    box, plain = body.add_geom(name=name), mujoco.MjSpec().worldbody.add_geom()
    for field in ("fromto", "meshname", "material", "surfacevel", "group"):  # not the file's defaults
        setattr(box, field, getattr(plain, field))
    down = -robot.posed(robot.nominal_pose).xmat[model.geom_bodyid[floor], 6:]
    box.type, box.size, box.pos, box.density = mujoco.mjtGeom.mjGEOM_BOX, half_size, _PARKED * down, 0
    for field in _GEOM_FIELDS:
        setattr(box, field, getattr(model, f"geom_{field}")[floor])
    for index, geoms in enumerate(zip(model.pair_geom1, model.pair_geom2, strict=True)):
        if floor in geoms:
            pair = spec.add_pair(geomname1=name, geomname2=model.geom(sum(geoms) - floor).name)
            pair.condim = model.pair_dim[index]
            for field in (*_CONTACT_FIELDS, "solreffriction"):
                setattr(pair, field, getattr(model, f"pair_{field}")[index])
