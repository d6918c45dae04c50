"""Putting robots in their first pose, with the controls that hold it."""

import math

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.kernel import kernel, with_fixed_types
from ipgym.core.random import uniform
from ipgym.core.records import Array, Boxed, Record, box
from ipgym.core.rotations import IDENTITY
from ipgym.envs.randomize import constant_ctrl_history
from ipgym.kinematics.chain import leg_chains, lowest_point, pose_type, set_pose
from ipgym.simulation.constants import control_of
from ipgym.simulation.ground import Ground, move_to_random_starts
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
        self._boxed_robot, self._pose_type = box(constants), pose_type(self._chains)
        self._draw_first_poses = with_fixed_types(_draw_first_poses)
        self._resting_qpos = {
            model.joint(name).qposadr[0] + index: value
            for name, values in robot.resting_pose.items()
            for index, value in enumerate(np.atleast_1d(values))
        }
        self._ctrl = np.zeros(model.nu)
        self._ctrl[constants["ctrl_index"]] = constants["ctrl_centre"]
        for name, angle in robot.held.items():
            index, control_per_rad = control_of(robot, name)
            self._ctrl[index] = control_per_rad * angle
        self._ctrl_history = constant_ctrl_history(model, self._ctrl)

    def place(self, states: Array, env_mask: Array) -> None:
        """Write these envs' first `qpos`, `qvel` and controls. Their physics must have just been cleared.

        Several threads may do so at once, with disjoint masks.
        """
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
        envs = np.flatnonzero(env_mask)
        rows = qpos[envs], qvel[envs]  # Copies have one type in an env and a batch, so they compile once.
        for address, value in self._resting_qpos.items():
            rows[0][:, address] = value
        pose = np.zeros((), self._pose_type)
        self._draw_first_poses(states, self._boxed_robot, self._chains, pose, envs, *rows)
        if self._ground:
            move_to_random_starts(states, self._boxed_robot, self._ground, envs, *rows)
        qpos[envs], qvel[envs] = rows


@kernel(nogil=True)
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


@kernel(inline=True, nogil=True)
def _draw_first_poses(
    states: Array, boxed: Boxed, chains: Array, boxed_pose: Boxed, envs: Array, qpos: Array, qvel: Array
) -> None:
    """Write a qpos and qvel near the nominal pose and near rest, with the lowest sole on the ground.

    They have a row for each index in `envs`. `boxed_pose` is scratch.
    """
    robot, pose = boxed[()], boxed_pose[()]
    for row, env in enumerate(envs):
        state = states[env]
        for joint in range(len(state.joint_angles)):
            noise = uniform(state.stream, -_ANGLE_NOISE, _ANGLE_NOISE)
            state.joint_angles[joint] = robot.nominal_pose[joint] + noise
            qpos[row, robot.joint_qpos[joint]] = state.joint_angles[joint]
        lowest = math.inf
        for chain in chains:
            set_pose(chain, pose, state.joint_angles, IDENTITY)
            lowest = min(lowest, lowest_point(chain, pose))
        qpos[row, robot.root_qpos + robot.height_axis] = -lowest - 5e-4 * robot.leg_length
        for axis in range(robot.height_axis):
            speed = uniform(state.stream, -_SPEED_NOISE, _SPEED_NOISE) * robot.speed_scale
            qvel[row, robot.root_qvel + axis] = speed
