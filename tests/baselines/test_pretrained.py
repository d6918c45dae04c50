import dataclasses

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest

import ipgym
from benchmarks.gaits import walk
from benchmarks.pages import ROOT
from ipgym.cli import main
from ipgym.learning.run_config import configure_run
from ipgym.learning.settings import Settings, read_settings
from ipgym.policies.run_folder import Run
from tests.tiers import tiered

FOLDER = ROOT / "baselines" / "pretrained"


@pytest.mark.parametrize("body", ["biped", "biped2d", "quadruped"])
def test_it_is_small_plain_arrays_and_its_settings_file_describes_its_run(body):
    assert sum(path.stat().st_size for path in (FOLDER / body).iterdir()) < 1e6
    with np.load(FOLDER / body / "policy.npz", allow_pickle=False) as arrays:
        assert all(np.isfinite(array).all() for array in arrays.values())
    planned = configure_run(Settings.parse(read_settings(FOLDER / body / "settings.toml")))
    shipped = Run.load(FOLDER / body)
    assert dataclasses.replace(planned, interface=shipped.interface) == shipped


@pytest.mark.parametrize(("seeds", "seconds"), [(16, 12), pytest.param(100, 60, marks=pytest.mark.slow)])
def test_the_quadruped_keeps_its_speed_with_a_level_trunk_and_clean_steps(seeds, seconds):
    lifetimes, gait = walk("pretrained", seeds, seconds, "IPQuadruped-v0")
    assert (lifetimes == seconds).all()
    assert gait.tilt.max() < 0.15
    assert gait.slip.max() < 0.05
    assert gait.swing_height.min() > 0.03
    assert gait.speed_error.max() < 0.1


@pytest.mark.thorough
def test_on_the_biped_it_takes_a_push_from_behind_that_is_too_much_for_simbicon():
    summary = ipgym.evaluate_push_recovery(["pretrained", "simbicon"], quick=True, directions=[0]).summary
    assert summary["differences"][0]["j50"]["low"] > 0


@pytest.mark.parametrize("env_id", tiered(["IPBiped-v0", "IPBiped2D-v0", "IPQuadruped-v0", "IPHumanoid-v0"]))
def test_the_joystick_network_follows_each_command_and_exports(env_id, tmp_path):
    commands = np.array([(0, 0, 0), (-0.4, 0, 0), (1, 0, 0), (0, 0.3, 0), (0, 0, 1), (0.6, 0, -0.8)])
    commands = commands[:3] if "2D" in env_id else commands
    lifetimes, gait = walk("pretrained:joystick", len(commands), 8, env_id, command=commands)
    assert (lifetimes == 8).all()
    assert gait.speed_error.max() < 0.15
    np.testing.assert_allclose(gait.turn_rate, commands[:, 2], atol=0.1)
    main(["export", "pretrained:joystick", "--env", env_id, "--out", str(tmp_path / "joystick.onnx")])
    session, env = onnxruntime.InferenceSession(tmp_path / "joystick.onnx"), gym.make(env_id)
    observations = env.reset(seed=0)[0][None]
    (actions,) = session.run(None, {session.get_inputs()[0].name: observations})
    expected, _ = ipgym.load_policy("pretrained:joystick", env).predict(observations)
    np.testing.assert_allclose(actions, expected, atol=1e-5)


@pytest.mark.parametrize("body", ["biped", "biped2d", "quadruped", "humanoid"])
def test_a_joystick_networks_settings_file_describes_its_run(body):
    folder = FOLDER / "joystick" / body
    planned, shipped = (
        configure_run(Settings.parse(read_settings(folder / "settings.toml"))),
        Run.load(folder),
    )
    assert (planned.recipe, planned.env_options) == (shipped.recipe, shipped.env_options)
    assert (planned.env, planned.steps, shipped.residual) == (shipped.env, shipped.steps, None)


def test_an_unknown_pretrained_name_is_refused_with_the_known_ones(env):
    with pytest.raises(ipgym.InputError, match="did you mean 'pretrained:joystick'"):
        ipgym.load_policy("pretrained:joystik", env)


def test_it_refuses_an_env_with_other_observations():
    with pytest.raises(ipgym.InputError, match=r"pretrained.*zmp"):
        ipgym.load_policy("pretrained", gym.make("IPBiped-v0", observations="plain"))
