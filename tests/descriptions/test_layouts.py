"""Every key and choice of the description format gives the plain loop's observations and actions."""

import itertools

import numpy as np
import pytest

from tests.descriptions.plain_loop import SPEED, PlainLoop
from tests.descriptions.released import POLICIES, needs_released
from tests.descriptions.side_by_side import Twin, follow_batch, follow_single_env, make, state_of
from tests.descriptions.toys import (
    JOINTS,
    KEYFRAME_POSE,
    LEG_POSE,
    LEGS,
    NETWORKS,
    TERMS,
    write_description,
    write_onnx_mlp,
    write_toy,
)

pytestmark = pytest.mark.thorough

STEPS = 20  # More than the longest history.
CLOCKS = ["clock_sin", "clock_cos"]
BASE_TERMS = ["base_lin_vel", "base_ang_vel", "projected_gravity", "base_euler"]
SHUFFLE = np.random.default_rng(0).permutation(12)
RAMP = np.linspace(0.5, 1.5, 12)
OWN_GAINS = {"kp": None, "kd": None, "held": None}

HOMIE_TERMS = [
    {"term": "command", "scale": [2, 2, 0.25]},
    {"term": "constant", "value": 0.74},
    {"term": "base_ang_vel", "scale": 0.25},
    "projected_gravity",
    "joint_pos",
    {"term": "joint_vel", "scale": 0.05},
    "last_action",
]
PUBLIC_LAYOUTS = {
    "humanoid-gym": {
        "width": 15 * 47,
        "control_hz": 100,
        "timestep": 0.001,
        "action_clip": 18,
        "clock": {"period": 0.64},
        "history": {"length": 15, "layout": "by_frame", "newest": "last", "fill": "zeros"},
        "observations": [*CLOCKS, "command", *TERMS[3:], "base_ang_vel", "base_euler"],
    },
    "HIMLoco": {
        "width": 6 * 45,
        "history": {"length": 6, "layout": "by_frame", "newest": "first", "fill": "zeros"},
    },
    "HOMIE": {"width": 76, "observed_joints": JOINTS, "observations": HOMIE_TERMS},
    "Berkeley Humanoid Lite": {"control_hz": 25, "timestep": 0.0005},
}
KEYS = {
    "index": {
        "width": 7,
        "observations": [
            {"term": "command", "index": [2, 0, 1, 0]},
            {"term": "joint_vel", "index": [9, 0, 3]},
        ],
    },
    "index, then scale, then clip": {
        "width": 15,
        "observations": [
            {"term": "command", "index": [2, 0, 1], "scale": [4, -1, 2], "clip": [1.4, 0.45, 9]},
            {"term": "joint_vel", "scale": 3, "clip": 0.2},
        ],
    },
    "a term twice": {"width": 6, "observations": ["command", {"term": "command", "scale": -2}]},
    "constants": {
        "width": 48,
        "observations": [{"term": "constant", "value": [1, -2, 3], "scale": 0.5}, *TERMS],
    },
    "action_clip": {"action_clip": 0.03},
    "clips from low to high": {
        "width": 15,
        "action_clip": [-0.01, 0.04],
        "observations": [{"term": "command", "clip": [[0.1, 0.4], [-1, 1], [-0.1, 0.2]]}, "last_action"],
    },
    "actions beyond 1": {"gain": 3, "action_scale": 0.01},
    "values for each joint, in another order": {
        "joints": [LEGS[i] for i in SHUFFLE],
        "default_pose": np.array(LEG_POSE)[SHUFFLE],
        "action_scale": 0.25 * RAMP * (-1) ** np.arange(12),
        "action_clip": 0.05 * RAMP,
        "kp": 200 * RAMP,
        "kd": 4 * RAMP[::-1],
    },
    "torque_limit": {"torque_limit": 4 * RAMP},
    "the scene's torque limits": {"gain": 3, "action_scale": 1, "torque_limit": 500},
    "geared motors": {"gain": 3, "action_scale": 1, "scene": {"actuator": "geared motor"}},
    "gains in the place of position actuators": {"scene": {"actuator": "position"}},
    "the scene's actuators": {"scene": {"actuator": "position"}, "default_pose": "bent", **OWN_GAINS},
    "a keyframe, held": {"width": 75, "default_pose": "bent", "observed_joints": JOINTS[::-1]},
    "a pose and gains for each held joint": {
        "width": 75,
        "observed_joints": JOINTS[::-1],
        "default_pose": KEYFRAME_POSE[::-1],
        "held": {"kp": np.linspace(20, 80, 15), "kd": np.linspace(2, 0.5, 15)},
    },
    "fewer joints seen than driven": {"width": 25, "observed_joints": ["right_knee", "left_hip_pitch"]},
    "every joint driven": {"width": 90, "joints": JOINTS, "default_pose": "bent", "held": None},
    "the root's frame": {"width": 12, "observations": BASE_TERMS},
    "imu": {"width": 12, "observations": BASE_TERMS, "imu": "imu"},
    "imu on another body": {"width": 12, "observations": BASE_TERMS, "imu": "chest", "default_pose": "bent"},
}
CLOCK_CHOICES = {
    f"clock {at_rest or 'default'}": {
        "width": 51,
        "observations": [*TERMS, *CLOCKS],
        "clock": {"period": 0.3, "offsets": [0, 0.5, 0.2]} | ({"at_rest": at_rest} if at_rest else {}),
    }
    for at_rest in (None, "run", "half", "zero")
}
HISTORIES = {
    f"{layout}, newest {newest}, fill {fill}": {
        "width": 3 * 45,
        "history": {"length": 3, "layout": layout, "newest": newest, "fill": fill},
    }
    for layout, newest, fill in itertools.product(
        ("by_term", "by_frame"), ("first", "last"), ("first", "zeros")
    )
}
CASES = PUBLIC_LAYOUTS | KEYS | CLOCK_CHOICES | HISTORIES | {kind: {"kind": kind} for kind in NETWORKS}


@pytest.mark.parametrize("follow", [follow_single_env, follow_batch])
@pytest.mark.parametrize("case", CASES)
def test_observations_and_actions_are_the_plain_loops(tmp_path, case, follow):
    follow(write_toy(tmp_path, **CASES[case]), STEPS)


@pytest.mark.parametrize("kind", ["lstm", "buffers"])
def test_history_clock_and_memory_start_again_under_same_step_autoreset(tmp_path, kind):
    follow_batch(write_toy(tmp_path, kind, **PUBLIC_LAYOUTS["humanoid-gym"]), STEPS, "SameStep")


@pytest.mark.parametrize("follow", [follow_single_env, follow_batch])
def test_a_users_function_is_a_term_like_any_other(tmp_path, follow):
    (tmp_path / "terms.py").write_text(
        "def com(state):\n    return state.com\n\n\ndef seconds(state):\n    return state.time\n"
    )
    terms = [{"term": "terms.py:com", "index": [2, 0], "scale": 2}, "command", "terms.py:seconds"]
    history = {"length": 2, "layout": "by_term", "newest": "first", "fill": "first"}
    plain_terms = {
        "terms.py:com": lambda loop: loop.now.subtree_com[loop.root],
        "terms.py:seconds": lambda loop: loop.data.time,
    }
    follow(write_toy(tmp_path, width=12, observations=terms, history=history), STEPS, terms=plain_terms)


@pytest.mark.parametrize("case", CLOCK_CHOICES)
def test_the_clock_keeps_time_through_a_stop(tmp_path, case):
    path = write_toy(tmp_path, **CLOCK_CHOICES[case])
    with make(path) as env:
        obs, _ = env.reset(seed=0)
        twin = Twin(path, (SPEED, 0, 0))
        twin.start(state_of(env), obs)
        for command in np.repeat([(SPEED, 0, 0), (0, 0, 0), (0, 0.1, 0)], 4, axis=0):
            env.unwrapped.set_command(command)
            twin.loop.command, action = command, twin.network(obs)
            obs = env.step(action)[0]
            twin.step(action, obs)


def test_base_euler_holds_the_absolute_yaw(tmp_path):
    path = write_toy(tmp_path, width=3, observations=["base_euler"])
    with make(path) as env:
        env.reset(seed=0)
        env.unwrapped.data.qpos[3:7] = np.cos(1.25), 0, 0, np.sin(1.25)
        obs = env.step(np.zeros(12))[0]
    np.testing.assert_allclose(obs, (0, 0, 2.5), atol=0.02)


@pytest.mark.parametrize("pose", [LEG_POSE, "bent"])
def test_the_robot_starts_in_the_default_pose_with_its_feet_on_the_ground(tmp_path, pose):
    path = write_toy(tmp_path, default_pose=pose)
    with make(path) as env:
        env.reset(seed=0)
        np.testing.assert_allclose(state_of(env)[0], PlainLoop(path).standing, atol=1e-3)


@needs_released
@pytest.mark.parametrize("follow", [follow_single_env, follow_batch])
def test_homie_sees_27_joints_of_the_g1_and_drives_12(tmp_path, follow):
    names = PlainLoop(POLICIES / "rl_mjlab_g1" / "rl_mjlab_g1.toml").names
    write_onnx_mlp(tmp_path / "policy.onnx", 6 * 76)
    path = write_description(
        tmp_path / "homie.toml",
        robot=str(POLICIES / "robots" / "menagerie_g1.xml"),
        joints=names[:12],
        observed_joints=[name for name in names if name not in ("waist_roll_joint", "waist_pitch_joint")],
        observations=HOMIE_TERMS,
        history={"length": 6, "layout": "by_frame", "newest": "last", "fill": "zeros"},
    )
    follow(path, STEPS, pd="servos")
