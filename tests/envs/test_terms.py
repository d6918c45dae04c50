import math

import gymnasium as gym
import numpy as np
import pytest

from ipgym.envs.terms import observation_terms, reward_terms
from ipgym.simulation.state import BALANCE_FIELDS

HOLD = np.zeros(12)


def com_height(state):
    return state.com[:, 2]


def test_every_balance_quantity_can_be_observed():
    assert set(BALANCE_FIELDS) <= set(observation_terms.TERMS)


def test_observations_and_rewards_do_not_change_with_position_or_yaw():
    def play(yaw, x, y):
        options = {
            "observations": list(observation_terms.TERMS),
            "rewards": dict.fromkeys(reward_terms.WEIGHTS, 1),
        }
        sim = gym.make("IPBiped-v0", **options).unwrapped
        sim.reset(seed=0)
        sim.data.qpos[:2], sim.data.qpos[3:7] = (x, y), (math.cos(yaw / 2), 0, 0, math.sin(yaw / 2))
        sim.data.qvel[:2] = 0
        sim.step(HOLD)
        sim.push(15, 60)
        for _ in range(20):
            observation, _, _, _, info = sim.step(0.03 * np.sin(np.arange(12)))
        terms = {name: observation[place] for name, place in sim.observation_terms.items()}
        return terms | {f"reward {name}": value for name, value in info["reward_terms"].items()}

    here, there = play(0, 0, 0), play(2.2, 30, -12)
    assert there.pop("heading_error") == pytest.approx(here["heading_error"] - 2.2, abs=1e-4)
    del there["reward heading"]
    for name, value in there.items():
        np.testing.assert_allclose(value, here[name], atol=1e-4, err_msg=name)


def test_only_the_first_observation_says_so_and_the_clock_starts_at_random(env):
    terms = env.unwrapped.observation_terms
    first = [env.reset(seed=seed)[0] for seed in range(20)]
    assert [first[-1][terms["first_step"]], env.step(HOLD)[0][terms["first_step"]]] == [1, 0]
    assert np.std([observation[terms["gait_clock"]] for observation in first], axis=0).min() > 0.5


def test_every_reward_term_is_a_bonus_or_a_cost_within_its_bounds():
    envs = gym.make_vec("IPBipedJoystick-v0", num_envs=32, rewards=dict.fromkeys(reward_terms.WEIGHTS, 1))
    random, obs = np.random.default_rng(0), []
    envs.reset(seed=0)
    for _ in range(150):
        obs.append(
            envs.step(random.normal(size=(32, 12)) * np.geomspace(0.01, 3, 32)[:, None])[4]["reward_terms"]
        )
    for name in reward_terms.WEIGHTS:
        low = -1 if getattr(reward_terms, name).__doc__.startswith("Cost") else 0
        values = np.array([terms[name] for terms in obs])
        assert low <= values.min() < values.max() <= low + 1, name


def test_walking_as_commanded_earns_more_than_standing_or_overshooting(walk):
    def reward_at(speed):
        env = gym.make("IPBiped-v0", command=(speed, 0, 0))
        rewards = []
        for _ in walk(env, 250):
            saved = env.unwrapped.snapshot()
            env.unwrapped.set_command((0.6, 0, 0))
            rewards.append(env.unwrapped.step(env.unwrapped.state.action)[1])
            env.unwrapped.restore(saved)
        return np.mean(rewards[100:])

    assert reward_at(0.6) > max(reward_at(0), reward_at(1.2)) + 0.5


def test_rewards_can_be_reweighted_dropped_and_added():
    def terms(rewards):
        env = gym.make("IPBiped-v0", rewards=rewards)
        env.reset(seed=0)
        return env.step(HOLD)[4]["reward_terms"], env.unwrapped.balance

    usual, _ = terms("default")
    changed, balance = terms({"upright": 4, "gait": None, "zmp_margin": 0.2, "mine": (com_height, 0.5)})
    assert set(changed) == set(usual) - {"gait"} | {"zmp_margin", "mine"}
    assert changed["upright"] == pytest.approx(usual["upright"] * 4 / reward_terms.WEIGHTS["upright"])
    assert (changed["velocity"], changed["mine"]) == (usual["velocity"], 0.5 * balance.com[2])


def test_a_term_can_be_named_by_its_file(tmp_path):
    (tmp_path / "mine.py").write_text("def late(state):\n    return state.time\n")
    env = gym.make("IPBiped-v0", rewards={"late": [f"{tmp_path / 'mine.py'}:late", 2]})
    env.reset(seed=0)
    assert env.step(HOLD)[4]["reward_terms"]["late"] == pytest.approx(0.04)


def test_observations_can_be_dropped_and_added():
    sim = gym.make(
        "IPBiped-v0", observations={"zmp": False, "support_size": True, "high": com_height}
    ).unwrapped
    observation, _ = sim.reset(seed=0)
    assert "zmp" not in sim.observation_terms
    assert observation[-2:] == pytest.approx([sim.balance.support_size, sim.balance.com[2]])


def test_the_plain_presets_drop_every_pendulum_term():
    env = gym.make("IPBiped-v0", observations="plain", rewards="plain")
    env.reset(seed=0)
    assert not set(env.unwrapped.observation_terms) & set(observation_terms.PENDULUM_TERMS)
    assert not set(env.step(HOLD)[4]["reward_terms"]) & set(reward_terms.PENDULUM_WEIGHTS)


def test_history_holds_earlier_observations_newest_first(env):
    long = gym.make("IPBiped-v0", command=(0.6, 0, 0), history=3)
    frames = [env.reset(seed=0)[0]] * 3
    np.testing.assert_array_equal(long.reset(seed=0)[0], np.concatenate(frames))
    for _ in range(4):
        frames = [env.step(HOLD)[0], *frames[:2]]
        np.testing.assert_array_equal(long.step(HOLD)[0], np.concatenate(frames))


def test_torque_control_applies_the_action_as_a_share_of_the_limit():
    sim = gym.make("IPBiped-v0", control="torque", control_hz=200).unwrapped
    sim.reset(seed=0)
    action = np.linspace(-0.3, 0.3, 12)
    sim.step(action)
    np.testing.assert_allclose(sim.state.joint_torques, action * sim.robot.torque_limits)
    assert sim.data.time == sim.dt == 0.005
