"""Trials that share the walk before their disturbance equal those that each take it alone, in every field."""

import dataclasses
import itertools
import shutil
from importlib import resources
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

import ipgym
from ipgym import Entry
from ipgym.evaluation.entries import named_entries
from ipgym.evaluation.evaluator import PushEvaluator
from ipgym.evaluation.protocols.push import PushProtocol
from ipgym.evaluation.protocols.registry import ALL_PROTOCOLS
from ipgym.evaluation.push_recovery import choose_experiment
from ipgym.evaluation.running import runner as runner_module
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.setup import make_setup
from ipgym.evaluation.shared_scene import robot_for
from ipgym.evaluation.trials import FIRST_SEED, Outcome, TrialPlan
from ipgym.policies.network import Network
from ipgym.policies.run_folder import NETWORK, Run
from ipgym.simulation.physics import BatchPhysics
from tests.descriptions import network_zoo, toys

thorough = pytest.mark.thorough
SEEDS = (FIRST_SEED, FIRST_SEED + 1)


def prepare(policy, env_id=None, protocol=None, **settings):
    """A runner as an evaluation makes it, and three plans for each seed, from the easiest to the hardest."""
    (entry,) = entries = named_entries([policy])
    protocol, env_id, robot = choose_experiment(entries, protocol, env_id, None)
    setup, robot = make_setup(env_id, protocol=protocol, robot=robot, **settings)
    first = setup.protocol.make_disturbance().first_range(setup.robot | {"mass": setup.mass}, robot)
    magnitudes = (first.scale * np.geomspace(first.low, first.high, 3)).tolist()
    pairs = list(zip(itertools.cycle(setup.protocol.directions[::-1]), magnitudes))
    runner = PushEvaluator(entries, None, 1, False)._runner(entry, robot_for(entry, robot), setup)
    return runner, [TrialPlan(seed, *pair) for pair in pairs for seed in SEEDS]


def run(runner, plans):
    """The trials in the order of their plans, and how many envs took each step of the batch's physics."""
    step, counts = BatchPhysics.step, []

    def counting_step(physics, substeps, env_mask):
        counts.append(env_mask.sum())
        step(physics, substeps, env_mask)

    with mock.patch.object(BatchPhysics, "step", counting_step):
        trials = sorted(itertools.chain(*runner.run(plans)), key=lambda trial: trial.plan)
    return trials, np.array(counts)


def assert_shared_alike(runner, plans):
    """Compare with the plain policy on a whole batch, in which every trial takes its own walk."""
    shared, counts = run(runner, plans)
    with mock.patch.object(runner_module, "masked_policy", return_value=None):
        alone, full_counts = run(runner, plans)
    assert (counts[0], full_counts[0]) == (len(SEEDS), len(plans))
    # Equality of trials leaves out their causes, among others.
    assert list(map(dataclasses.astuple, shared)) == list(map(dataclasses.astuple, alone))
    return shared, counts.sum() / full_counts.sum()


def assert_not_shared(runner, plans):
    assert run(runner, plans)[1][0] == len(plans)


@pytest.mark.parametrize(
    ("policy", "env_id"),
    [
        ("coros", "IPBiped-v0"),
        ("pretrained", "IPBiped-v0"),
        pytest.param("simbicon", "IPBiped-v0", marks=thorough),
        pytest.param("preview", "IPBiped-v0", marks=thorough),
        pytest.param("simbicon", "IPBiped2D-v0", marks=thorough),
        pytest.param("raibert", "IPQuadruped-v0", marks=thorough),
        pytest.param("coros", "IPHumanoid-v0", marks=thorough),
    ],
)
def test_a_named_policy_shares_its_walk(policy, env_id):
    runner, plans = prepare(policy, env_id)
    if policy == "raibert":  # It takes every push of the first range, and some trials must fall.
        plans = [TrialPlan(plan.seed, plan.direction, 2 * plan.magnitude) for plan in plans]
    trials, share_of_steps = assert_shared_alike(runner, plans)
    assert {Outcome.RECOVERED, Outcome.FELL} <= {trial.outcome for trial in trials}
    assert share_of_steps < 0.7


def test_a_residual_run_shares_its_walk(tmp_path):
    shutil.copytree(resources.files("ipgym.baselines") / "pretrained" / "biped", tmp_path, dirs_exist_ok=True)
    dataclasses.replace(Run.load(tmp_path), residual={"baseline": "coros", "parameters": {}}).save(tmp_path)
    dataclasses.replace(Network.load(tmp_path / NETWORK), action_limit=0.002).save(tmp_path / NETWORK)
    trials, _ = assert_shared_alike(*prepare(tmp_path))
    assert any(trial.recovered for trial in trials)


def test_a_walk_that_fails_ends_all_the_trials_of_its_seed(run_folder):
    for policy in ("hold", run_folder):
        trials, share_of_steps = assert_shared_alike(*prepare(policy))
        assert {trial.outcome for trial in trials} <= {Outcome.FELL_BEFORE, Outcome.OFF_SPEED_BEFORE}
        assert share_of_steps < 0.35


def test_an_unusable_action_in_the_walk_is_an_error_in_all_the_trials_of_its_seed(tmp_path):
    shutil.copytree(resources.files("ipgym.baselines") / "pretrained" / "biped", tmp_path, dirs_exist_ok=True)
    (network := Network.load(tmp_path / NETWORK)).biases[-1][0] = np.nan
    network.save(tmp_path / NETWORK)
    runner, plans = prepare(tmp_path)
    errors = [(trial.outcome, trial.error) for trial in run(runner, plans)[0]]
    assert errors == len(plans) * [(Outcome.POLICY_ERROR, "the action holds NaN or infinity")]


@pytest.mark.parametrize(
    "settings",
    [
        {"protocol": "push-v2", "randomize": True},
        {"protocol": "force-v1"},
        *(pytest.param({"protocol": name}, marks=thorough) for name in ALL_PROTOCOLS if name != "force-v1"),
        pytest.param({"protocol": "simbicon-3d"}, marks=thorough),
        pytest.param({"at": "swing_foot", "pushes": 2}, marks=thorough),
        pytest.param({"terrain": "bridge"}, marks=thorough),
    ],
    ids=str,
)
def test_other_protocols_and_conditions_share_the_walk(settings):
    trials, _ = assert_shared_alike(*prepare("coros", **settings))
    assert any(trial.end_time > trial.push_time for trial in trials)


def test_the_history_of_observations_is_shared_at_any_control_rate():
    assert_shared_alike(*prepare(Entry("coros", env_options={"history": 3, "control_hz": 100})))


@thorough
@pytest.mark.parametrize("kind", ["mlp", "lstm", "buffers"])
def test_a_description_shares_its_walk_and_its_memory(kind, tmp_path):
    scene = {"option": 'timestep="0.005" integrator="implicitfast"'}
    trials, _ = assert_shared_alike(*prepare(toys.write_toy(tmp_path, kind, gain=0.02, scene=scene), speed=0))
    assert any(trial.end_time > trial.push_time for trial in trials)


@thorough
def test_a_network_that_samples_its_actions_shares_nothing(tmp_path):
    description = toys.write_toy(tmp_path)
    nodes = [("RandomNormalLike", "obs", "noise"), ("MatMul", "noise weight", "actions")]
    ports = {"obs": [1, toys.WIDTH]}, {"actions": [1, 12]}
    network_zoo.save_graph(tmp_path / "policy.onnx", nodes, *ports, weight=np.eye(toys.WIDTH, 12, dtype="f"))
    with pytest.warns(UserWarning, match="different actions for the same observations"):
        runner, plans = prepare(description, speed=0)
    assert_not_shared(runner, plans)


class OwnActivation(torch.nn.Tanh):
    """For all that an evaluation can tell, it remembers what it has seen."""


@thorough
def test_only_a_stock_model_without_memory_shares_its_walk():
    envs = ipgym.make_sb3_vec_env("IPBiped-v0", 2)
    assert_shared_alike(*prepare(PPO("MlpPolicy", envs, seed=0), speed=0))
    assert_not_shared(*prepare(RecurrentPPO("MlpLstmPolicy", envs)))
    assert_not_shared(*prepare(PPO("MlpPolicy", envs, policy_kwargs={"activation_fn": OwnActivation})))


class Smoothed:
    """Filters a baseline's actions, with a memory that is not in `state`."""

    def __init__(self):
        self.inner, self.last = ipgym.load_policy("coros", gym.make("IPBiped-v0")), 0.0

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        self.last = 0.1 * self.last + 0.9 * self.inner.predict(observation)[0]
        return self.last, None


def test_a_users_policy_with_a_hidden_memory_shares_nothing():
    assert_not_shared(*prepare(Smoothed()))


def test_a_users_terms_rules_and_protocols_share_nothing():
    observations = {"clock_again": lambda state: state.clock}
    assert_not_shared(*prepare(Entry("hold", env_options={"observations": observations})))
    assert_not_shared(*prepare("hold", terminations={"late": lambda state: state.time > 1}))
    protocol = type("OwnProtocol", (PushProtocol,), {})()
    assert_not_shared(TrialRunner(Entry("hold"), "IPBiped-v0", {}, protocol, 1), prepare("hold")[1])
