import csv
import dataclasses
import json

import numpy as np
import pytest

import ipgym
from ipgym import InputError
from ipgym.evaluation.replay import replay_trial
from ipgym.evaluation.report.sweep_plot import j50_vs_variable
from ipgym.evaluation.results.storage import load_results
from ipgym.evaluation.results.sweep_variables import VARIABLES
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.setup import make_setup
from ipgym.evaluation.trials import Outcome

pytestmark = [pytest.mark.thorough, pytest.mark.filterwarnings("ignore:.*before the push")]

STANDING = {"env_id": "IPQuadruped-v0", "quick": True, "speed": 0, "directions": [90]}
"""The dog that holds its pose stands, unless its motors are too weak."""


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A sweep that was interrupted at its second value, its folder, and the trials run after that."""
    folder, planned, run = tmp_path_factory.mktemp("sweep"), [], TrialRunner.run
    arguments = ({"=dog": "hold"}, "motor_strength", np.array([1, 0.1, 1]))

    def interrupt(name, done, expected):
        if name == "=dog, motor_strength=1":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ipgym.sweep_push_recovery(*arguments, out=folder, progress=interrupt, **STANDING)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrialRunner, "run", lambda self, plans: planned.extend(plans) or run(self, plans))
        return ipgym.sweep_push_recovery(*arguments, out=folder, **STANDING), folder, planned


def test_a_point_is_an_ordinary_evaluation_that_replays(swept):
    sweep, folder, _ = swept
    alone = ipgym.evaluate_push_recovery("hold", randomize={"motor_strength": 1}, **STANDING)
    assert list(sweep.points) == [0.1, 1]
    assert load_results(folder / "motor_strength=1")["=dog"].trials == alone["hold"].trials
    replay = replay_trial(folder / "motor_strength=0.1", 0)
    assert replay.replayed == replay.stored
    with pytest.raises(InputError, match="holds a sweep"):
        replay_trial(folder, 0)


def test_an_interrupted_sweep_runs_no_trial_twice(swept):
    sweep, folder, planned = swept
    assert len(planned) == len(sweep[1]["=dog"].trials) - 12
    assert not list(folder.glob("*/unfinished"))


def test_the_files_and_the_table_give_each_points_score(swept):
    sweep, folder, _ = swept
    j50, content = sweep[1]["=dog"].j50, json.loads((folder / "sweep.json").read_text())
    assert (content["format_version"], content["variable"]) == (1, "motor_strength")
    assert content["points"][1]["policies"][0]["j50"] == dataclasses.asdict(j50)
    assert all((folder / point["folder"] / "report.html").exists() for point in content["points"])
    with (folder / "sweep.csv").open() as file:
        weak, strong = csv.DictReader(file)
    assert (weak["policy"], weak["found"], weak["early_failures"]) == ("'=dog", "0", weak["trials"])
    assert (float(strong["motor_strength"]), float(strong["j50"])) == (1, j50.value)
    assert (folder / "sweep.png").read_bytes().startswith(b"\x89PNG")
    for text in (
        "OFF-PROTOCOL; speed=0",
        "not found",
        f"{j50.value:.1f} (",
        "WARNING: at motor_strength=0.1",
    ):
        assert text in str(sweep)


def test_the_plot_joins_no_line_to_a_score_that_was_not_found(swept):
    sweep = swept[0]
    result = sweep[1]["=dog"]
    recovered = [dataclasses.replace(trial, outcome=Outcome.RECOVERED) for trial in result.trials]
    strong = dataclasses.replace(sweep[1], policies=[dataclasses.replace(result, trials=recovered)])
    line, *marks = (
        j50_vs_variable(dataclasses.replace(sweep, points=sweep.points | {2: strong})).axes[0].lines
    )
    np.testing.assert_array_equal(line.get_ydata(), [np.nan, result.j50.value, np.nan])
    assert [mark.get_marker() for mark in marks] == ["x", "o", "^"]


@pytest.mark.parametrize("name", VARIABLES)
def test_each_variable_changes_its_own_condition_and_keeps_the_others(name):
    option, setting, _ = VARIABLES[name]
    value = {"height": 1.5, "body_mass": 50, "leg_ratio": 0.5, "leg_asymmetry": 0.05, "mass": 2}.get(
        name, 0.15
    )
    given = {"randomize": {"friction": 0.7}, "robot": {"height": 1.6}}
    setup, _ = make_setup("IPBiped-v0", **VARIABLES[name].settings_at(value, "IPBiped-v0", given))
    if option in given:
        assert setup.conditions == given | {option: given[option] | {setting: value}}
    else:
        terrain = setup.conditions.pop("terrain")
        assert (terrain["kind"], terrain[setting], setup.conditions) == (option, value, given)


@pytest.mark.parametrize(
    ("variable", "values", "settings", "cause"),
    [
        ("frictoin", [0.5], {}, "did you mean 'friction'"),
        ("friction", [0.5, 9], {}, "from 0.05 to 3; got 9"),
        ("friction", [0.5, float("nan")], {}, "finite number"),
        ("friction", 0.5, {}, "one or more values"),
        ("mass", [50, 70], {}, "body_mass takes kg"),
        ("slope", [0, 60], {}, "from -35 to 35"),
        ("slope", [2], {"terrain": "bridge"}, "cannot run on Bridge"),
        ("bridge", [0.1], {"env_id": "IPBiped2D-v0"}, "sweep bridge_sag"),
        ("height", [1.5], {"env_id": "IPQuadruped-v0"}, "only the 3D biped"),
        ("friction", [0.5], {"sped": 1}, "did you mean 'speed'"),
    ],
)
def test_every_value_is_checked_before_any_is_run(tmp_path, variable, values, settings, cause):
    with pytest.raises(InputError, match=cause):
        ipgym.sweep_push_recovery("hold", variable, values, out=tmp_path / "sweep", **settings)
    assert not list(tmp_path.iterdir())
