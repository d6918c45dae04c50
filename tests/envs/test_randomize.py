import gymnasium as gym
import numpy as np
import pytest

from ipgym import InputError
from ipgym.envs.randomize import SETTINGS

ENV = "IPQuadruped-v0"


def settled(steps=60, **randomize):
    sim = gym.make(ENV, randomize=randomize).unwrapped
    sim.reset(seed=0)
    for _ in range(steps):
        sim.step(np.zeros(12))
    return sim


def test_each_env_and_each_episode_draws_its_own_values_within_the_range():
    envs, drawn = gym.make_vec(ENV, 8, randomize=True), []
    for seed in (0, None):
        envs.reset(seed=seed)
        drawn.append(envs.unwrapped.state)
    for name, setting in SETTINGS.items():
        values = np.concatenate([state["mass_factor" if name == "mass" else name] for state in drawn])
        assert len(set(values)) == 16
        assert setting.default[0] <= values.min() <= values.max() <= setting.default[1]


def test_a_heavier_body_weighs_more_while_the_robot_stays_nominal():
    sim = settled(150, mass=1.5)
    assert sim.balance.foot_force[:, 2].sum() == pytest.approx(30 * 9.81, rel=0.01)
    assert sim.robot.mass == sim.robot.model.body_mass.sum() == pytest.approx(20)


def test_a_shoved_body_slides_with_the_friction_given():
    sim = settled(friction=0.1)
    sim.push(60, 0, 0.6)
    speeds = []
    for _ in range(100):
        sim.step(np.zeros(12))
        speeds.append(sim.balance.com_velocity[0])
    assert speeds[49] - speeds[99] == pytest.approx(0.1 * 9.81, rel=0.05)


def test_weaker_motors_saturate_sooner():
    sim = settled(motor_strength=0.5)
    sim.model.opt.timestep = 1e-5
    sim.step(np.ones(12))
    np.testing.assert_allclose(sim.state.joint_torques, sim.robot.torque_limits / 2)


@pytest.mark.parametrize("steps", [1, 3])
def test_a_delay_of_whole_steps_is_the_same_as_acting_later(steps):
    actions = 0.1 * np.random.default_rng(0).normal(size=(20, 12))
    delayed, prompt = settled(0, action_delay=0.02 * steps), settled(0)
    for late, action in zip(np.vstack([np.zeros((steps, 12)), actions]), actions, strict=False):
        delayed.step(action)
        prompt.step(late)
    np.testing.assert_allclose(delayed.data.qpos, prompt.data.qpos, atol=1e-9)


def test_noise_reaches_the_sensors_and_nothing_else():
    noisy, clean = settled(0, sensor_noise=2), settled(0)
    errors = np.array([noisy.step(np.zeros(12))[0] - clean.step(np.zeros(12))[0] for _ in range(200)])
    terms = noisy.observation_terms
    np.testing.assert_array_equal(noisy.data.qpos, clean.data.qpos)
    assert errors[:, terms["joint_angles"]].std() == pytest.approx(2 * 0.003, rel=0.1)
    assert abs(np.corrcoef(errors[1:, 0], errors[:-1, 0])[0, 1]) < 0.2
    assert not any(errors[:, terms[name]].any() for name in ("command", "first_step", "last_action"))


def test_a_batch_gives_the_bits_of_single_envs_and_replays_from_a_snapshot():
    singles = gym.make_vec(ENV, 3, vectorization_mode="sync", randomize=True, max_episode_steps=20)
    batch = gym.make_vec(ENV, 3, randomize=True, max_episode_steps=20)
    np.testing.assert_array_equal(batch.reset(seed=0)[0], singles.reset(seed=0)[0])
    saved, actions = batch.unwrapped.snapshot(), 0.2 * np.random.default_rng(0).normal(size=(50, 3, 12))
    expected = [singles.step(action)[0] for action in actions]
    for _ in range(2):
        np.testing.assert_array_equal([batch.step(action)[0] for action in actions], expected)
        batch.unwrapped.restore(saved)


@pytest.mark.parametrize(
    ("randomize", "message"),
    [
        ({"mas": 1}, "did you mean 'mass'"),
        ({"mass": (60, 80)}, "mass must be a finite number from 0.25 to 4; got 60"),
        ({"friction": (1, 0.5)}, r"a number or \(low, high\), in that order"),
        ({"action_delay": 20}, "from 0 to 0.2"),
        ("all", "randomize must be None, True or a dict"),
    ],
)
def test_bad_settings_are_told_what_is_valid(randomize, message):
    with pytest.raises(InputError, match=message):
        gym.make(ENV, randomize=randomize)
