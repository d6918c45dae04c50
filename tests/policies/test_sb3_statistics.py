"""A zip gets its own `VecNormalize` statistics, or none if it had none, and never another model's."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import TQC
from stable_baselines3 import A2C, PPO, SAC, TD3
from stable_baselines3.common.callbacks import CheckpointCallback
from stable_baselines3.common.vec_env import VecNormalize

import ipgym
from ipgym import InputError

pytestmark = pytest.mark.filterwarnings("error:.*was not saved at the same step")
each_algorithm = pytest.mark.parametrize("algorithm", [PPO, A2C, SAC, TD3, TQC])
each_family = pytest.mark.parametrize("algorithm", [PPO, SAC])
NO_FLAGS = ["joint_angles", "joint_rates"]


def trained(algorithm, normalise=None, seed=0, n_envs=2, steps=16, callback=None, **options):
    """A tiny model after so many steps of each env. `normalise` holds the keywords of `VecNormalize`."""
    venv = ipgym.make_sb3_vec_env("IPBiped-v0", n_envs, seed=seed, **options)
    venv = venv if normalise is None else VecNormalize(venv, **normalise)
    sizes = {PPO: {"n_steps": 8, "batch_size": 8, "n_epochs": 1}, A2C: {"n_steps": 8}}
    keywords = sizes.get(algorithm, {"buffer_size": 64, "learning_starts": 10_000})
    model = algorithm("MlpPolicy", venv, seed=seed, policy_kwargs={"net_arch": [8]}, **keywords)
    return model.learn(steps * n_envs, callback)


def assert_acts_as(model, source, **options):
    env = gym.make("IPBiped-v0", **options)
    observation, statistics = env.reset(seed=5)[0], model.get_vec_normalize_env()
    expected, _ = model.predict(
        statistics.normalize_obs(observation) if statistics else observation, deterministic=True
    )
    np.testing.assert_allclose(ipgym.load_policy(source, env).predict(observation)[0], expected, atol=1e-6)


@each_algorithm
@pytest.mark.parametrize("normalise", [None, {"norm_obs": False}])
def test_a_model_that_saw_raw_observations_loads_and_ignores_statistics(algorithm, normalise, tmp_path):
    model = trained(algorithm, normalise)
    model.save(tmp_path / "model.zip")
    assert_acts_as(model, model)
    assert_acts_as(model, tmp_path / "model.zip")
    trained(algorithm, {}, seed=1).env.save(tmp_path / "vecnormalize.pkl")
    assert_acts_as(model, tmp_path / "model.zip")


@pytest.mark.parametrize(
    ("n_envs", "options"),
    [
        (1, {}),
        (1, {"observations": "plain", "command": (0, 0, 0)}),
        (1, {"observations": [*NO_FLAGS, "command"]}),
        (3, {"observations": NO_FLAGS}),
    ],
)
@pytest.mark.parametrize("normalise", [None, {}, {"clip_obs": 1}])
def test_sac_is_told_apart_at_whichever_step_it_stops(n_envs, options, normalise, tmp_path):
    env = gym.make("IPBiped-v0", **options)
    model = trained(SAC, normalise, n_envs=n_envs, steps=1, **options)
    for _ in range(8):
        model.save(tmp_path / "model.zip")
        if normalise is None:
            assert ipgym.load_policy(tmp_path / "model.zip", env).normaliser is None
        else:
            with pytest.raises(InputError, match="trained behind VecNormalize"):
                ipgym.load_policy(tmp_path / "model.zip", env)
        model.learn(7 * n_envs, reset_num_timesteps=False)


@each_algorithm
def test_a_normalised_zip_takes_its_own_statistics_and_is_refused_without(algorithm, env, tmp_path):
    model = trained(algorithm, {})
    model.save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="trained behind VecNormalize"):
        ipgym.load_policy(tmp_path / "model.zip", env)
    (tmp_path / "model").mkdir()
    other = trained(algorithm, {}, seed=1)
    other.save(tmp_path / "other.zip")
    other.env.save(tmp_path / "vecnormalize.pkl")
    for name in ("vec_normalize.pkl", "model_vecnormalize.pkl", "model/vecnormalize.pkl"):
        model.env.save(tmp_path / name)
        assert_acts_as(model, tmp_path / "model.zip")
        assert_acts_as(other, tmp_path / "other.zip")
        (tmp_path / name).unlink()


@each_family
@pytest.mark.parametrize(
    "difference",
    [{}, {"steps": 8}, {"n_envs": 3}, {"normalise": {"norm_obs": False}}, {"observations": "plain"}],
    ids=str,
)
def test_another_models_statistics_are_refused(algorithm, difference, env, tmp_path):
    trained(algorithm, {}).save(tmp_path / "model.zip")
    trained(algorithm, **{"normalise": {}, "seed": 1} | difference).env.save(tmp_path / "vecnormalize.pkl")
    with pytest.raises(InputError, match="another model's statistics"):
        ipgym.load_policy(tmp_path / "model.zip", env)
    assert ipgym.load_policy(tmp_path / "model.zip", env, normalize=False).normaliser is None


def test_later_statistics_give_a_warning_and_are_refused_beside_another_runs_zip(env, tmp_path):
    model, path = trained(PPO, {}), tmp_path / "model.zip"
    model.save(path)
    model.env.step(np.zeros((2, 12), np.float32))
    model.env.save(tmp_path / "vecnormalize.pkl")
    model.save(tmp_path / "same_run.zip")
    (tmp_path / "notes.zip").write_text("not a model")
    with pytest.warns(UserWarning, match="not saved at the same step"):
        assert_acts_as(model, path)
    trained(PPO, {}, seed=1).save(tmp_path / "other.zip")
    with pytest.raises(InputError, match=r"may be that of other\.zip"):
        ipgym.load_policy(path, env)
    named = ipgym.load_policy(path, env, normalize=tmp_path / "vecnormalize.pkl")
    np.testing.assert_array_equal(named.normaliser.mean, model.env.obs_rms.mean)


@each_family
def test_a_callbacks_checkpoints_take_the_statistics_of_their_step(algorithm, env, tmp_path):
    trained(algorithm, {}, steps=64, callback=CheckpointCallback(32, tmp_path, save_vecnormalize=True))
    for steps in (64, 128):  # The second is within the last step.
        path, own = (
            tmp_path / f"rl_model_{name}" for name in (f"{steps}_steps", f"vecnormalize_{steps}_steps.pkl")
        )
        expected = VecNormalize.load(own, ipgym.make_sb3_vec_env("IPBiped-v0", 1)).obs_rms.mean
        np.testing.assert_array_equal(ipgym.load_policy(path, env).normaliser.mean, expected)
        own.replace(tmp_path / "vecnormalize.pkl")
        np.testing.assert_array_equal(ipgym.load_policy(path, env).normaliser.mean, expected)


@pytest.mark.parametrize(("algorithm", "normalise"), [(PPO, None), (PPO, {}), (SAC, None), (SAC, {})])
def test_a_zip_that_was_loaded_and_saved_again_is_treated_as_before(algorithm, normalise, tmp_path):
    model, path = trained(algorithm, normalise), tmp_path / "model.zip"
    model.save(path)
    algorithm.load(path, model.env).save(path)
    if normalise is not None:
        model.env.save(tmp_path / "vecnormalize.pkl")
    elif algorithm is PPO:
        trained(PPO, {}, seed=1).env.save(tmp_path / "vecnormalize.pkl")
    assert_acts_as(model, path)


def test_a_sac_zip_that_was_saved_again_is_not_given_another_models_statistics(env, tmp_path):
    model, path = trained(SAC), tmp_path / "model.zip"
    model.save(path)
    SAC.load(path, model.env).save(path)
    trained(SAC, {}, seed=1).env.save(tmp_path / "vecnormalize.pkl")
    with pytest.raises(InputError, match="normalize=False"):
        ipgym.load_policy(path, env)
