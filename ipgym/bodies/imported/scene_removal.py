"""Deleting everything but the robot from a user's spec."""

import mujoco
import numpy as np

from ipgym.bodies.imported.mechanism import Mechanism


def remove_scene(source: Mechanism) -> None:
    """Delete the other bodies and the world's geoms, and whatever connects the robot to them.

    All lights, keyframes, sensors and actuators go too, the robot's included.
    """
    spec, model, world = source.spec, source.model, source.spec.worldbody
    robot_geoms = {model.geom(geom).name for geom in np.flatnonzero(source.in_robot[model.geom_bodyid])}
    connections = [
        *(pair for pair in spec.pairs if not {pair.geomname1, pair.geomname2} <= robot_geoms),
        *(equality for index, equality in enumerate(spec.equalities) if index not in source.equalities),
        *(tendon for index, tendon in enumerate(spec.tendons) if index not in source.tendons),
    ]
    skies = [texture for texture in spec.textures if texture.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX]
    extras = [*spec.keys, *spec.sensors, *spec.actuators, *spec.lights]
    other_bodies = [body for body in world.bodies if body.name != model.body(source.root).name]
    for part in (*extras, *connections, *skies, *world.geoms, *world.sites, *world.cameras, *other_bodies):
        spec.delete(part)
    spec.nkey = 0
