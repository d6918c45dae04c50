"""Deleting all of a user's file but the robot."""

import mujoco
import numpy as np

from ipgym.bodies.imported.source import Source

_OBJ, _WRAP = mujoco.mjtObj, mujoco.mjtWrap


def remove_scene(source: Source) -> None:
    """Also delete what ties the robot to the scene, and its lights, keyframes, sensors and actuators."""
    spec, model, world = source.spec, source.model, source.spec.worldbody
    own = {model.geom(geom).name for geom in np.flatnonzero(source.parts[model.geom_bodyid])}
    ties = [
        *(pair for pair in spec.pairs if not {pair.geomname1, pair.geomname2} <= own),
        *(tie for tie in spec.equalities if not _is_own_equality(source, tie.id)),
        *(tendon for tendon in spec.tendons if not _is_own_tendon(source, tendon.id)),
    ]
    skies = [texture for texture in spec.textures if texture.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]
    fittings = [*spec.keys, *spec.sensors, *spec.actuators, *spec.lights]
    for part in (*fittings, *ties, *skies, *world.geoms, *world.sites, *world.cameras):
        spec.delete(part)
    for body in world.bodies:
        if body.name != model.body(source.root).name:
            spec.delete(body)
    spec.nkey = 0


def _is_own_equality(source: Source, number: int) -> bool:
    model = source.model
    ends = [model.eq_obj1id[number], model.eq_obj2id[number]]
    match _OBJ(model.eq_objtype[number]):
        case _OBJ.mjOBJ_BODY:
            return bool(source.parts[ends].all())
        case _OBJ.mjOBJ_SITE:
            return bool(source.parts[model.site_bodyid[ends]].all())
    return True  # One between joints goes when their bodies do.


def _is_own_tendon(source: Source, number: int) -> bool:
    model = source.model
    path = slice(model.tendon_adr[number], model.tendon_adr[number] + model.tendon_num[number])
    sites = model.wrap_objid[path][model.wrap_type[path] == _WRAP.mjWRAP_SITE]
    return bool(source.parts[model.site_bodyid[sites]].all())
