"""The robot, terrain and domain randomization of an evaluation, as plain data that results can store."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.choice import choose_robot
from ipgym.bodies.robot import Robot
from ipgym.envs.options import RandomizeOption
from ipgym.envs.randomize import choose_ranges

_MEASUREMENTS = ("mass", "gravity", "com_height", "foot_radius", "step_reach", "shortest_step_time")
_COMPARED_FIELDS = (
    *("actuator_forcerange", "actuator_gainprm", "actuator_biasprm", "actuator_gear"),
    *("body_mass", "body_inertia", "body_pos", "geom_size", "geom_friction"),
    *("jnt_range", "dof_armature", "dof_damping"),
)
"""Two robots count as the same if these fields of their MuJoCo models, and their measurements, are equal."""


def conditions_of(robot: Robot, randomize: RandomizeOption) -> dict[str, Any]:
    """What differs from the built-in robot on level ground, under "robot", "terrain" and "randomize"."""
    ranges = choose_ranges(randomize)
    conditions = {
        "robot": _robot_changes(robot),
        "terrain": robot.terrain and robot.terrain.settings(),
        "randomize": {name: low if low == high else [low, high] for name, (low, high) in ranges.items()},
    }
    return {name: value for name, value in conditions.items() if value}


def measurements_of(robot: Robot) -> dict[str, float]:
    """The constants of the robot's inverted pendulum, and its physics timestep, in SI units."""
    values = {name: round(float(getattr(robot, name)), 6) for name in _MEASUREMENTS}
    return values | {"timestep": float(robot.model.opt.timestep)}


def rebuild_robot(kind: str, changes: Mapping[str, Any]) -> Robot:
    """The robot that `conditions_of` described under "robot"."""
    robot = choose_robot(kind, {name: value for name, value in changes.items() if name != "timestep"})
    return robot.with_timestep(changes["timestep"]) if "timestep" in changes else robot


def _robot_changes(robot: Robot) -> dict[str, Any]:
    """The settings that build this robot from the built-in one of its kind, or "custom" if none do.

    A scene as written is only named here: its `RobotIdentity` says the rest.
    """
    if robot.scene:
        return {"scene": robot.scene.name}
    settings, builtin = _settings(robot), _settings(builtin_robot(robot.kind))
    changes = {name: value for name, value in settings.items() if value != builtin[name]}
    if robot.description:
        changes = {**robot.description, **settings}
    return changes if _is_same(rebuild_robot(robot.kind, changes), robot) else {"custom": robot.size}


def _settings(robot: Robot) -> dict[str, float]:
    shape = vars(robot.morphology) if robot.morphology else {}
    return {name: float(value) for name, value in (shape | {"timestep": robot.model.opt.timestep}).items()}


def _is_same(rebuilt: Robot, robot: Robot) -> bool:
    if measurements_of(rebuilt) != measurements_of(robot):
        return False
    model = rebuilt.on(robot.terrain).model
    return all(np.array_equal(getattr(model, name), getattr(robot.model, name)) for name in _COMPARED_FIELDS)
