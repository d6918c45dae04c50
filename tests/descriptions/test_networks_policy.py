"""A description as a policy: when its memory is cleared, and what is refused as it is loaded."""

import copy
import pickle
import re

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

import ipgym
from ipgym import InputError
from ipgym.core.versions import library_versions
from ipgym.envs.description.reading import read_description
from ipgym.policies.described import DescribedPolicy
from ipgym.policies.masked import masked_policy
from ipgym.policies.networks import NetworkRunner, load_network
from ipgym.policies.source import DescriptionSource, ParameterSource, resolve_policy
from tests.descriptions import toys


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    """An LSTM that fits the built-in biped, for which no kernel need be compiled."""
    width = gym.make("IPBiped-v0").observation_space.shape[0]
    return NetworkRunner(
        load_network(toys.write_onnx_lstm(tmp_path_factory.mktemp("lstm") / "a", width)), width
    )


def from_the_start(runner, observations):
    """One episode's actions, with the memory passed along by hand."""
    memory, actions = runner.initial_memory(1), []
    for observation in observations:
        action, memory = runner.run(np.float32(observation)[None], memory)
        actions.append(action[0])
    return np.array(actions)


def episode(env, policy, steps):
    observations, actions = [env.reset(seed=0)[0]], []
    for _ in range(steps):
        actions.append(policy.predict(observations[-1])[0])
        observations.append(env.step(actions[-1])[0])
    return np.array(observations[:-1]), np.array(actions)


def test_a_reset_of_the_env_clears_the_memory(runner):
    env = gym.make("IPBiped-v0")
    policy = DescribedPolicy(runner, env)
    observations, actions = episode(env, policy, 4)
    assert np.array_equal(actions, from_the_start(runner, observations))
    assert not np.array_equal(actions[1], from_the_start(runner, observations[1:2])[0])  # It has a memory.
    assert np.array_equal(episode(env, policy, 4)[1], actions)
    for _ in range(2):  # even with no step between two resets
        assert np.array_equal(policy.predict(env.reset(seed=0)[0])[0], actions[0])


def test_recorded_observations_keep_the_memory(runner):
    env = gym.make("IPBiped-v0")
    policy, recorded = DescribedPolicy(runner, env), [env.reset(seed=0)[0]] * 3
    assert np.array_equal([policy.predict(obs)[0] for obs in recorded], from_the_start(runner, recorded))


@pytest.mark.parametrize("kind", ["NextStep", "SameStep", "sync", "sb3"])
def test_an_autoreset_clears_only_its_own_row(kind, runner):
    makers = [lambda steps=steps: gym.make("IPBiped-v0", max_episode_steps=steps) for steps in (3, 100)]
    if kind == "sb3":
        observations = (envs := DummyVecEnv(makers)).reset()
    elif kind == "sync":
        observations, _ = (envs := gym.vector.SyncVectorEnv(makers)).reset(seed=0)
    else:
        envs = gym.make_vec("IPBiped-v0", 2, max_episode_steps=3, autoreset_mode=kind)
        observations, _ = envs.reset(seed=0)
    policy, seen, actions = DescribedPolicy(runner, envs), [], []
    restart = 3 if kind in ("SameStep", "sb3") else 4
    for step in range(6):
        if step == 2 and kind.endswith("Step"):  # Row 1 then ends out of step with row 0.
            observations, _ = envs.reset(options={"reset_mask": np.array([False, True])})
        seen.append(observations.copy())
        actions.append(policy.predict(observations)[0])
        observations = envs.step(actions[-1])[0]
    starts = [[restart], [2, 2 + restart] if kind.endswith("Step") else []]
    for row in range(2):
        parts = [
            from_the_start(runner, part)
            for part in np.split(np.array(seen)[:, row], starts[row])
            if len(part)
        ]
        assert np.array_equal(np.array(actions)[:, row], np.concatenate(parts))


def test_state_and_episode_start_work_as_in_sb3(runner):
    observations = np.random.default_rng(0).normal(size=(3, 4, runner.input_width))
    policy = DescribedPolicy(runner, gym.make("IPBiped-v0"))
    _, state = policy.predict(observations[0], None, np.ones(4, bool))
    policy.predict(observations[2], state, np.zeros(4, bool))  # a branch that is then dropped
    actions, _ = policy.predict(observations[1], state, np.arange(4) == 2)
    assert np.array_equal(actions[0], from_the_start(runner, observations[:2, 0])[1])
    assert np.array_equal(actions[2], from_the_start(runner, observations[1:2, 2])[0])
    with pytest.raises(InputError, match="for a batch of 2"):
        policy.predict(observations[0, :2], state)
    with pytest.raises(InputError, match="a flag for each of 4 envs; got 3"):
        policy.predict(observations[0], state, np.ones(3, bool))
    with pytest.raises(InputError, match="the observation must have shape"):
        policy.predict(observations[0, :, 1:])


def test_rows_that_are_left_out_change_no_other(runner):
    observations = np.random.default_rng(0).normal(size=(4, 40, runner.input_width))
    whole, running = DescribedPolicy(runner), np.ones(40, bool)
    part = masked_policy(whole, running)
    for batch, ending in zip(observations, [[], [0, 7], range(10, 39), range(40)], strict=True):
        running[ending] = False
        assert np.array_equal(part.predict(batch)[0], whole.predict(batch)[0] * running[:, None])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda policy: pickle.loads(pickle.dumps(policy))])
def test_a_copy_goes_on_with_its_own_memory(duplicate, runner):
    observations = np.random.default_rng(0).normal(size=(3, runner.input_width))
    policy = DescribedPolicy(runner, gym.make("IPBiped-v0"))
    policy.predict(observations[0])
    other = duplicate(policy)
    policy.predict(observations[2])
    assert np.array_equal(other.predict(observations[1])[0], from_the_start(runner, observations[:2])[1])


@pytest.mark.parametrize(
    ("kind", "keys", "runs_code"),
    [("mlp", {}, False), ("torchscript", {}, True), ("mlp", {"observations": ["terms.py:height"]}, True)],
)
def test_a_description_says_whether_it_runs_code(kind, keys, runs_code, tmp_path):
    path = toys.write_toy(tmp_path, kind, **keys)
    read_description(path).network.rename(tmp_path / "renamed.onnx")
    source = resolve_policy(toys.write_description(path, network="renamed.onnx", **keys))
    assert isinstance(source, DescriptionSource)
    assert (source.name, source.runs_code, source.is_builtin_format) == ("toy", runs_code, not runs_code)
    assert resolve_policy(source.description).description is source.description


def test_what_is_not_a_description_says_what_to_do(tmp_path):
    env = gym.make("IPBiped-v0")
    with pytest.raises(InputError, match=r"gym\.make\(ID, interface=.*toy\.toml"):
        ipgym.load_policy(toys.write_toy(tmp_path), env)
    for network in (tmp_path / "policy.onnx", toys.write_torchscript(tmp_path / "policy.pt")):
        with pytest.raises(InputError, match=re.escape(f"ipgym inspect {network}")):
            ipgym.load_policy(network, env)
    (tmp_path / "robot.toml").write_text('trunk = "trunk"\n[[legs]]\nknee = "knee"\n')
    with pytest.raises(InputError, match=r"describes a robot.*ipgym inspect"):
        ipgym.load_policy(tmp_path / "robot.toml", env)
    (tmp_path / "gait.toml").write_text('format_version = 1\nbaseline = "coros"\n[parameters]\n')
    assert isinstance(resolve_policy(tmp_path / "gait.toml"), ParameterSource)


def test_onnxruntime_is_recorded_only_with_a_description():
    assert library_versions(has_description=True).keys() - library_versions().keys() == {"onnxruntime"}


@pytest.mark.thorough
@pytest.mark.parametrize("kind", toys.NETWORKS)
def test_two_policies_from_one_file_share_no_memory(kind, tmp_path):
    env = gym.make("IPBiped-v0", interface=(path := toys.write_toy(tmp_path, kind)))
    first, second = (ipgym.load_policy(path, env) for _ in range(2))
    observations, actions = episode(env, first, 5)
    for observation, action in zip(observations, actions, strict=True):
        first.predict(-observation)
        assert np.array_equal(second.predict(observation)[0], action)
    assert np.array_equal(episode(env, first, 5)[1], actions)


@pytest.mark.thorough
@pytest.mark.parametrize("kind", toys.NETWORKS)
def test_a_wrong_width_gives_both_and_each_terms(kind, tmp_path):
    path = toys.write_toy(tmp_path, kind, width=141, history={"length": 3})
    terms = "base_ang_vel 3 + projected_gravity 3 + command 3 + joint_pos 12 + joint_vel 12 + last_action 12"
    message = f"takes 141 values, but the observations have 135: 3 frames of history x 45 ({terms})"
    with pytest.raises(InputError, match=re.escape(message)):
        ipgym.load_policy(path, gym.make("IPBiped-v0", interface=path))


@pytest.mark.thorough
def test_an_env_must_be_of_an_equivalent_description(tmp_path):
    env = gym.make("IPBiped-v0", interface=toys.write_toy(tmp_path))
    ipgym.load_policy(toys.write_toy(tmp_path / "other", "lstm"), env)
    with pytest.raises(InputError, match=r"differs in action_scale, kp: make it with gym\.make"):
        ipgym.load_policy(toys.write_description(tmp_path / "stiff.toml", kp=300, action_scale=0.5), env)
    toys.write_onnx_mlp(tmp_path / "policy.onnx", outputs=14)
    with pytest.raises(InputError, match="gives 14 actions, but joints names 12 joints"):
        ipgym.load_policy(tmp_path / "toy.toml", env)
