"""Running one job of a study in its folder, from wherever it last stopped, and reading its outcome."""

import dataclasses
import math
import warnings
from pathlib import Path
from typing import Any, TypedDict

from ipgym.core.errors import InputError
from ipgym.core.files import check_format, read_json, write_json
from ipgym.core.paths import file_of
from ipgym.core.versions import library_versions
from ipgym.envs.registration import REDUCED
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.push_recovery import evaluate_push_recovery
from ipgym.evaluation.results.results import estimate_dict
from ipgym.evaluation.results.storage import save_results
from ipgym.evaluation.results.summary import EstimateDict, early_failures
from ipgym.evaluation.results.tables import format_settings
from ipgym.learning.checkpoints import read_checkpoint
from ipgym.learning.named_recipes import CLASSIC
from ipgym.learning.recipes import resolve_recipe
from ipgym.learning.studies.study import FORMAT_VERSION, Job
from ipgym.learning.training import RuntimeOptions, resume, train
from ipgym.policies.run_folder import METADATA, Run

OUTCOME = "outcome.json"
_CURVE_POINTS = 60

Curve = dict[str, list[float]]
"""A learning curve, by column: see `TrainingProgress`."""


class Score(TypedDict):
    """A run's result on the push benchmark.

    Attributes:
        j50: The impulse that is survived half the time, in N s.
        warnings: Those of the evaluation, and a note if it was off-protocol.
        step_rate: Footsteps per second, if it walked.
        trials: How many were run.
        early_failures: How many of them failed before the push.
    """

    j50: EstimateDict
    warnings: list[str]
    step_rate: float | None
    trials: int
    early_failures: int


class JobOutcome(TypedDict):
    """The content of `outcome.json`, after its header: all that the study's summary needs of one run.

    Attributes:
        job: The `Job`, as plain data.
        walks_after: The env steps after which the policy first walked, if it ever did.
        curve: The learning curve, downsampled.
        score: None if the study does not evaluate its runs.
    """

    job: dict[str, Any]
    walks_after: int | None
    curve: Curve
    score: Score | None


def run_job(job: Job, folder: Path, threads: int) -> None:
    """Train or resume the job's run, and evaluate it. The outcome is written last, to mark it as finished."""
    # Any code that the run names is the study file's own, which the user has chosen to run.
    runtime = RuntimeOptions(threads, probes_walking=job.settings.env not in REDUCED, allow_imports=True)
    if (folder / METADATA).exists():
        resume(folder, runtime=runtime)
    else:
        train(folder, job.settings, runtime)
    checkpoint = read_checkpoint(folder)
    score = None if job.evaluation is None else _evaluate(job, folder, threads)
    curve = _downsample(checkpoint["curve"])
    outcome = JobOutcome(job=job.to_json(), walks_after=checkpoint["walks_after"], curve=curve, score=score)
    header: dict[str, Any] = {"format_version": FORMAT_VERSION, "versions": library_versions()}
    if name := Run.load(folder).recipe.get("name"):
        header["recipe"] = name
    write_json(folder / OUTCOME, {**header, **outcome}, indent=None)


def read_outcome(job: Job, folder: Path) -> JobOutcome | None:
    """The job's outcome, or None if it is still to train or to evaluate. Another job's folder is refused."""
    wanted = job.to_json()
    if (folder / METADATA).exists():
        run = Run.load(folder)
        _require_same_settings(folder, run.settings, run.recipe.get("name", CLASSIC), wanted["settings"])
    if not (path := folder / OUTCOME).exists():
        return None
    outcome = read_json(path)
    check_format(path, outcome, FORMAT_VERSION)
    if not JobOutcome.__required_keys__ <= outcome.keys() or "settings" not in outcome["job"]:
        raise InputError(f"{path} is damaged: delete it, and its run is evaluated again")
    _require_same_settings(
        folder, outcome["job"]["settings"], outcome.get("recipe", CLASSIC), wanted["settings"]
    )
    return outcome if outcome["job"].get("evaluation") == wanted["evaluation"] else None


def defaulted_to_classic(job: Job, folder: Path) -> bool:
    """Whether the job names no recipe, and its stored run has "classic" where a new one would not.

    A run of version 0.1.0 has that recipe, and stores no name.
    """
    if (folder / METADATA).exists():
        name = Run.load(folder).recipe.get("name", CLASSIC)
    elif (folder / OUTCOME).exists():
        name = read_json(folder / OUTCOME).get("recipe", CLASSIC)
    else:
        return False
    return name == CLASSIC and "name" not in job.settings.recipe and "name" in resolve_recipe(job.settings)


def with_classic_recipe(job: Job) -> Job:
    """The job with the recipe "classic", unless it names another."""
    settings = dataclasses.replace(job.settings, recipe={"name": CLASSIC} | job.settings.recipe)
    return dataclasses.replace(job, settings=settings)


def _require_same_settings(
    folder: Path, stored: dict[str, Any], stored_recipe: object, wanted: dict[str, Any]
) -> None:
    if stored_recipe == CLASSIC and isinstance(stored.get("recipe"), dict):  # Naming it changes nothing.
        stored, wanted = (each | {"recipe": {"name": CLASSIC} | each["recipe"]} for each in (stored, wanted))
    if changed := [name for name in wanted if not _is_same(stored.get(name), wanted[name])]:
        raise InputError(
            f"{folder} holds a run with other {' and '.join(changed)} than the study now asks for: "
            "rename the variant, or choose another --out"
        )


def _is_same(stored: object, wanted: object) -> bool:
    """Whether two JSON values are equal, where a file that has moved with the study counts as the same."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        return stored.keys() == wanted.keys() and all(_is_same(stored[key], wanted[key]) for key in stored)
    if isinstance(stored, list) and isinstance(wanted, list):
        return len(stored) == len(wanted) and all(map(_is_same, stored, wanted))
    if isinstance(stored, str) and isinstance(wanted, str) and stored != wanted:
        old, new = Path(stored), Path(wanted)
        return old.is_absolute() and old.name == new.name and not Path(file_of(stored)).exists()
    return stored == wanted


def _downsample(points: list[dict[str, float]]) -> Curve:
    """A learning curve as at most `_CURVE_POINTS` means over equal spans."""
    size = math.ceil(len(points) / _CURVE_POINTS) or 1
    spans = [points[start : start + size] for start in range(0, len(points), size)]
    return {
        name: [round(sum(point[name] for point in span) / len(span), 3) for span in spans]
        for name in ("steps", "episode_seconds", "speed_error", "push")
    }


def _evaluate(job: Job, folder: Path, threads: int) -> Score:
    """Run the push benchmark on the run, and save its full results in the run's folder."""
    entry = Entry(folder, job.name, method=job.variant)
    options: dict[str, Any] = {"num_threads": threads, "allow_imports": True, **(job.evaluation or {})}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # They are kept, and shown with the study's table.
        results = evaluate_push_recovery(entry, job.settings.env, **options)
    save_results(results, folder / "evaluation")
    summary, notes = results.summary["policies"][0], list(results.summary["warnings"])
    if changes := results.setup.off_protocol:
        notes.append(f"{job.variant} was scored off-protocol, with {format_settings(changes)}")
    j50 = estimate_dict(results.policies[0].j50)
    rate, trials, failures = summary["step_rate"], summary["trials"], early_failures(summary)
    return Score(j50=j50, warnings=notes, step_rate=rate, trials=trials, early_failures=failures)
