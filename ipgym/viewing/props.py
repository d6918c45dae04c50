"""The scene of a skill. It differs in each episode, so it is drawn from the state and not from the model."""

import mujoco
import numpy as np

from ipgym.bodies.props import Role
from ipgym.core.records import Array, Record

_COLOURS = {
    Role.GROUND: (0.66, 0.68, 0.72, 1.0),
    Role.TABLE: (0.45, 0.33, 0.24, 1.0),
    Role.BAR: (0.85, 0.2, 0.2, 1.0),
}
_CRATE, _HANDLE, _GOAL = (0.8, 0.62, 0.35, 1.0), (0.2, 0.2, 0.22, 1.0), (0.2, 0.75, 0.3, 0.7)
_GEOM = mujoco.mjtGeom


def draw_props(scene: mujoco.MjvScene, state: Record) -> None:
    for place, size, role in zip(state.blocks, state.block_sizes, state.block_roles, strict=True):
        if size.any():
            rotation = np.array([np.cos(place[3] / 2), 0, 0, np.sin(place[3] / 2)])
            _add(scene, _GEOM.mjGEOM_BOX, size, place[:3], rotation, _COLOURS[role])
    if state.crate_mass:
        _add(scene, _GEOM.mjGEOM_BOX, state.crate_size, state.crate_position, state.crate_rotation, _CRATE)
        for handle in state.handle_position:
            strut = _add(scene, _GEOM.mjGEOM_CAPSULE, np.zeros(3), handle, state.crate_rotation, _HANDLE)
            mujoco.mjv_connector(strut, _GEOM.mjGEOM_CAPSULE, 0.015, state.crate_position, handle)
    goal = state.goals[np.count_nonzero(state.errands) - 1]
    _add(scene, _GEOM.mjGEOM_SPHERE, np.full(3, 0.04), goal, np.array([1.0, 0, 0, 0]), _GOAL)


def _add(
    scene: mujoco.MjvScene,
    kind: mujoco.mjtGeom,
    size: Array,
    centre: Array,
    rotation: Array,
    colour: tuple[float, ...],
) -> mujoco.MjvGeom:
    geom, axes = scene.geoms[scene.ngeom], np.empty(9)
    scene.ngeom += 1
    mujoco.mju_quat2Mat(axes, rotation)
    mujoco.mjv_initGeom(geom, kind, size, centre, axes, np.array(colour, np.float32))
    geom.category = mujoco.mjtCatBit.mjCAT_DYNAMIC
    return geom
