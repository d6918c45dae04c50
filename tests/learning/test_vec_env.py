"""SB3's `get_attr` and `env_method`, against a `DummyVecEnv` of single envs."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

import ipgym


@pytest.fixture
def pair():
    ours = ipgym.make_sb3_vec_env("IPBiped-v0", 3)
    theirs = DummyVecEnv([lambda: gym.make("IPBiped-v0")] * 3)
    for venv in (ours, theirs):
        venv.seed(4)
        venv.reset()
    return ours, theirs


def assert_same_steps(pair):
    for _ in range(3):
        np.testing.assert_array_equal(*(venv.step(np.zeros((3, 12)))[0] for venv in pair))


@pytest.mark.parametrize("indices", [None, 1, [2, 0], [-1]])
def test_each_env_gives_its_own_attributes(pair, indices):
    for name in ("observation_space", "action_space", "dt", "observation_terms", "render_mode"):
        ours, theirs = (venv.get_attr(name, indices) for venv in pair)
        assert ours == theirs
    np.testing.assert_equal(*([vars(each) for each in venv.get_attr("balance", indices)] for venv in pair))
    np.testing.assert_equal(*([each.com for each in venv.get_attr("state", indices)] for venv in pair))
    states = (venv.env_method("get_wrapper_attr", "state", indices=indices) for venv in pair)
    np.testing.assert_equal(*([each.command for each in of_venv] for of_venv in states))


def test_a_push_and_a_command_reach_only_the_chosen_envs(pair):
    for venv in pair:
        assert venv.env_method("push", 10, 90) == [None] * 3
        assert venv.env_method("push", 30, direction=180, indices=[1]) == [None]
        venv.env_method("set_command", (0.2, 0, 0.1), indices=[0, 2])
        venv.env_method("set_command", None, indices=0)
    assert_same_steps(pair)
    assert len({round(state.push_force[0]) for state in pair[0].get_attr("state")}) > 1


def test_a_reset_returns_each_chosen_envs_observation(pair):
    ours, theirs = pair
    np.testing.assert_equal(
        ours.env_method("reset", seed=8, indices=[1]), theirs.env_method("reset", seed=9, indices=[1])
    )
    assert_same_steps(pair)


def test_a_step_returns_each_envs_own_result(pair):
    ours, theirs = pair
    np.testing.assert_equal(
        ours.env_method("step", np.zeros((3, 12))), theirs.env_method("step", np.zeros(12))
    )


def test_a_snapshot_is_of_the_batch_and_its_restore_gives_each_envs_observation(pair):
    ours, _ = pair
    observations = ours.step(np.zeros((3, 12)))[0]
    saved = ours.env_method("snapshot")[0]
    ours.step(np.ones((3, 12)))
    np.testing.assert_array_equal(ours.env_method("restore", saved), observations)
    with pytest.raises(ipgym.InputError, match="one batch"):
        ours.env_method("restore", saved, indices=[0])


def test_a_reduced_models_envs_give_their_own_states():
    venv = ipgym.make_sb3_vec_env("IPLipm-v0", 3, seed=0)
    venv.reset()
    assert [state.command.shape for state in venv.get_attr("state")] == [venv.state.command.shape[1:]] * 3
