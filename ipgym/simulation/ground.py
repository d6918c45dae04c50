"""Uneven ground: where on it a robot starts, how high it is, and how it moves under the feet."""

import math
from typing import NamedTuple

import numpy as np

from ipgym.bodies.bridge import PIVOT_HEIGHT, PLANK_PREFIX, SWING_JOINT
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import SCENE_PREFIX
from ipgym.bodies.terrain_geometry import BUMP_SPACING, TerrainGeometry
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import inverse, quaternion, rotate
from ipgym.core.vectors import UP, ZERO, Vector, add, assign, dot, lerp, scale, subtract, vector
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import point_velocity

SCAN_BEHIND, SCAN_SPACING, SCAN_WIDTH = 0.4, 0.2, 0.3
"""The height scan's reach behind the trunk, and the spacing of its rows and its columns, in leg lengths."""


class Ground(NamedTuple):
    """A terrain's `TerrainGeometry` as arrays, for kernels. Lengths are in m.

    Attributes:
        profile: The (x, z) corners of the ground's side view.
        starts: The (x, z) places where an episode can start.
        field_corners: The origin of each height field.
        field_heights: Their grids of heights.
        planks: The MuJoCo body of each plank of the bridge.
        plank_sizes: Each plank's length and half its width.
        bridge_root: The first body of the bridge's kinematic tree.
        swing_joint: The bridge's swing, as a negative index that fits both qpos and qvel.
        swing_angle: The amplitude of that swing, in rad; 0 if there is none.
    """

    profile: Array
    starts: Array
    field_corners: Array
    field_heights: Array
    planks: Array
    plank_sizes: Array
    bridge_root: int
    swing_joint: int
    swing_angle: float


def ground_geometry(robot: Robot, land: TerrainGeometry) -> Ground:
    """The arrays of a landscape that the robot's model has been compiled on."""
    model = robot.model
    prefix = SCENE_PREFIX + PLANK_PREFIX
    planks = [body for body in range(model.nbody) if model.body(body).name.startswith(prefix)]
    swings = any(model.joint(joint).name == SCENE_PREFIX + SWING_JOINT for joint in range(model.njnt))
    return Ground(
        profile=np.array(land.profile),
        starts=np.array(land.starts),
        field_corners=np.array([field.corner for field in land.fields]).reshape(-1, 3),
        field_heights=np.array([field.heights for field in land.fields] or np.zeros((0, 0, 0))),
        planks=np.array(planks, np.int64),
        plank_sizes=np.ascontiguousarray(model.geom_size[model.body_geomadr[planks], :2] * (2, 1)),
        bridge_root=model.body(f"{SCENE_PREFIX}ground").id,
        swing_joint=int(model.joint(SCENE_PREFIX + SWING_JOINT).dofadr[0]) - model.nv if swings else 0,
        swing_angle=land.bridge.swing / PIVOT_HEIGHT if land.bridge and swings else 0.0,
    )


@kernel(inline=True, nogil=True)
def move_to_random_starts(
    states: Array, boxed: Boxed, ground: Ground, envs: Array, qpos: Array, qvel: Array
) -> None:
    """Move robots that stand at the origin to one of the terrain's starts, and set any bridge swinging.

    `qpos` and `qvel` have a row for each index in `envs`.
    """
    robot = boxed[()]
    for row, env in enumerate(envs):
        state = states[env]
        x, z = ground.starts[int(uniform(state.scene_stream, 0.0, len(ground.starts)))]
        qpos[row, robot.root_qpos] += x
        qpos[row, robot.root_qpos + robot.height_axis] += z
        state.support_height = z
        if ground.swing_angle > 0:
            phase, rate = uniform(state.scene_stream, 0.0, math.tau), math.sqrt(robot.gravity / PIVOT_HEIGHT)
            qpos[row, ground.swing_joint] = ground.swing_angle * math.sin(phase)
            qvel[row, ground.swing_joint] = ground.swing_angle * rate * math.cos(phase)


@kernel(inline=True, nogil=True)
def sense_ground(
    states: Array, boxed: Boxed, ground: Ground, data: Readings, env_mask: Array, has_scan: bool
) -> None:
    """Add the ground's heights and motion to states just sensed. On level ground they all stay zero."""
    robot = boxed[()]
    for i, state in enumerate(states):
        if not env_mask[i] or state.diverged:
            continue
        _sense_under_feet(state, ground, data, i)
        if not state.zmp_valid:
            state.zmp[2] = ground_height(ground, data, i, state.zmp)
        if has_scan:
            _scan_heights(state, robot, ground, data, i)


@kernel(inline=True)
def ground_height(ground: Ground, data: Readings, i: int, point: Vector) -> float:
    """The height of env i's ground straight under or over a point."""
    plank, height = _plank_at(ground, data, i, point)
    if plank >= 0:
        return height
    return _profile_height(ground.profile, point[0]) + _height_field_at(ground, point)


@kernel(inline=True)
def _sense_under_feet(state: Record, ground: Ground, data: Readings, i: int) -> None:
    """Find the ground's height under each foot and its load-weighted velocity, and make slip relative."""
    weighted_sum, load = ZERO, 0.0
    for foot in range(len(state.foot_contact)):
        state.foot_ground[foot] = ground_height(ground, data, i, state.foot_position[foot])
        cop = vector(state.foot_cop[foot])
        plank, _ = _plank_at(ground, data, i, cop)
        velocity = point_velocity(data, i, ground.bridge_root, plank, cop) if plank >= 0 else ZERO
        assign(state.foot_slide[foot], subtract(vector(state.foot_slide[foot]), velocity))
        weighted_sum = add(weighted_sum, scale(velocity, state.foot_force[foot, 2]))
        load += state.foot_force[foot, 2]
    if load > 0:
        assign(state.support_velocity, scale(weighted_sum, 1 / load))


@kernel(inline=True)
def _scan_heights(state: Record, robot: Record, ground: Ground, data: Readings, i: int) -> None:
    """Sample the ground's height on a grid around the trunk, in the heading frame."""
    rows, columns = state.ground_scan.shape
    for row in range(rows):
        for column in range(columns):
            ahead = (row * SCAN_SPACING - SCAN_BEHIND) * robot.leg_length
            left = (column - (columns - 1) / 2) * SCAN_WIDTH * robot.leg_length
            x = state.trunk_position[0] + ahead * state.facing[0] - left * state.facing[1]
            y = state.trunk_position[1] + ahead * state.facing[1] + left * state.facing[0]
            state.ground_scan[row, column] = ground_height(ground, data, i, (x, y))


@kernel(inline=True)
def _profile_height(profile: Array, x: float) -> float:
    """The height of the side view at `x`, by linear interpolation."""
    after = min(max(int(np.searchsorted(profile[:, 0], x, side="right")), 1), len(profile) - 1)
    (x0, z0), (x1, z1) = profile[after - 1], profile[after]
    return lerp(z0, z1, (x - x0) / (x1 - x0))


@kernel(inline=True)
def _height_field_at(ground: Ground, point: Vector) -> float:
    """The height of the height field at a point, or 0 outside them all.

    MuJoCo cuts each cell into two triangles, along its rising diagonal.
    """
    for field in range(len(ground.field_corners)):
        corner, heights = ground.field_corners[field], ground.field_heights[field]
        x, y = (point[0] - corner[0]) / BUMP_SPACING, (point[1] - corner[1]) / BUMP_SPACING
        if 0 <= x < heights.shape[1] - 1 and 0 <= y < heights.shape[0] - 1:
            row, column, u, v = int(y), int(x), x % 1, y % 1
            first, last = heights[row, column], heights[row + 1, column + 1]
            middle = heights[row, column + 1] if u > v else heights[row + 1, column]
            return first + max(u, v) * (middle - first) + min(u, v) * (last - middle)
    return 0.0


@kernel(inline=True)
def _plank_at(ground: Ground, data: Readings, i: int, point: Vector) -> tuple[int, float]:
    """The body of the plank straight under or over a point, or -1, and the height of its top there."""
    for number, plank in enumerate(ground.planks):
        origin, rotation = vector(data.xpos[i, plank]), quaternion(data.xquat[i, plank])
        normal = rotate(rotation, UP)
        x, y = point[0] - origin[0], point[1] - origin[1]
        rise = -dot(normal, (x, y, 0.0)) / normal[2]
        ahead, left, _ = rotate(inverse(rotation), (x, y, rise))
        if 0 <= ahead <= ground.plank_sizes[number, 0] and abs(left) <= ground.plank_sizes[number, 1]:
            return plank, origin[2] + rise
    return -1, 0.0
