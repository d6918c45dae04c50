"""The props of the humanoid's skills: blocks, the crate and the goal.

They differ in each episode, so they are drawn from the state record and not from the MuJoCo model.
"""

from typing import TypeAlias

import mujoco
import numpy as np

from ipgym.bodies.props import BlockRole
from ipgym.core.records import Array, Record

Rgba: TypeAlias = tuple[float, float, float, float]

_BLOCK_COLOURS = {
    BlockRole.GROUND: (0.66, 0.68, 0.72, 1.0),
    BlockRole.TABLE: (0.45, 0.33, 0.24, 1.0),
    BlockRole.BAR: (0.85, 0.2, 0.2, 1.0),
}
_CRATE, _HANDLE, _GOAL = (0.8, 0.62, 0.35, 1.0), (0.2, 0.2, 0.22, 1.0), (0.2, 0.75, 0.3, 0.7)
_BOX, _CAPSULE = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CAPSULE
_NO_ROTATION = np.array([1.0, 0, 0, 0])


def draw_props(scene: mujoco.MjvScene, state: Record) -> None:
    """Add a skill's blocks, its crate with the handles, and its final goal to a scene."""
    for pose, half_size, role in zip(state.blocks, state.block_sizes, state.block_roles, strict=True):
        if half_size.any():  # An unused block has no size.
            position, yaw = pose[:3], pose[3]
            quaternion = np.array([np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])
            add_geom(scene, _BOX, half_size, position, _BLOCK_COLOURS[role], quaternion)
    if state.crate_mass:
        add_geom(scene, _BOX, state.crate_size, state.crate_position, _CRATE, state.crate_rotation)
        for handle in state.handle_position:
            strut = add_geom(scene, _CAPSULE, np.zeros(3), handle, _HANDLE)
            mujoco.mjv_connector(strut, _CAPSULE, 0.015, state.crate_position, handle)
    goal = state.goals[np.count_nonzero(state.errands) - 1]
    add_geom(scene, mujoco.mjtGeom.mjGEOM_SPHERE, np.full(3, 0.04), goal, _GOAL)


def add_geom(
    scene: mujoco.MjvScene, kind: int, size: Array, centre: Array, colour: Rgba, quat: Array = _NO_ROTATION
) -> mujoco.MjvGeom:
    """Append a geom that casts a shadow to a scene, and return it. `kind` is a `mjtGeom`."""
    geom, rotation = scene.geoms[scene.ngeom], np.empty(9)
    scene.ngeom += 1
    mujoco.mju_quat2Mat(rotation, quat)
    mujoco.mjv_initGeom(geom, kind, size, centre, rotation, np.array(colour, np.float32))
    geom.category = mujoco.mjtCatBit.mjCAT_DYNAMIC
    return geom
