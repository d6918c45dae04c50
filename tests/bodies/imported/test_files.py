"""Robots in files that the tests write, against the same files as MuJoCo itself loads them."""

import copy
import math
import pickle
import re

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import ipgym
from benchmarks.gaits import walk
from benchmarks.outside_models import gymnasium_model
from ipgym.bodies.imported.assembly import import_robot
from ipgym.core.errors import InputError
from ipgym.envs.tasks.definitions import TASKS, task_record
from tests.robots import ACTUATORS, FEET, TORQUES, write_humanoid

pytestmark = pytest.mark.thorough

LEG = ["pitch", "roll", "yaw", "knee", "ankle", "sway"]


def edited(folder, *changes, **how):
    """The humanoid, with each (old, new) pair replaced in its file."""
    path, text = write_humanoid(folder, **how), (folder / "body.xml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "body.xml").write_text(text)
    return path


def test_it_finds_the_trunk_the_legs_and_the_arms_among_other_things(tmp_path):
    robot = import_robot(write_humanoid(tmp_path, scene=True))
    assert (robot.kind, robot.trunk) == ("biped", "pelvis")
    assert robot.joint_names == tuple(f"{side} {name}" for side in ("left", "right") for name in LEG)
    assert [leg.knee for leg in robot.legs] == ["left knee", "right knee"]
    assert robot.held == {"right shoulder": 0, "left shoulder": 0}
    assert (robot.mass, robot.leg_length) == pytest.approx((42.6, 0.76))
    assert robot.soles[0].friction == pytest.approx(1.1)


@pytest.mark.parametrize("actuator", ACTUATORS)
def test_torque_limits_are_the_files_wherever_it_writes_them(tmp_path, actuator):
    robot = import_robot(write_humanoid(tmp_path, actuator=actuator))
    np.testing.assert_array_equal(robot.torque_limits, [TORQUES[name] for name in LEG] * 2)
    assert ((robot.kp == 400) & (robot.kv == 15)).all() == (actuator != "motor")


@pytest.mark.parametrize("foot", FEET)
def test_the_sole_is_the_underside_of_any_foot(tmp_path, foot):
    robot = import_robot(write_humanoid(tmp_path, foot=foot))
    np.testing.assert_allclose(robot.soles[0].half_size, (0.1, 0.045), atol=0.0051)
    assert robot.leg_length == pytest.approx(0.76, abs=1e-6)


def test_a_keyframe_is_the_nominal_pose(tmp_path):
    robot = import_robot(write_humanoid(tmp_path, keyframe=True))
    np.testing.assert_allclose(robot.nominal_pose, [-0.2, 0, 0, 0.4, -0.2, 0] * 2)
    assert robot.held["left shoulder"] == 0.5


def test_straight_knees_are_bent_over_level_feet_whatever_their_sign(tmp_path):
    left, right = import_robot(write_humanoid(tmp_path, sign=-1)).nominal_pose.reshape(2, 6)
    np.testing.assert_allclose(left, -right, atol=1e-3)
    assert left[3] == 0.25
    assert left[0] + left[3] + left[4] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("name", ["ours", "humanoid", "ant", "walker2d_v5"])
def test_in_flight_its_joints_accelerate_as_in_the_file(tmp_path, name):
    path = write_humanoid(tmp_path, turn=math.pi / 2) if name == "ours" else gymnasium_model(name)
    robot, random = import_robot(path), np.random.default_rng(0)
    names = [*robot.joint_names, *robot.held]
    angles, torques = random.uniform(-0.5, 0.5, (2, len(names)))

    def accelerations(model):
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
        model.opt.disableflags = (
            mujoco.mjtDisableBit.mjDSBL_CONSTRAINT | mujoco.mjtDisableBit.mjDSBL_ACTUATION
        )
        data = mujoco.MjData(model)
        for name, angle, torque in zip(names, angles, torques, strict=True):
            data.joint(name).qpos, data.joint(name).qfrc_applied = angle, torque
        mujoco.mj_forward(model, data)
        return [data.joint(name).qacc[0] for name in names]

    theirs = accelerations(mujoco.MjModel.from_xml_path(str(path)))
    np.testing.assert_allclose(accelerations(copy.copy(robot.model)), theirs, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("degrees", [30, 135, 180, 270])
def test_it_faces_forward_however_it_is_turned(tmp_path, degrees):
    robot = import_robot(write_humanoid(tmp_path, turn=math.radians(degrees)))
    assert robot.description["heading"] == pytest.approx(degrees)
    np.testing.assert_allclose(robot.posed(0.0).joint("left knee").xaxis, (0, 1, 0), atol=1e-6)
    assert robot.joint_names[0] == "left pitch"


def test_a_foot_that_stands_tilted_keeps_its_sole(tmp_path):
    robot = import_robot(edited(tmp_path, ('euler="0 0 0"', 'euler="0 0.09 0"')))
    np.testing.assert_allclose(robot.soles[0].half_size, (0.1, 0.045), atol=1e-6)


def test_driven_toes_are_held_as_part_of_the_foot(tmp_path):
    toe = '<body pos="0.16 0 -0.04"><joint name="{} toe"/><geom type="box" size="0.03 0.045 0.02"/></body>'
    feet = {side: f'<body name="{side} foot" pos="0 0 -0.34">' for side in ("left", "right")}
    motors = "".join(f'<motor joint="{side} toe"/>' for side in feet)
    changes = [(foot, foot + toe.format(side)) for side, foot in feet.items()]
    robot = import_robot(edited(tmp_path, *changes, ("</actuator>", motors + "</actuator>")))
    assert robot.legs[0].ankle == ("left ankle", "left sway")
    assert "left toe" in robot.held
    assert robot.soles[0].half_size[0] == pytest.approx(0.13)


def test_ties_to_the_scene_go_with_it(tmp_path):
    scene = """<geom name="floor" type="plane" size="0 0 1"/><site name="hook" pos="1 2 3"/></worldbody>
        <equality><weld body1="pelvis"/></equality><sensor><contact geom1="floor" body2="left foot"/></sensor>
        <tendon><spatial stiffness="500"><site site="hook"/><site site="ring"/></spatial></tendon>"""
    path = edited(tmp_path, ("</worldbody>", scene), ("<freejoint/>", '<freejoint/><site name="ring"/>'))
    model = import_robot(path).model
    assert (model.neq, model.ntendon) == (0, 0)


def test_an_actuators_rotor_stays_with_its_joint(tmp_path):
    path = edited(tmp_path, ('gear="160"', 'gear="160" armature="1e-5" damping="1e-4"'))
    knee = import_robot(path).model.joint("left knee")
    assert pytest.approx(mujoco.MjModel.from_xml_path(str(path)).joint("left knee").M0) == knee.M0
    assert knee.damping[0] == pytest.approx(2.56)


def test_angles_count_from_the_written_pose(tmp_path):
    robot = import_robot(edited(tmp_path, ('range="0 2.5"', 'ref="1" range="1 3.5"')))
    np.testing.assert_allclose(robot.joint_limits[3], (0, 2.5))
    assert robot.leg_length == pytest.approx(0.76)


def test_an_actuator_that_is_left_out_is_named(tmp_path):
    tendon = """<motor name="cable" tendon="arm"/></actuator>
        <tendon><fixed name="arm"><joint joint="left shoulder" coef="1"/></fixed></tendon>"""
    with pytest.warns(UserWarning, match="left free: cable"):
        import_robot(edited(tmp_path, ("</actuator>", tendon)))


def test_a_push_acts_at_the_centre_of_all_but_the_legs(tmp_path):
    robot = import_robot(write_humanoid(tmp_path))
    above_hips = (25 * 0.315 + 4 * 0.25) / 29
    np.testing.assert_allclose(robot.model.body(robot.trunk).ipos, (0, 0, above_hips), atol=1e-9)


@pytest.mark.parametrize(
    "how",
    [
        {"sign": -1, "turn": math.pi / 2, "foot": "capsules"},
        {"hip": "yaw roll pitch", "actuator": "position", "turn": math.pi, "foot": "mesh", "scene": True},
    ],
)
def test_coros_walks_it_untuned_however_it_is_written(tmp_path, how):
    commands = [(0, 0, 0), (0.6, 0, 0), (0.4, 0.1, 0.5)]
    lifetimes, gait = walk("coros", 3, 8, robot=write_humanoid(tmp_path, **how), command=commands)
    assert (lifetimes == 8).all()
    assert gait.speed_error.max() < 0.1
    assert gait.heading_error.max() < 0.15


def test_arms_stay_in_their_pose_under_torque_control(tmp_path):
    env = gym.make("IPBiped-v0", robot=write_humanoid(tmp_path, keyframe=True), control="torque")
    env.reset(seed=0)
    for _ in range(10):
        env.step(np.zeros(12))
    assert env.unwrapped.data.joint("left shoulder").qpos[0] == pytest.approx(0.5, abs=0.05)


def test_pushes_and_commands_scale_with_the_body(tmp_path):
    ours = gym.make("IPBipedPush-v0", robot=write_humanoid(tmp_path)).unwrapped
    builtin = gym.make("IPBipedPush-v0").unwrapped
    speed = math.sqrt(0.76 / builtin.robot.leg_length)
    ours.reset(seed=3), builtin.reset(seed=3)
    np.testing.assert_allclose(ours.state.command, speed * builtin.state.command)
    assert ours.robot.usual_step_time == pytest.approx(speed * builtin.robot.usual_step_time)
    impulses = task_record(TASKS["Push"], ours.robot, "task", ours.dt)["push_impulse"]
    np.testing.assert_allclose(impulses, np.array([10, 70]) * speed * 42.6 / 70)


def test_a_pickled_env_on_a_terrain_goes_on_alike(tmp_path):
    env = gym.make("IPBipedTerrain-v0", robot=str(write_humanoid(tmp_path, foot="mesh")), randomize=True)
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_array_equal(twin.step(np.zeros(12))[0], env.step(np.zeros(12))[0])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace("<freejoint/>", ""), "no body has a free joint.*<freejoint/>"),
        (lambda text: text.replace("shoe.obj", "boot.obj"), "boot.obj.*meshdir"),
        (lambda text: re.sub("<actuator>.*</actuator>", "", text), "it has no actuator on a hinge.*<motor"),
        (lambda text: text.replace('ctrlrange="-1 1"', 'ctrlrange="0 1"'), "cannot be driven both ways"),
        (lambda text: text[:200], "MuJoCo cannot load.*scene.xml"),
    ],
)
def test_a_file_that_will_not_do_is_refused_with_the_cause(tmp_path, spoil, message):
    path = write_humanoid(tmp_path)
    (tmp_path / "body.xml").write_text(spoil((tmp_path / "body.xml").read_text()))
    with pytest.raises(InputError, match=message):
        gym.make("IPBiped-v0", robot=path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("reacher", "not a legged robot"),
        ("swimmer", "not a legged robot"),
        ("humanoidstandup", "lies on the ground.*<keyframe>"),
        ("hopper", "not a biped or a quadruped: it has 1"),
        ("ant", "is a quadruped.*use IPQuadruped-v0"),
    ],
)
def test_another_kind_of_model_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        gym.make("IPBiped-v0", robot=gymnasium_model(name))


def test_a_baseline_says_why_it_cannot_drive_a_robot(tmp_path):
    with pytest.raises(InputError, match="preview is written for the joints of the built-in biped"):
        ipgym.load_policy("preview", gym.make("IPBiped-v0", robot=write_humanoid(tmp_path)))
    with pytest.raises(InputError, match=r"coros needs legs with 3 hip joints.*have 2 at the hip"):
        ipgym.load_policy("coros", gym.make("IPBiped-v0", robot=write_humanoid(tmp_path, hip="pitch roll")))
