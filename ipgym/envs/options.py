"""The options of `gym.make`."""

import copy
import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

import mujoco
from numpy.typing import ArrayLike

from ipgym.bodies.choice import RobotLike, choose_robot
from ipgym.bodies.robot import Robot
from ipgym.bodies.terrain import TerrainLike, choose_terrain
from ipgym.core.errors import InputError, check_names, check_number
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.description.reading import read_description
from ipgym.envs.randomize import choose_ranges, delay_samples
from ipgym.envs.tasks.component import Component
from ipgym.envs.tasks.definitions import Task, default_terrain, new_components
from ipgym.envs.terms.extra_terms import TermFunction
from ipgym.envs.terms.observation_terms import PROPRIOCEPTIVE
from ipgym.envs.terms.terminations import TerminationsOption
from ipgym.envs.torque_speed import TorqueSpeedOption

if TYPE_CHECKING:
    from ipgym.envs.disturbances.choice import DisturbancesOption
    from ipgym.envs.disturbances.disturber import Disturber

RENDER_MODES = ["human", "rgb_array"]

_PROPRIOCEPTIVE_HISTORY = 3  # frames: no single one shows the trunk's velocity, or a push
_RATE_TOLERANCE = 5e-4  # relative: a rate need only be right to four digits

INTERFACE = ("observations", "history", "control", "control_hz")
"""The options that decide what a policy sees and what its actions mean."""

PushesOption: TypeAlias = Literal["task"] | bool | Mapping[str, float | Sequence[float]] | None
ObservationsOption: TypeAlias = str | Sequence[str] | Mapping[str, TermFunction | bool | None]
RewardsOption: TypeAlias = str | Mapping[str, float | str | tuple[TermFunction | os.PathLike, float] | None]
RandomizeOption: TypeAlias = (
    bool | Literal["full"] | Mapping[str, bool | float | Sequence[float] | None] | None
)


@dataclasses.dataclass(frozen=True)
class Options:
    """The options of `gym.make` for a full robot. `LeggedEnv` describes each.

    `parse` checks the simple ones. Each of the others is checked by the part of the env that uses it.
    """

    command: ArrayLike | None = None
    pushes: PushesOption = "task"
    terrain: TerrainLike = "task"
    robot: RobotLike = None
    observations: ObservationsOption = "default"
    history: int = 1
    rewards: RewardsOption = "default"
    randomize: RandomizeOption = None
    control: str = "position"
    control_hz: float = 50
    render_mode: str | None = None
    interface: PolicyDescription | None = None
    disturbances: "DisturbancesOption" = None
    terminations: TerminationsOption = None
    critic_observations: ObservationsOption | None = None
    torque_speed_limit: TorqueSpeedOption = None
    weld_held: bool = False

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Options":
        """The options for `gym.make`'s keywords. It refuses an unknown one."""
        check_names("option", given, [field.name for field in dataclasses.fields(cls)])
        terms = given.get("observations")
        preset = terms.get("preset") if isinstance(terms, Mapping) else terms
        if isinstance(preset, str) and preset == PROPRIOCEPTIVE:
            given = {"history": _PROPRIOCEPTIVE_HISTORY, **given}
        options = cls(**given) if given.get("interface") is None else cls._for_description(given)
        check_names("control", [options.control], ["position", "torque"])
        check_number("control_hz", options.control_hz, 1)
        if not isinstance(options.weld_held, bool):
            raise InputError(f"weld_held must be True or False; got {options.weld_held!r}")
        if options.render_mode is not None:
            check_names("render mode", [options.render_mode], RENDER_MODES)
        return options

    @classmethod
    def _for_description(cls, given: Mapping[str, Any]) -> "Options":
        """The options with `interface` read, which then decides all those of `INTERFACE`."""
        description = read_description(given["interface"])
        decided = cls(control_hz=description.control_hz)
        if names := [name for name in INTERFACE if name in given and given[name] != getattr(decided, name)]:
            raise InputError(
                f"{description.path} decides {' and '.join(names)}: change it there, not beside interface="
            )
        return cls(**{**given, "control_hz": description.control_hz, "interface": description})

    def build_robot(self, kind: str, task: Task) -> Robot:
        """The robot on its terrain. One that was given on a terrain stays there unless another is named."""
        robot = choose_robot(kind, self._described_robot(self.interface) if self.interface else self.robot)
        if self.weld_held:
            from ipgym.bodies.welding import weld_held_joints  # Deferred: SciPy is slow to import.

            robot = weld_held_joints(robot, self.interface.joints if self.interface else robot.joint_names)
        components = new_components(task)
        for component in components:
            component.check_robot(robot)
            if robot.scene and component.scene_name:
                raise InputError("this task lays a scene of its own, so it cannot run in a scene as written")
            if self.interface and (component.terms.observations or component.terms.user_observations):
                raise InputError(
                    f"this task adds observation terms, which {self.interface.path} does not have"
                )
        if robot.scene and self.control == "torque":
            raise InputError("a scene as written is driven by position targets, not with control='torque'")
        if isinstance(self.terrain, str) and self.terrain == "task":
            terrain = robot.terrain or default_terrain(task, robot)
        else:
            terrain = choose_terrain(self.terrain)
        if terrain and any(component.scene_name for component in components):
            raise InputError(
                f"this task lays its own scene on level ground: give terrain=None, not {terrain}"
            )
        disturber = self.build_disturber(robot.on(terrain)) if self.disturbances is not None else None
        if disturber and disturber.has_objects and any(component.scene_name for component in components):
            raise InputError("this task lays a scene of its own, in which there can be no trip or drop")
        ranges = choose_ranges(self.randomize)
        further_delay = disturber.longest_delay(robot) if disturber else 0
        return robot.on(terrain, delay_samples(ranges, robot.model.opt.timestep, further_delay))

    def build_disturber(self, robot: Robot) -> "Disturber | None":
        """The component that runs `disturbances` on this robot, if there are any."""
        if self.disturbances is None:
            return None
        from ipgym.envs.disturbances.choice import choose_disturbances  # Deferred: SciPy is slow to import.
        from ipgym.envs.disturbances.disturber import Disturber

        return Disturber(drawn) if (drawn := choose_disturbances(self.disturbances, robot)) else None

    def _described_robot(self, description: PolicyDescription) -> Robot:
        """The description's robot. What was added to its scene is a warning, unless it was given as built."""
        from ipgym.envs.description.robot import described_robot  # Deferred: SciPy is slow to import.

        robot = described_robot(description, self.robot)
        for note in robot.scene.notes if robot.scene and not isinstance(self.robot, Robot) else ():
            warnings.warn(note, stacklevel=2)
        return robot

    def build_model(self, robot: Robot, components: Sequence[Component]) -> mujoco.MjModel:
        """A copy of the robot's model with any component's scene, and the actuators for `control`."""
        scenes = (component.build_model(robot) for component in components)
        model = next(filter(None, scenes), None) or copy.copy(robot.model)
        if self.control == "torque":
            driven = slice(len(robot.joint_names))
            model.actuator_gainprm[driven, 0] = 1
            model.actuator_biasprm[driven] = 0
            model.actuator_biastype[driven] = mujoco.mjtBias.mjBIAS_NONE
        return model

    def decimation(self, model: mujoco.MjModel) -> int:
        """The number of physics steps in one action. It refuses a rate that does not give a whole number."""
        physics_hz = 1 / model.opt.timestep
        decimation = round(physics_hz / self.control_hz)
        if abs(decimation * self.control_hz / physics_hz - 1) > _RATE_TOLERANCE:
            rates = [physics_hz / count for count in range(int(physics_hz // 10), 0, -1)]
            whole = [rate for rate in rates if abs(rate - round(rate)) < 1e-6]
            valid = ", ".join(f"{rate:.4g}" for rate in whole or rates[-8:])
            problem = f"control_hz must divide the physics rate of {physics_hz:g} Hz, as {valid} do; got "
            if self.interface:
                raise InputError(
                    f"{self.interface.path}: {problem}{self.control_hz:g}. Its timestep sets that rate"
                )
            raise InputError(
                f"{problem}{self.control_hz!r}. For a robot of your own, timestep in its description sets "
                "that rate"
            )
        return decimation


@dataclasses.dataclass(frozen=True)
class ReducedOptions:
    """The options of `gym.make` for a reduced model. `ReducedEnv` describes each."""

    command: ArrayLike | None = None
    disturbance: float = 1.0
    render_mode: str | None = None
    control: ClassVar[str] = "once a step"
    control_hz: ClassVar[float] = 0


def check_reset_options(options: object, known: Sequence[str] = ()) -> None:
    """Warn of each unknown option of `reset`. It is no error, since a wrapper passes its own options on."""
    if options is not None and not isinstance(options, Mapping):
        raise InputError(f"the options of reset must be a dict or None; got {options!r}")
    for name in options or ():
        if name not in known:
            takes = f"only {', '.join(known)}" if known else "none"
            warnings.warn(
                f"the env ignores the unknown reset option {name!r}: it takes {takes}. "
                "Give the env's own options to gym.make, and a new command to set_command",
                stacklevel=3,
            )
