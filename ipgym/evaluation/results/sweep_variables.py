"""What a sweep can vary."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from ipgym.bodies.choice import choose_robot
from ipgym.bodies.terrain import choose_terrain
from ipgym.core.errors import InputError
from ipgym.envs.randomize import choose_ranges
from ipgym.envs.registration import robot_kind_of


class Variable(NamedTuple):
    option: str
    """`randomize`, `robot`, or a kind of terrain."""
    setting: str
    label: str
    """For an axis, with the unit."""

    def settings_at(self, value: float, env_id: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings of an evaluation, with this value in place of what they give for the variable."""
        if self.option == "randomize":
            ranges = choose_ranges(settings.get("randomize"))
            return {**settings, "randomize": {**ranges, self.setting: value}}
        if self.option == "robot":
            given = choose_robot(robot_kind_of(env_id), settings.get("robot"))
            if given.description:
                raise InputError(
                    "a robot from a file has its own proportions: sweep mass, which scales any body"
                )
            shape = dataclasses.asdict(given.morphology) if given.morphology else {}
            robot = choose_robot(robot_kind_of(env_id), shape | {self.setting: value})
            return {**settings, "robot": robot.with_timestep(given.model.opt.timestep).on(given.terrain)}
        return {**settings, "terrain": self._ground(settings.get("terrain", "task")) | {self.setting: value}}

    def _ground(self, choice: Any) -> dict[str, Any]:
        terrain = None if choice == "task" else choose_terrain(choice)
        ground = terrain.settings() if terrain else {"kind": self.option}
        if ground["kind"] != self.option:
            raise InputError(f"this sweep lays the terrain {self.option}, so it cannot run on {terrain}")
        return ground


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
