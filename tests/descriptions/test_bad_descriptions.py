"""A faulty description is refused when its env is made, with the cause. A file as people save it is not."""

import gymnasium as gym
import pytest

import ipgym
from ipgym.envs.description.reading import read_description
from ipgym.envs.description.robot import described_robot
from ipgym.evaluation.entries import named_entries
from ipgym.evaluation.env_choice import choose_env_and_robot
from ipgym.evaluation.shared_scene import robot_for
from ipgym.learning.settings import Settings
from tests.descriptions import toys

NO_GAINS = {"kp": None, "kd": None, "held": None}


@pytest.fixture
def write(tmp_path):
    toys.write_scene(tmp_path)
    toys.write_scene(tmp_path, "position", name="servos.xml")
    return lambda name="toy.toml", **keys: toys.write_description(tmp_path / name, **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format_version": 2}, "format version 2"),
        ({"format_version": "1"}, "format_version = 1; got '1'"),
        ({"action_scales": 1}, "did you mean 'action_scale'"),
        ({"control_hz": None, "joints": None}, "lacks control_hz, joints"),
        ({"control_hz": "???", "clock": {"period": "???"}}, "gaps.*control_hz, clock.period"),
        ({"observations": ["command", "???"]}, r"gaps.*observations\[1\]"),
        ({"joints": ["left_hip_pich", *toys.LEGS[1:]]}, "did you mean 'left_hip_pitch'"),
        ({"observed_joints": ["wasit"]}, "did you mean 'waist'"),
        ({"joints": [toys.LEGS[1], *toys.LEGS[1:]]}, "left_hip_roll more than once"),
        *(({key: [1] * 11}, f"{key} has 11 values for 12 joints") for key in ("kp", "kd", "default_pose")),
        *(
            ({key: [1] * 13}, f"{key} has 13 values")
            for key in ("action_scale", "action_clip", "torque_limit")
        ),
        ({"kp": [200]}, "kp has 1 values"),
        ({"kp": -1}, "kp must be a finite number, 0 or more"),
        ({"kd": None}, "both kp and kd"),
        ({"held": {"kp": [1, 2], "kd": 1}}, "held.kp has 2 values for 15 held joints"),
        ({"held": None}, "motors.*give held"),
        (NO_GAINS, "motors.*give the kp and kd"),
        ({"default_pose": "bend"}, "did you mean 'bent'"),
        ({"imu": "imu_site"}, "unknown imu site"),
        ({"robot": "nowhere.xml"}, "there is no file .*nowhere.xml"),
        ({"control_hz": 60}, "toy.toml: control_hz must divide the physics rate of 500 Hz"),
        ({"control_hz": 1000}, "control_hz must divide"),
        ({"timestep": 0.003}, "control_hz must divide the physics rate of 333"),
        ({"history": {"length": 0}}, "history.length"),
        ({"history": {"length": 2, "layout": "by_terms"}}, "did you mean 'by_term'"),
        ({"history": 5}, "history must be a table"),
        ({"observations": ["clock_sin"]}, "need a clock"),
        ({"observations": ["joint_pos_rel"]}, "did you mean 'joint_pos'"),
        ({"observations": ["constant"]}, "needs a value"),
        ({"observations": ["terms.py:height"]}, "there is no file .*terms.py"),
        ({"observations": [{"term": "command", "index": [3]}]}, "index 3 is beyond command"),
        ({"observations": [{"term": "command", "scale": [2, 2]}]}, "scale of command has 2 values for 3"),
        ({"observations": [{"term": "command", "clip": [-1, -2]}]}, r"\[low, high\] in that order"),
    ],
)
def test_a_fault_is_named(write, keys, message):
    with pytest.raises(ipgym.InputError, match=message):
        gym.make("IPBiped-v0", interface=write(**keys))


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("IPQuadruped-v0", {}, "use IPBiped-v0"),
        ("IPBiped-v0", {"history": 3, "control_hz": 25}, "decides history and control_hz"),
        ("IPBiped-v0", {"robot": {"height": 1.5}}, "needs an MJCF scene"),
        ("IPBiped-v0", {"terrain": ipgym.Slope(5)}, "has its own ground"),
        ("IPBipedTerrain-v0", {}, "has its own ground"),
        ("IPBipedFootsteps-v0", {}, "adds observation terms"),
    ],
)
def test_an_option_that_would_change_the_experiment_is_refused(write, env_id, options, message):
    with pytest.raises(ipgym.InputError, match=message):
        gym.make(env_id, interface=write(), **options)


def test_only_ppo_trains_on_a_description(write):
    with pytest.raises(ipgym.InputError, match="interface is for ppo"):
        Settings(algo="sac", options={"interface": str(write())})


def test_gains_are_never_taken_from_another_scene(write, tmp_path):
    description = read_description(write(robot="servos.xml", **NO_GAINS))
    text = (tmp_path / "servos.xml").read_text()
    (tmp_path / "copy.xml").write_text(text)
    (tmp_path / "softer.xml").write_text(text.replace('kp="250"', 'kp="100"'))
    assert set(described_robot(description, tmp_path / "copy.xml").kp) == {250}
    with pytest.raises(ipgym.InputError, match=r"gains of its own scene, servos\.xml"):
        described_robot(description, tmp_path / "softer.xml")


def test_joints_with_no_held_gains_keep_the_scenes_servos_and_it_says_so(write):
    robot = described_robot(read_description(write(robot="servos.xml", held=None)))
    assert robot.kp.tolist() == [200] * 12 + [250] * 15
    assert "gives no held gains" in robot.scene.notes[0]


def test_one_table_takes_one_scene_and_each_entry_its_own_gains_and_timestep(write, tmp_path):
    entries = named_entries(
        [write("a.toml", timestep=0.001), write("b.toml", robot="servos.xml", kp=99), "hold"]
    )
    with pytest.raises(ipgym.InputError, match=r"scene\.xml.*servos\.xml, whose physics differ"):
        choose_env_and_robot(entries, None, None)
    _, shared = choose_env_and_robot(entries, None, tmp_path / "servos.xml")
    robots = [robot_for(entry, shared) for entry in entries]
    assert [(robot.kp[0], robot.model.opt.timestep) for robot in robots] == [
        (200, 0.001),
        (99, 0.002),
        (250, 0.002),
    ]


def test_descriptions_of_one_file_name_go_by_their_paths(write, tmp_path):
    (tmp_path / "other").mkdir()
    paths = [str(write()), str(write("other/toy.toml")), str(write("third.toml"))]
    assert [entry.name for entry in named_entries(paths)] == [*paths[:2], "third"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_alike(write, encoding):
    path = write(network="nets/policy.onnx")
    clean = read_description(path)
    path.write_bytes(path.read_text().replace("nets/", "nets\\\\").replace("\n", "\r\n").encode(encoding))
    assert read_description(path) == clean


@pytest.mark.parametrize(
    ("clip", "low", "high"),
    [(2, [-2] * 12, [2] * 12), ([-1, 3], [-1] * 12, [3] * 12), ([1, [0, 2]] * 6, [-1, 0] * 6, [1, 2] * 6)],
)
def test_a_clip_is_a_limit_a_range_or_a_list_of_them(write, clip, low, high):
    assert read_description(write(action_clip=clip)).action_bounds.tolist() == [low, high]
