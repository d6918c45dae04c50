"""The options of `gym.make`."""

import copy
import dataclasses
import os
from collections.abc import Mapping
from typing import Any, ClassVar

import mujoco
from numpy.typing import ArrayLike

from ipgym.bodies.choice import choose_robot
from ipgym.bodies.morphology import Morphology
from ipgym.bodies.props import model_with_props
from ipgym.bodies.robot import Robot
from ipgym.bodies.room import model_with_walls
from ipgym.bodies.terrain import choose_terrain
from ipgym.core.errors import InputError, check_names, check_number
from ipgym.envs.randomize import choose_ranges, delay_samples
from ipgym.envs.tasks.definitions import Task

RENDER_MODES = ["human", "rgb_array"]

_RATE_DIGITS = 5e-4  # A rate need only be right to four digits.

INTERFACE = ("observations", "history", "control", "control_hz")
"""The options that decide what a policy sees and what its actions mean."""


@dataclasses.dataclass(frozen=True)
class Options:
    """`docs/envs.md` describes each. The part of the env that uses an option checks its value."""

    command: Any = None
    pushes: Any = "task"
    terrain: Any = "task"
    robot: Morphology | Robot | Mapping[str, Any] | str | os.PathLike[str] | None = None
    observations: Any = "default"
    history: int = 1
    rewards: Any = "default"
    randomize: Any = None
    control: str = "position"
    control_hz: float = 50
    render_mode: str | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Options":
        check_names("option", given, [field.name for field in dataclasses.fields(cls)])
        options = cls(**given)
        check_names("control", [options.control], ["position", "torque"])
        check_number("control_hz", options.control_hz, 1)
        if options.render_mode is not None:
            check_names("render mode", [options.render_mode], RENDER_MODES)
        return options

    def build_robot(self, kind: str, task: Task) -> Robot:
        """The robot on its ground. One that was given on a terrain stays there, unless another is named."""
        robot = choose_robot(kind, self.robot)
        if task.has_footholds and (robot.is_planar or len(robot.legs) != 2):
            raise InputError(f"footholds are for a 3D biped, and this is a {robot.kind}")
        if task.skill and not robot.arms:
            raise InputError(f"the skills are for the humanoid, and this is a {robot.kind}")
        is_default = isinstance(self.terrain, str) and self.terrain == "task"
        terrain = (robot.terrain or task.terrain(robot)) if is_default else choose_terrain(self.terrain)
        if terrain and (task.has_goal or task.skill):
            raise InputError(
                f"this task lays its own scene on level ground: give terrain=None, not {terrain}"
            )
        return robot.on(terrain, delay_samples(choose_ranges(self.randomize), robot.model.opt.timestep))

    def build_model(self, robot: Robot, task: Task) -> mujoco.MjModel:
        """A copy of the robot's model with the task's scene, and the actuators that `control` asks for."""
        if task.skill:
            model = model_with_props(robot, task.skill.kit)
        else:
            model = model_with_walls(robot) if task.has_goal else copy.copy(robot.model)
        if self.control == "torque":
            driven = slice(len(robot.joint_names))
            model.actuator_gainprm[driven, 0] = 1
            model.actuator_biasprm[driven] = 0
            model.actuator_biastype[driven] = mujoco.mjtBias.mjBIAS_NONE
        return model

    def substeps(self, model: mujoco.MjModel) -> int:
        """The number of physics steps in one action."""
        physics_hz = 1 / model.opt.timestep
        substeps = round(physics_hz / self.control_hz)
        if abs(substeps * self.control_hz / physics_hz - 1) > _RATE_DIGITS:
            rates = [physics_hz / count for count in range(int(physics_hz // 10), 0, -1)]
            whole = [rate for rate in rates if abs(rate - round(rate)) < 1e-6]
            valid = ", ".join(f"{rate:.4g}" for rate in whole or rates[-8:])
            raise InputError(
                f"control_hz must divide the physics rate of {physics_hz:g} Hz, as {valid} do; got "
                f"{self.control_hz!r}. For a robot of your own, timestep in its description sets that rate"
            )
        return substeps


@dataclasses.dataclass(frozen=True)
class ReducedOptions:
    """The options of `gym.make` for a reduced model. `ReducedEnv` describes each."""

    command: ArrayLike | None = None
    disturbance: float = 1.0
    render_mode: str | None = None
    control: ClassVar[str] = "once a step"
    control_hz: ClassVar[float] = 0
