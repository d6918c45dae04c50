import re
import runpy
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.pages import ROOT
from ipgym.policies.parameters import Parameter, scale_to_robot
from ipgym.policies.scripted import EnvLayout, ScriptedPolicy


class Ramp(ScriptedPolicy):
    """Turns the first joint a little further at each step, and the second by the commanded speed."""

    required_terms = ("command",)
    table: ClassVar = {"rate": Parameter(0, 1, "rad/s", "of the first joint", default=0.5)}
    memory_type = np.dtype([("angle", float)])

    def control(self, obs, memory, params, targets):
        memory["angle"] += params["rate"] * self.dt
        targets[:, 0], targets[:, 1] = memory["angle"], 0.1 * obs["command"][:, 0]


def test_it_reads_its_terms_and_each_env_has_a_memory_that_a_new_episode_clears():
    envs = gym.make_vec("IPBiped-v0", 2, command=(0.7, 0, 0))
    robot, policy = envs.unwrapped.robot, ipgym.load_policy(Ramp(envs, {"rate": 1.0}), envs)
    observations, _ = envs.reset(seed=0)
    for _ in range(3):
        observations, *_ = envs.step(policy.predict(observations)[0])
    observations, _ = envs.reset(options={"reset_mask": np.array([False, True])})
    targets = robot.to_targets(policy.predict(observations)[0])
    np.testing.assert_allclose(targets[:, :2], [(4 * 0.02, 0.07), (0.02, 0.07)], atol=1e-6)
    np.testing.assert_allclose(targets[:, 2:], [robot.nominal_pose[2:]] * 2, atol=1e-6)


def test_a_parameter_is_scaled_to_the_robot_by_its_unit(env):
    small = gym.make("IPBiped-v0", robot=ipgym.Morphology(height=1.2, mass=25))
    policy = Ramp(small)
    policy.predict(small.reset(seed=0)[0])
    speedup = np.sqrt(env.unwrapped.robot.leg_length / small.unwrapped.robot.leg_length)
    assert policy.memory["angle"] == pytest.approx([0.5 * speedup * 0.02])


@pytest.mark.parametrize(
    ("unit", "power"), [("", 0), ("1/rad", 0), ("m", 1), ("m s", 1.5), ("1/s²", -1), ("rad s/m", -0.5)]
)
def test_a_unit_scales_by_its_power_of_the_size_when_time_goes_with_the_square_root(env, unit, power):
    small = gym.make("IPBiped-v0", robot=ipgym.Morphology(height=1.2, mass=25)).unwrapped.robot
    scaled = scale_to_robot(small, {"gain": Parameter(0, 1, unit, "")}, np.ones(1))
    assert scaled["gain"] == pytest.approx([(small.leg_length / env.unwrapped.robot.leg_length) ** power])


def test_it_needs_no_terms_parameters_or_memory(env):
    class Still(ScriptedPolicy):
        def control(self, obs, memory, params, targets):
            pass

    action, _ = Still(env).predict(env.reset(seed=0)[0])
    np.testing.assert_array_equal(action, np.zeros(12))


@pytest.mark.parametrize(
    ("attributes", "parameters", "message"),
    [
        ({"required_terms": ("height_scan",)}, {}, "Bad needs observation terms that this env lacks"),
        ({}, {"rat": 1}, "did you mean 'rate'"),
        ({"table": {"rate": Parameter(0, 1, "", "")}}, {}, "a value or a default for: rate"),
        ({"table": {"rate": Parameter(0, 1, "rpm", "", 1)}}, {}, "unit 'rpm'"),
    ],
)
def test_a_mistake_is_named(env, attributes, parameters, message):
    with pytest.raises(ipgym.InputError, match=message):
        type("Bad", (Ramp,), attributes)(env, parameters)


def test_a_baseline_can_be_built_from_plain_facts_about_its_env(env):
    sim, (observation, _) = env.unwrapped, env.reset(seed=0)
    loaded = ipgym.load_policy("coros", env)
    layout = EnvLayout(sim.robot, 0.02, sim.observation_terms, len(observation), 12, 1)
    rebuilt = type(loaded)(layout, loaded.parameters, loaded.gait)
    np.testing.assert_array_equal(rebuilt.predict(observation)[0], loaded.predict(observation)[0])


@pytest.mark.thorough
def test_the_example_controller_takes_a_much_harder_push_than_holding_the_pose(capsys):
    path = ROOT / "examples" / "custom_controller.py"
    runpy.run_path(str(path), run_name="__main__")
    j50 = dict(re.findall(r"^(AnkleAndHip|hold) +([\d.]+)", capsys.readouterr().out, re.MULTILINE))
    assert float(j50["AnkleAndHip"]) > float(j50["hold"]) + 15
    assert len(path.read_text().splitlines()) < 40
