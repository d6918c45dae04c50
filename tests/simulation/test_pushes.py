import math

import gymnasium as gym
import numpy as np
import pytest

from ipgym import InputError

HOLD = np.zeros(12)


def floating(yaw=0.0):
    """A body far above the ground, where only a push can change its horizontal momentum."""
    sim = gym.make("IPBiped-v0").unwrapped
    sim.reset(seed=0)
    sim.data.qpos[2:7] = (50, math.cos(yaw / 2), 0, 0, math.sin(yaw / 2))
    sim.step(HOLD)
    return sim


def impulse_over(sim, steps):
    before = sim.balance.com_velocity
    for _ in range(steps):
        sim.step(HOLD)
    return sim.robot.mass * (sim.balance.com_velocity - before)[:2]


@pytest.mark.parametrize("duration", [0, 0.001, 0.013, 0.02, 0.05, 0.1, 0.137, 0.4, 1.0])
@pytest.mark.parametrize("direction", [0, 90, 225])
def test_a_push_delivers_its_impulse_whatever_its_duration(duration, direction):
    sim = floating()
    sim.push(60, direction, duration)
    expected = 60 * np.array([math.cos(math.radians(direction)), math.sin(math.radians(direction))])
    assert np.linalg.norm(impulse_over(sim, round(duration / sim.dt) + 3) - expected) < 0.6


def test_the_direction_is_from_the_heading():
    sim = floating(yaw=math.pi / 2)
    sim.push(50, 90)
    np.testing.assert_allclose(impulse_over(sim, 6), (-50, 0), atol=0.5)


def test_pushes_add_up():
    sim = floating()
    for _ in range(5):
        sim.push(10, 0, 0.1)
    sim.push(20, 90, 0.03)
    np.testing.assert_allclose(impulse_over(sim, 6), (50, 20), atol=0.5)


def test_a_push_adds_to_the_users_own_force_and_leaves_it_in_place():
    sim = floating()
    sim.data.body("trunk").xfrc_applied[1] = 100
    sim.push(30, 0)
    np.testing.assert_allclose(impulse_over(sim, 10), (30, 20), atol=0.3)
    assert sim.data.body("trunk").xfrc_applied.tolist() == [0, 100, 0, 0, 0, 0]


def test_a_reset_ends_a_push(env):
    env.reset(seed=0)
    env.unwrapped.push(500, 0, 1.0)
    env.step(HOLD)
    env.reset()
    env.step(HOLD)
    assert not env.unwrapped.state.push_force.any()


def test_each_env_of_a_batch_can_get_its_own_push():
    envs = gym.make_vec("IPBiped-v0", num_envs=3)
    envs.reset(seed=0)
    envs.push([0, 10, 20], [0, 90, 180])
    envs.step(np.zeros((3, 12)))
    np.testing.assert_allclose(envs.state.push_force, [(0, 0, 0), (0, 100, 0), (-200, 0, 0)], atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((10, 0, -0.1), "duration must be 0 or more"),
        ((-10,), "impulse must be 0 or more"),
        ((1e200,), "impulse must be at most"),
        ((math.nan,), "impulse must be finite"),
        ((10, "left"), "direction must be numbers"),
        (([1, 2],), "impulse must have shape"),
    ],
)
def test_a_bad_push_is_refused_and_pushes_nothing(env, arguments, cause):
    env.reset(seed=0)
    with pytest.raises(InputError, match=cause):
        env.unwrapped.push(*arguments)
    env.step(HOLD)
    assert not env.unwrapped.state.push_force.any()
