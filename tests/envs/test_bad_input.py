import math

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from ipgym import InputError

HOLD = np.zeros(12, np.float32)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (np.where(np.arange(12) == 4, np.nan, 0.5), r"NaN or infinity at index \[4\]"),
        ([math.inf] * 12, "NaN or infinity"),
        (np.ones(11), r"shape \(12,\); got shape \(11,\)"),
        (np.ones((1, 12)), r"got shape \(1, 12\)"),
        (0.5, r"got shape \(\)"),
        ("walk", "must be numbers"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(env, action, cause):
    env.reset(seed=0)
    env.unwrapped.push(20)
    saved, expected = env.unwrapped.snapshot(), env.step(HOLD)[0]
    env.unwrapped.restore(saved)
    with pytest.raises(InputError, match=cause):
        env.step(action)
    np.testing.assert_array_equal(env.step(HOLD)[0], expected)


def test_one_bad_action_in_a_batch_moves_no_env():
    envs = gym.make_vec("IPBiped-v0", num_envs=3)
    envs.reset(seed=0)
    with pytest.raises(InputError, match=r"index \[2, 0\]"):
        envs.step(np.array([HOLD, HOLD, HOLD + np.nan]))
    assert not envs.state.time.any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"comand": (1, 0, 0)}, "unknown option 'comand'; did you mean 'command'"),
        ({"command": 0.6}, r"forward m/s, leftward m/s, turn rad/s\) must have shape"),
        ({"rewards": {"zmp_margn": 1}}, "did you mean 'zmp_margin'.*Valid choices: alive"),
        ({"rewards": {"alive": math.nan}}, "weight of 'alive'"),
        ({"rewards": {"mine": len}}, "needs a weight"),
        ({"rewards": {"mine": ("no_such_module:f", 1)}}, "cannot import 'no_such_module'"),
        ({"observations": ["zmpp"]}, "did you mean 'zmp'"),
        ({"observations": "simple"}, "Valid choices: default, plain"),
        ({"observations": {"mine": lambda state: 1.0}}, "a row per env"),
        ({"pushes": {"duration": -1}}, "duration must be a finite number, 0 or more"),
        ({"pushes": {"impulse": (50, 10)}}, "in that order"),
        ({"history": 0}, "history must be a whole number from 1"),
        ({"control": "velocity"}, "position, torque"),
        ({"control_hz": 60}, "as 10, 20, 25, 40, 50, 100, 200 do"),
        ({"robot": {"weight": 60}}, "Valid choices: height, mass"),
    ],
)
def test_a_bad_option_is_named_with_the_valid_choices(options, cause):
    with pytest.raises(InputError, match=cause):
        gym.make("IPBiped-v0", **options)


def test_an_unknown_id_gets_the_valid_ones():
    with pytest.raises(InputError, match=r"did you mean 'IPBiped-v0'.*IPBipedJoystick-v0"):
        ipgym.make_sb3_vec_env("IPBipd-v0")


def test_nothing_is_done_before_the_first_reset(env):
    with pytest.raises(InputError, match=r"call reset\(\) before push"):
        env.unwrapped.push(10)


def test_a_users_term_that_gives_nan_is_named():
    env = gym.make("IPBiped-v0", rewards={"mine": (lambda state: state.time * np.nan, 1)})
    env.reset(seed=0)
    with pytest.raises(InputError, match="'mine' returned NaN"):
        env.step(HOLD)


@pytest.mark.parametrize("poison", [math.nan, 1e30])
def test_divergence_ends_the_episode_with_a_finite_observation(env, poison, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start, _ = env.reset(seed=0)
    env.unwrapped.data.qvel[8] = poison
    observation, reward, terminated, _, info = env.step(HOLD)
    assert (terminated, info["diverged"], reward) == (True, True, 0)
    assert np.isfinite(observation).all()
    assert not list(tmp_path.iterdir())
    np.testing.assert_array_equal(env.reset(seed=0)[0], start)


def test_divergence_in_a_batch_touches_only_that_env():
    envs, calm = (gym.make_vec("IPBiped-v0", num_envs=3) for _ in range(2))
    for batch in (envs, calm):
        batch.reset(seed=0)
    envs.push([0, 1e8, 0], duration=0)
    for step in range(5):
        observations, _, terminated, _, info = envs.step(np.zeros((3, 12)))
        assert terminated.tolist() == info["diverged"].tolist() == [False, step == 0, False]
        assert np.isfinite(observations).all()
        np.testing.assert_array_equal(observations[::2], calm.step(np.zeros((3, 12)))[0][::2])
