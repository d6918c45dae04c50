"""Residuals, cloning, the curriculum and the mirror."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

import ipgym
from benchmarks.gaits import walk
from ipgym import InputError
from ipgym.core.merging import deep_merge
from ipgym.envs.mirror import reflections
from ipgym.learning.checkpoints import read_checkpoint
from ipgym.learning.curriculum import PushCurriculum
from ipgym.learning.run_config import configure_run
from ipgym.learning.settings import Settings, read_settings
from ipgym.learning.training import RuntimeOptions, resume, train
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.run_folder import Run

SMALL = {"envs": 16, "model": {"n_steps": 16, "batch_size": 128}}


def small(steps=256, **settings):
    return Settings(steps=steps, **settings | {"recipe": SMALL | settings.get("recipe", {})})


def actions_along_a_walk(source, env, walk):
    policy = ipgym.load_policy(source, env)
    return np.array([policy.predict(obs)[0] for obs in [env.reset(seed=0)[0], *walk(env, 40)]])


@pytest.mark.thorough
def test_a_residual_run_starts_as_its_baseline_and_keeps_its_parameters(tmp_path, env, walk):
    file = tmp_path / "slow.toml"
    file.write_text('format_version = 1\nbaseline = "coros"\n[parameters]\nstep_time = 0.55')
    expected = actions_along_a_walk(file, env, walk)
    train(tmp_path / "run", small(residual=str(file)), RuntimeOptions(probes_walking=True))
    file.unlink()
    np.testing.assert_array_equal(actions_along_a_walk(tmp_path / "run", env, walk), expected)
    assert np.abs(expected - actions_along_a_walk("coros", env, walk)).max() > 0.01
    assert read_checkpoint(tmp_path / "run")["walks_after"] == 0
    stored = json.loads((tmp_path / "run" / "run.json").read_text())["residual"]["parameters"]
    assert stored.keys() == ipgym.load_policy("coros", env).table.keys()


def test_a_residual_run_stores_its_baseline_by_name_and_refuses_one_that_a_factory_makes(tmp_path):
    file, factory = tmp_path / "run.toml", tmp_path / "mine.py"
    file.write_text('format_version = 1\nbaseline = "simbicon:run"\n[parameters]')
    for given in ("simbicon:run", str(file)):
        assert configure_run(Settings("IPBiped2D-v0", residual=given)).residual["baseline"] == "simbicon:run"
    factory.write_text("import ipgym\ndef make(env): return ipgym.load_policy('coros', env)")
    with pytest.raises(ipgym.InputError, match="--residual takes"):
        configure_run(Settings(residual=f"{factory}:make"))


def test_a_residual_is_the_baseline_plus_the_model_from_its_folder_and_from_its_zip(tmp_path, env, walk):
    train(tmp_path, small(512, residual="coros", recipe={"warm_up_steps": 0}))
    whole = actions_along_a_walk(tmp_path, env, walk)
    assert 1e-4 < np.abs(whole - actions_along_a_walk("coros", env, walk)).max() < 0.3
    np.testing.assert_allclose(actions_along_a_walk(tmp_path / "model.zip", env, walk), whole, atol=1e-5)


@pytest.mark.thorough
def test_cloning_nears_the_teacher_and_the_warm_up_moves_only_the_critic(tmp_path, env, walk):
    train(tmp_path, small(30_000, imitate="coros", recipe={"envs": 32, "cloning_steps": 30_000}))
    teacher, clone = (actions_along_a_walk(source, env, walk) for source in ("coros", tmp_path / "clone"))
    assert np.abs(clone - teacher).mean() < 0.4 * np.abs(teacher).mean()
    before = read_checkpoint(tmp_path)
    resume(tmp_path, before["steps"] + 512)
    after = read_checkpoint(tmp_path)["parameters"]["policy"]
    moved = {
        name for name, old in before["parameters"]["policy"].items() if not torch.equal(old, after[name])
    }
    assert moved == {name for name in after if "value" in name}


@pytest.mark.parametrize("env_id", ["IPBiped-v0", "IPQuadruped-v0"])
@pytest.mark.thorough
def test_a_mirrored_run_stays_symmetric_through_training_and_resuming(tmp_path, env_id):
    train(tmp_path, small(512, env=env_id, mirror=True))
    resume(tmp_path, 1024)
    env = gym.make(env_id)
    observation, action = reflections(robot_simulation_of(env))
    policy = ipgym.load_policy(tmp_path, env)
    obs = np.random.default_rng(0).normal(size=(20, *env.observation_space.shape))
    actions = policy.predict(obs)[0]
    np.testing.assert_allclose(policy.predict(observation(obs))[0], action(actions), atol=1e-5)
    assert np.abs(actions - action(actions)).max() > 0.01


@pytest.mark.thorough
def test_the_curriculum_settles_where_the_chosen_share_of_pushes_fells_a_baseline():
    pushes = {"impulse": 150, "interval": (1.5, 2.5)}
    venv = ipgym.make_sb3_vec_env("IPBiped2D-v0", 128, seed=0, pushes=pushes)
    sim, policy = robot_simulation_of(venv), ipgym.load_policy("coros", venv)
    curriculum, obs, falls, pushed = PushCurriculum(sim, 0.1, 0.002), venv.reset(), [], []
    for _ in range(1200):
        obs, _, dones, infos = venv.step(policy.predict(obs)[0])
        curriculum.update(dones, infos)
        falls.append(sum(info["fallen"] for info in infos))
        pushed.append(np.abs(sim.states["push_force"][:, 0]).sum() * sim.dt / sim.largest_push)
    assert 60 < sim.largest_push < 130
    assert sum(falls[600:]) / sum(pushed[600:]) == pytest.approx(0.1, abs=0.05)


@pytest.mark.thorough
def test_a_run_starts_from_what_another_has_learnt(tmp_path):
    train(tmp_path / "a", small(512))
    train(tmp_path / "b", small(env="IPBipedStand-v0", start=str(tmp_path / "a"), recipe={"actor_rate": 0}))
    first, second = (PPO.load(tmp_path / name / "model.zip") for name in "ab")
    assert torch.equal(first.policy.action_net.weight, second.policy.action_net.weight)
    assert second.num_timesteps == 256
    with pytest.raises(InputError, match="--mirror that it had"):
        train(tmp_path / "c", small(start=str(tmp_path / "a"), mirror=True))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"residual": "corus"}, "did you mean 'coros'"),
        ({"residual": "hold"}, "--residual takes"),
        ({"residual": "pretrained"}, "--residual takes"),
        ({"residual": __file__}, "--residual takes"),
        ({"imitate": "raibert"}, "cannot drive a biped"),
        ({"imitate": "coros", "options": {"observations": "plain"}}, "lacks"),
        ({"imitate": "coros", "residual": "coros"}, "cannot go with"),
        ({"imitate": "coros", "algo": "sac"}, "for ppo"),
        ({"reference": "nobody"}, "unknown policy"),
        ({"curriculum": True, "options": {"pushes": False}}, "needs pushes"),
        ({"curriculum": True, "env": "IPLipm-v0"}, "reduced model"),
        ({"curriculum": "yes"}, "true or false"),
        ({"recipe": {"final": 0.1}}, "did you mean 'final_rate'"),
        ({"recipe": {"model": {"epochs": 3}}}, "epochs"),
        ({"mirror": True, "recipe": {"model": {"policy_kwargs": {"net_arch": [33]}}}}, "even number"),
        ({"start": "nowhere"}, "not a run folder"),
    ],
)
def test_bad_settings_are_named_and_leave_no_folder(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(tmp_path / "run", small(**settings))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_clone_of_coros_walks_and_keeps_most_of_its_push_recovery(tmp_path):
    train(tmp_path, Settings(steps=400_000, imitate="coros"))
    assert (walk(tmp_path / "clone", seeds=100, seconds=20)[0] == 20).sum() >= 95
    clone, teacher = ipgym.evaluate_push_recovery([tmp_path / "clone", "coros"]).policies
    assert clone.j50.value >= 0.7 * teacher.j50.value


@pytest.mark.thorough
def test_a_run_that_starts_from_a_clone_keeps_its_rewards_and_gentle_steps(tmp_path):
    with pytest.warns(UserWarning, match="PPO first changes the policy after 500000"):
        train(tmp_path / "first", small(imitate="coros"))
    train(tmp_path / "second", small(start=str(tmp_path / "first")))
    first, second = Run.load(tmp_path / "first"), Run.load(tmp_path / "second")
    assert (second.recipe, second.env_options) == (first.recipe, first.env_options)
    with pytest.raises(InputError, match=r"no checkpoint\.pt to start from"):
        train(tmp_path / "third", small(start=str(tmp_path / "first/clone")))


def test_terms_and_a_database_are_found_beside_a_settings_file(tmp_path):
    for name in ("t.py", "people.npz", "plain"):
        (tmp_path / name).touch()
    (tmp_path / "s.toml").write_text("""[options]
        observations = { preset = "plain", a = "t.py:a", b = "package.module:b" }
        rewards = { c = ["t.py:c", 2], gait_likeness = ["people.npz", 1] }""")
    assert read_settings(tmp_path / "s.toml")["options"] == {
        "observations": {"preset": "plain", "a": f"{tmp_path / 't.py'}:a", "b": "package.module:b"},
        "rewards": {"c": [f"{tmp_path / 't.py'}:c", 2], "gait_likeness": [f"{tmp_path / 'people.npz'}", 1]},
    }


def test_policies_are_found_beside_a_settings_file_and_kept_by_their_whole_path(tmp_path, monkeypatch):
    for name in ("base", "coros"):
        (tmp_path / name).mkdir()
    (tmp_path / "t.py").touch()
    (tmp_path / "s.toml").write_text('start = "base"\nreference = "t.py:make"\nresidual = "coros"')
    expected = {
        "start": f"{tmp_path / 'base'}",
        "reference": f"{tmp_path / 't.py'}:make",
        "residual": "coros",
    }
    assert read_settings(tmp_path / "s.toml") == expected
    monkeypatch.chdir(tmp_path)
    assert Settings.parse({"reference": "base"}).reference == expected["start"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"recipe": {"model": {"n_epochs": 0}}}, "n_epochs"),
        ({"recipe": {"model": {"gae_lambda": "a"}}}, "gae_lambda"),
        ({"recipe": {"model": {"use_sde": True}}}, "cannot set use_sde"),
        ({"imitate": "t.py:make"}, "the actions of .*t.py:make"),
        ({"start": "pretrained"}, "has no checkpoint"),
    ],
)
def test_a_fault_shows_before_the_folder_is_made(tmp_path, monkeypatch, settings, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.py").write_text("def make(env):\n    return lambda seen: [0.0] * 3")
    with pytest.raises(InputError, match=cause):
        train(tmp_path / "run", small(**settings))
    assert not (tmp_path / "run").exists()


def test_training_that_diverges_says_so(tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train(tmp_path, Settings(steps=2048, recipe=deep_merge(SMALL, {"model": {"learning_rate": 1e6}})))
