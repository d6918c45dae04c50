"""What every id promises."""

import warnings

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import ipgym
from ipgym.envs.registration import ENVS, FOOTHOLD_TASKS, SKILL_ENVS
from tests.tiers import tiered

WALKERS = {"biped": "coros", "biped2d": "coros", "quadruped": "raibert", "humanoid": "coros"}
JOINTS_AND_FEET = {"biped": (12, 2), "biped2d": (6, 2), "quadruped": (12, 4), "humanoid": (22, 2)}
ADDED_ACTIONS_AND_OBSERVATIONS = {"walks": (0, 0), "footholds": (0, 20), "skills": (1, 46)}
pytestmark = pytest.mark.parametrize("env_id", tiered(ENVS))


def test_both_checkers_warn_of_nothing_but_unbounded_observations(env_id):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gym.make(env_id).unwrapped, skip_render_check=True)
        check_sb3_env(gym.make(env_id))
    assert [str(warning.message) for warning in caught if "infinity" not in str(warning.message)] == []


def family(env_id):
    return (
        "skills" if env_id in SKILL_ENVS else "footholds" if ENVS[env_id].task in FOOTHOLD_TASKS else "walks"
    )


def test_the_spaces_follow_from_the_robot_and_the_family_of_tasks(env_id):
    env, (joints, feet) = gym.make(env_id), JOINTS_AND_FEET[ENVS[env_id].body]
    actions, observations = ADDED_ACTIONS_AND_OBSERVATIONS[family(env_id)]
    walking_size = 3 * joints + 6 * feet + 42  # angles, rates, actions; contacts, forces, centres of pressure
    assert env.action_space == gym.spaces.Box(-1, 1, (joints + actions,), np.float32)
    assert env.observation_space == gym.spaces.Box(
        -np.inf, np.inf, (walking_size + observations,), np.float32
    )


def test_the_terms_begin_with_those_of_walking_and_are_those_of_another_task_of_the_family(env_id):
    others = [other for other, parts in ENVS.items() if parts.body == ENVS[env_id].body and other != env_id]
    terms, walking, sibling = (
        list(gym.make(chosen).unwrapped.observation_terms.items())
        for chosen in (
            env_id,
            next(other for other in others if family(other) == "walks"),
            next(other for other in others if family(other) == family(env_id)),
        )
    )
    assert terms[: len(walking)] == walking
    assert terms == sibling


@pytest.mark.thorough
def test_an_episode_lasts_twenty_seconds_or_a_skills_own_time_and_its_terms_sum_to_the_reward(env_id):
    env, seed = gym.make(env_id), 2 if "Crate" in env_id else 1  # Seed 1's crate pulls the walker over.
    policy, (observation, _) = ipgym.load_policy(WALKERS[ENVS[env_id].body], env), env.reset(seed=seed)
    last = env.spec.max_episode_steps if env_id in SKILL_ENVS else 1000
    for step in range(1, last + 1):
        observation, reward, terminated, truncated, info = env.step(policy.predict(observation)[0])
        assert reward == pytest.approx(sum(info["reward_terms"].values()))
        assert (terminated, truncated) == (False, step == last)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.thorough
def test_a_batch_gives_the_bits_of_single_envs_through_falls_and_resets(env_id, threads):
    singles = gym.make_vec(env_id, num_envs=4, vectorization_mode="sync")
    batch = gym.make_vec(env_id, num_envs=4, num_threads=threads)
    policy, random = ipgym.load_policy(WALKERS[ENVS[env_id].body], batch), np.random.default_rng(0)
    observations, _ = batch.reset(seed=7)
    np.testing.assert_array_equal(observations, singles.reset(seed=7)[0])
    falls = 0
    for _ in range(330):
        actions = policy.predict(observations)[0] + random.normal(size=batch.action_space.shape) * [
            [0],
            [0.02],
            [0.3],
            [1],
        ]
        ours, theirs = batch.step(actions), singles.step(actions)
        for our, their in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_array_equal(our, their)
        observations, falls = ours[0], falls + ours[2].sum()
    assert falls >= 4


def test_fill_data_gives_back_the_state_that_was_observed(env_id):
    sim = gym.make(env_id).unwrapped
    sim.reset(seed=0)
    for _ in range(10):
        observation = sim.step(np.full(sim.action_space.shape, 0.05))[0]
    data = mujoco.MjData(sim.model)
    sim.fill_data(observation, data)
    mujoco.mj_forward(sim.model, data)
    mujoco.mj_subtreeVel(sim.model, data)
    trunk, balance = data.body(sim.robot.trunk), sim.balance
    assert trunk.subtree_com[2] == pytest.approx(balance.com[2] - sim.state.support_height, abs=1e-5)
    obs = observation[sim.observation_terms["com_velocity"]]
    np.testing.assert_allclose(trunk.subtree_linvel, obs, atol=1e-5)
