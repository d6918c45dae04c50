"""The room of the `Navigate` task: movable walls, and a random layout of walls and holes for each episode.

A box on the ground is (min x, min y, max x, max y). Lengths are in m, for a robot of the built-in size.
"""

import mujoco
import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.bodies.robot import Robot, recompile
from ipgym.bodies.scene import SCENE_PREFIX
from ipgym.core.records import Array

WALL_HEIGHT = 1.5
_BACK, _FRONT, _SIDE, _THICKNESS = -1.5, 8.5, 2.5, 0.2
_PARTITION_LENGTHS = (2.0, 2.5, 3.0)
_PARTITION_XS = (1.7, 3.5, 5.3)
_PITS, _TRENCHES = 4, 2
_CLEARANCE = 0.7  # of holes from the start and the goal

NUM_WALLS, NUM_HOLES = 4 + len(_PARTITION_LENGTHS), _PITS + _TRENCHES

_OUTER_WALL_SIZES = [(_FRONT - _BACK, _THICKNESS)] * 2 + [(_THICKNESS, 2 * _SIDE)] * 2
_WALL_SIZES = np.array(_OUTER_WALL_SIZES + [(_THICKNESS, length) for length in _PARTITION_LENGTHS])


def model_with_walls(robot: Robot) -> mujoco.MjModel:
    """Compile the robot with the walls. They are the last mocap bodies, each with its origin at its base."""
    scale = scale_factors(robot).length
    spec, mid_z = robot.spec_as_driven(), WALL_HEIGHT * scale / 2
    for number, size in enumerate(_WALL_SIZES * scale):
        wall = spec.worldbody.add_body(name=f"{SCENE_PREFIX}wall{number}", mocap=True, pos=(0, 0, -3 * mid_z))
        box = wall.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=(0, 0, mid_z), size=(*size / 2, mid_z))
        box.contype, box.conaffinity = 1, 0  # the ground's collision bits
    return recompile(robot, spec)


def sample_room(random: np.random.RandomState) -> tuple[Array, Array, Array]:
    """Draw the walls' boxes, the holes' boxes and the goal, for a start at the origin. It may be blocked."""
    goal = random.uniform((6.5, -1.8), (7.5, 1.8))
    middle, margin = (_BACK + _FRONT) / 2, _THICKNESS / 2
    centres = [(middle, -_SIDE - margin), (middle, _SIDE + margin), (_BACK - margin, 0), (_FRONT + margin, 0)]
    for x, length in zip(random.permutation(_PARTITION_XS), _PARTITION_LENGTHS, strict=True):
        max_offset = _SIDE - length / 2
        centres.append((x + random.uniform(-0.2, 0.2), random.uniform(-max_offset, max_offset)))

    holes: list[Array] = []
    while len(holes) < NUM_HOLES:
        is_pit = len(holes) < _PITS
        size = random.uniform(0.3, 0.9, 2) if is_pit else random.uniform((0.08, 1.5), (0.15, 3.0))
        centre = random.uniform((0, size[1] / 2 - _SIDE), (goal[0], _SIDE - size[1] / 2))
        if all((np.abs(centre - point) > size / 2 + _CLEARANCE).any() for point in (0, goal)):
            holes.append(_boxes(centre, size))
    return _boxes(np.array(centres), _WALL_SIZES), np.array(holes), goal


def _boxes(centres: Array, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)
