"""A task of your own: walk through waypoints that zigzag at random. The `coros` baseline then does it."""

import gymnasium as gym
import numpy as np

import ipgym


def draw_first_waypoint(batch: ipgym.TaskBatch) -> None:
    batch.set(waypoint=np.column_stack([batch.uniform(2, 3), batch.uniform(0.4, 0.8)]))


def steer(batch: ipgym.TaskBatch) -> None:
    """Turn toward the waypoint. Once there, put the next one 2.5 m on, and on the other side."""
    state = batch.state  # It has a row for each env.
    dx, dy = (state.waypoint - state.com[:, :2]).T
    is_there = np.hypot(dx, dy) < 0.3
    waypoint = np.where(is_there[:, None], state.waypoint * (1, -1) + (2.5, 0), state.waypoint)
    turn = np.sin(np.arctan2(dy, dx) - state.trunk_angles[:, 2])
    batch.set(waypoint=waypoint, is_there=is_there, reached=state.reached + is_there)
    batch.set(command=np.outer(turn, (0, 0, 1)) + np.array([0.7, 0, 0]))


slalom = ipgym.TaskComponent(
    fields={"waypoint": (0.0, 0.0), "is_there": False, "reached": 0},  # as they are after a reset
    reset=draw_first_waypoint,
    after_step=steer,
    rewards={"waypoint": (lambda state: state.is_there, 50.0)},
    info=["reached"],
)
envs = gym.make_vec("IPBiped-v0", num_envs=8, task=ipgym.Task(components=[slalom]))
policy = ipgym.load_policy("coros", envs)
observations, _ = envs.reset(seed=0)
for _ in range(1000):
    observations, rewards, terminated, truncated, info = envs.step(policy.predict(observations)[0])
print(f"waypoints reached in 20 s: {info['reached'].tolist()}")
