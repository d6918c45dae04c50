"""Named recipes, and the recipe that a stored run or study keeps."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

import ipgym
from ipgym import InputError
from ipgym.cli import main
from ipgym.learning.run_config import configure_run
from ipgym.learning.settings import Settings, merge_settings
from ipgym.learning.studies import sweep
from ipgym.learning.studies.job import run_job, with_classic_recipe
from ipgym.learning.studies.study import read_study
from ipgym.policies.run_folder import Run

RELEASED_RUN = Path(__file__).parents[1] / "pins" / "run-1"
SMALL = "envs = 16\nmodel = { n_steps = 16, batch_size = 128 }\n"


def configured(**given):
    return configure_run(Settings.parse(given))


def test_robust_turns_on_the_curriculum_and_the_symmetry_and_the_run_records_it():
    run = configured(recipe="robust")
    assert (run.settings["curriculum"], run.settings["mirror"], run.settings["imitate"]) == (True, True, None)
    assert run.recipe["name"] == "robust"
    assert run.env_options["pushes"]["impulse"] == [35, 70]


def test_a_recipes_pushes_are_scaled_to_the_robot():
    impulse = configured(recipe="robust", env="IPBiped2D-v0").env_options["pushes"]["impulse"]
    assert impulse == pytest.approx([45, 90], rel=0.01)  # It weighs 90 kg, and the biped 70.


def test_what_the_user_gives_overrules_the_recipe():
    options = {"pushes": {"impulse": [5, 6]}, "rewards": {"foot_slip": 0.25}}
    run = configured(recipe={"name": "robust", "fall_share": 0.05}, mirror=False, options=options)
    assert (run.settings["mirror"], run.recipe["fall_share"]) == (False, 0.05)
    assert (run.env_options["pushes"]["impulse"], run.env_options["rewards"]["foot_slip"]) == ([5, 6], 0.25)


@pytest.mark.parametrize(
    ("given", "start"),
    [
        ({}, ("simbicon", None)),
        ({"env": "IPQuadruped-v0"}, (None, "raibert")),
        ({"imitate": "coros"}, ("coros", None)),
        ({"residual": "coros"}, (None, "coros")),
    ],
)
def test_guided_begins_from_the_best_baseline_unless_another_is_given(given, start):
    settings = Settings.parse({"recipe": "guided", **given})
    assert (settings.imitate, settings.residual) == start


def test_the_default_recipe_leaves_the_env_and_the_flags_alone():
    run = configured()
    assert run.env_options == {}
    assert not run.settings["mirror"]
    assert not run.settings["curriculum"]


def test_the_default_takes_more_steps_on_a_harder_task_and_leaves_other_kinds_of_run_as_they_were():
    assert configured().steps < 2_000_000
    for given in ({"env": "IPBipedPush-v0"}, {"curriculum": True}, {"options": {"pushes": True}}):
        assert (configured(**given).steps, configured(**given).recipe.get("restart_share")) == (
            2_000_000,
            None,
        )
    for given in ({"algo": "sac"}, {"residual": "coros"}, {"env": "IPLipm-v0"}):
        assert (
            configured(**given).recipe | {"name": "classic"} == configured(recipe="classic", **given).recipe
        )


def test_classic_is_the_recipe_that_the_release_stored():
    stored = Run.load(RELEASED_RUN)
    recipe = configured(
        **stored.settings | {"recipe": {"name": "classic"} | stored.settings["recipe"]}
    ).recipe
    assert recipe == stored.recipe | {"name": "classic"}


def test_a_name_and_a_table_of_hyperparameters_are_merged_in_either_order():
    name, table = {"recipe": "robust"}, {"recipe": {"envs": 8}}
    assert (
        merge_settings(name, table)
        == merge_settings(table, name)
        == {"recipe": {"name": "robust", "envs": 8}}
    )


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"recipe": "robst"}, "did you mean 'robust'"),
        ({"recipe": {"name": 3}}, "recipe"),
        ({"recipe": {"name": ["robust"]}}, "recipe"),
        ({"recipe": "robust", "algo": "sac"}, "for ppo"),
        ({"recipe": "guided", "env": "IPLipm-v0"}, "full robot"),
        ({"recipe": "guided", "env": "IPBipedFootsteps-v0"}, "velocity commands"),
        ({"recipe": "robust", "imitate": "coros"}, "use guided"),
        ({"recipe": {"desired_kl": -1}}, "desired_kl"),
        ({"recipe": {"restart_share": 2}}, "restart_share"),
        ({"recipe": {"orthogonal_steps": "yes"}}, "true or false"),
    ],
)
def test_a_recipe_that_cannot_be_used_is_refused_with_the_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        configured(**given)


def test_the_command_line_lists_trains_and_resumes_a_named_recipe(tmp_path, capsys):
    main(["list"])
    assert "robust" in capsys.readouterr().out
    (tmp_path / "s.toml").write_text(f"[recipe]\n{SMALL}")
    command = ["train", "--out", str(tmp_path / "run"), "--recipe", "robust"]
    main([*command, "--settings", str(tmp_path / "s.toml"), "--steps", "256"])
    main([*command, "--resume", "--steps", "512"])
    run = Run.load(tmp_path / "run")
    assert (run.recipe["name"], run.recipe["envs"], run.steps) == ("robust", 16, 512)
    with pytest.raises(SystemExit):
        main([*command[:-1], "guided", "--resume"])
    assert "cannot go on with" in capsys.readouterr().err


def test_a_released_run_resumes_with_the_recipe_that_it_stored(tmp_path):
    run = shutil.copytree(RELEASED_RUN, tmp_path / "run")
    main(["train", "--resume", "--out", str(run), "--steps", str(Run.load(run).steps + 1)])
    assert Run.load(run).recipe == Run.load(RELEASED_RUN).recipe


@pytest.mark.parametrize(("is_released", "expected"), [(True, "classic"), (False, "default")])
def test_a_seed_that_is_added_to_a_study_gets_the_recipe_that_the_study_began_with(
    tmp_path, monkeypatch, is_released, expected
):
    monkeypatch.setattr(sweep.LocalWorkers, "run", lambda _, job, folder: run_job(job, folder, 1))
    text = "format_version = 1\nseeds = [0, 1]\nevaluate = false\n[variants.a]\nsteps = 256\n"
    (tmp_path / "study.toml").write_text(f"{text}[train.recipe]\n{SMALL}")
    jobs, out = read_study(tmp_path / "study.toml"), tmp_path / "out"
    assert sweep.sweep(jobs[:1], out) == {}
    if is_released:  # Its runs' recipes have no name.
        stored = json.loads((out / "a/0/run.json").read_text())
        del stored["recipe"]["name"]
        (out / "a/0/run.json").write_text(json.dumps(stored))
        outcome = json.loads((out / "a/0/outcome.json").read_text())
        del outcome["recipe"]
        (out / "a/0/outcome.json").write_text(json.dumps(outcome))
    for _ in range(2):
        assert sweep.sweep(jobs, out) == {}
    assert Run.load(out / "a/1").recipe["name"] == expected
    pinned = [with_classic_recipe(job) for job in jobs]
    with contextlib.nullcontext() if is_released else pytest.raises(InputError, match="other recipe"):
        assert sweep.sweep(pinned, out) == {}


def test_a_script_gets_a_named_recipes_hyperparameters():
    robust = configured(recipe="robust").recipe["model"]
    assert ipgym.recipe("IPBiped-v0", name="robust")["ent_coef"] == robust["ent_coef"]
    assert ipgym.recipe("IPBiped-v0")["learning_rate"] == 1e-3
