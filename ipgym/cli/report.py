"""`ipgym report`: one report from the results of earlier evaluations."""

import dataclasses
from pathlib import Path

from tyro.conf import Positional

from ipgym.core.errors import InputError


def main(folders: Positional[list[Path]], out: Path = Path("merged"), methods: tuple[str, ...] = ()) -> None:
    """Merge earlier results into one table and report, without running any trial.

    Args:
        folders: Folders that `ipgym evaluate` wrote, all on the same robot and protocol.
        out: The folder for the merged results.
        methods: NAME=PATTERN groups policies as the training seeds of one method, as in 'ppo=runs/ppo-*'.
    """
    from ipgym.cli.entries import match_methods
    from ipgym.evaluation.report.page import write_report
    from ipgym.evaluation.results.merging import merge
    from ipgym.evaluation.results.storage import RESULTS, load_results, save_results

    if not folders:
        raise InputError("give at least one folder that `ipgym evaluate` wrote")
    results = merge([load_results(folder) for folder in folders], [str(folder) for folder in folders])
    method_of = match_methods([result.name for result in results.policies], methods)
    policies = [dataclasses.replace(p, method=method_of.get(p.name, p.method)) for p in results.policies]
    results = dataclasses.replace(results, policies=policies)
    earlier = load_results(out).policies if (out / RESULTS).exists() else []
    if lost := [old.name for old in earlier if all(old.trials != new.trials for new in policies)]:
        raise InputError(
            f"{out} holds trials of {', '.join(lost)} that would be lost: "
            "merge that folder too, or choose another --out"
        )
    save_results(results, out)
    write_report(results, out)
    print(f"\n{results}\n\nThe report is {out / 'report.html'}")
