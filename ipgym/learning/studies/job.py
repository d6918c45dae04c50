"""Carrying out one job of a study in a folder, from wherever it last stopped."""

import dataclasses
import warnings
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError
from ipgym.core.files import check_format, read_json, write_json
from ipgym.core.paths import file_of
from ipgym.core.versions import library_versions
from ipgym.envs.registration import REDUCED
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.push_recovery import evaluate_push_recovery
from ipgym.evaluation.report.tables import early_failures, in_words
from ipgym.evaluation.results.storage import save_results
from ipgym.learning import training
from ipgym.learning.checkpoints import read_checkpoint
from ipgym.learning.studies.study import FORMAT_VERSION, Job
from ipgym.policies.run_folder import DESCRIPTION, Run

OUTCOME = "outcome.json"
EVALUATION = "evaluation"

_CURVE_POINTS = 60


def carry_out(job: Job, folder: Path, threads: int) -> None:
    """The outcome is written last, and marks the job as finished."""
    # The code that the run names is the study file's own, which the user has chosen to run.
    session = training.Session(threads, probes_walking=job.settings.env not in REDUCED, allow_imports=True)
    if (folder / DESCRIPTION).exists():
        training.resume(folder, session=session)
    else:
        training.train(folder, job.settings, session)
    state = read_checkpoint(folder)
    outcome = {
        "format_version": FORMAT_VERSION,
        "versions": library_versions(),
        "job": job.as_data(),
        "walks_after": state["walks_after"],
        "curve": _thinned(state["curve"]),
        "score": None if job.evaluation is None else _score(job, folder, threads),
    }
    write_json(folder / OUTCOME, outcome, indent=None)


def read_outcome(job: Job, folder: Path) -> dict[str, Any] | None:
    """None while the job is still to do. A folder that holds another job is refused."""
    asked = job.as_data()
    if (folder / DESCRIPTION).exists():
        _require_same(folder, Run.load(folder).settings, asked["settings"])
    if not (path := folder / OUTCOME).exists():
        return None
    outcome = read_json(path)
    check_format(path, outcome, FORMAT_VERSION)
    if not {"job", "walks_after", "curve", "score"} <= outcome.keys() or "settings" not in outcome["job"]:
        raise InputError(f"{path} is damaged: delete it, and its run is evaluated again")
    _require_same(folder, outcome["job"]["settings"], asked["settings"])
    return outcome if outcome["job"].get("evaluation") == asked["evaluation"] else None


def _require_same(folder: Path, own: dict[str, Any], asked: dict[str, Any]) -> None:
    if changed := [name for name in asked if not _is_same(own.get(name), asked[name])]:
        raise InputError(
            f"{folder} holds a run with other {' and '.join(changed)} than the study now asks for: "
            "rename the variant, or choose another --out"
        )


def _is_same(own: Any, asked: Any) -> bool:
    """A file that has moved, with the study's folder, is the same file."""
    if isinstance(own, dict) and isinstance(asked, dict):
        return own.keys() == asked.keys() and all(_is_same(own[key], asked[key]) for key in own)
    if isinstance(own, list) and isinstance(asked, list):
        return len(own) == len(asked) and all(map(_is_same, own, asked))
    if own == asked or not (isinstance(own, str) and isinstance(asked, str)):
        return own == asked
    old, new = Path(own), Path(asked)
    return old.is_absolute() and old.name == new.name and not Path(file_of(own)).exists()


def _thinned(curve: list[dict[str, float]]) -> dict[str, list[float]]:
    """Each column, as means over equal spans."""
    size = -(-len(curve) // _CURVE_POINTS) or 1
    spans = [curve[start : start + size] for start in range(0, len(curve), size)]
    return {
        name: [round(sum(row[name] for row in span) / len(span), 3) for span in spans]
        for name in ("steps", "episode_seconds", "speed_error", "push")
    }


def _score(job: Job, folder: Path, threads: int) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # They are kept, and shown with the study's table.
        results = evaluate_push_recovery(
            Entry(folder, job.name, method=job.variant),
            job.settings.env,
            num_threads=threads,
            allow_imports=True,
            **job.evaluation or {},
        )
    save_results(results, folder / EVALUATION)
    summary, notes = results.summary["policies"][0], list(results.summary["warnings"])
    if departures := results.setup.departures:
        notes.append(f"{job.variant} was scored off-protocol, with {in_words(departures)}")
    return {
        "j50": dataclasses.asdict(results.policies[0].j50),
        "warnings": notes,
        "step_rate": summary["step_rate"],
        "trials": summary["trials"],
        "early_failures": early_failures(summary),
    }
