import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.claims.simbicon import recoveries, weave
from benchmarks.gaits import walk as measure_walk
from ipgym.baselines.common.tuning import TuningProblem
from ipgym.baselines.simbicon.objective import DIRECTIONS, FORCES, PaperPushTrials, objective
from ipgym.core.errors import InputError
from ipgym.policies.registry import load_baseline

RUN = "simbicon:run"


def test_it_follows_the_papers_weaving_heading():
    is_up, error = weave("simbicon", seeds=4, speed=0.6)
    assert is_up.all()
    assert error.max() < 0.1


@pytest.mark.parametrize(("seeds", "least"), [(8, 7), pytest.param(100, 95, marks=pytest.mark.slow)])
@pytest.mark.thorough
def test_it_recovers_from_each_of_the_papers_pushes(seeds, least):
    assert min(recoveries(range(seeds))) >= least


def test_tuning_pushes_the_chest_early_in_left_stance_and_the_largest_lateral_push_to_the_swing_side():
    trials, starts = PaperPushTrials(TuningProblem("simbicon", "IPBiped-v0", 1, {})), {}
    step = trials.envs.step

    def step_and_watch(actions):
        result = step(actions)
        for row in np.flatnonzero(trials.sim.states["push_force"].any(axis=1)):
            starts.setdefault(row, trials.sim.public_states[row : row + 1].copy()[0])
        return result

    trials.envs.step = step_and_watch
    trials.penalties(np.array([list(trials.policy.parameters.values())]), np.random.default_rng(0))
    assert len(starts) == len(FORCES)
    for state in starts.values():
        assert state.foot_contact.tolist() == [True, False]
        assert state.foot_position[1, 0] < state.foot_position[0, 0]
        assert state.last_push_arm == pytest.approx((0, 0, 0.16))
    largest = FORCES[:, 0].argmax()
    assert DIRECTIONS[largest] == 270
    assert starts[largest].push_force[1] < 0


@pytest.mark.slow
def test_its_mean_j50_is_at_least_100():
    assert ipgym.evaluate_push_recovery("simbicon")["simbicon"].j50.low >= 100


@pytest.mark.thorough
def test_the_run_holds_any_speed_in_its_range_with_a_flight_phase_and_without_skating():
    speeds = np.linspace(0, 2.4, 11)
    lifetimes, gait = measure_walk(RUN, 11, 15, command=speeds[:, None] * (1, 0, 0))
    assert (lifetimes == 15).all()
    np.testing.assert_allclose(gait.velocity, speeds[:, None] * (1, 0), atol=0.1)
    assert gait.flight.min() > 0.15
    assert gait.slip.max() < 0.1
    assert gait.tilt.max() < 0.25


def test_both_feet_clear_the_ground_in_every_step_of_the_run(walk):
    env = gym.make("IPBiped-v0", command=(2, 0, 0))
    states = [env.unwrapped.state for _ in walk(env, 400, name=RUN)][200:]
    lower_sole = np.array([state.foot_position[:, 2].min() for state in states])
    landings = np.flatnonzero([state.touchdown.any() for state in states])
    assert len(landings) > 10
    assert min(step.max() for step in np.split(lower_sole, landings)[1:-1]) > 0.04


def test_the_run_turns_either_way():
    lifetimes, gait = measure_walk(RUN, 4, 12, command=[(2, 0, 0.5), (2, 0, -0.5), (1, 0, 1), (0, 0, -1)])
    assert (lifetimes == 12).all()
    assert gait.speed_error.max() < 0.15
    assert gait.heading_error.max() < 0.25


def test_the_run_slows_down_and_speeds_up_again(walk):
    env, places = gym.make("IPBiped-v0"), []
    env.unwrapped.set_command((2, 0, 0))
    for step, _ in enumerate(walk(env, 900, name=RUN)):
        env.unwrapped.set_command((0.5 if 300 <= step < 600 else 2, 0, 0))
        places.append(env.unwrapped.state.com[0])
    speeds = [(places[end] - places[end - 100]) / 2 for end in (299, 599, 899)]
    np.testing.assert_allclose(speeds, (2, 0.5, 2), atol=0.15)


@pytest.mark.parametrize("options", [{"robot": {"height": 1.3, "mass": 35}}, {"control_hz": 100}])
def test_it_runs_on_another_size_or_rate_without_retuning(options):
    lifetimes, gait = measure_walk(RUN, 4, 10, command=(1.5, 0, 0), **options)
    assert (lifetimes == 10).all()
    assert gait.flight.min() > 0.15


@pytest.mark.parametrize("name", ["simbicon", RUN])
def test_any_finite_observation_gets_a_finite_action(name, env):
    policy, random = ipgym.load_policy(name, env), np.random.default_rng(0)
    for size in (0, 1, 30, 1e6):
        for _ in range(30):
            observations = size * random.standard_normal((16, *env.observation_space.shape))
            observations[:, env.unwrapped.observation_terms["first_step"]] = 0
            assert np.isfinite(policy.predict(observations)[0]).all()


def test_the_run_refuses_a_parameter_of_the_walk(env):
    with pytest.raises(InputError, match="lift_time"):
        load_baseline(RUN, env, {"lift_time": 0.3})


def test_tuning_prefers_the_run_to_one_without_thrust():
    problem = TuningProblem(RUN, "IPBiped-v0", 2, {})
    shipped = problem.baseline().parameters
    limp = shipped | {"thrust_knee": shipped["stance_knee"], "thrust_stride": 0}
    candidates = np.array([list(shipped.values()), list(limp.values())])
    _, penalties = objective(problem)(candidates, np.random.default_rng(0))
    good, bad = sum(penalties.values())
    assert bad > good + 0.5
