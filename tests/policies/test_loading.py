import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import ipgym
from ipgym import InputError
from ipgym.envs.terms.observation_terms import PRESETS
from ipgym.evaluation.env_choice import choose_env

TRAINED = {"observations": "plain", "history": 2}


def test_a_baseline_loads_on_every_kind_of_env_and_acts_alike(env):
    batches = [gym.make_vec("IPBiped-v0", num_envs=2), ipgym.make_sb3_vec_env("IPBiped-v0", 2)]
    observation, _ = env.reset(seed=0)
    action, _ = ipgym.load_policy("coros", env).predict(observation, deterministic=True)
    assert env.action_space.contains(action)
    for batch in batches:
        np.testing.assert_array_equal(
            ipgym.load_policy("coros", batch).predict([observation] * 2)[0], [action] * 2
        )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("corus", "unknown policy 'corus'; did you mean 'coros'"),
        ("runs/none", "there is no run folder or file runs/none"),
        ("json:nothing", "unknown function of json 'nothing'"),
        (3, "a policy is a name, a path"),
    ],
)
def test_an_unknown_policy_is_named(env, source, cause):
    with pytest.raises(InputError, match=cause):
        ipgym.load_policy(source, env)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gym.make("IPBiped-v0", observations="plain"), "lacks: com_velocity"),
        (lambda: gym.make("IPBiped-v0", control="torque"), "needs control='position'"),
        (lambda: gym.wrappers.NormalizeObservation(gym.make("IPBiped-v0")), "NormalizeObservation changes"),
        (
            lambda: gym.wrappers.RescaleAction(gym.make("IPBiped-v0"), np.float32(0), np.float32(1)),
            "RescaleAction",
        ),
        (lambda: VecNormalize(ipgym.make_sb3_vec_env("IPBiped-v0", 2)), "VecNormalize changes"),
        (lambda: gym.make("CartPole-v1"), "expected an ipgym env"),
    ],
)
def test_a_baseline_refuses_an_env_that_it_would_misread(make, cause):
    with pytest.raises(InputError, match=cause):
        ipgym.load_policy("simbicon", make())


def test_a_factory_gets_the_env(env, tmp_path):
    (tmp_path / "beside.py").write_text("def make(env):\n    return lambda obs: env.action_space.high\n")
    (tmp_path / "mine.py").write_text("from beside import make\n")
    policy = ipgym.load_policy(f"{tmp_path}/mine.py:make", env)
    np.testing.assert_array_equal(policy.predict(np.zeros((3, 90)))[0], np.ones((3, 12)))


def test_a_toml_file_changes_some_of_a_baselines_parameters(env, tmp_path):
    path = tmp_path / "slow.toml"
    path.write_text('format_version = 1\nbaseline = "coros"\n[parameters]\nstep_time = 0.6\n')
    assert ipgym.load_policy(path, env).parameters == ipgym.load_policy("coros", env).parameters | {
        "step_time": 0.6
    }
    path.write_text(path.read_text().replace("0.6", "0"))
    with pytest.raises(InputError, match="step_time of coros must be more than 0"):
        ipgym.load_policy(path, env)
    path.write_text(path.read_text().replace("step_time", "steptime"))
    with pytest.raises(InputError, match="did you mean 'step_time'"):
        ipgym.load_policy(path, env)


@pytest.mark.thorough
def test_a_run_folder_acts_as_its_sb3_model_does_behind_its_normalisation(run_folder):
    venv = ipgym.make_sb3_vec_env("IPBipedPush-v0", 8, seed=0, **TRAINED)
    observations = venv.reset()
    normalised = VecNormalize.load(run_folder / "vecnormalize.pkl", venv).normalize_obs(observations)
    expected, _ = PPO.load(run_folder / "model.zip").predict(normalised, deterministic=True)
    for source in (run_folder, run_folder / "model.zip"):
        np.testing.assert_allclose(
            ipgym.load_policy(source, venv).predict(observations)[0], expected, atol=1e-6
        )


@pytest.mark.parametrize(
    ("options", "difference"),
    [
        ({"observations": "default"}, "extra observation terms com, com_velocity"),
        ({"observations": PRESETS["plain"][::-1]}, "in the order joint_angles, joint_rates"),
        ({"history": 1}, "lacks the observation terms history"),
        ({"control_hz": 100}, "control_hz=50, not 100"),
    ],
)
def test_a_run_refuses_an_env_that_differs_and_says_how(run_folder, options, difference):
    with pytest.raises(InputError, match=difference):
        ipgym.load_policy(run_folder, gym.make("IPBiped-v0", **TRAINED | options))


def test_a_zip_without_its_statistics_is_refused_until_they_are_named(run_folder, tmp_path):
    env, alone = gym.make("IPBiped-v0", **TRAINED), shutil.copy(run_folder / "model.zip", tmp_path)
    with pytest.raises(InputError, match="trained behind VecNormalize"):
        ipgym.load_policy(alone, env)
    observation, _ = env.reset(seed=0)
    named = ipgym.load_policy(alone, env, normalize=run_folder / "vecnormalize.pkl")
    np.testing.assert_allclose(
        named.predict(observation)[0], ipgym.load_policy(run_folder, env).predict(observation)[0], atol=1e-6
    )


def test_stock_ppo_trains_and_its_zip_takes_no_other_models_statistics(env, run_folder, tmp_path):
    model = PPO("MlpPolicy", env, n_steps=64, seed=0).learn(128)
    model.save(tmp_path / "stock")
    shutil.copy(run_folder / "vecnormalize.pkl", tmp_path)
    observation, _ = env.reset(seed=0)
    action, _ = ipgym.load_policy(str(tmp_path / "stock"), env).predict(observation)
    np.testing.assert_array_equal(action, model.predict(observation, deterministic=True)[0])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("policy.npz", "half a fi", r"policy\.npz is missing or damaged"),
        ("run.json", "{", "not valid JSON"),
        ("run.json", json.dumps({"format_version": 1}), "damaged"),
        ("run.json", json.dumps({"format_version": 2}), "upgrade"),
    ],
)
def test_a_damaged_run_folder_is_named(run_folder, tmp_path, name, content, cause):
    copy = shutil.copytree(run_folder, tmp_path / "run")
    (copy / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        ipgym.load_policy(copy, gym.make("IPBiped-v0", **TRAINED))


def test_parameters_for_another_body_are_refused(tmp_path):
    path = tmp_path / "planar.toml"
    path.write_text('format_version = 1\nbaseline = "coros"\nbody = "biped2d"\n[parameters]\n')
    with pytest.raises(InputError, match="for a biped2d, and this env is for a biped"):
        ipgym.load_policy(path, gym.make("IPBiped-v0"))
    assert choose_env([ipgym.Entry(path)]) == "IPBiped2D-v0"
