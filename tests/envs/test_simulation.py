"""The interface that full robots and reduced models share."""

import gymnasium as gym
import numpy as np
import pytest

from ipgym.envs.simulation import Simulation


@pytest.mark.parametrize("env_id", ["IPBiped-v0", "IPLipm-v0"])
def test_a_simulation_holds_what_its_env_returned(env_id):
    envs = gym.make_vec(env_id, num_envs=3, num_threads=1)
    sim = envs.simulation
    assert isinstance(sim, Simulation)
    assert (sim.robot is None) == (env_id == "IPLipm-v0")
    envs.reset(seed=0)
    observations, rewards, terminated, _, info = envs.step(np.zeros((3, len(sim.action_names))))
    np.testing.assert_array_equal(sim.observations, observations)
    np.testing.assert_array_equal(sim.rewards, rewards)
    np.testing.assert_array_equal(sim.terminated(), terminated)
    assert list(info["reward_terms"]) == [*sim.reward_names, *(f"_{name}" for name in sim.reward_names)]
    np.testing.assert_array_equal(sim.reward_terms.T, [info["reward_terms"][key] for key in sim.reward_names])


def test_a_further_termination_ends_the_episode_and_is_reported_in_one_env_and_in_a_batch():
    env, envs = gym.make("IPBiped-v0").unwrapped, gym.make_vec("IPBiped-v0", num_envs=2, num_threads=1)
    env.reset(seed=0)
    envs.reset(seed=0)
    env.simulation.terminations["tilt"] = np.array([True])
    _, _, terminated, _, info = env.step(np.zeros(12))
    assert (terminated, info["tilt"], info["fallen"]) == (True, True, False)
    envs.simulation.terminations["tilt"] = np.array([False, True])
    _, _, terminated, _, info = envs.step(np.zeros((2, 12)))
    assert terminated.tolist() == info["tilt"].tolist() == [False, True]
