import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.gaits import walk as measure_walk


def styled(seconds=9, command=(0.6, 0, 0), **style):
    """The gait of four seeds whose style changes after a second of plain walking."""

    def direct(policy, envs, step):
        if step == 50:
            policy.set_style(**style)

    lifetimes, gait = measure_walk("coros", 4, seconds, direct=direct, command=command)
    assert (lifetimes == seconds).all()
    assert gait.speed_error.max() < 0.12
    return gait


@pytest.mark.parametrize(
    ("style", "metric", "change"),
    [
        ({"lean": 0.5}, "tilt", 0.5),
        ({"knee_bend": 0.6}, "stance_knee", 0.6),
        ({"period": 1.4}, "step_rate", -0.6),
    ],
)
@pytest.mark.thorough
def test_a_style_taken_up_on_the_move_changes_the_gait_as_it_says(style, metric, change):
    measured = getattr(styled(**style), metric) - getattr(styled(), metric)
    np.testing.assert_allclose(measured, change, rtol=0.35)


def test_a_step_height_raises_the_top_of_the_swing_by_that_much():
    heights = []

    def direct(policy, envs, step):
        policy.set_style(step_height=[0, 0.15])
        heights.append(envs.state.foot_position[:, :, 2].max(axis=1))

    measure_walk("coros", 2, 6, direct=direct, command=(0.6, 0, 0))
    plain, high = np.max(heights[200:], axis=0)
    assert high - plain == pytest.approx(0.15, rel=0.35)


def test_it_keeps_its_style_while_it_stands():
    gait = styled(command=(0, 0, 0), lean=0.3, knee_bend=0.4)
    assert gait.step_rate.max() == 0
    np.testing.assert_allclose(gait.tilt, 0.3, atol=0.08)
    assert gait.stance_knee.min() > 0.55


def test_noise_makes_the_lean_wander_slowly_and_differently_in_each_episode():
    leans = []

    def direct(policy, envs, step):
        policy.set_style(noise=[1, 1, 0])
        leans.append(envs.state.trunk_angles[:, 1])

    lifetimes, _ = measure_walk("coros", 3, 16, direct=direct, command=(0.6, 0, 0))
    strides = np.reshape(leans[100:], (-1, 50, 3)).mean(axis=1)
    assert (lifetimes == 16).all()
    assert strides[:, :2].std(axis=0).min() > 5 * strides[:, 2].std()
    assert np.corrcoef(strides[:, 0], strides[:, 1])[0, 1] < 0.8


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ({"leen": 0.1}, "did you mean 'lean'"),
        ({"lean": 20}, "lean must be from -0.2 to 0.6 rad; got 20"),
        ({"lean": [0, 0.1], "noise": [0, 1, 1]}, "one value, or one for each env"),
        ({"period": float("nan")}, "must be finite"),
    ],
)
def test_a_bad_style_is_told_what_is_valid(env, style, message):
    with pytest.raises(ipgym.InputError, match=message):
        ipgym.load_policy("coros", env).set_style(**style)


@pytest.mark.parametrize("terrain", [ipgym.Slope(10), ipgym.Slope(-10), ipgym.Bridge()], ids=repr)
@pytest.mark.thorough
def test_it_keeps_its_speed_blind_on_slopes_and_the_bridge(terrain):
    lifetimes, gait = measure_walk("coros", 4, 16, terrain=terrain, command=(0.6, 0, 0))
    assert (lifetimes == 16).all()
    assert gait.speed_error.max() < 0.1


def test_it_turns_at_two_radians_a_second():
    lifetimes, gait = measure_walk("coros", 4, 10, command=[(0, 0, 2), (0, 0, -2), (0.5, 0, 2), (0.5, 0, -2)])
    assert (lifetimes == 10).all()
    assert gait.heading_error.max() < 0.25


def test_it_walks_and_stands_on_the_planar_body():
    speeds = np.array([-0.6, 0, 0.3, 0.6, 1.0, 1.3, 1.7])
    lifetimes, gait = measure_walk("coros", 7, 14, "IPBiped2D-v0", command=speeds[:, None] * (1, 0, 0))
    assert (lifetimes == 14).all()
    np.testing.assert_allclose(gait.velocity[:, 0], speeds, atol=0.1)
    assert gait.step_rate[1] == 0


@pytest.mark.parametrize(
    "body",
    [
        ipgym.Morphology(height=1.2, mass=120, leg_ratio=0.42, leg_asymmetry=0.05),
        ipgym.Morphology(height=2.1, mass=30, leg_ratio=0.58, leg_asymmetry=-0.05),
    ],
)
def test_it_walks_and_stands_at_the_extremes_of_proportion(body):
    lifetimes, gait = measure_walk("coros", 2, 12, robot=body, command=[(0.6, 0, 0), (0, 0, 0)])
    assert (lifetimes == 12).all()
    assert gait.speed_error.max() < 0.1
    assert gait.step_rate[1] == 0


def test_a_baseline_for_another_body_names_those_that_fit():
    with pytest.raises(ipgym.InputError, match=r"coros cannot drive a quadruped.*Try: raibert"):
        ipgym.load_policy("coros", gym.make("IPQuadruped-v0"))
