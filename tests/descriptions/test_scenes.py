"""Scenes of every make, run as written: their floors, frames, actuators, and the digest of their physics."""

import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from PIL import Image

import ipgym.cli
from ipgym.bodies.as_written.robot import robot_as_written
from ipgym.bodies.digest import physics_digest
from ipgym.envs.description.reading import read_description
from ipgym.envs.description.robot import described_robot
from ipgym.viewing.appearance import bare_links, drawable_model
from tests.descriptions import toys

FLOOR = '<geom name="floor" type="plane" size="0 0 0.05" group="0"/>'
KNEE_MOTOR = '<motor name="left_knee" joint="left_knee" ctrlrange="-80 80"/>'
KNEE_SERVO = '<position name="left_knee" joint="left_knee" kp="250" kv="4" forcerange="-80 80"/>'


def edited(folder, *replacements, scene=None, **keys):
    """A toy description whose scene has each (old, new) text replaced."""
    path = toys.write_scene(folder, **(scene or {}))
    text = path.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text)
    return toys.write_description(folder / "toy.toml", **keys)


def robot_of(description, scene=None):
    return described_robot(read_description(description), scene)


def knee_torque(robot, error, rate):
    """The torque of the left knee's actuators when it is `error` short of its target, by MuJoCo's account."""
    data, (index, control_per_rad) = mujoco.MjData(robot.model), robot.scene.controls["left_knee"]
    data.joint("left_knee").qpos, data.joint("left_knee").qvel = 0.5, rate
    data.ctrl[index] = control_per_rad * (0.5 + error)
    mujoco.mj_forward(robot.model, data)
    return data.joint("left_knee").qfrc_actuator[0]


@pytest.mark.parametrize(
    ("actuator", "low", "high"),
    [
        (KNEE_MOTOR, -80, 80),
        ('<motor joint="left_knee" gear="-20" ctrlrange="-1 3"/>', -60, 20),
        ('<motor joint="left_knee" ctrlrange="-90 90" forcerange="-30 40"/>', -30, 40),
        (
            '<motor joint="left_knee" ctrlrange="-9 9"/><motor joint="left_knee" gear="2" ctrlrange="-9 9"/>',
            -27,
            27,
        ),
        ('<general joint="left_knee" gainprm="50" ctrlrange="-1 1" dyntype="filter" dynprm="0.1"/>', -50, 50),
        ('<position joint="left_knee" kp="7" dampratio="1" inheritrange="1" forcerange="-70 70"/>', -70, 70),
        ('<pid joint="left_knee" kp="7" kv="1" ki="3" forcerange="-70 70"/>', -70, 70),
        (f'<velocity joint="left_knee" kv="2"/>{KNEE_MOTOR}', -80, 80),
        (f'{KNEE_MOTOR}<damper joint="left_knee" kv="2" ctrlrange="0 1"/>', -80, 80),
        ('<motor joint="left_knee"/>', -2000, 2000),
    ],
)
def test_pd_control_takes_the_place_of_any_actuator_within_its_torque_limits(tmp_path, actuator, low, high):
    robot = robot_of(edited(tmp_path, (KNEE_MOTOR, actuator)))
    assert knee_torque(robot, 0.1, 1.5) == pytest.approx(200 * 0.1 - 4 * 1.5)
    assert [knee_torque(robot, error, 0) for error in (-10, 10)] == pytest.approx([low, high])


def test_the_loss_of_an_actuators_dynamics_is_noted(tmp_path):
    filtered = '<general joint="left_knee" dyntype="filter" dynprm="0.1"/>'
    (note,) = robot_of(edited(tmp_path, (KNEE_MOTOR, filtered))).scene.notes
    assert "dynamics of left_knee" in note


@pytest.mark.parametrize(
    ("actuator", "kp", "kd"),
    [
        ('<position joint="left_knee" kp="30" kv="1" gear="2"/>', 120, 4),
        ('<pid joint="left_knee" kp="70" kv="3"/>', 70, 3),
        ('<velocity joint="left_knee" kv="2"/><position joint="left_knee" kp="90"/>', 90, 2),
    ],
)
def test_a_scenes_own_servo_is_given_the_target_angle(tmp_path, actuator, kp, kd):
    own = {"kp": None, "kd": None, "held": None, "scene": {"actuator": "position"}}
    robot = robot_of(edited(tmp_path, (KNEE_SERVO, actuator), **own))
    assert knee_torque(robot, 0.1, 1.5) == pytest.approx(kp * 0.1 - kd * 1.5)


@pytest.mark.parametrize(
    ("floor", "height"),
    [
        ('<geom type="plane" size="0.1 0.1 1" pos="5 5 -0.4" rgba="0 0 0 0"/>', -0.4),
        ('<geom type="box" size="50 50 0.5" pos="0 0 -0.3"/>', 0.2),
        ('<body name="land" pos="0 0 0.1"><body><geom type="plane" size="0 0 1"/></body></body>', 0.1),
        (FLOOR + '<geom type="box" size="1 1 0.05"/><geom type="box" size="9 9 0.1" pos="0 0 5"/>', 0.05),
    ],
)
def test_the_floor_is_what_lies_under_the_robot(tmp_path, floor, height):
    robot = robot_of(edited(tmp_path, (FLOOR, floor)))
    data = mujoco.MjData(robot.model)
    data.qpos[:] = robot.scene.start_qpos
    mujoco.mj_forward(robot.model, data)
    assert robot.scene.floor_height == pytest.approx(height)
    assert data.geom("left_foot").xpos[2] - 0.015 == pytest.approx(height, abs=2e-4)
    assert data.sensor("scene/ground").data[0] == data.ncon > 0
    assert robot.scene.notes == ()


def test_a_wall_is_no_floor_and_the_added_floor_ignores_the_files_defaults(tmp_path):
    wall = '<geom type="box" size="0.1 5 1" pos="9 0 1"/>'
    defaults = (
        '<geom type="capsule"',
        '<geom type="capsule" friction="0.2" condim="1" margin="0.01"',
    )
    robot = robot_of(edited(tmp_path, (FLOOR, wall), defaults))
    floor = robot.model.geom("scene/floor")
    assert (floor.friction[0], floor.condim[0], floor.margin[0]) == (1, 3, 0)
    assert "has no floor" in robot.scene.notes[0]


@pytest.mark.parametrize(
    "replacement",
    [
        ("<option />", '<option iterations="3"/>'),
        ("<option />", '<option tolerance="1e-9"/>'),
        ("<option />", '<option><flag eulerdamp="disable"/></option>'),
        ("<option />", '<option timestep="0.0025"/>'),
        ('mass="6"', 'mass="6.001"'),
        ('armature="0.02"', 'armature="0.021"'),
        (FLOOR, FLOOR.replace("group", 'friction="0.9" group')),
        (KNEE_MOTOR, KNEE_MOTOR.replace("80", "70")),
        ("<contact>", '<contact><exclude body1="left_foot" body2="right_foot"/>'),
        ("<contact>", '<contact><pair geom1="floor" geom2="left_foot"/>'),
    ],
)
def test_the_digest_changes_with_the_physics(tmp_path, replacement):
    changed = robot_of(edited(tmp_path / "changed", replacement))
    assert changed.scene.digest != robot_of(edited(tmp_path)).scene.digest


def test_the_digest_ignores_appearance_names_sensors_and_the_policy(tmp_path):
    scene = {"pairs": True}
    plain = robot_of(edited(tmp_path, scene=scene))
    decorated = edited(
        tmp_path / "other",
        (
            FLOOR,
            '<geom size="0.1" pos="3 0 1" type="sphere"/><light/>'
            + FLOOR.replace("group", 'rgba="1 0 0 1" group'),
        ),
        ('<site name="imu"', '<geom type="sphere" size="0.1" density="0"/><site name="imu"'),
        ("<contact>", '<sensor><gyro site="imu"/></sensor><contact>'),
        ('model="toy"', 'model="another"'),
        scene=scene,
        kp=90,
        default_pose="bent",
    )
    assert robot_of(decorated).scene.digest == plain.scene.digest
    assert plain.scene.digest == physics_digest(mujoco.MjModel.from_xml_path(str(tmp_path / "scene.xml")))
    assert plain.with_timestep(0.001).scene.digest != plain.scene.digest


def test_a_baseline_brings_its_own_leg_gains_and_any_other_policy_keeps_the_scenes(tmp_path):
    path = toys.write_scene(tmp_path, "position")
    written, other = mujoco.MjModel.from_xml_path(str(path)), robot_as_written(path)
    assert physics_digest(other.model) == physics_digest(written)
    assert other.scene.notes == ()

    baseline = robot_as_written(path, for_baseline=True)
    assert 250 not in baseline.kp
    assert baseline.model.actuator("waist").gainprm[0] == 250
    assert "12 joints" in baseline.scene.notes[0]
    stated = robot_as_written({"model": str(path), "joints": {"left_knee": {"kp": 111}}}, for_baseline=True)
    assert knee_torque(stated, 0.1, 0) == pytest.approx(11.1)


def test_a_robot_with_no_visual_geoms_is_drawn_by_its_collision_geoms(tmp_path):
    robot = robot_of(edited(tmp_path, scene={"group": 3}))
    assert (drawable_model(robot).geom_group < 3).all()
    assert (robot.model.geom_group[1:] == 3).all()
    assert bare_links(robot) == []

    hidden = ('<site name="imu"', '<geom name="hull" type="sphere" size="0.01" group="3"/><site name="imu"')
    assert drawable_model(robot_of(edited(tmp_path, hidden))).geom("hull").group[0] == 3


@pytest.mark.thorough
class TestEnvs:
    def test_a_root_that_is_turned_and_a_floor_that_is_raised_change_only_the_world_frame(self, tmp_path):
        moved = (
            ('name="pelvis" pos="0 0 0.7"', 'name="pelvis" pos="2 1 0.7" euler="0 0 2"'),
            (FLOOR, FLOOR.replace("group", 'pos="0 0 0.3" group')),
        )
        ends = []
        for folder, replacements in ((tmp_path / "plain", ()), (tmp_path / "moved", moved)):
            env = gym.make("IPBiped-v0", interface=edited(folder, *replacements), command=(0, 0, 0)).unwrapped
            env.reset(seed=0)
            env.data.qvel[:] = 0
            env.push(3, direction=90)
            observation = [env.step(np.zeros(12))[0] for _ in range(20)][-1]
            state = env.state
            height = state.trunk_position[2] - state.support_height
            ends.append(
                [*observation, height, state.heading_error, state.zmp_margin, *state.trunk_angles[:2]]
            )
        # The friction pyramid is aligned with the world's axes, so the two walks are not quite the same.
        np.testing.assert_allclose(ends[0], ends[1], atol=0.02)
        assert (state.trunk_angles[2], state.support_height) == pytest.approx((2, 0.3), abs=0.02)

    def test_a_contact_within_the_gap_is_neither_a_fall_nor_a_support(self, tmp_path):
        path = edited(tmp_path, (FLOOR, FLOOR.replace("group", 'gap="0.15" group')))
        env = gym.make("IPBiped-v0", interface=path).unwrapped
        env.reset(seed=0)
        assert not env.step(np.zeros(12))[2]
        assert "left_shin" in {env.model.geom(geom).name for geom in env.data.contact.geom.ravel()}
        env.data.joint("left_hip_pitch").qpos, env.data.joint("left_knee").qpos = -0.6, 1.2
        env.data.joint("left_ankle_pitch").qpos = -0.6
        env.step([-1.6, 0, 0, 3.2, -1.6, 0, *np.zeros(6)])
        assert env.state.foot_contact.tolist() == [False, True]
        assert (env.state.support_polygon[:, 1] < 0).all()

    def test_a_shin_on_a_kerb_is_a_fall(self, tmp_path):
        kerb = '<geom type="box" size="0.05 0.05 0.05" pos="0.3 0.09 0.2"/>'
        env = gym.make("IPBiped-v0", interface=edited(tmp_path, (FLOOR, FLOOR + kerb))).unwrapped
        env.reset(seed=0)
        assert not env.step(np.zeros(12))[2]
        env.data.qpos[0] += 0.3 - 0.05 - 0.02 - env.data.geom("left_shin").xpos[0]
        assert env.step(np.zeros(12))[4]["fallen"]

    def test_a_snapshot_and_a_pickle_carry_the_history_and_the_clock(self, tmp_path):
        keys = {
            "history": {"length": 3},
            "clock": {"period": 0.7},
            "observations": [*toys.TERMS, "clock_sin"],
        }
        env = gym.make("IPBiped-v0", interface=edited(tmp_path, **keys), randomize=True).unwrapped
        actions = np.random.default_rng(0).normal(0, 0.2, (8, 12))
        env.reset(seed=0)
        for action in actions[:4]:
            env.step(action)
        saved, twin = env.snapshot(), pickle.loads(pickle.dumps(env))
        expected = [env.step(action)[0] for action in actions[4:]]
        env.restore(saved)
        for other in (env, twin):
            np.testing.assert_array_equal([other.step(action)[0] for action in actions[4:]], expected)

    @pytest.mark.parametrize("pairs", [False, True])
    def test_a_randomized_friction_is_that_of_the_contacts(self, tmp_path, pairs):
        env = gym.make(
            "IPBiped-v0", interface=edited(tmp_path, scene={"pairs": pairs}), randomize={"friction": 0.3}
        )
        env.reset(seed=0)
        assert set(env.unwrapped.data.contact.friction[:, :2].ravel()) == {0.3}

    def test_a_randomized_strength_scales_the_limit_at_the_joint(self, tmp_path):
        path = edited(tmp_path, ('damping="0.1"', 'damping="0.1" actuatorfrcrange="-10 10"'))
        env = gym.make("IPBiped-v0", interface=path, randomize={"motor_strength": 0.5}).unwrapped
        env.reset(seed=0)
        env.step(np.full(12, 50.0))
        assert np.abs(env.state.joint_torques).max() == pytest.approx(5)

    def test_a_data_set_holds_the_networks_own_unclipped_actions(self, tmp_path, monkeypatch):
        minari = pytest.importorskip("minari")
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "data"))
        path = toys.write_toy(tmp_path, gain=3, control_hz=100)
        ipgym.cli.main(["record", str(path), "--episodes", "2"])
        dataset = minari.load_dataset("ipgym/IPBiped/toy-v0")
        env, episode = dataset.recover_environment(), dataset[1]
        assert np.abs(episode.actions).max() > 1
        assert env.spec.max_episode_steps == 2000
        env.reset(seed=1)
        np.testing.assert_array_equal(
            [env.step(action)[0] for action in episode.actions], episode.observations[1:]
        )

    @pytest.mark.usefixtures("opengl")
    def test_a_video_shows_a_robot_that_has_only_collision_geoms(self, tmp_path, capsys):
        path = toys.write_toy(tmp_path, scene={"group": 3, "floor": False})
        ipgym.cli.main(["view", str(path), "--video", str(tmp_path / "a.gif"), "--seconds", "0.1"])
        assert "has no floor" in capsys.readouterr().err
        red, green, blue = np.moveaxis(np.asarray(Image.open(tmp_path / "a.gif").convert("RGB"), int), 2, 0)
        assert ((red > green + 15) & (green > blue + 15)).mean() > 0.02
