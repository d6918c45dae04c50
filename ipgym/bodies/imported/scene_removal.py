"""Deleting everything but the robot from a user's spec."""

import mujoco
import numpy as np

from ipgym.bodies.imported.source import SourceModel

_OBJ, _WRAP = mujoco.mjtObj, mujoco.mjtWrap


def remove_scene(source: SourceModel) -> None:
    """Delete the other bodies and the world's geoms, and whatever connects the robot to them.

    All lights, keyframes, sensors and actuators go too, the robot's included.
    """
    spec, model, world = source.spec, source.model, source.spec.worldbody
    robot_geoms = {model.geom(geom).name for geom in np.flatnonzero(source.in_robot[model.geom_bodyid])}
    connections = [
        *(pair for pair in spec.pairs if not {pair.geomname1, pair.geomname2} <= robot_geoms),
        *(equality for equality in spec.equalities if not _equality_in_robot(source, equality.id)),
        *(tendon for tendon in spec.tendons if not _tendon_in_robot(source, tendon.id)),
    ]
    skies = [texture for texture in spec.textures if texture.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]
    extras = [*spec.keys, *spec.sensors, *spec.actuators, *spec.lights]
    other_bodies = [body for body in world.bodies if body.name != model.body(source.root).name]
    for part in (*extras, *connections, *skies, *world.geoms, *world.sites, *world.cameras, *other_bodies):
        spec.delete(part)
    spec.nkey = 0


def _equality_in_robot(source: SourceModel, index: int) -> bool:
    """Whether an equality constraint involves only the robot."""
    model = source.model
    ends = [model.eq_obj1id[index], model.eq_obj2id[index]]
    match _OBJ(model.eq_objtype[index]):
        case _OBJ.mjOBJ_BODY:
            return bool(source.in_robot[ends].all())
        case _OBJ.mjOBJ_SITE:
            return bool(source.in_robot[model.site_bodyid[ends]].all())
    return True  # One between joints is deleted with their bodies.


def _tendon_in_robot(source: SourceModel, index: int) -> bool:
    """Whether all of a tendon's sites are on the robot."""
    model = source.model
    path = slice(model.tendon_adr[index], model.tendon_adr[index] + model.tendon_num[index])
    sites = model.wrap_objid[path][model.wrap_type[path] == _WRAP.mjWRAP_SITE]
    return bool(source.in_robot[model.site_bodyid[sites]].all())
