"""Where a robot starts in its own scene, and where its trunk's frame lies in its root body."""

import math
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from ipgym.bodies.as_written.scene import SceneSource
from ipgym.bodies.imported.legs import foot_geoms, yaw_rotation
from ipgym.bodies.legs import Leg
from ipgym.bodies.shapes import hull_spheres
from ipgym.core.records import Array

_LOWEST_POINTS = 32  # of each foot: under these, the floor's height is measured
_SINKING = 1e-4  # m: the feet start this far in the floor, so that they are in contact


def place_robot(source: SceneSource, legs: Sequence[Leg], heading: float) -> dict[str, Any]:
    """Stand the robot on the floor in its present pose. Returns the fields of `WrittenScene` that say where.

    `heading` is the yaw of the robot's front, in degrees.
    """
    data, root = source.data, source.root
    velocities = _root_velocities(source)
    _translate(source, velocities, np.array([0, 0, _depth_of_feet(source, legs) - _SINKING]))
    start_qpos, rotation = data.qpos.copy(), Rotation.from_quat(data.xquat[root], scalar_first=True)
    hip_centre = np.mean([data.joint(leg.hip[0]).xanchor for leg in legs], axis=0)
    trunk_offset = rotation.inv().apply(hip_centre - data.xpos[root])

    _translate(source, velocities, -hip_centre)
    upright_qpos = data.qpos.copy()
    if not source.is_planar:
        address, upright = (
            source.model.joint(source.model.body_jntadr[root]).qposadr[0],
            yaw_rotation(-heading) * rotation,
        )
        upright_qpos[address : address + 7] = (
            *-upright.apply(trunk_offset),
            *upright.as_quat(scalar_first=True),
        )
    elif heading % 360:
        raise source.error("a planar robot that runs as written must face along x")
    return {
        "floor_height": source.floor.height,
        "start_qpos": start_qpos,
        "start_heading": math.radians(heading),
        "root_velocities": velocities[:2],
        "upright_qpos": upright_qpos,
        "trunk_offset": trunk_offset,
        "trunk_rotation": (rotation.inv() * yaw_rotation(heading)).as_quat(scalar_first=True),
    }


def _depth_of_feet(source: SceneSource, legs: Sequence[Leg]) -> float:
    """How far the deepest point of the feet is under the floor, in m. It is negative above the floor."""
    depths = []
    for leg in legs:
        centres, radii = hull_spheres(source.model, source.data, foot_geoms(source, leg))
        heights = centres[:, 2] - radii
        depths += [
            source.floor.height_under(centres[k]) - heights[k] for k in heights.argsort()[:_LOWEST_POINTS]
        ]
    return max(depths)


def _root_velocities(source: SceneSource) -> Array:
    """The three `qvel` that move the root at 1 m/s along x, y and z, as far as its joints allow."""
    jacobian = np.zeros((6, source.model.nv))
    mujoco.mj_jacBody(source.model, source.data, jacobian[:3], jacobian[3:], source.root)
    return np.linalg.pinv(jacobian).T[:3].round(12) + 0.0


def _translate(source: SceneSource, velocities: Array, shift: Array) -> None:
    qpos = source.data.qpos.copy()
    mujoco.mj_integratePos(source.model, qpos, shift @ velocities, 1.0)
    source.set_qpos(qpos)
