"""The results of a push evaluation.

Every statistic is computed from the trials on demand, so loaded or merged results agree with the originals.
"""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from ipgym.evaluation.results.headline import caption, headline_tables
from ipgym.evaluation.results.summary import EstimateDict, GaitLikeness, PolicySummary, Summary, Trace
from ipgym.evaluation.setup import Setup
from ipgym.evaluation.statistics import estimates
from ipgym.evaluation.statistics.estimates import PRECISION, Curves, Estimate, unpaired_difference
from ipgym.evaluation.trials import BEFORE_THE_PUSH, EARLY_FAILURE_LIMIT, Outcome, Trial

FORMAT_VERSION = 1

_AVERAGED = ("step_rate", "speed_error", "cost_of_transport", "steps_to_recover", "time_to_recover")


@dataclasses.dataclass(frozen=True, eq=False)
class PolicyResult:
    """One policy's trials in a push evaluation, and the env options that it ran with.

    Attributes:
        name: The policy's name in tables and figures.
        trials: Every trial that was run.
        method: The method of which this policy is one training seed, if any.
        source: The name or path that `load_policy` was given. None for an object or a function.
        normalize: The path of the `VecNormalize` file that was given, or False if that was turned off.
        env_options: The env options that it ran with, such as its observations, as plain data.
        other_body: A description of the robot that it was trained on, if that is known to be another one.
        is_wrapped: Whether it ran behind the user's Gymnasium wrappers.
        control: Its action mode, as in the env option.
        control_hz: Its control rate, in Hz.
        seconds_per_action: Its mean inference time for one env's action, in s.
        gait_likeness: How human-like its gait is, if the evaluation was given `people`.
        traces: The paths of one "recovery" and one "fall", if a report was written.

    Example:
        >>> coros = ipgym.evaluate_push_recovery("coros", quick=True)["coros"]
        >>> coros.j50.low < coros.j50.value < coros.j50.high
        True
    """

    name: str
    trials: list[Trial] = dataclasses.field(repr=False)
    method: str | None = None
    source: str | None = None
    normalize: str | bool | None = None
    env_options: dict[str, Any] = dataclasses.field(default_factory=dict)
    other_body: str | None = None
    is_wrapped: bool = False
    control: str = "position"
    control_hz: float = 50
    seconds_per_action: float | None = None
    gait_likeness: GaitLikeness | None = None
    traces: dict[str, Trace] = dataclasses.field(default_factory=dict, repr=False)

    @functools.cached_property
    def curves(self) -> Curves:
        """The recovery rate against the impulse in each direction, from which J50 and J95 are read."""
        return Curves(self.trials)

    @property
    def j50(self) -> Estimate:
        """The impulse from which it recovers half the time, averaged over the directions, in N s."""
        return self.curves.mean_j50()

    def count(self, *outcomes: Outcome) -> int:
        """Count the trials by how they ended.

        Args:
            outcomes: The outcomes to count.

        Returns:
            The number of trials that had any of them.
        """
        return sum(trial.outcome in outcomes for trial in self.trials)

    def mean(self, figure: str) -> float | None:
        """Average one metric over the trials that measured it.

        Args:
            figure: The name of a numeric attribute of `Trial`, such as "cost_of_transport".

        Returns:
            The mean, in that attribute's unit, or None if no trial lasted long enough to measure it.
        """
        values = [value for trial in self.trials if (value := getattr(trial, figure)) is not None]
        return float(np.mean(values)) if values else None


METADATA_FIELDS = [f.name for f in dataclasses.fields(PolicyResult) if f.name not in ("trials", "traces")]
"""The fields of a `PolicyResult` that are stored in `results.json`. The other two have files of their own."""


@dataclasses.dataclass(frozen=True, eq=False)
class Results:
    """What `evaluate_push_recovery` returns. Print it for the tables, or index it by a policy's name.

    Attributes:
        setup: What all the policies shared: the env, the robot, its conditions and the protocol.
        policies: Each policy's result, in the order given.
        versions: The version of ipgym and of each library that can affect a trial.

    Example:
        >>> results = ipgym.evaluate_push_recovery(["coros", "simbicon"], quick=True)
        >>> results["simbicon"].j50.value > results["coros"].j50.value
        True
        >>> results.summary["protocol"]
        'push-v1'
    """

    setup: Setup
    policies: list[PolicyResult]
    versions: dict[str, str | None]

    def __getitem__(self, name: str) -> PolicyResult:
        """The result of the policy with this name."""
        return {result.name: result for result in self.policies}[name]

    def __str__(self) -> str:
        """The caption, the main tables and the warnings, as plain text."""
        tables = (table.text() for table in headline_tables(self.summary, magnitude_unit(self)))
        warnings = (f"WARNING: {warning}" for warning in self.summary["warnings"])
        return "\n\n".join([caption(self.summary), *tables, *warnings])

    @functools.cached_property
    def summary(self) -> Summary:
        """All the statistics as plain dicts and lists: the content of `results.json`."""
        setup, names = self.setup, [result.method for result in self.policies if result.method]
        methods = {name: [result for result in self.policies if result.method == name] for name in names}
        method_j50s = [(name, _method_j50(seeds)) for name, seeds in methods.items()]
        ungrouped_j50s = [(result.name, result.j50) for result in self.policies if not result.method]
        return {
            "format_version": FORMAT_VERSION,
            "protocol": setup.protocol_name,
            "off_protocol": setup.off_protocol,
            "settings": dataclasses.asdict(setup.protocol),
            "quick": setup.quick,
            "env": setup.env,
            "robot": setup.robot,
            "versions": self.versions,
            "policies": [_summarise(result, setup.mass) for result in self.policies],
            "differences": [
                {"policy": a.name, "less": b.name, "j50": estimate_dict(a.curves.minus(b.curves))}
                for a, b in itertools.combinations(self.policies, 2)
            ],
            "methods": [
                {"name": name, "policies": [seed.name for seed in methods[name]], "j50": estimate_dict(j50)}
                for name, j50 in method_j50s
            ],
            "method_differences": [
                {"method": name, "less": other, "j50": estimate_dict(unpaired_difference(j50, other_j50))}
                for index, (name, j50) in enumerate(method_j50s)
                for other, other_j50 in method_j50s[index + 1 :] + ungrouped_j50s
            ],
            "warnings": list(_warnings(self.policies, setup)),
        }


def magnitude_unit(results: Results) -> str:
    """The unit of the disturbance's magnitude, and so of J50. Every table and figure takes it from here."""
    return results.setup.protocol.make_disturbance().unit


def estimate_dict(estimate: Estimate) -> EstimateDict:
    """An estimate in the form in which it is stored and formatted."""
    return cast(EstimateDict, dataclasses.asdict(estimate))


def _method_j50(seeds: Sequence[PolicyResult]) -> Estimate:
    """The interquartile mean of J50 over a method's training seeds. It is found only if each seed has one."""
    scores = [score for seed in seeds if (score := seed.j50.value) is not None]
    if len(scores) < len(seeds):
        return Estimate(None, None, None, found=False)
    return estimates.interquartile_mean(scores)


def _summarise(result: PolicyResult, mass: float) -> PolicySummary:
    """One policy's statistics. `mass` is the robot's, in kg."""
    curves, mean_j50 = result.curves, dataclasses.asdict(result.j50)
    j50s = {degrees: curves.j50(degrees) for degrees in curves.directions}
    measured = {degrees: j50.value for degrees, j50 in j50s.items() if j50.value is not None}
    weakest = min(measured, key=measured.__getitem__, default=None)
    per_mass = {key: mean_j50[key] and mean_j50[key] / mass for key in ("value", "low", "high")}
    summary = {
        **{name: getattr(result, name) for name in METADATA_FIELDS},
        "j50": mean_j50,
        "j50_speed": mean_j50 | per_mass,
        "weakest": None if weakest is None else {"degrees": weakest, "j50": measured[weakest]},
        **{metric: result.mean(metric) for metric in _AVERAGED},
        "trials": len(result.trials),
        "failed_before_push": result.count(*BEFORE_THE_PUSH),
        "policy_errors": result.count(Outcome.POLICY_ERROR),
        "diverged": result.count(Outcome.DIVERGED),
        "directions": [
            {"degrees": degrees, "j50": estimate_dict(j50), "j95": estimate_dict(curves.j95(degrees))}
            for degrees, j50 in j50s.items()
        ],
    }
    return cast(PolicySummary, summary)


def _warnings(policies: Sequence[PolicyResult], setup: Setup) -> Iterator[str]:
    """The reasons to distrust the scores: first those of the whole evaluation, then each policy's."""
    yield from setup.warnings
    if len({result.gait_likeness["database"] for result in policies if result.gait_likeness}) > 1:
        yield "the gait likenesses are to different databases, so they cannot be compared"
    for result in policies:
        yield from _policy_warnings(result, setup)


def _policy_warnings(result: PolicyResult, setup: Setup) -> Iterator[str]:
    name, total = result.name, len(result.trials)
    if result.other_body:
        yield f"{name} was trained on another body, of {result.other_body}"
    not_stepping = sum(t.gait_phase is None for t in result.trials if t.outcome not in BEFORE_THE_PUSH)
    if setup.protocol.phase is not None and not_stepping > EARLY_FAILURE_LIMIT * total:
        yield f"{name} was not stepping in {not_stepping} trials, so their push had no phase"
    if (failed_early := result.count(*BEFORE_THE_PUSH)) > EARLY_FAILURE_LIMIT * total:
        fell, off_speed = result.count(Outcome.FELL_BEFORE), result.count(Outcome.OFF_SPEED_BEFORE)
        yield (
            f"{name} failed {failed_early} of {total} trials before the push ({fell} fell, "
            f"{off_speed} missed the commanded velocity), so its score is not just about pushes"
        )
    if errors := [trial.error for trial in result.trials if trial.outcome is Outcome.POLICY_ERROR]:
        yield f"{name} gave no usable action in {len(errors)} of {total} trials: {errors[0]}"
    if diverged := result.count(Outcome.DIVERGED):
        yield f"the simulation diverged in {diverged} of {total} trials of {name}"
    if not setup.quick and (half_width := result.j50.relative_half_width or 0) > PRECISION:
        yield (
            f"the interval of {name} is still ±{half_width:.1%} after {total} trials: "
            "its recovery stays near 50% over a wide range of impulses"
        )
