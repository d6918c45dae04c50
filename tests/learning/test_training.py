import itertools
import shutil

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ipgym
from benchmarks.gaits import walk
from ipgym import InputError
from ipgym.envs.terms.reward_terms import WEIGHTS
from ipgym.learning.settings import Settings
from ipgym.learning.training import RuntimeOptions, resume, train
from ipgym.learning.tuning import tune


def logged(folder):
    return EventAccumulator(str(folder)).Reload()


def test_the_sb3_vec_env_steps_as_sb3s_own_does():
    ours = ipgym.make_sb3_vec_env("IPBiped-v0", 3, seed=4, max_episode_steps=30)
    theirs = DummyVecEnv([lambda: gym.make("IPBiped-v0", max_episode_steps=30)] * 3)
    theirs.seed(4)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    endings = set()
    for _ in range(70):
        actions = np.zeros((3, 12)) + np.c_[[0, 0.5, -1]]
        (*our, our_infos), (*their, their_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(our, their)
        np.testing.assert_equal(
            [{k: v for k, v in i.items() if k != "episode"} for i in our_infos], their_infos
        )
        endings |= {info["TimeLimit.truncated"] for info in our_infos if "episode" in info}
    assert endings == {True, False}


def test_tensorboard_gets_each_reward_term(run_folder):
    tags = logged(run_folder / "tensorboard").Tags()["scalars"]
    assert {f"reward_terms/{name}" for name, weight in WEIGHTS.items() if weight} <= set(tags)


def test_a_run_is_never_overwritten(run_folder):
    before = (run_folder / "policy.npz").read_bytes()
    with pytest.raises(InputError, match="--resume"):
        train(run_folder, Settings("IPBiped-v0", steps=1))
    assert (run_folder / "policy.npz").read_bytes() == before


def test_bad_options_leave_no_folder(tmp_path):
    with pytest.raises(InputError, match="unknown reward term"):
        train(tmp_path / "run", Settings("IPBiped-v0", options={"rewards": {"speed": 1}}))
    assert not list(tmp_path.iterdir())


def test_a_run_resumes_with_its_steps_its_options_and_its_statistics(run_folder, tmp_path):
    copy = shutil.copytree(run_folder, tmp_path / "run")
    resume(copy, steps=16384)
    venv = ipgym.make_sb3_vec_env("IPBiped-v0", 1, observations="plain", history=2)
    assert PPO.load(copy / "model.zip").num_timesteps == 16384
    assert VecNormalize.load(copy / "vecnormalize.pkl", venv).obs_rms.count > 16384


@pytest.mark.thorough
def test_an_interrupted_run_keeps_what_it_has_learnt(tmp_path):
    def report(progress):
        if progress.steps > 8192:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, Settings("IPBiped-v0"), RuntimeOptions(report=report))
    assert PPO.load(tmp_path / "model.zip").num_timesteps == 16384


@pytest.mark.filterwarnings("ignore:`n_steps=")
@pytest.mark.thorough
def test_a_sac_run_resumes_and_acts_as_its_model_does(tmp_path, env):
    train(tmp_path, Settings("IPBiped-v0", algo="sac", steps=256))
    assert resume(tmp_path, steps=512)
    assert SAC.load(tmp_path / "model.zip").replay_buffer.n_steps > 1
    observation, _ = env.reset(seed=0)
    statistics = VecNormalize.load(tmp_path / "vecnormalize.pkl", DummyVecEnv([lambda: env]))
    expected, _ = SAC.load(tmp_path / "model.zip").predict(
        statistics.normalize_obs(observation), deterministic=True
    )
    for source in (tmp_path, tmp_path / "model.zip"):
        np.testing.assert_allclose(
            ipgym.load_policy(source, env).predict(observation)[0], expected, atol=1e-5
        )


@pytest.mark.thorough
def test_the_callback_logs_j50_and_does_not_disturb_training(tmp_path):
    def trained(callback):
        venv = VecNormalize(ipgym.make_sb3_vec_env("IPBiped-v0", 64, seed=0))
        model = PPO(env=venv, seed=0, **ipgym.recipe("IPBiped-v0"))
        model.set_logger(configure(str(tmp_path), ["tensorboard"] if callback else []))
        return model.learn(4096, callback).policy.parameters_to_vector()

    callback = ipgym.PushRecoveryCallback(every=3000, directions=[0])
    np.testing.assert_array_equal(trained(callback), trained(None))
    events = logged(tmp_path).Scalars("eval/j50")
    assert [event.step for event in events] == list(callback.history) == [0, 3008, 4096]
    assert events[-1].value == callback.history[4096]["model"].j50.value


@pytest.mark.thorough
def test_tuning_notices_a_dragging_foot_stays_in_bounds_and_repeats_itself(env):
    def search():
        generations = tune(
            "coros", "IPBiped-v0", start={"early_lift": 0.03}, population=4, spread=0.02, seed=1
        )
        return list(itertools.islice(generations, 2))[-1]

    first, again = search(), search()
    np.testing.assert_array_equal(first.values, again.values)
    table = ipgym.load_policy("coros", env).table
    assert all(p.low <= value <= p.high for p, value in zip(table.values(), first.values, strict=True))
    assert first.penalties["clearance"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_default_recipe_walks_within_two_million_steps(tmp_path, seed):
    train(tmp_path, Settings("IPBiped-v0", seed=seed, steps=1_998_848))
    lifetimes, gait = walk(tmp_path, seeds=100, seconds=20)
    assert lifetimes.mean() >= 0.9 * 20
    assert gait.speed_error.mean() < 0.15
