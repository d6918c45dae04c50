"""What an evaluation found. Every figure comes from the trials, so a merge agrees with its parts."""

import dataclasses
import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ipgym.core.errors import InputError
from ipgym.evaluation.protocols.setup import Setup
from ipgym.evaluation.protocols.trials import BEFORE_THE_PUSH, Outcome, Trial
from ipgym.evaluation.running.search import PRECISION
from ipgym.evaluation.statistics.estimates import Curves, Estimate, interquartile_mean, unpaired_difference

FORMAT_VERSION = 1

MANY = 0.05  # of the trials


@dataclasses.dataclass(frozen=True, eq=False)
class PolicyResult:
    """One policy's trials, and how it took part."""

    name: str
    trials: list[Trial] = dataclasses.field(repr=False)
    method: str | None = None
    source: str | None = None
    """What `load_policy` was given, if that was text."""
    normalize: str | bool | None = None
    env_options: dict[str, Any] = dataclasses.field(default_factory=dict)
    other_body: str | None = None
    """The body on which it was trained, if that is known to be another."""
    is_wrapped: bool = False
    control: str = "position"
    control_hz: float = 50
    seconds_per_action: float | None = None
    gait_likeness: dict[str, Any] | None = None
    """Its "value", and the fingerprint of the "database" that it was scored against."""
    traces: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)
    """One "recovery" and one "fall", seen from above."""

    @functools.cached_property
    def curves(self) -> Curves:
        return Curves(self.trials)

    @property
    def j50(self) -> Estimate:
        """The mean over the directions, in N s."""
        return self.curves.mean_j50()

    def count(self, *outcomes: Outcome) -> int:
        return sum(trial.outcome in outcomes for trial in self.trials)

    def mean(self, figure: str) -> float | None:
        """The mean of a figure over the trials that measured it."""
        values = [value for trial in self.trials if (value := getattr(trial, figure)) is not None]
        return float(np.mean(values)) if values else None


@dataclasses.dataclass(frozen=True, eq=False)
class Results:
    setup: Setup
    policies: list[PolicyResult]
    versions: dict[str, str | None]

    def __getitem__(self, name: str) -> PolicyResult:
        return {result.name: result for result in self.policies}[name]

    def __str__(self) -> str:
        from ipgym.evaluation.report.tables import as_text  # It imports this module.

        return as_text(self)

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `results.json`."""
        setup = self.setup
        return {
            "format_version": FORMAT_VERSION,
            "protocol": setup.protocol_name,
            "off_protocol": setup.departures,
            "settings": dataclasses.asdict(setup.protocol),
            "quick": setup.quick,
            "env": setup.env,
            "robot": setup.robot,
            "versions": self.versions,
            "policies": [_summarise(result, setup.mass) for result in self.policies],
            "differences": [
                {"policy": a.name, "less": b.name, "j50": dataclasses.asdict(a.curves.less(b.curves))}
                for a, b in itertools.combinations(self.policies, 2)
            ],
            "methods": [
                {
                    "name": name,
                    "policies": [m.name for m in members],
                    "j50": dataclasses.asdict(_score(members)),
                }
                for name, members in self._methods.items()
            ],
            "method_differences": self._method_differences(),
            "warnings": setup.warnings
            + _likeness_warnings(self.policies)
            + [warning for result in self.policies for warning in _warnings(result, setup)],
        }

    @property
    def _methods(self) -> dict[str, list[PolicyResult]]:
        methods: dict[str, list[PolicyResult]] = {}
        for result in self.policies:
            if result.method:
                methods.setdefault(result.method, []).append(result)
        return methods

    def _method_differences(self) -> list[dict[str, Any]]:
        """Each method less each later one, and less each policy that belongs to none."""
        methods = [(name, _score(members)) for name, members in self._methods.items()]
        loners = [(result.name, result.j50) for result in self.policies if not result.method]
        return [
            {"method": name, "less": other, "j50": dataclasses.asdict(unpaired_difference(ours, theirs))}
            for place, (name, ours) in enumerate(methods)
            for other, theirs in methods[place + 1 :] + loners
        ]


def _score(seeds: Sequence[PolicyResult]) -> Estimate:
    scores = [score for seed in seeds if (score := seed.j50.value) is not None]
    return interquartile_mean(scores) if len(scores) == len(seeds) else Estimate(None, None, None, False)


def merge(parts: Sequence[Results], labels: Sequence[str]) -> Results:
    """One table from several. `labels` name the parts, in errors and where two policies share a name."""
    first = parts[0].setup
    for part, label in zip(parts, labels, strict=True):
        if not first.is_comparable(part.setup):
            cause = (
                "follow different protocols" if first.kind == part.setup.kind else "are of different bodies"
            )
            raise InputError(
                f"{labels[0]} and {label} {cause}, so their scores cannot be compared: "
                f"{_describe(first)}, and {_describe(part.setup)}"
            )
    policy_results: list[tuple[PolicyResult, str]] = []
    for part, label in zip(parts, labels, strict=True):
        for result in part.policies:
            if not any(
                (result.name, result.trials) == (other.name, other.trials) for other, _ in policy_results
            ):
                policy_results.append((result, label))
    uses = Counter(result.name for result, _ in policy_results)
    policies = [
        e if uses[e.name] == 1 else dataclasses.replace(e, name=f"{e.name} ({label})")
        for e, label in policy_results
    ]
    versions = {
        name: ", ".join(dict.fromkeys(str(part.versions.get(name)) for part in parts))
        for name in parts[0].versions
    }
    return Results(
        dataclasses.replace(first, quick=any(part.setup.quick for part in parts)), policies, dict(versions)
    )


def _describe(setup: Setup) -> str:
    return f"{setup.protocol_name} on {setup.env} {setup.departures or ''}".strip()


def _summarise(result: PolicyResult, mass: float) -> dict[str, Any]:
    curves = result.curves
    j50s = {direction: curves.j50(direction) for direction in curves.directions}
    measured = {direction: j50.value for direction, j50 in j50s.items() if j50.value is not None}
    weakest = min(measured, key=measured.__getitem__, default=None)
    j50 = dataclasses.asdict(result.j50)
    kick = j50 | {key: j50[key] and j50[key] / mass for key in ("value", "low", "high")}
    described = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    means = ("step_rate", "speed_error", "cost_of_transport", "steps_to_recover", "time_to_recover")
    return {
        **{name: value for name, value in described.items() if name not in ("trials", "traces")},
        "j50": j50,
        "j50_speed": kick,
        "weakest": None if weakest is None else {"degrees": weakest, "j50": measured[weakest]},
        **{figure: result.mean(figure) for figure in means},
        "trials": len(result.trials),
        "failed_before_push": result.count(*BEFORE_THE_PUSH),
        "policy_errors": result.count(Outcome.POLICY_ERROR),
        "diverged": result.count(Outcome.DIVERGED),
        "directions": [
            {
                "degrees": degrees,
                "j50": dataclasses.asdict(j50),
                "j95": dataclasses.asdict(curves.j95(degrees)),
            }
            for degrees, j50 in j50s.items()
        ],
    }


def _likeness_warnings(policy_results: Sequence[PolicyResult]) -> list[str]:
    databases = {result.gait_likeness["database"] for result in policy_results if result.gait_likeness}
    return ["the gait likenesses are to different databases, so they cannot be compared"] * (
        len(databases) > 1
    )


def _warnings(result: PolicyResult, setup: Setup) -> list[str]:
    total, warnings = len(result.trials), []
    if result.other_body:
        warnings.append(f"{result.name} was trained on another body, of {result.other_body}")
    pushed = [trial for trial in result.trials if trial.outcome not in BEFORE_THE_PUSH]
    unphased = sum(trial.gait_phase is None for trial in pushed)
    if setup.protocol.phase is not None and unphased > MANY * total:
        warnings.append(f"{result.name} was not stepping in {unphased} trials, so their push had no phase")
    if result.count(*BEFORE_THE_PUSH) > MANY * total:
        warnings.append(
            f"{result.name} failed {result.count(*BEFORE_THE_PUSH)} of {total} trials before the push "
            f"({result.count(Outcome.FELL_BEFORE)} fell, {result.count(Outcome.OFF_SPEED_BEFORE)} missed "
            "the commanded velocity), so its score is not just about pushes"
        )
    if errors := [trial.error for trial in result.trials if trial.outcome is Outcome.POLICY_ERROR]:
        warnings.append(
            f"{result.name} gave no usable action in {len(errors)} of {total} trials: {errors[0]}"
        )
    if diverged := result.count(Outcome.DIVERGED):
        warnings.append(f"the simulation diverged in {diverged} of {total} trials of {result.name}")
    if not setup.quick and (reach := result.j50.reach or 0) > PRECISION:
        warnings.append(
            f"the interval of {result.name} is still ±{reach:.1%} after {total} trials: "
            "its recovery stays near 50% over a wide range of impulses"
        )
    return warnings
