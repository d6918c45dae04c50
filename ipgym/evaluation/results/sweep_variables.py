"""The variables that a sweep can vary, and how each changes the settings of an evaluation."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from ipgym.bodies.choice import choose_robot
from ipgym.bodies.robot import Robot
from ipgym.bodies.terrain import choose_terrain
from ipgym.core.errors import InputError
from ipgym.envs.randomize import choose_ranges
from ipgym.envs.registration import robot_kind_of


class Variable(NamedTuple):
    """One setting of the robot, the terrain or the domain randomization.

    Attributes:
        option: "randomize", "robot", or a kind of terrain.
        setting: The key within that option.
        label: The axis label, with the unit.
    """

    option: str
    setting: str
    label: str

    def settings_at(self, value: float, env_id: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        """A copy of the keyword arguments of an evaluation, with this variable set to `value`."""
        change = {self.setting: value}
        if self.option == "randomize":
            return {**settings, "randomize": {**choose_ranges(settings.get("randomize")), **change}}
        if self.option == "robot":
            return {**settings, "robot": _reshaped(robot_kind_of(env_id), settings.get("robot"), change)}
        terrain = _terrain_settings(self.option, settings.get("terrain", "task"))
        return {**settings, "terrain": terrain | change}


def _reshaped(kind: str, robot_option: Any, change: dict[str, float]) -> Robot:
    """The chosen robot with other proportions, on the same terrain and with the same timestep."""
    robot = choose_robot(kind, robot_option)
    if robot.description or robot.scene:
        raise InputError("a robot from a file has its own proportions: sweep mass, which scales any body")
    morphology = dataclasses.asdict(robot.morphology) if robot.morphology else {}
    return choose_robot(kind, morphology | change).with_timestep(robot.model.opt.timestep).on(robot.terrain)


def _terrain_settings(kind: str, terrain_option: Any) -> dict[str, Any]:
    """The settings of the chosen terrain, which must be of this kind, or just the kind if none is chosen."""
    terrain = None if terrain_option == "task" else choose_terrain(terrain_option)
    settings = terrain.settings() if terrain else {"kind": kind}
    if settings["kind"] != kind:
        raise InputError(f"this sweep lays the terrain {kind}, so it cannot run on {terrain}")
    return settings


VARIABLES = {
    "mass": Variable("randomize", "mass", "mass, times the nominal"),
    "friction": Variable("randomize", "friction", "friction coefficient"),
    "motor_strength": Variable("randomize", "motor_strength", "motor strength, times the nominal"),
    "sensor_noise": Variable("randomize", "sensor_noise", "sensor noise, times the usual"),
    "action_delay": Variable("randomize", "action_delay", "action delay, s"),
    "slope": Variable("slope", "degrees", "slope, degrees"),
    "steps": Variable("steps", "height", "height of the steps, m"),
    "stairs": Variable("stairs", "rise", "rise of the stairs, m"),
    "rough": Variable("rough", "height", "height of the bumps, m"),
    "bridge": Variable("bridge", "swing", "swing of the bridge, m"),
    "bridge_sag": Variable("bridge", "sag", "sag of the bridge, m"),
    "height": Variable("robot", "height", "height of the body, m"),
    "body_mass": Variable("robot", "mass", "mass of the body, kg"),
    "leg_ratio": Variable("robot", "leg_ratio", "leg length over height"),
    "leg_asymmetry": Variable("robot", "leg_asymmetry", "asymmetry of the legs"),
}
