"""The room of `Navigate`: walls that can be moved for each episode, and a random layout of them and of holes.

A box on the ground is its lowest x and y, then its highest. Lengths here are for a body of the stock size.
"""

import mujoco
import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.bodies.robot import Robot
from ipgym.bodies.scene import PREFIX, compile_scene, copy_solver
from ipgym.core.records import Array

WALL_HEIGHT = 1.5
_BACK, _FRONT, _SIDE, _THICKNESS = -1.5, 8.5, 2.5, 0.2
_PARTITIONS = (2.0, 2.5, 3.0)  # their lengths
_STATIONS = (1.7, 3.5, 5.3)  # where along the room they stand
_PITS, _TRENCHES = 4, 2
_CLEARING = 0.7  # around the start and the goal

WALLS, HOLES = 4 + len(_PARTITIONS), _PITS + _TRENCHES

_WALL_SIZES = np.array(
    [
        *[(_FRONT - _BACK, _THICKNESS)] * 2,
        *[(_THICKNESS, 2 * _SIDE)] * 2,
        *((_THICKNESS, length) for length in _PARTITIONS),
    ]
)


def model_with_walls(robot: Robot) -> mujoco.MjModel:
    """The walls are its last mocap bodies, with their origins on the ground."""
    scale = size_ratios(robot)[0]
    spec, rise = robot.spec_as_driven(), WALL_HEIGHT * scale / 2
    for number, size in enumerate(_WALL_SIZES * scale):
        wall = spec.worldbody.add_body(name=f"{PREFIX}wall{number}", mocap=True, pos=(0, 0, -3 * rise))
        box = wall.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=(0, 0, rise), size=(*size / 2, rise))
        box.contype, box.conaffinity = 1, 0  # as the ground's
    model = compile_scene(spec, robot.trunk, robot.legs)
    copy_solver(robot.model, model)
    return model


def draw_room(random: np.random.RandomState) -> tuple[Array, Array, Array]:
    """The walls, the holes and the goal, for a start at the origin. There may be no way through."""
    goal = random.uniform((6.5, -1.8), (7.5, 1.8))
    middle, edge = (_BACK + _FRONT) / 2, _THICKNESS / 2
    centres = [(middle, -_SIDE - edge), (middle, _SIDE + edge), (_BACK - edge, 0), (_FRONT + edge, 0)]
    for station, length in zip(random.permutation(_STATIONS), _PARTITIONS, strict=True):
        play = _SIDE - length / 2
        centres.append((station + random.uniform(-0.2, 0.2), random.uniform(-play, play)))

    holes: list[Array] = []
    while len(holes) < HOLES:
        is_pit = len(holes) < _PITS
        size = random.uniform(0.3, 0.9, 2) if is_pit else random.uniform((0.08, 1.5), (0.15, 3.0))
        centre = random.uniform((0, size[1] / 2 - _SIDE), (goal[0], _SIDE - size[1] / 2))
        if all((np.abs(centre - point) > size / 2 + _CLEARING).any() for point in (0, goal)):
            holes.append(_boxes(centre, size))
    return _boxes(np.array(centres), _WALL_SIZES), np.array(holes), goal


def _boxes(centres: Array, sizes: Array) -> Array:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)
