import csv
import json

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from ipgym.cli import main


@pytest.mark.thorough
def test_navigate_writes_the_steps_the_summary_a_picture_and_a_video(tmp_path, capsys):
    main(["navigate", "doorway", "--out", str(tmp_path), "--video", str(tmp_path / "a.mp4")])
    assert "2 of 2 arrived" in capsys.readouterr().out
    steps = list(csv.DictReader((tmp_path / "steps.csv").read_text().splitlines()))
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert list(steps[0]) == ["walker", "time", "foot", "x", "y", "heading"]
    assert {(step["walker"], step["foot"]) for step in steps} == {
        (w, f) for w in "01" for f in ("left", "right")
    }
    assert (summary["walkers"], summary["arrived"], summary["steps"]) == (2, 2, len(steps))
    assert summary["checker"]["at_goal"] == 2
    with Image.open(tmp_path / "paths.png") as picture:
        rgb = np.asarray(picture.convert("RGB"))
        hue, saturation, _ = np.moveaxis(np.asarray(picture.convert("HSV")) / 255, 2, 0)
    is_wall = (rgb == (0x4A, 0x55, 0x68)).all(axis=2)
    door = np.median(np.nonzero(is_wall[len(rgb) // 5])[0]).astype(int)  # a column of the dividing wall
    assert np.diff(np.flatnonzero(is_wall[:, door])).max() > 0.05 * len(rgb)  # It has an opening.
    for is_walker in ((saturation > 0.9) & (hue < 0.3), (saturation > 0.9) & (hue > 0.3)):  # orange and blue
        columns = np.nonzero(is_walker)[1]  # Each walker's path reaches far to both sides of it.
        assert min(door - columns.min(), columns.max() - door) > 0.25 * rgb.shape[1]
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "a.mp4")[1] == pytest.approx(
        summary["duration"], abs=0.2
    )


@pytest.mark.parametrize(
    ("start", "outcome", "message"),
    [(0, "unreachable", "unreachable"), (5, "start_in_wall", "inside a wall")],
)
def test_navigate_reports_why_nobody_arrives(tmp_path, capsys, start, outcome, message):
    scene = tmp_path / "$[a]_^$.toml"
    scene.write_text(
        f"format_version = 1\nwalls = [[3, -2, 7, 2]]\n[[group]]\nstart = [{start}, 0]\ngoal = [5, 1]"
    )
    with pytest.raises(SystemExit, match="1"):
        main(["navigate", str(scene), "--out", str(tmp_path), "--video", str(tmp_path / "a.gif")])
    assert message in capsys.readouterr().err
    assert json.loads((tmp_path / "summary.json").read_text())["not_arrived"] == {outcome: [0]}


def test_navigate_refuses_a_bad_video_name_before_it_writes_anything(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["navigate", "doorway", "--out", str(tmp_path / "out"), "--video", "a.avi"])
    assert ".mp4 or .gif" in capsys.readouterr().err
    (tmp_path / "a.mp4").mkdir()
    with pytest.raises(SystemExit, match="2"):
        main(["navigate", "doorway", "--out", str(tmp_path / "out"), "--video", str(tmp_path / "a.mp4")])
    assert "it is a folder" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
