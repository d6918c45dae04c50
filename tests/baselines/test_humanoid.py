import gymnasium as gym
import numpy as np
import pytest

import ipgym
from benchmarks.gaits import walk
from ipgym.baselines.common.arms import ARM_STYLES
from ipgym.envs.registration import SKILL_ENVS, make_batch

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize("name", ["coros", "simbicon"])
def test_each_arm_swings_with_the_other_leg(name):
    env = gym.make("IPHumanoid-v0", command=(0.8, 0, 0)).unwrapped
    policy, (observation, _) = ipgym.load_policy(name, env), env.reset(seed=0)
    angles = []
    for _ in range(300):
        observation, *_ = env.step(policy.predict(observation)[0])
        angles.append(env.state.joint_angles.copy())
    joint = dict(zip(env.robot.joint_names, np.transpose(angles[100:]), strict=True))
    stride = joint["right_hip_pitch"] - joint["left_hip_pitch"]
    assert np.corrcoef(joint["left_shoulder_pitch"], stride)[0, 1] > 0.9
    assert np.corrcoef(joint["right_shoulder_pitch"], stride)[0, 1] < -0.9
    assert np.ptp(joint["left_shoulder_pitch"]) > 0.3


@pytest.mark.parametrize("name", ["coros", "simbicon"])
def test_it_walks_on_through_every_change_of_arm_style(name):
    styles, poses = list(ARM_STYLES), {}

    def direct(policy, envs, step):
        policy.set_arms(styles[step // 100])
        poses[styles[step // 100]] = dict(
            zip(envs.robot.joint_names, envs.state.joint_angles[0], strict=True)
        )

    lifetimes, gait = walk(name, 6, 12, "IPHumanoid-v0", direct=direct)
    assert (lifetimes == 12).all()
    assert gait.speed_error.max() < 0.1
    assert poses["wide"]["right_shoulder_roll"] == pytest.approx(-1.3, abs=0.1)
    assert poses["bent"]["left_elbow"] == pytest.approx(1.6, abs=0.15)


def test_an_unknown_arm_style_and_a_missing_baseline_are_refused():
    env = gym.make("IPHumanoid-v0")
    with pytest.raises(ipgym.InputError, match="did you mean 'march'"):
        ipgym.load_policy("coros", env).set_arms("marsh")
    for name in ("preview", "pretrained"):
        with pytest.raises(ipgym.InputError, match="humanoid"):
            ipgym.load_policy(name, env)


@pytest.mark.parametrize(
    "shape", [{"height": 1.3, "mass": 32}, {"height": 2.0, "mass": 110, "leg_ratio": 0.46}]
)
def test_coros_walks_other_proportions(shape):
    lifetimes, gait = walk("coros", 4, 8, "IPHumanoid-v0", robot=shape)
    assert (lifetimes == 8).all()
    assert gait.speed_error.max() < 0.1


def test_the_skills_leave_the_plain_walk_as_it_is():
    """They also weigh the arms where they are, and not in the nominal pose."""
    ends = []
    for env_id in ("IPHumanoid-v0", "IPHumanoidReach-v0"):
        envs = make_batch(env_id, 2, command=(0.6, 0, 0))
        policy, (observations, _) = ipgym.load_policy("coros", envs), envs.reset(seed=0)
        for _ in range(200):
            observations, *_ = envs.step(policy.predict(observations)[0])
        ends.append(envs.state.foot_position)
    np.testing.assert_allclose(*ends, atol=0.05)


@pytest.mark.parametrize("env_id", SKILL_ENVS)
@pytest.mark.parametrize("episodes", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_coros_succeeds_at_each_skill(env_id, episodes):
    least = 0.8 if "Course" in env_id else 0.9
    assert ipgym.evaluate_success("coros", env_id, episodes=episodes).rate("coros").value >= least


@pytest.mark.slow
@pytest.mark.parametrize("name", ["coros", "simbicon"])
def test_it_keeps_nine_tenths_of_its_push_recovery_on_the_biped(name):
    biped, humanoid = (
        ipgym.evaluate_push_recovery(name, env_id)[name].j50.value
        for env_id in ("IPBiped-v0", "IPHumanoid-v0")
    )
    assert humanoid >= 0.9 * biped
