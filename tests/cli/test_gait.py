import shutil

import numpy as np
import pytest
from PIL import Image

from ipgym.cli import main
from ipgym.gait import load_database, read_clip
from ipgym.gait.database import extract_steps


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gait(*words):
    main(["gait", *map(str, words)])


def test_build_names_a_bad_clip_and_keeps_the_others(people, tmp_path, capsys):
    shutil.copytree(people, "clips")
    (tmp_path / "clips" / "[bad].bvh").write_text("HIERARCHY\nROOT Hips\n")
    gait("build", "clips")
    assert "[bad].bvh, line 2" in capsys.readouterr().err
    assert len(set(load_database("gaits.npz").clips)) == 9


def test_build_records_the_baselines_if_it_is_given_nothing():
    gait("build", "--seconds", 3, "--speeds", 0.6)
    steps = load_database("gaits.npz")
    assert set(steps.clips) == {f"{name} at 0.6 m/s" for name in ("coros", "simbicon", "preview")}
    assert steps.lengths.sum() / steps.durations.sum() == pytest.approx(0.6, rel=0.05)


def test_build_takes_a_mapping_of_joints(people, tmp_path):
    (tmp_path / "a.bvh").write_text((people / "0.9-0.55.bvh").read_text().replace("LeftLeg", "Bone07"))
    (tmp_path / "joints.toml").write_text('left_knee = "Bone07"')
    gait("build", "a.bvh", "--joints", "joints.toml")
    assert np.array_equal(
        load_database("gaits.npz").poses, extract_steps(read_clip(people / "0.9-0.55.bvh")).poses
    )


def test_plot_draws_and_scores_a_policy_over_people(people, tmp_path, capsys):
    shutil.copy(people / "0.9-0.55.bvh", "_$a^$.bvh")
    gait("plot", "coros", "_$a^$.bvh", "--people", people, "--out", "new/a.png")
    robot, person = (float(line.split()[2].strip(",")) for line in capsys.readouterr().out.splitlines()[:2])
    assert robot < 0.8 < person
    with Image.open("new/a.png") as picture:
        assert len(picture.convert("RGB").getcolors(10**6)) > 100


def test_walker_writes_a_clip_that_walks_and_a_gif(people):
    gait("walker", "--people", people, "--seconds", 2)
    assert len(extract_steps(read_clip("walker.bvh"))) >= 2
    with Image.open("walker.gif") as picture:
        assert picture.n_frames * picture.info["duration"] == 2000


def test_balance_reports_and_plots(people, tmp_path, capsys):
    gait("balance", people / "0.9-0.55.bvh", "--out", "a.svg")
    assert "Balanced" in capsys.readouterr().out
    assert "<svg" in (tmp_path / "a.svg").read_text()


@pytest.mark.thorough
def test_track_writes_a_gait_that_walks_and_never_replaces_one(people, capsys):
    gait("track", people / "0.9-0.55.bvh", "--out", "a.toml", "--seeds", 1)
    assert "walks for 20 s on 1 of 1 seeds" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        gait("track", people, "--out", "a.toml")
    assert "a.toml exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("build peopel", "there is no folder, file or policy called peopel"),
        ("build .", "there is no .bvh or .amc file in ."),
        ("build a.bvh", "cannot read a.bvh"),
        ("build hold --speeds 0.6", "hold at 0.6 m/s fell"),
        ("build raibert", "two legs"),
        ("build --out a.bvh", "--out must name a .npz file"),
        ("plot --people a.npz", "there is no database file"),
        ("plot --out a.jpg", "must end in .png"),
        ("walker --seconds 0", "seconds must be"),
        ("balance a.fbx", "must end in .bvh or .amc"),
        ("balance a.bvh --leg-length 84", "in metres"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(words, message, tmp_path, capsys):
    with pytest.raises(SystemExit):
        gait(*words.split())
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
