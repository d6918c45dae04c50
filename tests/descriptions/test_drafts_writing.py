"""A description that is written out reads back as the same one."""

import dataclasses
import os
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from ipgym.core.errors import InputError
from ipgym.core.files import write_new_file
from ipgym.envs.description.reading import parse_description, read_description
from ipgym.envs.description.writing import description_text, relative_path

DATA = Path(os.environ.get("IPGYM_TEST_DATA", Path(__file__).parents[3] / "shared" / "data")) / "policies"

EVERY_KEY = """
format_version = 1
network = "nets/policy.onnx"
robot = "../scene.xml"
control_hz = 33.333333333333336
timestep = 5e-4
imu = "imu"
joints = ["hip", "knee"]
observed_joints = ["waist", "hip", "knee"]
default_pose = [0.1, 0.1, 0.1]
action_scale = [0.25, -0.5]
action_clip = [[0.5, 2], [0.5, 2]]
kp = 0
kd = [1, 2]
torque_limit = 1e20
held = { kp = [300, 300], kd = 5 }
clock = { period = 0.8, offsets = [0, 0.5], at_rest = "zero" }
history = { length = 3, layout = "by_frame", newest = "first", fill = "zeros" }
observations = [
    "clock_sin",
    { term = "command", index = [1], scale = 0, clip = 1 },
    { term = "joint_vel", scale = [1, 1, 1], clip = [5, 5, 5] },
    { term = "last_action", clip = [0, 3] },
    { term = "constant", value = 1 },
    "terms/mine.py:height",
]
"""


def resolved(description):
    terms = [
        dataclasses.replace(term, name=os.path.realpath(term.name)) if term.is_function else term
        for term in description.observations
    ]
    paths = {"network": description.network.resolve(), "robot": description.robot.resolve()}
    return dataclasses.replace(description, path=None, observations=terms, **paths)


def written_again(description, path):
    write_new_file(path, description_text(description, path.parent))
    return read_description(path)


def test_every_key_survives_in_another_folder(tmp_path):
    original = parse_description(tomllib.loads(EVERY_KEY), tmp_path / "a" / "policy.toml")
    assert resolved(written_again(original, tmp_path / "b" / "c" / "copy.toml")) == resolved(original)
    assert str(tmp_path) not in (tmp_path / "b" / "c" / "copy.toml").read_text()


@pytest.mark.skipif(not DATA.exists(), reason="the released policies are outside data: set IPGYM_TEST_DATA")
def test_the_released_descriptions_survive(tmp_path):
    originals = [read_description(path) for path in DATA.glob("*/*.toml")]
    assert len(originals) == 10
    for original in originals:
        assert resolved(written_again(original, tmp_path / original.path.name)) == resolved(original)


@given(st.text(min_size=1) | st.sampled_from(['a"\nkp = 1 #', "\\", "a\x7f\r\u2028b", "a b " * 60]))
def test_any_name_stays_text_in_values_and_in_comments(name):
    original = parse_description(tomllib.loads(EVERY_KEY), Path("policy.toml"))
    plain = tomllib.loads(description_text(original, Path()))
    text = description_text(dataclasses.replace(original, joints=(name, name)), Path(), [name])
    assert tomllib.loads(text) == plain | {"joints": [name, name]}


def test_paths_hold_from_a_linked_folder_and_for_a_name_with_a_tilde(tmp_path):
    (tmp_path / "deep" / "er").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep" / "er")
    assert relative_path(tmp_path / "policy.onnx", tmp_path / "link") == "../../policy.onnx"
    assert Path(relative_path(tmp_path / "~policy.onnx", tmp_path)).expanduser() == tmp_path / "~policy.onnx"


def test_a_different_file_is_kept(tmp_path):
    for _ in range(2):
        write_new_file(tmp_path / "policy.toml", "mine\n")
    with pytest.raises(InputError, match="was kept"):
        write_new_file(tmp_path / "policy.toml", "another\n")
    assert (tmp_path / "policy.toml").read_text() == "mine\n"
