"""Enter a torque controller of your own in the benchmark: here, one that stands and never steps.

It works out the ground force that would bring the body back to its place, shares it among the four feet, and
turns each foot's force into joint torques through the transpose of that foot's Jacobian.
"""

import gymnasium as gym
import mujoco
import numpy as np

import ipgym

OPTIONS = {"control": "torque", "control_hz": 200}
STIFFNESS, DAMPING = 120.0, 16.0  # 1/s² and 1/s
INERTIA = np.array([0.3, 0.8, 0.8])  # kg m², roughly
FRICTION = 0.7


class Stander:
    """It knows the nominal body, and sees only the observation."""

    def __init__(self, env: gym.Env) -> None:
        self.sim, self.robot, self.terms = env.unwrapped, env.unwrapped.robot, env.unwrapped.observation_terms
        self.model, self.data = self.robot.model, mujoco.MjData(self.robot.model)
        self.joints = [self.model.joint(name).dofadr[0] for name in self.robot.joint_names]
        self.feet = [self.model.geom(leg.foot).id for leg in self.robot.legs]

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        self.sim.fill_data(observation, self.data)
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        levers = self.data.geom_xpos[self.feet] - self.data.body(self.robot.trunk).subtree_com
        forces = share(self.wanted_wrench(observation, levers), levers)
        torques, jacobian = np.zeros(len(self.joints)), np.zeros((3, self.model.nv))
        for foot, force in zip(self.feet, forces, strict=True):
            mujoco.mj_jacGeom(self.model, self.data, jacobian, None, foot)
            torques -= jacobian[:, self.joints].T @ force
        obs = {name: observation[place] for name, place in self.terms.items()}
        torques += 5 * (self.robot.nominal_pose - obs["joint_angles"]) - 0.5 * obs["joint_rates"]
        return np.clip(torques / self.robot.torque_limits, -1, 1)

    def wanted_wrench(self, observation: np.ndarray, levers: np.ndarray) -> np.ndarray:
        """That of springs which hold the mass over the middle of the feet, and the trunk level."""
        obs = {name: observation[place] for name, place in self.terms.items()}
        offset = [*levers.mean(axis=0)[:2], self.robot.trunk_height - obs["trunk_height"][0]]
        turn = [*-obs["trunk_attitude"], obs["heading_error"][0]]
        acceleration = STIFFNESS * np.array(offset) - DAMPING * obs["com_velocity"]
        spin = STIFFNESS * np.array(turn) - DAMPING * obs["trunk_angular_velocity"]
        return np.r_[self.robot.mass * np.add(acceleration, [0, 0, self.robot.gravity]), INERTIA * spin]


def share(wrench: np.ndarray, levers: np.ndarray) -> np.ndarray:
    """The least forces at these levers that sum to a wrench, cut to what the ground can give."""
    sums = np.hstack([np.vstack([np.eye(3), np.cross(lever, np.eye(3)).T]) for lever in levers])
    forces = np.linalg.lstsq(sums, wrench)[0].reshape(-1, 3)
    forces[:, 2] = forces[:, 2].clip(0)
    forces[:, :2] = forces[:, :2].clip(-FRICTION * forces[:, 2:], FRICTION * forces[:, 2:])
    return forces


ours = ipgym.Entry(Stander(gym.make("IPQuadruped-v0", **OPTIONS)), name="stander", env_options=OPTIONS)
print(ipgym.evaluate_push_recovery([ours, "raibert"], "IPQuadruped-v0", speed=0, directions=[90], quick=True))
