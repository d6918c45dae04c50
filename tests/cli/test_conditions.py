"""Other robots, terrains and sweeps on the command line."""

import csv
import json
from pathlib import Path

import pytest

from ipgym.cli import main
from ipgym.cli.conditions import parse_randomize, parse_terrain
from ipgym.learning.settings import Settings
from ipgym.learning.training import train


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def traced(command):
    main(f"view {command} --trace out.csv".split())
    with Path("out.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert None not in (*rows[0], *rows[0].values())  # as many values as columns
    return rows


def test_the_compact_forms():
    assert parse_terrain("level") is None
    assert parse_terrain("steps:-0.1") == {"kind": "steps", "height": -0.1}
    assert parse_terrain("bridge:6,swing=0.2") == {"kind": "bridge", "length": 6, "swing": 0.2}
    ranges = parse_randomize(("friction=0.5", "mass=0.8:1.2", "sensor_noise"))
    assert ranges == {"friction": (0.5, 0.5), "mass": (0.8, 1.2), "sensor_noise": True}
    assert len(parse_randomize(("all",))) == 5


@pytest.mark.thorough
def test_a_run_brings_its_robot_to_a_sweep_and_its_task_to_a_view(tmp_path, capsys):
    train(tmp_path / "run", Settings("IPBiped2DStand-v0", steps=1))
    command = "evaluate run --quick --sweep stairs -0.02 --terrain stairs:0,0.5 --randomize friction=0.5"
    main(command.split())
    content = json.loads((tmp_path / "sweep/sweep.json").read_text())
    assert content["env"] == "IPBiped2D-v0"
    assert content["points"][0]["off_protocol"] == {
        "terrain": {"kind": "stairs", "rise": -0.02, "tread": 0.5},
        "randomize": {"friction": 0.5},
    }
    assert (
        "OFF-PROTOCOL; randomize=(friction=0.5), terrain=(kind=stairs, tread=0.5)" in capsys.readouterr().out
    )
    assert traced("run --seconds 0.1")[-1]["command.forward"] == "0"


@pytest.mark.parametrize(
    ("env_id", "foot", "axis"),
    [("IPBiped2D-v0", "right_foot", "x"), ("IPQuadruped-v0", "hind_left_foot", "y")],
)
def test_each_robot_has_a_trace_and_a_default_push_that_it_can_take(env_id, foot, axis):
    last = traced(f"hold --env {env_id} --seconds 0.3 --push 2 --push-time 0.24")[-1]
    assert float(last[f"push_force.{axis}"]) == pytest.approx(20, rel=0.02)
    assert float(last[f"foot_force.{foot}.z"]) > 0


def test_a_view_has_the_terrain_and_the_proportions_that_are_asked_for():
    first = traced("hold --seconds 0 --seed 1 --terrain rough:0.02 --height 1.2 --leg-ratio 0.45")[0]
    assert float(first["trunk_position.z"]) == pytest.approx(1.2 * 0.45, abs=0.02)
    assert float(first["com.x"]) > 10  # before one of the later fields


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate hold --terrain slop:5", "did you mean 'slope'"),
        ("evaluate hold --terrain slope", "needs a value for degrees"),
        ("evaluate hold --terrain slope:steep", "must be a number"),
        ("evaluate hold --terrain slope:1,2", "takes degrees"),
        ("evaluate hold --terrain stairs:0.1,rise=0.2", "gives rise twice"),
        ("evaluate hold --randomize friction=1:0.5", "in that order"),
        ("evaluate hold --randomize grip=1", "Valid choices: mass, friction"),
        ("evaluate hold --sweep friction", "a name and its values"),
        ("evaluate hold --sweep friction 0.5 wet", "must be a number"),
        ("evaluate coros raibert", "no one body suits"),
        ("evaluate corus --sweep friction 0.5", "did you mean 'coros'"),
        ("view hold --env IPQuadruped-v0 --height 1.5 --trace a.csv", "only the 3D biped"),
        ("view hold --env IPBiped2D-v0 --push 9 --direction 90 --trace a.csv", "only at 0 or 180"),
        ("view --trial 0 --results report --terrain bridge", "leave those out"),
    ],
)
def test_bad_input_gets_one_line_with_the_cause_and_writes_nothing(tmp_path, capsys, command, cause):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())
