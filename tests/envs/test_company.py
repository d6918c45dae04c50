"""The envs in other processes, and behind other people's wrappers."""

import copy
import functools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

import ipgym

COPIES = {"pickle": lambda env: pickle.loads(pickle.dumps(env)), "deepcopy": copy.deepcopy}
PUSHED = functools.partial(gym.make, "ipgym:IPBipedPush-v0")  # A spawned process has to import ipgym.


def trail(env, steps=60):
    """It falls on the way, and a batch starts again."""
    shape = (env.num_envs, 12) if isinstance(env, vec_env.VecEnv) else env.action_space.shape
    return np.array([env.step(np.full(shape, 0.3, np.float32))[0] for _ in range(steps)])


@pytest.mark.parametrize("way", COPIES)
@pytest.mark.parametrize("env_id", ["IPBipedPush-v0", "IPLipm-v0"])
@pytest.mark.parametrize("make", [gym.make, functools.partial(gym.make_vec, num_envs=3)])
def test_a_copy_goes_on_with_the_same_bits(make, env_id, way):
    env = make(env_id)
    assert COPIES[way](env).spec.id == env_id
    env.reset(seed=0)
    trail(env, 2)
    twin = COPIES[way](env)
    np.testing.assert_array_equal(trail(twin), trail(env))


@pytest.mark.parametrize("way", COPIES)
def test_a_copy_of_the_sb3_batch_and_of_a_residual_env_goes_on_too(way):
    """SB3's own wrappers, such as the `VecMonitor` around that batch, cannot be pickled."""
    for env in (ipgym.make_sb3_vec_env("IPBiped-v0", 2, seed=0).venv, ipgym.with_residual(PUSHED(), "coros")):
        env.reset()
        trail(env, 5)
        twin = COPIES[way](env)
        np.testing.assert_array_equal(trail(twin), trail(env))


@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.thorough)])
def test_envs_in_other_processes_give_the_bits_of_a_batch(method):
    batch = gym.make_vec("IPBipedPush-v0", 2)
    workers = gym.vector.AsyncVectorEnv([PUSHED] * 2, context=method)
    np.testing.assert_array_equal(batch.reset(seed=4)[0], workers.reset(seed=4)[0])
    np.testing.assert_array_equal(trail(batch), trail(workers))
    workers.close()

    batch, workers = ipgym.make_sb3_vec_env("IPBipedPush-v0", 2), vec_env.SubprocVecEnv([PUSHED] * 2, method)
    for envs in (batch, workers):
        envs.seed(4)
        envs.reset()
    np.testing.assert_array_equal(trail(batch), trail(workers))
    workers.close()


@pytest.mark.parametrize(
    "wrap",
    [
        Monitor,
        wrappers.ClipAction,
        wrappers.FlattenObservation,
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
        wrappers.RecordEpisodeStatistics,
        wrappers.TimeAwareObservation,
        wrappers.Autoreset,
        functools.partial(wrappers.FrameStackObservation, stack_size=3),
        functools.partial(wrappers.RescaleAction, min_action=np.float32(-1), max_action=np.float32(1)),
    ],
)
def test_a_wrapper_leaves_the_motion_as_it_is(wrap):
    bare, wrapped = PUSHED(), wrap(PUSHED())
    for env in (bare, wrapped):
        env.reset(seed=0)
        obs = trail(env, 10)
    assert wrapped.observation_space.contains(obs[-1])
    np.testing.assert_allclose(wrapped.unwrapped.data.qpos, bare.unwrapped.data.qpos, atol=1e-5)


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.vector.ClipAction,
        wrappers.vector.DictInfoToList,
        wrappers.vector.NormalizeObservation,
        wrappers.vector.NormalizeReward,
        wrappers.vector.RecordEpisodeStatistics,
    ],
)
def test_a_vector_wrapper_leaves_the_motion_as_it_is(wrap):
    bare, wrapped = gym.make_vec("IPBiped-v0", 2), wrap(gym.make_vec("IPBiped-v0", 2))
    for envs in (bare, wrapped):
        envs.reset(seed=0)
        trail(envs)
    np.testing.assert_array_equal(wrapped.unwrapped.state.com, bare.state.com)


def test_sb3s_wrappers_stack_on_the_batch():
    bare, inner = (ipgym.make_sb3_vec_env("IPBiped-v0", 2, seed=0) for _ in range(2))
    wrapped = vec_env.VecFrameStack(vec_env.VecNormalize(vec_env.VecCheckNan(inner, True)), 2)
    for envs in (bare, wrapped):
        envs.reset()
        trail(envs)
    np.testing.assert_array_equal(wrapped.state.com, bare.state.com)
