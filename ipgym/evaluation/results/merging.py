"""Merging the results of several evaluations into one."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

from ipgym.core.errors import InputError
from ipgym.evaluation.results.results import PolicyResult, Results
from ipgym.evaluation.setup import Setup


def merge(parts: Sequence[Results], labels: Sequence[str]) -> Results:
    """Combine comparable results. A policy with the same name and trials in several parts appears once.

    `labels` has a name for each part, for errors and to tell apart different policies that share a name.
    """
    setup = parts[0].setup
    labelled: list[tuple[PolicyResult, str]] = []
    for part, label in zip(parts, labels, strict=True):
        _require_comparable(setup, part.setup, f"{labels[0]} and {label}")
        for result in part.policies:
            if not any((result.name, result.trials) == (other.name, other.trials) for other, _ in labelled):
                labelled.append((result, label))
    counts = Counter(result.name for result, _ in labelled)
    policies = [
        dataclasses.replace(result, name=f"{result.name} ({label})") if counts[result.name] > 1 else result
        for result, label in labelled
    ]
    versions: dict[str, str | None] = {
        library: ", ".join(dict.fromkeys(str(p.versions[library]) for p in parts if library in p.versions))
        for part in parts
        for library in part.versions
    }
    is_quick = any(part.setup.quick for part in parts)
    return Results(dataclasses.replace(setup, quick=is_quick), policies, versions, parts[0].outline)


def _require_comparable(first: Setup, second: Setup, names: str) -> None:
    if first.is_comparable(second):
        return
    cause = "follow different protocols" if first.kind == second.kind else "are of different bodies"
    if first.identity and second.identity and first.identity.digest != second.identity.digest:
        cause = "are of robots with different physics"
        if (ours := first.robot.get("timestep")) != (theirs := second.robot.get("timestep")):
            cause += f" (their physics steps are {ours} and {theirs} s)"
    setups = (
        s.label or f"{s.protocol_name} on {s.env} {s.off_protocol or ''}".strip() for s in (first, second)
    )
    raise InputError(f"{names} {cause}, so their scores cannot be compared: {', and '.join(setups)}")
