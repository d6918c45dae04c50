"""Putting robots in their first pose, with the controls that hold it."""

import math

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel
from ipgym.core.random import uniform
from ipgym.core.records import Array, Record
from ipgym.core.rotations import IDENTITY
from ipgym.envs.randomize import constant_ctrl_history
from ipgym.kinematics.chain import leg_chains, lowest_point, pose_type, set_pose
from ipgym.simulation.constants import control_of
from ipgym.simulation.ground import Ground, move_to_random_start
from ipgym.simulation.physics import Physics

_ANGLE_NOISE = 0.01  # rad
_SPEED_NOISE = 0.015  # of the speed scale: 0.045 m/s on the default biped


class Starter:
    """Stands robots on the ground, near rest.

    In our own scene the joints start near the nominal pose. In a scene as written they start exactly in it,
    as a policy's makers start it, and only the velocity differs from seed to seed.
    """

    def __init__(self, robot: Robot, constants: Record, physics: Physics, ground: Ground | None) -> None:
        self._scene, self._constants, self._physics, self._ground = robot.scene, constants, physics, ground
        model = physics.model
        self._chains = leg_chains(robot)
        self._pose = np.zeros(1, pose_type(self._chains))[0]
        self._held_angles = {model.joint(name).qposadr[0]: angle for name, angle in robot.held.items()}
        self._ctrl = np.zeros(model.nu)
        self._ctrl[constants["ctrl_index"]] = constants["ctrl_centre"]
        for name, angle in robot.held.items():
            index, control_per_rad = control_of(robot, name)
            self._ctrl[index] = control_per_rad * angle
        self._ctrl_history = constant_ctrl_history(model, self._ctrl)

    def place(self, states: Array, env_mask: Array) -> None:
        """Write these envs' first `qpos`, `qvel` and controls. Their physics must have just been cleared."""
        physics, constants = self._physics, self._constants
        qpos, qvel = physics.readings.qpos, physics.readings.qvel
        physics.ctrl[env_mask], physics.history[env_mask] = self._ctrl, self._ctrl_history
        if scene := self._scene:
            qpos[env_mask] = scene.start_qpos
            states["heading_goal"][env_mask] = scene.start_heading
            for name in ("support_height", "foot_ground", "ground_scan"):
                states[name][env_mask] = scene.floor_height
            _draw_first_velocities(states, constants["speed_scale"], scene.root_velocities, qvel, env_mask)
            return
        for address, angle in self._held_angles.items():
            qpos[env_mask, address] = angle
        for env in np.flatnonzero(env_mask):
            _draw_first_pose(states[env], constants, self._chains, self._pose, qpos[env], qvel[env])
            if self._ground:
                move_to_random_start(states[env], constants, self._ground, qpos[env], qvel[env])


@kernel
def _draw_first_velocities(
    states: Array, speed_scale: float, directions: Array, qvel: Array, env_mask: Array
) -> None:
    """Add a small random velocity along each row of `directions`."""
    for i in range(len(states)):
        if env_mask[i]:
            for direction in directions:
                speed = uniform(states[i].stream, -_SPEED_NOISE, _SPEED_NOISE) * speed_scale
                for dof, share in enumerate(direction):
                    qvel[i, dof] += speed * share


@kernel(inline=True)
def _draw_first_pose(
    state: Record, robot: Record, chains: Array, pose: Record, qpos: Array, qvel: Array
) -> None:
    """Write a qpos and qvel near the nominal pose and near rest, with the lowest sole on the ground."""
    for joint in range(len(state.joint_angles)):
        noise = uniform(state.stream, -_ANGLE_NOISE, _ANGLE_NOISE)
        state.joint_angles[joint] = robot.nominal_pose[joint] + noise
        qpos[robot.joint_qpos[joint]] = state.joint_angles[joint]
    lowest = math.inf
    for chain in chains:
        set_pose(chain, pose, state.joint_angles, IDENTITY)
        lowest = min(lowest, lowest_point(chain, pose))
    qpos[robot.root_qpos + robot.height_axis] = -lowest - 5e-4 * robot.leg_length
    for axis in range(robot.height_axis):
        qvel[robot.root_qvel + axis] = uniform(state.stream, -_SPEED_NOISE, _SPEED_NOISE) * robot.speed_scale
