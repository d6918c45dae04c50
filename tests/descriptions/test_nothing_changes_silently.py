"""What a description, a scene or a robot states is kept, or else noted."""

import copy

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from ipgym import InputError
from ipgym.bodies.imported.assembly import import_robot
from ipgym.cli import main
from ipgym.evaluation.entries import named_entries
from ipgym.evaluation.push_recovery import choose_experiment
from ipgym.evaluation.shared_scene import robot_for
from tests.descriptions import toys
from tests.descriptions.plain_loop import PlainLoop
from tests.descriptions.side_by_side import state_of
from tests.descriptions.test_evaluation import OPTION, prepared, toy


def other_keyframe_and_site(folder, **scene):
    """A toy on a keyframe and an IMU site, whose scene has a straighter left elbow and the site elsewhere."""
    path = toy(folder, scene=scene, default_pose="bent", imu="imu")
    text = (folder / "scene.xml").read_text().replace("-0.4 0 0.2 0 0.1", "-0.1 0 0.2 0 0.1")
    (folder / "scene.xml").write_text(text.replace('pos="0.04 -0.03 0.02"', 'pos="0 0 0.3"'))
    return path


def own_robots(*policies, robot=None):
    entries = named_entries(policies)
    shared = choose_experiment(entries, "push-v2", None, robot)[2]
    return [robot_for(entry, shared) for entry in entries]


def elbow_of(robot):
    return robot.nominal_pose[robot.joint_names.index("left_elbow")]


def edited(folder, old, new, **keys):
    path, scene = toy(folder, **keys), folder / "scene.xml"
    assert old in scene.read_text()
    scene.write_text(scene.read_text().replace(old, new))
    return path


def after_standing(path):
    env = gym.make("IPBiped-v0", interface=path).unwrapped
    env.reset(seed=0)
    for _ in range(25):
        env.step(np.zeros(12))
    return env.state


_SPARE = "".join(f'<position joint="{joint}" kp="1" group="1"/>' for joint in toys.JOINTS)
HARMLESS_EDITS = {
    "a ceiling": ("<worldbody>", '<worldbody><geom type="box" size="3 3 0.02" pos="0 0 1.3"/>'),
    "disabled actuators first": ("<actuator>", f'<option actuatorgroupdisable="1"/><actuator>{_SPARE}'),
    "sensors off": ("<actuator>", '<option><flag sensor="disable"/></option><actuator>'),
}


@pytest.mark.parametrize("edit", HARMLESS_EDITS)
def test_a_harmless_edit_of_the_scene_changes_neither_motion_nor_sensing(tmp_path, edit):
    plain, other = (
        after_standing(toy(tmp_path / "a")),
        after_standing(edited(tmp_path, *HARMLESS_EDITS[edit])),
    )
    assert other.com == pytest.approx(plain.com)
    assert other.foot_force == pytest.approx(plain.foot_force)
    assert plain.foot_force[:, 2].sum() > 150


def test_a_control_range_that_is_not_clamped_is_no_torque_limit(tmp_path):
    path = edited(tmp_path, "<actuator>", '<option><flag clampctrl="disable"/></option><actuator>')
    assert np.isinf(own_robots(path)[0].torque_limits).all()


def test_the_drawn_size_of_the_floor_is_not_in_the_digest(tmp_path):
    small = edited(tmp_path / "small", 'size="0 0 0.05"', 'size="2 2 1"')
    assert prepared(small)[0].label == prepared(toy(tmp_path))[0].label


def test_a_pose_beyond_a_joints_range_is_noted(tmp_path):
    path = toy(tmp_path, default_pose=[-0.2, 0, 0, 0.4, -0.2, 0, -0.2, 0, 6.28, 0.4, -0.2, 0])
    assert "beyond the range of right_hip_yaw" in prepared(path)[1][0]


def test_a_loaded_policy_brings_its_scene_and_an_env_copies_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(toy(tmp_path).parent)
    env = gym.make("IPBiped-v0", interface="toy.toml")
    policy = ipgym.load_policy("toy.toml", env)
    monkeypatch.chdir(tmp_path.parent)
    assert prepared(policy)[0].label.startswith("push-v2/toy/")
    assert copy.deepcopy(env).observation_space == env.observation_space


@pytest.mark.thorough
def test_a_replay_takes_a_moved_scene_and_no_other_policy_silently(tmp_path):
    path, out = toy(tmp_path / "old"), tmp_path / "out"
    results = ipgym.evaluate_push_recovery([path, "hold"], out=out, quick=True, speed=0, directions=[90])
    folder, of_hold = path.parent.rename(tmp_path / "new"), len(results["toy"].trials)
    with pytest.raises(InputError, match="--robot"):
        ipgym.replay_trial(out, of_hold)
    replay = ipgym.replay_trial(out, of_hold, robot=folder / "scene.xml")
    assert replay.replayed == replay.stored
    with pytest.raises(InputError, match="is of hold"):
        ipgym.replay_trial(out, of_hold, folder / "toy.toml")
    toys.write_onnx_mlp(folder / "policy.onnx", seed=1)
    with pytest.warns(UserWarning, match="SHA-256 differs"):
        ipgym.replay_trial(out, 0, folder / "toy.toml")


def test_descriptions_on_scenes_of_one_physics_keep_their_own_keyframes_and_sites(tmp_path):
    first, second = (
        toy(tmp_path / "a", default_pose="bent", imu="imu"),
        other_keyframe_and_site(tmp_path / "b"),
    )
    robots = own_robots(first, second)
    assert list(map(elbow_of, robots)) == [-0.4, -0.1]
    assert [robot.model.site("imu").pos[2] for robot in robots] == [0.02, 0.3]
    assert prepared(first, second)[1] == ["", ""]


@pytest.mark.parametrize("actuator", ["motor", "position"], ids=["the same physics", "other physics"])
def test_on_another_scene_a_keyframe_is_still_the_policys_own_and_a_moved_imu_is_noted(tmp_path, actuator):
    path, other = (
        other_keyframe_and_site(tmp_path),
        toys.write_scene(tmp_path, actuator, option=OPTION, name="other.xml"),
    )
    (robot,) = own_robots(path, robot=other)
    assert elbow_of(robot) == -0.1
    assert "the imu site imu is placed as in other.xml" in " ".join(robot.scene.notes)
    (tmp_path / "scene.xml").unlink()
    (robot,) = own_robots(path, robot=other)
    assert elbow_of(robot) == -0.4
    assert "the keyframe bent of other.xml" in " ".join(robot.scene.notes)


def test_a_timestep_for_an_imported_robot_is_kept_or_noted(tmp_path):
    scene = toys.write_scene(tmp_path, option=OPTION)
    assert own_robots("hold", robot=import_robot(scene).with_timestep(0.001))[0].model.opt.timestep == 0.001
    (tmp_path / "robot.toml").write_text(
        'model = "scene.xml"\ntimestep = 0.001\n[joints]\nleft_knee = { kp = 90 }'
    )
    setup, (notes,) = prepared("hold", protocol="push-v2", robot=tmp_path / "robot.toml")
    assert setup.robot["timestep"] == 0.005
    assert "timestep of 0.001 s is for the imported robot" in notes
    assert "PD gains of the robot description" in notes


@pytest.mark.parametrize("control_hz", [20, 100])
def test_a_users_push_on_a_scene_follows_the_centre_of_mass_at_any_rate(tmp_path, control_hz):
    path = toy(tmp_path, control_hz=control_hz)
    env, loop = gym.make("IPBiped-v0", interface=path), PlainLoop(path, "servos")
    env.reset(seed=0)
    loop.reset(*state_of(env))
    env.unwrapped.push(20, direction=90)
    loop.push = 0.0, np.array([0, 200.0, 0])
    for _ in range(control_hz // 5):
        env.step(np.zeros(12))
        loop.step(np.zeros(12))
    assert loop.velocity()[1] > 0.3
    assert state_of(env)[1] == pytest.approx(loop.data.qvel, abs=1e-8)


def test_a_description_takes_no_other_interface_and_is_not_exported(tmp_path, capsys):
    path, other = toy(tmp_path), toys.write_description(tmp_path / "other.toml", kp=100)
    with pytest.raises(InputError, match="its own interface"):
        prepared(ipgym.Entry(path, env_options={"interface": other}))
    with pytest.raises(SystemExit, match="2"):
        main(["export", str(path), "--out", str(tmp_path / "again.onnx")])
    assert "is a file already" in capsys.readouterr().err
