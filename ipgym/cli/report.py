"""`ipgym report`"""

import dataclasses
import fnmatch
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tyro.conf import Positional

from ipgym.core.errors import InputError


def main(folders: Positional[list[Path]], out: Path = Path("merged"), methods: tuple[str, ...] = ()) -> None:
    """Merge earlier results into one table and report, without running any trial.

    Args:
        folders: Folders that `ipgym evaluate` wrote, on one body and under one protocol.
        out: The folder for the merged results.
        methods: NAME=PATTERN groups policies as the seeds of one method, as in 'ppo=runs/ppo-*'.
    """
    from ipgym.evaluation.report.page import write_report
    from ipgym.evaluation.results.merging import merge
    from ipgym.evaluation.results.storage import RESULTS, load_results, save_results

    if not folders:
        raise InputError("give at least one folder that `ipgym evaluate` wrote")
    results = merge([load_results(folder) for folder in folders], [str(folder) for folder in folders])
    method = method_of([result.name for result in results.policies], methods)
    policies = [dataclasses.replace(e, method=method.get(e.name, e.method)) for e in results.policies]
    results = dataclasses.replace(results, policies=policies)
    earlier = load_results(out).policies if (out / RESULTS).exists() else []
    if lost := [old.name for old in earlier if all(old.trials != new.trials for new in policies)]:
        raise InputError(
            f"{out} holds trials of {', '.join(lost)} that would be lost: "
            "merge that folder too, or choose another --out"
        )
    save_results(results, out)
    write_report(results, out)
    show(results, out)


def method_of(names: Sequence[str], methods: Sequence[str]) -> dict[str, str]:
    """The method of each name that matches one of the NAME=PATTERN options."""
    grouped: dict[str, str] = {}
    for option in methods:
        method, _, pattern = option.partition("=")
        members = [name for name in names if name == pattern or fnmatch.fnmatchcase(name, pattern)]
        if not method or not members:
            raise InputError(
                f"--methods {option!r} must be NAME=PATTERN, matching some of: {', '.join(names)}"
            )
        grouped |= dict.fromkeys(members, method)
    return grouped


def show(results: Any, folder: Path) -> None:
    print(f"\n{results}\n\nThe report is {folder / 'report.html'}")
