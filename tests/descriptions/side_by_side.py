"""The product's env and policy, run beside the plain loop."""

import contextlib

import gymnasium as gym
import numpy as np

import ipgym
from ipgym.bodies.builtin import KINDS
from ipgym.envs.description.reading import read_description
from ipgym.envs.description.robot import described_robot
from tests.descriptions.plain_loop import SPEED, PlainLoop

TOLERANCE = 1e-5
COMMANDS = [(0.5, 0.2, -0.3), (0, 0, 0), (0, 0, 0.4)]


def make(path, num_envs=None, **options):
    """The env of a description, single or batched, with the command of `push-v2`. Use it in `with`."""
    env_id = KINDS[described_robot(read_description(path)).kind]
    options = {"interface": path, "command": (SPEED, 0, 0)} | options
    env = gym.make_vec(env_id, num_envs, **options) if num_envs else gym.make(env_id, **options)
    return contextlib.closing(env)


def state_of(env, row=0):
    """Copies of one env's qpos and qvel."""
    readings = env.unwrapped.simulation.physics.readings
    return readings.qpos[row].copy(), readings.qvel[row].copy()


class Twin:
    """The plain loop and its own network, which follow one env's episodes and assert that they agree."""

    def __init__(self, path, command, **options):
        self.loop = PlainLoop(path, command=command, **options)

    def start(self, state, obs):
        self.network = self.loop.network()
        self._compare(self.loop.reset(*state), obs)

    def step(self, action, obs):
        np.testing.assert_allclose(action, self.network(self.obs), atol=TOLERANCE, rtol=0)
        self._compare(self.loop.step(action), obs)

    def _compare(self, expected, obs):
        self.obs = expected
        np.testing.assert_allclose(obs, expected, atol=TOLERANCE, rtol=0, err_msg=f"step {self.loop.steps}")


def follow_single_env(path, steps, **loop_options):
    """Checks observations and actions over an episode of `steps` with each of `COMMANDS`."""
    with make(path) as env:
        policy, memory = ipgym.load_policy(path, env), None
        for seed, command in enumerate(COMMANDS):
            env.unwrapped.set_command(command)
            obs, _ = env.reset(seed=seed)
            twin = Twin(path, command, **loop_options)
            twin.start(state_of(env), obs)
            for step in range(steps):
                action, memory = policy.predict(obs, memory, np.array([step == 0]))
                obs, *_ = env.step(action)
                twin.step(action, obs)


def follow_batch(path, steps, autoreset_mode="NextStep", **loop_options):
    """The same for a batch with a row for each of `COMMANDS`, whose rows reset at different times."""
    count = len(COMMANDS)
    with make(path, count, max_episode_steps=steps, autoreset_mode=autoreset_mode) as envs:
        envs.unwrapped.set_command(COMMANDS)
        policy, memory = ipgym.load_policy(path, envs), None
        twins = [Twin(path, command, **loop_options) for command in COMMANDS]
        obs, _ = envs.reset(seed=0)
        is_new, was_done, episodes = np.ones(count, bool), np.zeros(count, bool), np.zeros(count)
        for step in range(2 * steps + 5):
            if step == 3:
                is_new = np.arange(count) == 1
                obs, _ = envs.reset(options={"reset_mask": is_new})
            for row in np.flatnonzero(is_new):
                twins[row].start(state_of(envs, row), obs[row])
            episodes += is_new
            actions, memory = policy.predict(obs, memory, is_new)
            obs, _, terminated, truncated, info = envs.step(actions)
            is_done = terminated | truncated
            for row in np.flatnonzero(~was_done):
                is_hidden = is_done[row] and autoreset_mode == "SameStep"
                twins[row].step(actions[row], info["final_obs"][row] if is_hidden else obs[row])
            is_new, was_done = (was_done, is_done) if autoreset_mode == "NextStep" else (is_done, was_done)
        assert episodes.min() >= 3
