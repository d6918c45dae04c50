"""`resolve_policy` tells each kind of source, and the result says what callers need without loading it."""

import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO

import ipgym
from ipgym import InputError
from ipgym.policies import source
from ipgym.policies.run_folder import Run
from ipgym.policies.source import resolve_policy

SLOW = 'format_version = 1\nbaseline = "simbicon:run"\nbody = "biped2d"\n[parameters]\n'


class Still:
    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return np.zeros(12), None


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A working folder with one of each kind of file. Only the parameter file has real content."""
    monkeypatch.chdir(tmp_path)
    Path("run").mkdir()
    for name in ("run/run.json", "run/model.zip", "run/best.zip", "model.zip", "notes.txt", "LOUD.TOML"):
        Path(name).touch()
    Path("slow.toml").write_text(SLOW)
    Path("mine.py").write_text("raise SystemExit('it was imported')")


@pytest.mark.parametrize(
    ("given", "kind", "name", "is_builtin_format", "is_batched"),
    [
        ("coros", source.NamedSource, "coros", True, True),
        ("simbicon:run", source.NamedSource, "simbicon:run", True, True),
        ("pretrained", source.NamedSource, "pretrained", True, True),
        ("hold", source.NamedSource, "hold", True, True),
        ("slow.toml", source.ParameterSource, "slow.toml", True, True),
        ("LOUD.TOML", source.ParameterSource, "LOUD.TOML", True, True),
        ("run/", source.RunSource, "run", True, True),
        (Path("run"), source.RunSource, "run", True, True),
        ("run/model.zip", source.RunSource, "run/model.zip", False, True),
        ("run/best.zip", source.ZipSource, "run/best.zip", False, True),
        ("model.zip", source.ZipSource, "model.zip", False, True),
        ("model", source.ZipSource, "model", False, True),
        ("notes.txt", source.FileSource, "notes.txt", False, True),
        ("mine.py:make", source.FactorySource, "mine.py:make", False, False),
        ("corus", source.UnknownSource, "corus", False, False),
        ("", source.UnknownSource, "", False, False),
        pytest.param("x" * 5000, source.UnknownSource, "x" * 5000, False, False, id="too long for a path"),
        (Still(), source.ObjectSource, "Still", False, False),
        (lambda observation: observation[:12], source.ObjectSource, "lambda", False, False),
    ],
)
def test_each_kind_is_told_without_reading_a_file_or_running_code(
    files, given, kind, name, is_builtin_format, is_batched
):
    resolved = resolve_policy(given)
    assert (type(resolved), resolved.name) == (kind, name)
    assert (resolved.is_builtin_format, resolved.is_batched) == (is_builtin_format, is_batched)
    assert resolved.text == (str(given) if isinstance(given, str | Path) else None)
    assert resolve_policy(resolved) is resolved


def test_a_name_wins_over_a_folder_unless_it_is_given_as_a_path(files):
    assert type(resolve_policy(Path("coros"))) is source.NamedSource
    Path("coros").mkdir()
    assert type(resolve_policy("coros")) is source.NamedSource
    assert type(resolve_policy(Path("coros"))) is type(resolve_policy("./coros")) is source.RunSource


@pytest.mark.parametrize(
    ("given", "robot_kinds"),
    [
        ("raibert", ["quadruped"]),
        ("simbicon:skip", ["biped2d"]),
        ("slow.toml", ["biped2d"]),
        ("hopper", ["slip"]),
        ("hold", []),
        ("model.zip", []),
        ("mine.py:make", []),
    ],
)
def test_a_source_states_its_robots(files, given, robot_kinds):
    resolved = resolve_policy(given)
    assert (resolved.robot_kinds, resolved.training) == (robot_kinds, None)


@pytest.mark.parametrize("name", ["", "model.zip"])
def test_a_run_states_its_training_env_and_reads_its_file_once(run_folder, tmp_path, name):
    folder = shutil.copytree(run_folder, tmp_path / "run")
    resolved, run = resolve_policy(folder / name), Run.load(folder)
    training = resolved.training
    assert (training.env_id, training.env_options) == ("IPBiped-v0", {"observations": "plain", "history": 2})
    assert (training.robot_description, training.build_robot().kind) == (run.interface.body, "biped")
    (folder / "run.json").unlink()
    env = gym.make(training.env_id, **training.env_options)
    assert resolved.robot_kinds == ["biped"]
    assert resolved.load(env).predict(env.reset(seed=0)[0])[0].shape == (12,)


def test_a_live_model_states_its_training_env_if_that_is_ipgyms():
    venv = ipgym.make_sb3_vec_env("IPBiped-v0", 1, robot={"mass": 25}, history=2)
    resolved = resolve_policy(PPO("MlpPolicy", venv))
    assert (type(resolved), resolved.name, resolved.robot_kinds) == (source.ModelSource, "PPO", ["biped"])
    assert (resolved.training.env_id, resolved.training.env_options["history"]) == (None, 2)
    assert resolved.training.build_robot().mass == pytest.approx(25)
    assert resolve_policy(PPO("MlpPolicy", "CartPole-v1")).training is None


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("notes.txt", "notes.txt is not a policy"),
        ("model.zip", "cannot load model.zip"),
        ("gone.zip", "there is no run folder or file gone.zip"),
        (".", "not a run folder"),
        (Still, "give an instance of Still"),
        ("builtins:str", "must return a policy"),
    ],
)
def test_what_is_no_policy_resolves_and_is_refused_by_load(files, env, given, cause):
    resolved = resolve_policy(given)
    with pytest.raises(InputError, match=cause):
        resolved.load(env)
