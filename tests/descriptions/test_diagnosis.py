"""`ipgym inspect DESCRIPTION`, on the toy and on released policies."""

import re

import pytest

from benchmarks.planted_mistakes import acts_alike, read_keys, write_keys
from ipgym.cli import main
from tests.descriptions.released import NAMES, REFERENCE_SPEEDS, needs_released, released
from tests.descriptions.toys import LEGS, write_scene, write_toy

KINDS = [
    "joint order",
    "order of terms",
    "history layout",
    "scale",
    "sine and cosine swapped",
    "control rate",
]
BELT_SPEED = 0.42


@pytest.fixture
def inspect(capsys):
    def run(*words):
        main(["inspect", *map(str, words)])
        return " ".join(capsys.readouterr().out.split())

    return run


def speed_in(text):
    return float(re.search(r"speed (\S+) m/s", text)[1])


def write_belt(folder):
    """The toy cannot walk. On this conveyor belt it travels as if it did, for as long as it stays up."""
    scene = write_scene(folder, name="belt.xml", option='timestep="0.005" integrator="implicitfast"')
    belt = f'type="plane" surfacevel="{BELT_SPEED} 0 0 0 0 0" priority="1" friction="0.1"'
    scene.write_text(scene.read_text().replace('type="plane"', belt))
    return scene


@pytest.mark.thorough
def test_a_good_walk_on_another_scene_has_no_fault_and_no_correction(tmp_path, inspect):
    text = inspect(
        write_toy(tmp_path, gain=0.01), "--robot", write_belt(tmp_path), "--out", tmp_path / "new.toml"
    )
    assert speed_in(text) == pytest.approx(BELT_SPEED, abs=0.02)
    assert all(words in text for words in ("belt.xml", "drift", "foot slip", "saturation", "no fault found"))
    assert not (tmp_path / "new.toml").exists()


@pytest.mark.thorough
def test_a_wrong_joint_order_is_named_and_the_saved_correction_has_no_fault(tmp_path, inspect):
    path = write_toy(tmp_path, gain=0.01, robot=write_belt(tmp_path).name, joints=sorted(LEGS))
    before, out = path.read_bytes(), tmp_path / "elsewhere" / "fixed.toml"
    text = inspect(path, "--out", out)
    assert "it falls after" in text
    assert [kind for kind in KINDS if kind in text.replace("action_scale", "")] == ["joint order"]
    assert path.read_bytes() == before
    assert "no fault found" in inspect(out)


@pytest.mark.thorough
def test_if_nothing_helps_it_says_what_was_tried_and_gives_the_scenes_notes(tmp_path, inspect):
    text = inspect(write_toy(tmp_path, kp=1, kd=0.1, scene={"floor": False}), "--out", tmp_path / "new.toml")
    assert re.search(r"None of these \d+ changes makes it walk: joint order \(\d+\), order of terms", text)
    assert "has no floor" in text
    assert not (tmp_path / "new.toml").exists()


@pytest.mark.parametrize(
    ("keys", "out", "words"),
    [
        ({}, "toy.toml", "toy.toml exists"),
        ({"joints": ["left_hip_pich", *LEGS[1:]]}, "new.toml", "left_hip_pitch"),
        ({"control_hz": 60}, "new.toml", "must divide"),
        ({"width": 46}, "new.toml", "takes 46 values"),
    ],
)
def test_bad_input_is_refused_before_any_walk(tmp_path, inspect, capsys, keys, out, words):
    with pytest.raises(SystemExit, match="2"):
        inspect(write_toy(tmp_path, **keys), "--out", tmp_path / out)
    printed = capsys.readouterr()
    assert words in printed.err
    assert not printed.out


@needs_released
@pytest.mark.thorough
@pytest.mark.parametrize("name", NAMES)
def test_a_released_policy_has_no_fault(inspect, name):
    text = inspect(released(name))
    assert "no fault found" in text
    assert speed_in(text) == pytest.approx(REFERENCE_SPEEDS[name], abs=0.05)


@needs_released
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "kind", "spoil"),
    [
        ("rl_lab_g1", "history layout", lambda keys: keys["history"].update(layout="by_frame")),
        ("rl_lab_g1", "scale", lambda keys: keys["observations"][4].pop("scale")),
        ("rl_gym_h1", "joint order", lambda keys: keys["joints"].insert(1, keys["joints"].pop(0))),
        ("holosoma_ppo_g1", "order of terms", lambda keys: keys["observations"][2].pop("index")),
    ],
)
def test_a_mistake_in_a_released_policy_is_named_and_corrected(tmp_path, inspect, name, kind, spoil):
    spoil(keys := read_keys(released(name)))
    text = inspect(write_keys(tmp_path / "wrong.toml", keys), "--out", tmp_path / "fixed.toml")
    assert f"Likely mistake: {kind}." in text
    assert acts_alike(read_keys(tmp_path / "fixed.toml"), read_keys(released(name)))
