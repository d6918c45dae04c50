"""The solver check of an evaluation."""

import dataclasses
import json

import pytest

import ipgym
from ipgym.envs.description.reading import read_description
from ipgym.envs.description.robot import described_robot
from ipgym.evaluation.results.merging import merge
from ipgym.evaluation.results.storage import load_results
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.running.solver_check import with_converged_solver
from tests.descriptions.test_evaluation import OPTION, STANDING, toy

ROUGH = {"option": f'{OPTION} iterations="1" ls_iterations="2" tolerance="1e-3" impratio="3"'}


def test_only_the_iteration_limits_and_the_tolerances_change(tmp_path):
    robot = described_robot(read_description(toy(tmp_path, scene=ROUGH)))
    before, after = robot.model.opt, with_converged_solver(robot).model.opt
    names = [name for name in dir(before) if not name.startswith("_")]
    changed = {name for name in names if str(getattr(before, name)) != str(getattr(after, name))}
    assert (changed, before.iterations) == ({"iterations", "ls_iterations", "tolerance"}, 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The results on a scene with one iteration, of a run that was interrupted in its solver check."""
    folder, planned, run = tmp_path_factory.mktemp("rough"), [], TrialRunner.run
    settings = {"out": folder, **STANDING}

    def interrupt(name, done, expected):
        if name == "toy, converged solver" and done >= 24:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ipgym.evaluate_push_recovery(toy(folder, scene=ROUGH), progress=interrupt, **settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrialRunner, "run", lambda self, plans: planned.extend(plans) or run(self, plans))
        ipgym.evaluate_push_recovery(folder / "toy.toml", **settings)
    assert len(planned) == 24
    assert not (folder / "unfinished").exists()
    return folder


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_second_score_is_that_of_the_same_scene_with_a_converged_solver(folder, tmp_path):
    check = json.loads((folder / "results.json").read_text())["policies"][0]["solver_check"]
    converged = {"option": f'{OPTION} iterations="1000" impratio="3"'}
    direct = ipgym.evaluate_push_recovery(toy(tmp_path, scene=converged), **STANDING)["toy"]
    assert (check["j50"], check["trials"]) == (dataclasses.asdict(direct.j50), 48)
    assert direct.solver_check["error"] == 0 < 1e-3 < check["error"]
    assert "J50 if converged" in (folder / "report.html").read_text()
    assert merge([load_results(folder)], ["a"])["toy"].solver_check == check


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("low", "high", "is_warned"), [(2, 9, True), (-9, -2, True), (-1, 9, False)])
def test_a_difference_beyond_its_interval_is_a_warning(folder, low, high, is_warned):
    results = load_results(folder)
    difference = {"value": (low + high) / 2, "low": low, "high": high, "found": True}
    check = results["toy"].solver_check | {"difference": difference}
    results = dataclasses.replace(results, policies=[dataclasses.replace(results["toy"], solver_check=check)])
    assert ("depends on the scene's solver" in str(results)) == is_warned
