"""`BalanceMeter` against a plain loop over `mj_contactForce`, and what `BalanceObservation` costs."""

import statistics
import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

import ipgym
from benchmarks.outside_models import gymnasium_model, menagerie
from ipgym.core.records import Array
from ipgym.evaluation.results.tables import Table

GYMNASIUM = {
    "Humanoid-v5": "humanoid",
    "Walker2d-v5": "walker2d_v5",
    "Ant-v5": "ant",
    "Hopper-v5": "hopper",
    "HalfCheetah-v5": "half_cheetah",
}
UNITREE = {"Unitree G1": "g1", "Unitree H1": "h1", "Unitree Go1": "go1"}
ROUNDS = 9


def load(robot: str) -> mujoco.MjModel | None:
    path = gymnasium_model(GYMNASIUM[robot]) if robot in GYMNASIUM else menagerie(UNITREE[robot])
    return mujoco.MjModel.from_xml_path(str(path)) if path else None


def stagger(model: mujoco.MjModel, episodes: int, seed: int = 0) -> Iterator[mujoco.MjData]:
    """The data every five physics steps, in episodes of 1.5 s with random controls. Most end on the floor."""
    random, data = np.random.default_rng(seed), mujoco.MjData(model)
    for _ in range(episodes):
        mujoco.mj_resetDataKeyframe(model, data, 0 if model.nkey else -1)
        resting = data.ctrl.copy()
        data.qvel[:] = random.normal(0, 0.2, model.nv)
        while data.time < 1.5:
            data.ctrl[:] = resting + random.normal(0, 0.05, model.nu) * np.ptp(model.actuator_ctrlrange, 1)
            mujoco.mj_step(model, data, 5)
            yield data


def plain_zmp(model: mujoco.MjModel, data: mujoco.MjData, trunk: int = 1) -> Array | None:
    """From every contact between the trunk's tree and anything else. None unless they lift it."""
    points, forces, torques = [], [], []
    for index, contact in enumerate(data.contact):
        first, second = model.body_rootid[model.geom_bodyid[contact.geom]] == trunk
        if first != second:
            wrench = np.zeros(6)
            mujoco.mj_contactForce(model, data, index, wrench)
            force, torque = wrench.reshape(2, 3) @ contact.frame.reshape(3, 3) * (1 if second else -1)
            points.append(contact.pos)
            forces.append(force)
            torques.append(torque)
    lift = sum(force[2] for force in forces)
    if lift <= 1e-6:
        return None
    middle = np.average(points, axis=0, weights=np.linalg.norm(forces, axis=1))
    moment = np.sum(np.cross(points - middle, forces) + torques, axis=0)
    return middle + np.cross((0, 0, 1), moment) / lift


def accuracy(robot: str, model: mujoco.MjModel) -> list[str]:
    meter, errors = ipgym.BalanceMeter(model), []
    for data in stagger(model, episodes=10):
        balance, expected = meter.measure(data), plain_zmp(model, data)
        if expected is not None:
            errors.append(np.linalg.norm(balance.zmp - expected))
    feet = ", ".join(f"`{foot}`" for foot in meter.feet)
    return [robot, feet, f"{len(errors):,}", f"{1000 * max(errors):.0e}"]


def replay(env: Any, actions: Array) -> float:
    """CPU seconds a step."""
    env.reset(seed=0)
    began = time.process_time()
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return (time.process_time() - began) / len(actions)


def cost(env_id: str) -> list[str]:
    """Both sides take the same random actions, in turns."""
    bare: Any = gym.make(env_id)
    wrapped: Any = ipgym.BalanceObservation(gym.make(env_id))
    bare.action_space.seed(0)
    actions = np.array([bare.action_space.sample() for _ in range(500)])
    times = [(replay(bare, actions), replay(wrapped, actions)) for _ in range(ROUNDS)]
    share = statistics.median(ours / theirs - 1 for theirs, ours in times)
    sizes = f"{bare.observation_space.shape[0]} to {wrapped.observation_space.shape[0]}"
    return [f"`{env_id}`", sizes, *(f"{1e6 * step:.0f}" for step in np.median(times, axis=0)), f"{share:.0%}"]


def measure() -> Iterator[Table]:
    """The Unitree robots need `pip install envpool`, whose wheels hold them."""
    rows = [accuracy(robot, model) for robot in GYMNASIUM | UNITREE if (model := load(robot))]
    yield Table("measured robots", ["model", "feet found", "states", "largest ZMP error, mm"], rows)
    header = ["env", "observation", "bare step, µs", "wrapped step, µs", "added"]
    yield Table("wrapper cost", header, [cost(env_id) for env_id in GYMNASIUM])
