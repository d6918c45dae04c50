"""The files that `ipgym navigate` writes for a run."""

import collections
import csv
from pathlib import Path
from typing import Any

from ipgym.core.files import atomic_path, make_folder, write_json
from ipgym.navigation.checker import check
from ipgym.navigation.crowd import Run
from ipgym.navigation.pictures import write_picture

FORMAT_VERSION = 1


def summarise(run: Run) -> dict[str, Any]:
    """The content of summary.json: the outcomes, the checker's findings, and the search's effort."""
    failures = collections.defaultdict(list)
    for number, outcome in enumerate(run.outcomes):
        if outcome != "arrived":
            failures[outcome].append(number)
    findings, plans = check(run)._asdict(), max(run.plans, 1)
    return {
        "format_version": FORMAT_VERSION,
        "scene": run.scene.name,
        "walkers": len(run.outcomes),
        "arrived": run.outcomes.count("arrived"),
        "not_arrived": dict(failures),
        "duration": run.duration,
        "steps": findings.pop("steps"),
        "checker": findings,
        "plans": run.plans,
        "nodes_generated_per_plan": run.generated / plans,
        "nodes_expanded_per_plan": run.expanded / plans,
        "cpu_seconds": run.seconds,
    }


def save_run(folder: Path, run: Run, seed: int) -> dict[str, Any]:
    """Write steps.csv, body.csv, summary.json and paths.png in a folder, and return the summary."""
    make_folder(folder)
    for name, table in (("steps.csv", run.steps), ("body.csv", run.body)):
        with atomic_path(folder / name) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(table.dtype.names or ())
            for row in table:
                writer.writerow(round(cell, 9) if isinstance(cell, float) else cell for cell in row.item())
    summary = summarise(run) | {"seed": seed}
    write_json(folder / "summary.json", summary)
    write_picture(folder / "paths.png", run)
    return summary
