import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import ipgym
from benchmarks.gaits import walk as measure_walk

both = pytest.mark.parametrize("name", ["coros", "simbicon"])


@pytest.mark.parametrize(
    ("name", "body"),
    [("coros", "Biped"), ("simbicon", "Biped"), ("pretrained", "Biped"), ("pretrained", "Biped2D")],
)
@pytest.mark.parametrize(("seeds", "seconds"), [(32, 15), pytest.param(100, 60, marks=pytest.mark.slow)])
@pytest.mark.thorough
def test_every_seed_walks_upright_at_a_human_pace_without_skating(name, body, seeds, seconds):
    lifetimes, gait = measure_walk(name, seeds, seconds, f"IP{body}-v0")
    assert (lifetimes == seconds).all()
    assert 0.35 < 1 / gait.step_rate.max() < 1 / gait.step_rate.min() < 0.7
    assert gait.stance_knee.max() < 0.45
    assert gait.tilt.max() < 0.15
    assert gait.slip.max() < 0.05
    assert gait.swing_height.min() > 0.03
    assert gait.speed_error.max() < 0.1


@pytest.mark.parametrize(("name", "slowest", "fastest"), [("coros", -0.6, 1.7), ("simbicon", -0.5, 1.0)])
@pytest.mark.thorough
def test_any_speed_in_its_range_is_held(name, slowest, fastest):
    speeds = np.linspace(slowest, fastest, 18)
    lifetimes, gait = measure_walk(name, 18, 12, command=speeds[:, None] * (1, 0, 0))
    assert (lifetimes == 12).all()
    np.testing.assert_allclose(gait.velocity, speeds[:, None] * (1, 0), atol=0.1)


@both
def test_it_turns_and_steps_sideways(name):
    commands = [(0.5, 0, 0.6), (0.5, 0, -0.6), (0, 0, 1), (0, 0.25, 0), (0.3, -0.25, 0)]
    lifetimes, gait = measure_walk(name, 5, 12, command=commands)
    assert (lifetimes == 12).all()
    assert gait.speed_error.max() < 0.1
    assert gait.heading_error.max() < 0.25


def test_coros_stops_with_both_feet_down_and_starts_again(env, walk):
    sim, states = env.unwrapped, []
    for step, _ in enumerate(walk(env, 750)):
        sim.set_command((0, 0, 0) if 150 <= step < 500 else (0.6, 0, 0))
        states.append(sim.state)
    assert all(state.foot_contact.all() for state in states[400:500])
    assert np.linalg.norm(states[499].com - states[400].com) < 0.03
    assert states[749].com[0] - states[649].com[0] == pytest.approx(1.2, abs=0.2)


@pytest.mark.parametrize(("impulse", "steps"), [(12, False), (60, True)])
def test_standing_coros_steps_only_for_a_large_push(walk, impulse, steps):
    env, landings = gym.make("IPBiped-v0", command=(0, 0, 0)), 0
    for step, _ in enumerate(walk(env, 400)):
        if step == 100:
            env.unwrapped.push(impulse, 0)
        landings += env.unwrapped.state.touchdown.sum()
    assert (landings > 0, env.unwrapped.state.fallen) == (steps, False)


@both
@pytest.mark.parametrize(
    "options", [{"robot": {"height": 1.3, "mass": 35}}, {"control_hz": 100}, {"history": 2}]
)
@pytest.mark.thorough
def test_it_walks_on_another_size_rate_or_layout_without_retuning(name, options):
    lifetimes, gait = measure_walk(name, 4, 10, **options)
    assert (lifetimes == 10).all()
    assert gait.speed_error.max() < 0.1


@both
def test_its_actions_depend_on_nothing_but_the_observations_since_the_first_step(name, env, walk):
    observations = [env.reset(seed=0)[0], *walk(env, 80, name=name)]
    policy = ipgym.load_policy(name, gym.make("IPBiped-v0"))  # That env is never even reset.
    for _ in range(2):
        actions = [policy.predict(observation)[0] for observation in observations[:-1]]
        np.testing.assert_array_equal(
            actions, np.array(observations)[1:, env.unwrapped.observation_terms["last_action"]]
        )


@both
@pytest.mark.thorough
def test_evaluate_policy_takes_it(name, env):
    _, lengths = evaluate_policy(ipgym.load_policy(name, env), Monitor(env), 2, return_episode_rewards=True)
    assert lengths == [1000, 1000]


@both
@pytest.mark.thorough
def test_a_moderate_sideways_push_trips_it_at_no_phase_of_the_stride(name):
    envs = gym.make_vec("IPBiped-v0", 16, command=(0.6, 0, 0))
    policy, (observations, _) = ipgym.load_policy(name, envs), envs.reset(seed=[0] * 16)
    for step in range(350):
        envs.unwrapped.push(40 * (step == 150 + 3 * np.arange(16)), 90)
        observations, _, terminated, *_ = envs.step(policy.predict(observations)[0])
        assert not terminated.any()


@both
@pytest.mark.thorough
def test_its_mean_j50_is_at_least_70(name):
    assert ipgym.evaluate_push_recovery(name, quick=True)[name].j50.low >= 70


@both
@pytest.mark.slow
def test_its_score_holds_at_a_physics_step_four_times_finer(name, env):
    finer = env.unwrapped.robot.with_timestep(0.005 / 4)
    usual, fine = (ipgym.evaluate_push_recovery(name, robot=robot)[name].j50.value for robot in (None, finer))
    assert fine == pytest.approx(usual, rel=0.05)
