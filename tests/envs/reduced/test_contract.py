"""What every reduced env promises: what a body's env does, as far as that applies."""

import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import ipgym
from benchmarks.templates import CONTROLLERS, score
from ipgym.envs.registration import REDUCED
from ipgym.learning.settings import Settings
from ipgym.learning.training import train

every_env = pytest.mark.parametrize("env_id", REDUCED)


def steps(env, observation, count):
    policy = ipgym.load_policy(CONTROLLERS[env.spec.id], env)
    for _ in range(count):
        observation, *rest = env.step(policy.predict(observation)[0])
        yield observation, *rest


@every_env
@pytest.mark.thorough
def test_both_checkers_warn_of_nothing_but_unbounded_observations(env_id):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gym.make(env_id).unwrapped)
        check_sb3_env(gym.make(env_id))
    assert [str(warning.message) for warning in caught if "infinity" not in str(warning.message)] == []


@every_env
@pytest.mark.thorough
def test_an_episode_lasts_a_hundred_steps_and_its_terms_sum_to_the_reward(env_id):
    env = gym.make(env_id)
    for step, (_, reward, terminated, truncated, info) in enumerate(steps(env, env.reset(seed=1)[0], 100), 1):
        assert reward == pytest.approx(sum(info["reward_terms"].values()))
        assert (terminated, truncated) == (False, step == 100)


@every_env
@pytest.mark.thorough
def test_a_batch_gives_the_bits_of_single_envs_through_falls_and_resets_even_if_they_render(env_id):
    singles = gym.make_vec(env_id, num_envs=4, vectorization_mode="sync", render_mode="rgb_array")
    batch = gym.make_vec(env_id, num_envs=4)
    policy, random = ipgym.load_policy(CONTROLLERS[env_id], batch), np.random.default_rng(0)
    observations, _ = batch.reset(seed=7)
    np.testing.assert_array_equal(observations, singles.reset(seed=7)[0])
    falls = 0
    for _ in range(110):
        noise = random.normal(size=batch.action_space.shape) * [[0], [0.02], [0.3], [1]]
        actions = policy.predict(observations)[0] + noise
        ours, theirs = batch.step(actions), singles.step(actions)
        for our, their in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_array_equal(our, their)
        observations, falls = ours[0], falls + ours[2].sum()
    assert falls >= 4


@every_env
@pytest.mark.parametrize("disturbance", [0, 10])
def test_any_actions_give_finite_observations_and_bounded_rewards(env_id, disturbance):
    envs, random = gym.make_vec(env_id, num_envs=200, disturbance=disturbance), np.random.default_rng(0)
    envs.reset(seed=0)
    for _ in range(30):
        observations, rewards, *_ = envs.step(random.normal(size=envs.action_space.shape))
        assert abs(observations).max() < 100
        assert -0.2 <= rewards.min() <= rewards.max() <= 1.5


@every_env
def test_a_snapshot_or_a_pickle_goes_on_with_the_same_bits(env_id):
    env = gym.make(env_id).unwrapped
    *_, (observation, *_) = steps(env, env.reset(seed=0)[0], 5)
    saved, twin = env.snapshot(), pickle.loads(pickle.dumps(env))
    twin.spec = env.spec
    first = [step[0] for step in steps(env, observation, 20)]
    np.testing.assert_array_equal(first, [step[0] for step in steps(env, env.restore(saved), 20)])
    np.testing.assert_array_equal(first, [step[0] for step in steps(twin, observation, 20)])


@pytest.mark.thorough
def test_rendering_opens_no_opengl_context_and_shows_the_motion():
    program = f"""if True:
        import gymnasium, ipgym, ipgym.viewing.camera as camera
        camera.open_context = None
        for env_id in {list(REDUCED)}:
            env = gymnasium.make(env_id, render_mode="rgb_array")
            env.reset(seed=0)
            before, _, after = env.render(), env.step(0 * env.action_space.low + 0.1), env.render()
            assert before.shape == (400, 480, 3) and before.min() < 50 and (before != after).any()
    """
    subprocess.run(
        [sys.executable, "-c", program], check=True, env={"MUJOCO_GL": "disable", "PYTHONPATH": "."}
    )


@pytest.mark.parametrize(
    ("env_id", "error"), [("IPLipm-v0", 0.06), ("IPSlip-v0", 0.2), ("IPCompass-v0", 0.05)]
)
@pytest.mark.thorough
def test_the_classic_controller_keeps_up_its_speed_where_the_zero_action_falls(env_id, error):
    _, falls, measured = score(CONTROLLERS[env_id], env_id, episodes=50)
    assert falls == 0
    assert measured < error
    assert score("hold", env_id, episodes=50)[1] > 0.9


@pytest.mark.slow
@every_env
def test_the_recipe_learns_a_return_near_the_classic_controllers(env_id, tmp_path):
    train(tmp_path, Settings(env_id))
    learned, falls, _ = score(tmp_path, env_id)
    assert falls < 0.1
    assert learned > 0.95 * score(CONTROLLERS[env_id], env_id)[0]


def started(env_id):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    return env


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gym.make("IPSlip-v0", terrain=None), "unknown option 'terrain'.*disturbance"),
        (lambda: gym.make("IPSlip-v0", disturbance=-1), "disturbance must be"),
        (lambda: gym.make("IPSlip-v0", command=(0, 0, 0)), r"commands from \(1, 0, 0\)"),
        (lambda: gym.make("IPLipm-v0", command=(0, 0, 1)), "commands from"),
        (lambda: gym.make_vec("IPLipm-v0", render_mode="human"), "rgb_array"),
        (lambda: gym.make("IPLipm-v0").unwrapped.step([0, 0, 0]), "call reset"),
        (lambda: started("IPLipm-v0").step([0, 0]), r"shape \(3,\)"),
        (lambda: started("IPSlip-v0").step([np.nan]), "finite"),
        (lambda: started("IPLipm-v0").push(-1), "0 or more"),
        (lambda: started("IPCompass-v0").push(1), "only IPLipm-v0"),
        (lambda: started("IPSlip-v0").restore(started("IPLipm-v0").snapshot()), "got one of 1 of the lipm"),
        (lambda: ipgym.load_policy("coros", started("IPLipm-v0")), "needs a full body"),
        (lambda: ipgym.load_policy("lqr", started("IPLipm-v0")), "it is for IPCompass-v0"),
        (lambda: ipgym.load_policy("capture", gym.wrappers.ClipAction(started("IPLipm-v0"))), "ClipAction"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ipgym.InputError, match=message):
        call()
