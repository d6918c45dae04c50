"""A results folder: `results.json`, `trials.csv` and `traces.json`."""

import csv
import dataclasses
import io
import math
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError
from ipgym.core.files import (
    check_format,
    escape_csv_cell,
    make_folder,
    read_json,
    read_text,
    unescape_csv_cell,
    write_json,
    write_text,
)
from ipgym.evaluation.protocols.push import PushProtocol
from ipgym.evaluation.protocols.setup import Setup
from ipgym.evaluation.protocols.trials import Outcome, Trial
from ipgym.evaluation.results.results import FORMAT_VERSION, PolicyResult, Results

RESULTS, TRIALS, TRACES = "results.json", "trials.csv", "traces.json"
SWEEP = "sweep.json"

_FIELDS = [field.name for field in dataclasses.fields(Trial)]
_CONDITIONS = ("robot", "terrain", "randomize")
_ALWAYS_MEASURED = ("direction", "impulse", "push_time", "end_time")


def save_results(results: Results, folder: Path) -> None:
    make_folder(folder)
    text = io.StringIO()
    writer = csv.DictWriter(text, ["trial", "policy", "recovered", *_FIELDS], lineterminator="\n")
    writer.writeheader()
    for number, (result, trial) in enumerate(numbered_trials(results)):
        row = {
            "trial": number,
            "policy": escape_csv_cell(result.name),
            "recovered": int(trial.recovered),
        }
        writer.writerow(row | trial_to_row(trial) | {"error": escape_csv_cell(trial.error)})
    write_text(folder / TRIALS, text.getvalue())
    traces = {result.name: result.traces for result in results.policies}
    write_json(folder / TRACES, {"format_version": FORMAT_VERSION, "traces": traces}, indent=None)
    write_json(folder / RESULTS, results.summary)


def load_results(folder: Path) -> Results:
    folder = folder.parent if folder.name == RESULTS else folder
    path = folder / RESULTS
    if not path.is_file() and (folder / SWEEP).is_file():
        raise InputError(f"{folder} holds a sweep: give the folder of one of its values, which is inside it")
    if not path.is_file():
        raise InputError(f"{folder} holds no {RESULTS}: give a folder that `ipgym evaluate` wrote")
    content = read_json(path)
    check_format(path, content, FORMAT_VERSION)
    trials = _read_trials(folder / TRIALS)
    try:
        traces = read_json(folder / TRACES)["traces"] if (folder / TRACES).exists() else {}
        protocol = PushProtocol(**content["settings"])
        conditions = {
            name: {**value} for name, value in content["off_protocol"].items() if name in _CONDITIONS
        }
        setup = Setup(content["env"], protocol, dict(content["robot"]), conditions, content["quick"])
        policies = [_entrant(policy, trials, traces, folder) for policy in content["policies"]]
        results = Results(setup, policies, dict(content["versions"]))
        str(results)  # Working out the tables uses every figure, so a spoilt one shows here.
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"the results in {folder} are damaged: {type(error).__name__}: {error}") from None
    return results


def numbered_trials(results: Results) -> list[tuple[PolicyResult, Trial]]:
    """Every trial, at the index that is its number in `trials.csv`."""
    return [(result, trial) for result in results.policies for trial in result.trials]


def trial_to_row(trial: Trial) -> dict[str, Any]:
    return vars(trial) | {"outcome": trial.outcome.name.lower()}


def trial_from_row(row: dict[str, Any]) -> Trial:
    """Raises KeyError or ValueError for a row that `trial_to_row` did not make."""
    figures: dict[str, Any] = {}
    for name in _FIELDS:
        if name not in ("seed", "outcome", "error"):
            figures[name] = (
                None if row[name] in ("", None) and name not in _ALWAYS_MEASURED else float(row[name])
            )
            if not math.isfinite(figures[name] or 0):
                raise ValueError(f"{name} is not finite")
    outcome = Outcome[row["outcome"].upper()]
    return Trial(
        seed=int(row["seed"]), outcome=outcome, error=unescape_csv_cell(row["error"] or ""), **figures
    )


def _entrant(
    policy: dict[str, Any], trials: dict[str, list[Trial]], traces: dict[str, Any], folder: Path
) -> PolicyResult:
    name, policy = policy["name"], {"gait_likeness": None} | policy
    own = sorted(trials.get(name, []), key=lambda trial: trial.plan)
    if len(own) != policy["trials"]:
        raise InputError(
            f"{folder / TRIALS} holds {len(own)} trials of {name}, and should hold {policy['trials']}"
        )
    described = {
        f.name: policy[f.name] for f in dataclasses.fields(PolicyResult) if f.name not in ("trials", "traces")
    }
    return PolicyResult(trials=own, traces=traces.get(name, {}), **described)


def _read_trials(path: Path) -> dict[str, list[Trial]]:
    trials: dict[str, list[Trial]] = {}
    reader = csv.DictReader(io.StringIO(read_text(path).lstrip("\n")))
    try:
        for row in reader:
            if any(row.values()):
                trials.setdefault(unescape_csv_cell(row["policy"]), []).append(trial_from_row(row))
    except (AttributeError, KeyError, TypeError, ValueError, csv.Error) as error:
        raise InputError(
            f"{path}, line {reader.line_num}, is not as `ipgym evaluate` wrote it "
            f"({type(error).__name__}: {error}). If a spreadsheet saved the file, go back to the original"
        ) from None
    return trials
