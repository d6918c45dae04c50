"""The TOML description: `ipgym inspect` writes it, and people correct it."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import ipgym
from ipgym.bodies.imported.assembly import import_robot
from ipgym.cli import main
from ipgym.core.errors import InputError
from ipgym.learning.tuning import tune
from ipgym.policies.registry import BASELINES
from tests.robots import write_humanoid

pytestmark = pytest.mark.thorough


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_humanoid(tmp_path / "mon robot à pied")


def described(text):
    Path("my.toml").write_text(f'model = "mon robot à pied/scene.xml"\n{text}', encoding="utf-8")
    return import_robot("my.toml")


def test_inspect_prints_what_it_found_and_writes_what_builds_the_same_robot(scene, capsys):
    main(["inspect", str(scene)])
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("pelvis", "42.6 kg", "left knee", "right shoulder", "0.25"))
    assert import_robot("scene.toml").description == import_robot(scene).description


def test_inspect_keeps_a_corrected_description(scene):
    main(["inspect", str(scene)])
    corrected = Path("scene.toml").read_bytes().replace(b"torque_limit = 160.0", b"torque_limit = 100")
    Path("scene.toml").write_bytes(corrected)
    with pytest.raises(SystemExit):
        main(["inspect", str(scene)])
    assert Path("scene.toml").read_bytes() == corrected
    assert import_robot("scene.toml").torque_limits[3] == 100


def test_a_description_moves_with_its_folder_and_opens_as_windows_saves_it(scene, tmp_path):
    main(["inspect", str(scene), "--out", str(scene.with_name("robot.toml"))])
    expected = import_robot(scene)
    moved = Path(shutil.move(scene.parent, tmp_path / "ailleurs"), "robot.toml")
    text = moved.read_text(encoding="utf-8").replace(".0,", ",").replace("\n", "\r\n")
    moved.write_bytes(text.encode("utf-8-sig"))
    assert import_robot(moved).description == expected.description | {
        "model": str(moved.with_name(scene.name))
    }


def test_what_is_given_counts_and_the_rest_is_found():
    robot = described('timestep = 0.002\n[joints]\n"left shoulder" = {}\n"left knee" = { kp = 77 }')
    assert robot.joint_names[12:] == ("left shoulder",)
    assert list(robot.held) == ["right shoulder"]
    assert (robot.kp[3], robot.torque_limits[3], robot.model.opt.timestep) == (77, 160, 0.002)


def test_the_other_joints_keep_the_foot_level_under_a_given_knee():
    pitch, _, _, knee, ankle, _ = described('[joints]\n"left knee" = { nominal = 0.6 }').nominal_pose[:6]
    assert knee == 0.6
    assert pitch + knee + ankle == pytest.approx(0, abs=1e-3)


def test_a_step_that_divides_no_action_is_refused_with_a_rate_that_does():
    robot = described("timestep = 0.003")
    with pytest.raises(InputError, match=r"47\.62.*timestep in its description"):
        gym.make("IPBiped-v0", robot=robot)
    assert gym.make("IPBiped-v0", robot=robot, control_hz=47.62).unwrapped.dt == pytest.approx(0.021, 1e-4)


def test_held_joints_leave_the_legs():
    robot = described('[held]\n"left yaw" = {}\n"right yaw" = {}')
    assert robot.legs[0].hip == ("left pitch", "left roll")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timstep = 0.002", "'timstep'; did you mean 'timestep'"),
        ('[joints]\n"left knee" = { torque_limt = 1 }', "did you mean 'torque_limit'"),
        ('[joints]\n"left kne" = {}', "did you mean 'left knee'"),
        ('[joints]\n"left knee" = { nominal = -1 }', "nominal angle of left knee must be from 0 to 2.5 rad"),
        ('[joints]\n"left knee" = { kp = "stiff" }', "kp in the joint left knee"),
        ('[[legs]]\nfoot = "left fot"\n[[legs]]\nfoot = "right foot"', "did you mean 'left foot'"),
        ('[[legs]]\nknee = "left knee"', 'write foot = "NAME"'),
        ('[legs]\nfoot = "left foot"', r"a line \[\[legs\]\]"),
        ('trunk = "pelvs"', "did you mean 'pelvis'"),
        ("format_version = 2", "format"),
        ("timestep = 0,002", "my.toml.*line 2"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        described(text)


def test_a_run_remembers_its_robot(scene):
    main(["train", "--robot", str(scene), "--out", "run", "--steps", "1"])
    main(["evaluate", "run", "coros", "--quick", "--directions", "0", "--out", "out"])
    results = json.loads(Path("out/results.json").read_text())
    assert results["off_protocol"]["robot"]["trunk"] == "pelvis"
    assert results["policies"][1]["j50"]["value"] > 0.5 * 42.6
    with pytest.raises(InputError, match="joints"):
        ipgym.load_policy("run", gym.make("IPBiped-v0"))


@pytest.mark.slow
def test_tuning_leaves_the_numbers_that_a_plain_walk_does_not_try(scene):
    generation = next(tune("coros", "IPBiped-v0", population=4, spread=0.02, env_options={"robot": scene}))
    values = dict(zip(generation.table, generation.values, strict=True))
    shipped = BASELINES["coros"].gait_parameters("biped")
    assert values["slope_lean"] == shipped["slope_lean"]
    assert values["step_time"] != shipped["step_time"]
    assert np.isfinite(generation.impulse)
