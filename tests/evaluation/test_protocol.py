import math

import numpy as np
import pytest

import ipgym
from ipgym import Entry, InputError
from ipgym.evaluation.protocols.registry import choose_protocol
from ipgym.evaluation.protocols.timeline import planned_onset
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.trials import FIRST_SEED, Outcome, TrialPlan


def watched(impulse, policy="coros", protocol="push-v1", direction=90, seed=FIRST_SEED, **changes):
    """A trial, and its states as one record array."""
    states = []
    runner = TrialRunner(Entry(policy), "IPBipedPush-v0", {}, choose_protocol(protocol, **changes))
    trial = runner.replay(
        TrialPlan(seed, direction, impulse), lambda sim: states.append(sim.public_states[:1].copy())
    )
    return trial, np.concatenate(states).view(np.recarray)


def pushed(states):
    return states[np.linalg.norm(states.push_force, axis=1) > 0]


def test_push_times_are_spread_from_three_to_seven_seconds():
    times = [planned_onset(FIRST_SEED + number) for number in range(500)]
    assert 3 <= min(times) < 3.1
    assert 6.9 < max(times) <= 7


def test_a_trial_is_one_push_of_a_tenth_of_a_second_and_five_more_seconds():
    trial, states = watched(30)
    during = pushed(states)
    assert trial.outcome is Outcome.RECOVERED
    assert (states.command == (0.6, 0, 0)).all()
    np.testing.assert_allclose(during.time, trial.push_time + 0.02 * np.arange(1, 6))
    np.testing.assert_allclose(during.push_force, [(0, 300, 0)] * 5, atol=300 * math.sin(0.1))
    assert trial.end_time == pytest.approx(trial.push_time + 5) == states.time[-1]


def test_the_gait_figures_are_those_of_the_two_seconds_before_the_push():
    trial, states = watched(30)
    window = states[(states.time > trial.push_time - 2 + 1e-6) & (states.time < trial.push_time + 1e-6)]
    speed = (window.com[-1, 0] - window.com[0, 0]) / 1.98
    power = np.abs(window.joint_torques * window.joint_rates).sum(axis=1).mean()
    left_landings = states.time[states.touchdown[:, 0] & (states.time < trial.push_time + 1e-6)]
    assert trial.step_rate == window.touchdown.sum() / 2
    assert trial.cost_of_transport == pytest.approx(power / (70 * 9.81 * speed), rel=0.02)
    phase = (trial.push_time - left_landings[-1]) / (left_landings[-1] - left_landings[-2])
    assert trial.gait_phase == pytest.approx(min(phase, 0.999), abs=1e-3)


@pytest.mark.thorough
def test_a_harder_push_takes_more_steps_and_time_to_recover_from():
    gentle, hard = watched(1)[0], watched(70, direction=180)[0]
    assert (gentle.steps_to_recover, gentle.time_to_recover) == (0, 0)
    assert hard.steps_to_recover >= 1
    assert 0.3 < hard.time_to_recover < 4


def test_no_trial_is_simulated_past_its_fall():
    trial, states = watched(400)
    assert trial.outcome is Outcome.FELL
    assert states.fallen.tolist() == [False] * (len(states) - 1) + [True]


def test_standing_still_when_told_to_walk_is_a_failure_before_the_push(env):
    class Stubborn:
        def __init__(self):
            self.coros, self.command = (
                ipgym.load_policy("coros", env),
                env.unwrapped.observation_terms["command"],
            )

        def predict(self, observation, **_):
            observation[..., self.command] = 0
            return self.coros.predict(observation)

    assert watched(1, Stubborn())[0].outcome is Outcome.OFF_SPEED_BEFORE


def test_staying_up_without_regaining_the_speed_is_no_recovery(env):
    class Timid:
        def __init__(self):
            self.coros, self.command = (
                ipgym.load_policy("coros", env),
                env.unwrapped.observation_terms["command"],
            )

        def predict(self, observation, state=None, **_):
            steps = (state or 0) + 1
            observation[..., self.command] *= steps * 0.02 < planned_onset(FIRST_SEED)
            return self.coros.predict(observation)[0], steps

    assert watched(1, Timid())[0].outcome is Outcome.OFF_SPEED


@pytest.mark.thorough
def test_the_planar_simbicon_protocol_pushes_ten_times_five_seconds_apart():
    trial, states = watched(10, protocol="simbicon-2d", direction=0)
    np.testing.assert_allclose(pushed(states).time[::5], trial.push_time + 0.02 + 5 * np.arange(10))


def test_the_3d_simbicon_protocol_pushes_the_chest_for_longer_just_after_the_left_foot_lands():
    trial, states = watched(20, protocol="simbicon-3d")
    during = pushed(states)
    assert np.linalg.norm(during.push_force, axis=1).sum() * 0.02 == pytest.approx(20)
    assert len(during) in (20, 21)
    assert during.last_push_arm[0, 2] > 0.1
    assert (
        0 < trial.push_time - states.time[states.touchdown[:, 0] & (states.time < trial.push_time)][-1] < 0.16
    )


@pytest.mark.parametrize(("phase", "foot"), [(0.25, "right_foot"), (0.75, "left_foot")])
def test_a_trip_pushes_the_foot_that_is_in_the_air(env, phase, foot):
    first = pushed(watched(3, direction=180, at="swing_foot", phase=phase)[1])[0]
    assert env.unwrapped.model.body(first.last_push_part).name == foot
    assert first.foot_contact.tolist() == [foot == "right_foot", foot == "left_foot"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"duration": -0.1}, "duration must be a finite number from 0"),
        ({"at": "knee"}, "Valid choices: trunk, chest"),
        ({"directions": []}, "1 to 72 angles"),
        ({"protocol": "pushv1"}, "did you mean 'push-v1'"),
        ({"sped": 1}, "did you mean 'speed'"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        ipgym.evaluate_push_recovery("coros", out=tmp_path / "report", **settings)
    assert not list(tmp_path.iterdir())
