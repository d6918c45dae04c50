"""Proprioception, the critic's observations, randomization of single parts, and the torque-speed limit."""

import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import ipgym
from ipgym import InputError
from ipgym.envs.randomize import PART_SETTINGS

ENV = "IPBiped-v0"
ASYMMETRIC = {"observations": "proprioceptive", "critic_observations": "default"}


def actions(steps, *shape):
    return 0.2 * np.random.default_rng(0).normal(size=(steps, *shape, 12))


def stepped(steps=10, **options):
    env = gym.make(ENV, **options).unwrapped
    obs, _ = env.reset(seed=0)
    for action in actions(steps):
        obs = env.step(action)[0]
    return env, obs


def test_proprioception_is_what_an_imu_and_encoders_read_with_the_two_frames_before():
    env, before = stepped(14, observations="proprioceptive", command=(0.3, 0, 1))
    obs, terms = env.step(np.zeros(12))[0], env.observation_terms
    rotation = env.data.body("trunk").xmat.reshape(3, 3)
    assert abs(rotation[2, 2]) < 0.999
    expected = {
        "base_ang_vel": env.data.qvel[3:6],  # MuJoCo keeps a free joint's in the body's frame.
        "projected_gravity": -rotation[2],
        "joint_pos": env.data.qpos[7:] - env.robot.nominal_pose,
        "joint_vel": env.data.qvel[6:],
        "command": (0.3, 0, 1),
        "last_action": 0,
        "history": before[: 2 * 47],
    }
    assert set(terms) == {*expected, "gait_clock"}
    for name, values in expected.items():
        np.testing.assert_allclose(obs[terms[name]], values, atol=1e-5, err_msg=name)
    assert stepped(0, observations="proprioceptive", history=1)[1].shape == (47,)


def test_a_users_term_may_have_the_name_of_a_proprioceptive_one():
    options = {"observations": {"joint_pos": lambda state: state.com}, "randomize": {"encoder_bias": 0.1}}
    env, obs = stepped(1, **options)
    np.testing.assert_allclose(obs[env.observation_terms["joint_pos"]], env.state.com, atol=1e-6)


def test_the_critic_sees_clean_terms_and_changes_nothing_for_the_policy():
    errors = {"randomize": {"sensor_noise": 1, "imu_bias": 0.05, "gyro_bias": 0.1}}
    env, obs = stepped(**ASYMMETRIC, **errors)
    clean, clean_obs = stepped()
    np.testing.assert_array_equal(obs["critic"], clean_obs)
    np.testing.assert_array_equal(obs["policy"], stepped(observations="proprioceptive", **errors)[1])
    assert env.critic_terms == clean.observation_terms
    assert obs in env.observation_space


@pytest.mark.filterwarnings("ignore:.*Box observation space")
def test_an_env_with_a_critic_passes_gymnasiums_checks():
    check_env(gym.make(ENV, **ASYMMETRIC, randomize="full").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("name", ["coros", "hold", "pretrained", lambda obs: 0 * obs[:12]])
def test_any_policy_acts_on_the_policys_group(name):
    env, obs = stepped(0, critic_observations="plain")
    np.testing.assert_array_equal(
        ipgym.load_policy(name, env).predict(obs)[0],
        ipgym.load_policy(name, gym.make(ENV)).predict(obs["policy"])[0],
        strict=True,
    )


def test_a_batch_a_single_env_a_snapshot_and_a_pickle_agree_with_everything_on():
    options = ASYMMETRIC | {"randomize": "full", "torque_speed_limit": (1, 4)}
    envs = gym.make_vec(ENV, 3, num_threads=1, **options)
    envs.reset(seed=[5, 0, 6])
    for action in actions(10):
        batch = envs.step(np.tile(action, (3, 1)))[0]
    env, obs = stepped(**options)
    saved, copy = env.snapshot(), pickle.loads(pickle.dumps(env))
    expected = env.step(np.zeros(12))[0]
    env.reset(seed=9)
    restored = env.restore(saved)
    for group in ("policy", "critic"):
        np.testing.assert_array_equal(batch[group][1], obs[group])
        np.testing.assert_array_equal(restored[group], obs[group])
    for again in (env, copy):
        np.testing.assert_array_equal(again.step(np.zeros(12))[0]["critic"], expected["critic"])


def test_each_part_draws_its_own_value_on_top_of_the_whole_robots():
    env, _ = stepped(0, randomize=dict.fromkeys(PART_SETTINGS, True) | {"mass": 2, "motor_strength": 0.5})
    model, nominal = env.model, env.robot.model
    links = nominal.body_mass > 0
    drawn = {
        "link_mass": model.body_mass[links] / nominal.body_mass[links] / 2,
        "com_offset": (model.body_ipos - nominal.body_ipos)[model.body("trunk").id],
        "kp": model.actuator_gainprm[:, 0] / env.robot.kp * 2,
        "kd": -model.actuator_biasprm[:, 2] / env.robot.kv * 2,
        "joint_friction": (model.dof_frictionloss - nominal.dof_frictionloss)[6:],
        "armature": model.dof_armature[6:] / nominal.dof_armature[6:],
    }
    for name, values in drawn.items():
        low, high = PART_SETTINGS[name].default
        assert low <= values.min() < values.max() <= high, name
        assert len(set(values)) == len(values), name
    np.testing.assert_array_equal(model.actuator_gainprm[:, 0], -model.actuator_biasprm[:, 1])
    masses = model.body_mass.copy()
    env.reset(seed=1)
    assert (model.body_mass != masses)[links].all()
    env.reset(seed=0)  # Nothing accumulates.
    np.testing.assert_array_equal(model.body_mass, masses)


def test_the_parts_draws_leave_the_episode_and_the_other_settings_alone():
    usual, full = (stepped(0, randomize=choice)[0] for choice in (True, "full"))
    for name in ("command", "clock", "joint_angles", "mass_factor", "friction", "action_delay"):
        np.testing.assert_array_equal(usual.state[name], full.state[name])
    np.testing.assert_array_equal(usual.model.dof_armature, usual.robot.model.dof_armature)


def test_a_shifted_trunk_moves_the_robots_centre_of_mass_by_its_share():
    shifted, nominal = stepped(0, randomize={"com_offset": 0.1})[0], stepped(0)[0]
    share = nominal.model.body("trunk").mass[0] / nominal.robot.mass
    np.testing.assert_allclose(shifted.state.com - nominal.state.com, 0.1 * share)


def test_a_biased_encoder_misleads_both_the_policy_and_the_servo():
    env, obs = stepped(3, observations=["joint_angles", "joint_pos"], randomize={"encoder_bias": 0.05})
    np.testing.assert_allclose(obs[:12], env.data.qpos[7:] + 0.05, atol=1e-6)
    np.testing.assert_allclose(obs[12:], obs[:12] - env.robot.nominal_pose, atol=1e-6)
    np.testing.assert_allclose(env.data.ctrl, env.robot.to_targets(actions(3)[-1]) - 0.05)


def test_a_biased_imu_reports_the_same_tilt_in_each_of_its_terms():
    terms = ["trunk_attitude", "projected_gravity", "base_ang_vel"]
    env, obs = stepped(0, observations=terms, randomize={"imu_bias": 0.01, "gyro_bias": 0.2})
    np.testing.assert_allclose(obs, (0.01, 0.01, np.sin(0.01), -np.sin(0.01), -1, 0.2, 0.2, 0.2), atol=1e-4)
    assert not env.state.trunk_angles.any()


def test_gains_are_left_alone_under_torque_control():
    env, _ = stepped(1, control="torque", randomize={"kp": 2, "kd": 2, "encoder_bias": 0.3})
    np.testing.assert_allclose(env.state.joint_torques, actions(1)[0] * env.robot.torque_limits)


@pytest.mark.parametrize(
    ("limit", "speed", "forward", "backward"),
    [(20, 5, 0.75, 1), (20, -5, 1, 0.75), (20, 30, 0, 1), ((10, 20), 5, 1, 1), ((10, 20), 16, 0.4, 1)],
)
def test_a_motors_torque_falls_with_its_speed_but_not_when_it_brakes(limit, speed, forward, backward):
    options = {"control": "torque", "control_hz": 200, "randomize": {"motor_strength": 0.5}}
    env, _ = stepped(0, torque_speed_limit={"left_knee": limit}, **options)
    knees = [env.robot.joint_names.index(name) for name in ("left_knee", "right_knee")]
    for sign, share in ((1, forward), (-1, backward)):
        env.reset(seed=0)
        env.data.qvel[6:][knees] = speed
        mujoco.mj_forward(env.model, env.data)
        env.step(sign * np.ones(12))
        expected = sign * 0.5 * env.robot.torque_limits[knees] * (share, 1)
        np.testing.assert_allclose(env.state.joint_torques[knees], expected, atol=1e-9)


def test_a_forgotten_heading_error_settles_at_the_rate_error_times_the_memory():
    env = gym.make("IPQuadruped-v0", command=(0, 0, 0.4)).unwrapped
    env.simulation.forget_heading(0.5)
    env.reset(seed=0)
    for _ in range(200):
        env.step(np.zeros(12))
    assert env.state.heading_error == pytest.approx(0.4 * 0.5, abs=0.002)


def test_the_rewards_for_deployment_follow_their_definitions():
    names = ("turn_rate", "target_rate", "joint_pose", "joint_limits", "air_time", "swing_load")
    env = gym.make(ENV, command=(0.6, 0, 0.3), rewards=dict.fromkeys(names, 1)).unwrapped
    policy, robot, (obs, _), log = ipgym.load_policy("coros", env), env.robot, env.reset(seed=0), []
    aside = ["roll" in name or "yaw" in name for name in robot.joint_names]
    for _ in range(100):
        obs, *_, info = env.step(policy.predict(obs)[0])
        state, terms = env.state, info["reward_terms"]
        change = robot.to_targets(state.action) - robot.to_targets(state.previous_action)
        margins = np.abs(state.joint_angles[:, None] - robot.joint_limits).min(axis=1)
        is_swinging = (state.clock + np.array([0, 0.5])) % 1 < 0.42
        expected = {
            "turn_rate": 1 / (1 + ((state.trunk_angular_velocity[2] - 0.3) * robot.time_scale / 0.1) ** 2),
            "target_rate": 1 / (1 + np.mean(change**2) / 0.25**2) - 1,
            "joint_pose": np.mean(1 / (1 + (state.joint_angles[aside] / 0.15) ** 2)),
            "joint_limits": -min((0.05 - margins).clip(0).sum() / 0.1, 1),
            "swing_load": -min(state.foot_force[is_swinging, 2].sum() / (robot.mass * 9.81), 1),
        }
        assert {name: terms[name] for name in expected} == pytest.approx(expected)
        log.append((state.foot_contact.sum(), terms["air_time"]))
    feet_down, paid = np.transpose(log)
    assert not paid[feet_down != 1].any()
    assert paid[feet_down == 1].mean() > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"torque_speed_limit": 0}, "no-load speed above 0"),
        ({"torque_speed_limit": True}, "no-load speed above 0"),
        ({"torque_speed_limit": (20, 10)}, "in that order"),
        ({"torque_speed_limit": "fast"}, "torque_speed_limit"),
        ({"torque_speed_limit": {"knee": 10}}, "left_knee"),
        ({"critic_observations": "privileged"}, "critic_observations: unknown observation preset"),
        ({"randomize": {"kp": (0, 1)}}, "randomize's kp"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(ENV, **options)
