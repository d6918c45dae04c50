import json

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
from stable_baselines3 import A2C, PPO, SAC
from stable_baselines3.common.vec_env import VecNormalize

import ipgym
from ipgym.cli import main
from ipgym.learning.settings import Settings
from ipgym.learning.training import train


def exported(source, out, *flags):
    main(["export", str(source), "--out", str(out), *flags])
    return onnxruntime.InferenceSession(out)


def pushed_observations(env_id, **options):
    """Of bodies that walk, are pushed hard, and fall."""
    envs = gym.make_vec(env_id, 8, **options)
    policy = ipgym.load_policy("hold" if options else "pretrained", envs)
    obs = [envs.reset(seed=0)[0]]
    for step in range(150):
        if step == 80:
            envs.unwrapped.push(np.linspace(0, 6, 8) * envs.unwrapped.robot.mass, 0)
        obs.append(envs.step(policy.predict(obs[-1])[0])[0])
    return envs, np.concatenate(obs)


def assert_same_actions(session, policy, obs):
    (actions,) = session.run(None, {"observation": obs})
    np.testing.assert_allclose(actions, policy.predict(obs)[0], rtol=0, atol=1e-5)
    return actions


@pytest.mark.parametrize("env_id", ["IPBiped-v0", "IPBiped2D-v0"])
def test_onnxruntime_gives_the_pretrained_actions(tmp_path, env_id):
    envs, obs = pushed_observations(env_id)
    session = exported("pretrained", tmp_path / "a.onnx", "--env", env_id)
    assert_same_actions(session, ipgym.load_policy("pretrained", envs), obs)
    terms = json.loads(session.get_modelmeta().custom_metadata_map["terms"])
    assert [name for name, _ in terms] == list(envs.unwrapped.observation_terms)


def test_the_pretrained_quadruped_is_a_residual_and_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        exported("pretrained", tmp_path / "a.onnx", "--env", "IPQuadruped-v0")
    assert "under a residual" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_run_is_exported_with_its_own_observations(tmp_path, run_folder):
    envs, obs = pushed_observations("IPBiped-v0", observations="plain", history=2)
    assert_same_actions(exported(run_folder, tmp_path / "a.onnx"), ipgym.load_policy(run_folder, envs), obs)


@pytest.mark.parametrize(("algorithm", "is_normalised"), [(PPO, True), (PPO, False), (SAC, True)])
def test_a_stock_sb3_zip_is_exported_with_its_normalisation_and_its_bounds(
    tmp_path, algorithm, is_normalised
):
    venv = ipgym.make_sb3_vec_env("IPBiped-v0", 4, seed=0)
    venv = VecNormalize(venv) if is_normalised else venv
    model = algorithm(
        "MlpPolicy", venv, seed=0, **{"n_steps": 16} if algorithm is PPO else {"buffer_size": 99}
    )
    model.learn(64)
    if algorithm is PPO:
        model.policy.action_net.weight.data *= 200
    model.save(tmp_path / "model.zip")
    if is_normalised:
        venv.save(tmp_path / "vecnormalize.pkl")
    envs, obs = pushed_observations("IPBiped-v0", history=1)
    session = exported(tmp_path / "model.zip", tmp_path / "a.onnx")
    actions = assert_same_actions(session, ipgym.load_policy(model, envs), obs)
    assert algorithm is SAC or np.abs(actions).max() == 1


BOUNDS = {
    "per joint": (-np.linspace(0.1, 0.9, 12), np.linspace(0.7, 0.05, 12)),
    "asymmetric": (np.full(12, -0.2), np.full(12, 0.6)),
    "without zero": (np.linspace(0.1, 0.3, 12), np.full(12, 0.5)),
}


@pytest.mark.parametrize("bounds", BOUNDS)
@pytest.mark.parametrize("algorithm", [PPO, A2C, SAC])
def test_each_action_keeps_its_own_bounds(tmp_path, env, algorithm, bounds):
    low, high = np.float32(BOUNDS[bounds])
    narrowed = gym.Wrapper(env)
    narrowed.action_space = gym.spaces.Box(low, high)
    model = algorithm("MlpPolicy", narrowed, seed=0, **{"buffer_size": 1} if algorithm is SAC else {})
    last_layer, gain = (model.actor.mu, 15) if algorithm is SAC else (model.policy.action_net, 200)
    last_layer.weight.data *= gain  # So that every action reaches both of its bounds.
    model.save(tmp_path / "model.zip")
    obs = np.random.default_rng(0).normal(0, 3, (500, 90)).astype(np.float32)
    expected, _ = model.predict(obs, deterministic=True)
    np.testing.assert_allclose([expected.min(axis=0), expected.max(axis=0)], [low, high], atol=0.1)
    loaded = ipgym.load_policy(tmp_path / "model.zip", env)
    np.testing.assert_array_equal(loaded.predict(obs)[0], expected)
    assert_same_actions(exported(tmp_path / "model.zip", tmp_path / "a.onnx"), loaded, obs)


def test_what_cannot_be_exported_is_refused_and_nothing_is_overwritten(tmp_path, capsys):
    def refusal(source, name):
        with pytest.raises(SystemExit):
            exported(source, tmp_path / name)
        return capsys.readouterr().err

    train(tmp_path / "run", Settings(steps=1, residual="coros", recipe={"envs": 64}))
    (tmp_path / "old.onnx").write_text("mine")
    assert "--imitate" in refusal("coros", "a.onnx")
    assert "--imitate" in refusal(tmp_path / "run", "a.onnx")
    assert "does not exist yet" in refusal("pretrained", "old.onnx")
    assert [(path.name, path.read_text()) for path in tmp_path.glob("*.onnx")] == [("old.onnx", "mine")]
