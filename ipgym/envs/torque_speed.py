"""The env option `torque_speed_limit`: motors whose torque falls off with their speed."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import mujoco
import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, check_range
from ipgym.core.records import Array
from ipgym.simulation.constants import actuators_of
from ipgym.simulation.physics import Physics

_Speeds: TypeAlias = float | Sequence[float]
TorqueSpeedOption: TypeAlias = _Speeds | Mapping[str, _Speeds] | None


class TorqueSpeedLimit:
    """Lowers each motor's torque limit, in the direction of its motion, before every physics step.

    A motor has its whole torque up to a corner speed, and from there less and less, to none at its no-load
    speed. Its braking torque does not fall.

    Args:
        option: The no-load speed in rad/s, with a corner at 0; a pair (corner, no-load); or a dict of either
            by joint, for the joints that have a limit.
        robot: The nominal robot.
        model: The env's model. Its actuators are given a force limit if the joint had one instead.
        states: The envs' states, whose `motor_strength` scales the torques.
    """

    def __init__(self, option: TorqueSpeedOption, robot: Robot, model: mujoco.MjModel, states: Array) -> None:
        given = option if isinstance(option, Mapping) else dict.fromkeys(robot.joint_names, option)
        check_names("joint of torque_speed_limit", given, robot.joint_names)
        self._states = states
        self._corner, self._no_load = np.reshape([_speeds(speeds) for speeds in given.values()], (-1, 2)).T
        self._torques = robot.torque_limits[[robot.joint_names.index(name) for name in given]]
        if unlimited := [name for name, torque in zip(given, self._torques, strict=True) if np.isinf(torque)]:
            raise InputError(f"torque_speed_limit needs a torque limit, and {unlimited[0]} has none")
        self._dofs = np.array([model.joint(name).dofadr[0] for name in given], int)
        self._actuators = actuators = actuators_of(robot, given)
        self._gears = model.actuator_gear[actuators, 0]
        model.actuator_forcelimited[actuators] = True
        model.actuator_forcerange[actuators] = np.outer(self._torques / np.abs(self._gears), (-1, 1))

    def step(self, physics: Physics, substeps: int, env_mask: Array) -> None:
        """Take physics steps, each within the torques that the motors have at its start."""
        force_range = physics.model_field("actuator_forcerange")
        stall = np.outer(self._states["motor_strength"], self._torques / np.abs(self._gears))
        for _ in range(substeps):
            speed = physics.readings.qvel[:, self._dofs] * np.sign(self._gears)
            for side, sign in enumerate((-1, 1)):
                share = (self._no_load - sign * speed) / (self._no_load - self._corner)
                force_range[:, self._actuators, side] = sign * stall * share.clip(0, 1)
            physics.step(1, env_mask)


def _speeds(given: object) -> tuple[float, float]:
    """One motor's corner speed and no-load speed, in rad/s."""
    corner, no_load = check_range("torque_speed_limit", given, 0)
    corner = corner if np.ndim(given) else 0.0  # type: ignore[arg-type]
    if corner == no_load or isinstance(given, bool):
        raise InputError(
            "torque_speed_limit must be a no-load speed above 0, in rad/s, or (corner speed, no-load speed) "
            f"with the first below the second; got {given!r}"
        )
    return corner, no_load
