"""Uneven ground, as a body meets it: where it starts, how high the ground is, and how it moves."""

import math
from typing import NamedTuple

import numpy as np

from ipgym.bodies.bridge import HANG, PLANK, SWING_JOINT
from ipgym.bodies.landscape import CELL, Landscape
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import PREFIX
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record
from ipgym.core.rotations import inverse, quaternion, rotate
from ipgym.core.vectors import UP, ZERO, Vector, add, assign, dot, lerp, scale, subtract, vector
from ipgym.simulation.physics import Readings
from ipgym.simulation.sensing import point_velocity

SCAN_BEHIND, SCAN_SPACING, SCAN_WIDTH = 0.4, 0.2, 0.3
"""The height scan's hindmost row, and the distances between its rows and its columns, in leg lengths."""


class Relief(NamedTuple):
    """A landscape, for kernels."""

    profile: Array
    starts: Array
    field_corners: Array
    field_heights: Array
    planks: Array
    """Their MuJoCo bodies."""
    plank_sizes: Array
    """Each one's length and half its width."""
    bridge_root: int
    swing_joint: int
    """Its index in qpos and in qvel alike, counted from their ends."""
    swing_angle: float


def relief_of(robot: Robot, land: Landscape) -> Relief:
    model = robot.model
    planks = [part for part in range(model.nbody) if model.body(part).name.startswith(PREFIX + PLANK)]
    swings = any(model.joint(joint).name == PREFIX + SWING_JOINT for joint in range(model.njnt))
    return Relief(
        profile=np.array(land.profile),
        starts=np.array(land.starts),
        field_corners=np.array([field.corner for field in land.fields]).reshape(-1, 3),
        field_heights=np.array([field.heights for field in land.fields] or np.zeros((0, 0, 0))),
        planks=np.array(planks, np.int64),
        plank_sizes=np.ascontiguousarray(model.geom_size[model.body_geomadr[planks], :2] * (2, 1)),
        bridge_root=model.body(f"{PREFIX}ground").id,
        swing_joint=int(model.joint(PREFIX + SWING_JOINT).dofadr[0]) - model.nv if swings else 0,
        swing_angle=land.bridge.swing / HANG if land.bridge and swings else 0.0,
    )


@kernel(inline=True)
def choose_start(state: Record, body: Record, relief: Relief, qpos: Array, qvel: Array) -> None:
    """Move a body that stands at the origin to one of the starts, and set the bridge swinging."""
    x, z = relief.starts[int(uniform(state.scene_stream, 0.0, len(relief.starts)))]
    qpos[body.root_qpos] += x
    qpos[body.root_qpos + body.height_axis] += z
    state.support_height = z
    if relief.swing_angle > 0:
        phase, rate = uniform(state.scene_stream, 0.0, math.tau), math.sqrt(body.gravity / HANG)
        qpos[relief.swing_joint] = relief.swing_angle * math.sin(phase)
        qvel[relief.swing_joint] = relief.swing_angle * rate * math.cos(phase)


@kernel(inline=True)
def survey(states: Array, boxed: Boxed, relief: Relief, data: Readings, env_mask: Array, scans: bool) -> None:
    """Add what the ground is like to freshly sensed rows. On level ground all of it is zero."""
    body = boxed[()]
    for i in range(len(states)):
        state = states[i]
        if not env_mask[i] or state.diverged:
            continue
        _survey_feet(state, relief, data, i)
        if not state.zmp_valid:
            state.zmp[2] = ground_height(relief, data, i, state.zmp)
        if scans:
            _scan(state, body, relief, data, i)


@kernel(inline=True)
def ground_height(relief: Relief, data: Readings, i: int, point: Vector) -> float:
    """The height of the ground straight under or over a point."""
    plank, height = _plank_at(relief, data, i, point)
    return height if plank >= 0 else _profile_height(relief.profile, point[0]) + _bump_height(relief, point)


@kernel(inline=True)
def _survey_feet(state: Record, relief: Relief, data: Readings, i: int) -> None:
    momentum, load = ZERO, 0.0
    for foot in range(len(state.foot_contact)):
        state.foot_ground[foot] = ground_height(relief, data, i, state.foot_position[foot])
        cop = vector(state.foot_cop[foot])
        plank, _ = _plank_at(relief, data, i, cop)
        carry = point_velocity(data, i, relief.bridge_root, plank, cop) if plank >= 0 else ZERO
        assign(state.foot_slide[foot], subtract(vector(state.foot_slide[foot]), carry))
        momentum, load = (
            add(momentum, scale(carry, state.foot_force[foot, 2])),
            load + state.foot_force[foot, 2],
        )
    if load > 0:
        assign(state.support_velocity, scale(momentum, 1 / load))


@kernel(inline=True)
def _scan(state: Record, body: Record, relief: Relief, data: Readings, i: int) -> None:
    env_mask, columns = state.ground_scan.shape
    for row in range(env_mask):
        for column in range(columns):
            ahead = (row * SCAN_SPACING - SCAN_BEHIND) * body.leg_length
            left = (column - (columns - 1) / 2) * SCAN_WIDTH * body.leg_length
            x = state.trunk_position[0] + ahead * state.facing[0] - left * state.facing[1]
            y = state.trunk_position[1] + ahead * state.facing[1] + left * state.facing[0]
            state.ground_scan[row, column] = ground_height(relief, data, i, (x, y))


@kernel(inline=True)
def _profile_height(profile: Array, x: float) -> float:
    after = min(max(int(np.searchsorted(profile[:, 0], x, side="right")), 1), len(profile) - 1)
    (x0, z0), (x1, z1) = profile[after - 1], profile[after]
    return lerp(z0, z1, (x - x0) / (x1 - x0))


@kernel(inline=True)
def _bump_height(relief: Relief, point: Vector) -> float:
    """MuJoCo cuts each cell into two triangles, along its rising diagonal."""
    for field in range(len(relief.field_corners)):
        corner, heights = relief.field_corners[field], relief.field_heights[field]
        x, y = (point[0] - corner[0]) / CELL, (point[1] - corner[1]) / CELL
        if 0 <= x < heights.shape[1] - 1 and 0 <= y < heights.shape[0] - 1:
            row, column, u, v = int(y), int(x), x % 1, y % 1
            first, last = heights[row, column], heights[row + 1, column + 1]
            middle = heights[row, column + 1] if u > v else heights[row + 1, column]
            return first + max(u, v) * (middle - first) + min(u, v) * (last - middle)
    return 0.0


@kernel(inline=True)
def _plank_at(relief: Relief, data: Readings, i: int, point: Vector) -> tuple[int, float]:
    """The body of the plank straight under or over a point, or -1, and the height of its top there."""
    for number, plank in enumerate(relief.planks):
        origin, rotation = vector(data.xpos[i, plank]), quaternion(data.xquat[i, plank])
        normal = rotate(rotation, UP)
        x, y = point[0] - origin[0], point[1] - origin[1]
        rise = -dot(normal, (x, y, 0.0)) / normal[2]
        ahead, left, _ = rotate(inverse(rotation), (x, y, rise))
        if 0 <= ahead <= relief.plank_sizes[number, 0] and abs(left) <= relief.plank_sizes[number, 1]:
            return plank, origin[2] + rise
    return -1, 0.0
