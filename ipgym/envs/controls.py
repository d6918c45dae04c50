"""The calls that every kind of env offers through `env.unwrapped`."""

from typing import Any

import mujoco
from numpy.typing import ArrayLike

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_array
from ipgym.core.records import Array
from ipgym.core.rotations import from_euler, inverse, rotate
from ipgym.envs.robot_simulation import RobotSimulation, Snapshot
from ipgym.simulation.state import BALANCE_FIELDS, Balance

_MOTION_TERMS = (
    "joint_angles",
    "joint_rates",
    "trunk_height",
    "trunk_attitude",
    "trunk_velocity",
    "trunk_angular_velocity",
)


class CommonControls:
    """On a vector env results have a leading batch axis, and an argument may hold one value for each env."""

    simulation: Any
    """A `RobotSimulation`, or a `ReducedSimulation`."""
    _rows: Any = slice(None)
    """Indexes the world's arrays: a single env drops the batch axis."""

    @property
    def _world(self) -> Any:
        """The name by which the pins read `simulation`."""
        return self.simulation

    @property
    def observation_terms(self) -> dict[str, slice]:
        """Where each term is in the observation."""
        return dict(self.simulation.observation_terms)

    @property
    def state(self) -> Any:
        """A copy of the record that users' own terms read, with its fields as attributes."""
        self.simulation.require_started("reading the state")
        return self.simulation.public_states.copy()[self._rows]

    def push(self, impulse: ArrayLike, direction: ArrayLike = 0.0, duration: ArrayLike = 0.1) -> None:
        """Push the trunk's centre of mass, or a humanoid's torso's, horizontally from the next step on.

        `impulse` is in N s and `duration` in seconds. `direction` is in degrees from the present heading:
        0 pushes the body forward, and 90 to its left. Pushes add up, and a reset ends them.
        """
        self.simulation.push(impulse, direction, duration)

    def set_command(self, command: ArrayLike | None) -> None:
        """Ask for (forward m/s, leftward m/s, turn rad/s), across resets. None restores the task's own."""
        self.simulation.set_command(command)

    def snapshot(self) -> Snapshot:
        """Save the physics, the task, the pushes and the random state."""
        return self.simulation.snapshot()

    def restore(self, saved: Snapshot) -> Array:
        """Go back to a snapshot and return its observation. The same actions then give the same bits."""
        self.simulation.restore(saved)
        return self._observation()

    def _observation(self) -> Array:
        return self.simulation.observations[self._rows].copy()


class Controls(CommonControls):
    """The calls that need a full body."""

    simulation: RobotSimulation

    @property
    def robot(self) -> Robot:
        """The nominal body."""
        return self.simulation.robot

    @property
    def model(self) -> mujoco.MjModel:
        """The model: live in a single env. A vector env simulates a copy, and does not see changes to it."""
        return self.simulation.physics.model

    @property
    def dt(self) -> float:
        """The duration of one action, in seconds."""
        return self.simulation.dt

    @property
    def balance(self) -> Balance:
        """The balance quantities of the state just returned, in arrays that are safe to keep."""
        self.simulation.require_started("reading the balance")
        states = self.simulation.public_states
        return Balance(**{name: states[name].copy()[self._rows] for name in BALANCE_FIELDS})

    def fill_data(self, observation: ArrayLike, data: mujoco.MjData) -> None:
        """Write one observation into `data.qpos` and `data.qvel`, over the origin and facing +x."""
        terms, body = self.simulation.observation_terms, self.simulation.constants
        if missing := [name for name in _MOTION_TERMS if name not in terms]:
            raise InputError(f"fill_data needs observation terms that this env lacks: {', '.join(missing)}")
        values = check_array("the observation", observation, self.simulation.observations.shape[1:])
        angles, rates, height, attitude, velocity, spin = (values[terms[name]] for name in _MOTION_TERMS)
        if self.robot.is_planar:
            data.qpos[body["root_qpos"] :][:3] = (0, height[0], attitude[1])
            data.qvel[body["root_qvel"] :][:3] = (velocity[0], velocity[2], spin[1])
        else:
            rotation = from_euler(attitude[0], attitude[1], 0.0)
            data.qpos[body["root_qpos"] :][:7] = (0, 0, height[0], *rotation)
            data.qvel[body["root_qvel"] :][:6] = (*velocity, *rotate(inverse(rotation), tuple(spin)))
        data.qpos[body["joint_qpos"]] = angles
        data.qvel[body["joint_qvel"]] = rates
        for name, angle in self.robot.held.items():
            data.joint(name).qpos, data.joint(name).qvel = angle, 0
