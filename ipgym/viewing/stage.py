"""A body posed for drawing: where the camera and the light go, and where the ground is."""

import copy

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.bodies.shapes import outline, subtree
from ipgym.core.records import Array
from ipgym.viewing.moment import Moment

_DOWN, _UP = np.array([0.0, 0.0, -1.0]), np.array([0.0, 0.0, 1.0])
_FIRST_GROUP = np.array([1, 0, 0, 0, 0, 0], np.uint8)
_SKY = 10.0  # metres over the support, from where rays look for the ground
_EDGE = 0.01  # metres: a contact this near the edge of a stair is on the stair


class Stage:
    def __init__(self, robot: Robot, data: mujoco.MjData) -> None:
        self.robot, self.data = robot, data
        model = robot.model
        trunk = model.body(robot.trunk).id
        standing = robot.posed(robot.nominal_pose)
        in_legs = np.any([subtree(model, model.joint(leg.hip[0]).bodyid[0]) for leg in robot.legs], axis=0)
        upper = np.flatnonzero((subtree(model, trunk) & ~in_legs)[model.geom_bodyid])
        places, radii = outline(
            model, standing, upper if upper.size else np.flatnonzero(in_legs[model.geom_bodyid])
        )
        places -= standing.xpos[trunk]
        self._stature = robot.trunk_height + (places[:, 2] + radii).max()
        self._length = 2 * (np.abs(places[:, 0]) + radii).max()

        self._ground = copy.copy(model)  # Its first group of geoms is all that can be stood on.
        self._ground.geom_group[:] = (model.body_rootid[model.geom_bodyid] == trunk) | (
            model.geom_contype == 0
        )
        self._support_height = 0.0

    def frame(self, view: mujoco.MjvCamera, azimuth: float, aspect: float) -> None:
        """Set a camera far enough to see the whole body, and high enough to see the marks on the ground."""
        view.distance = max(1.67 * self._stature, 1.9 * self._length / aspect, 1.5 * self._length)
        view.azimuth, view.elevation = azimuth, -20

    def pose(self, moment: Moment) -> Array:
        """Pose the data, with the light over the body, and return the point to look at."""
        model, data = self.robot.model, self.data
        data.qpos[:] = moment.qpos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        self._support_height = moment.state.support_height
        x, y, z = moment.state.com
        # The support's own height jumps at every stair, and would jolt the camera.
        is_uneven = self.robot.terrain or ("stairs" in moment.state.dtype.names and moment.state.stairs.any())
        base = np.array([x, y, z - self.robot.com_height if is_uneven else 0.0])
        data.light_xdir[:] = model.light_dir
        data.light_xpos[:] = model.light_pos + base
        return base + 0.44 * self._stature * _UP

    def ground_at(self, point: Array) -> tuple[Array, Array]:
        """The ground over or under a point's x and y, and its normal. Over a drop, the support's level."""
        level = np.array([point[0], point[1], self._support_height])
        hits = []
        for offset in (-_EDGE, _EDGE) if self.robot.terrain else ():
            start, normal = level + np.array([offset, 0, _SKY]), np.zeros(3)
            fall = mujoco.mj_ray(self._ground, self.data, start, _DOWN, _FIRST_GROUP, True, -1, None, normal)
            if abs(_SKY - fall) < 2 * self.robot.leg_length:
                hits.append((_SKY - fall + offset * normal[0] / normal[2], normal))
        rise, normal = max(hits, key=lambda hit: hit[0], default=(0.0, _UP))
        return level + rise * _UP, normal

    def depth_in(self, part: int, point: Array, direction: Array) -> float:
        """How far from a point, in this unit direction, the last of a part's surface is."""
        model, data, far = self.robot.model, self.data, self._stature + self._length
        start, depths = point + far * direction, [0.0]
        for geom in np.flatnonzero((model.geom_bodyid == part) & (model.geom_dataid < 0)):
            shape = (data.geom_xpos[geom], data.geom_xmat[geom], model.geom_size[geom])
            if (gap := mujoco.mju_rayGeom(*shape, start, -direction, model.geom_type[geom])) >= 0:
                depths.append(far - gap)
        return max(depths)
