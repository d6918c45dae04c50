"""What a study found: its tables, and its learning curves."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ipgym.core.files import write_text
from ipgym.core.records import Array
from ipgym.envs.registration import REDUCED
from ipgym.evaluation.report.plot_style import COLOURS, new_figure, report_style, save_figure, short
from ipgym.evaluation.report.tables import Table, escape_markdown, interval
from ipgym.evaluation.statistics.estimates import Estimate, interquartile_mean, unpaired_difference
from ipgym.learning.studies.job import read_outcome
from ipgym.learning.studies.study import Job

Outcomes = dict[str, list[dict[str, Any]]]
"""For each variant, those of its finished runs."""

SUMMARY = "summary.md"
_CURVES = {"push": "largest push, N s", "episode_seconds": "episode, s", "speed_error": "speed error, m/s"}


def finished(jobs: Sequence[Job], out: Path) -> Outcomes:
    outcomes: Outcomes = {}
    for job in jobs:
        if outcome := read_outcome(job, out / job.name):
            outcomes.setdefault(job.variant, []).append(outcome)
    return outcomes


def tables(outcomes: Outcomes) -> list[Table]:
    columns = {"walks after, M steps": _walking, "last push, N s": _last_push}
    scores = {name: _j50(runs) for name, runs in outcomes.items() if runs[0]["score"]}
    if scores:
        columns |= {"J50, N s (95%)": lambda runs: _in_words(_j50(runs)), "each seed": _each_j50}
        columns |= {"step rate, Hz": _step_rate, "early failures": _early_failures}
    rows = [[name, str(len(runs)), *(f(runs) for f in columns.values())] for name, runs in outcomes.items()]
    differences = [
        [later, earlier, _in_words(unpaired_difference(scores[later], scores[earlier]), "+")]
        for earlier, later in itertools.combinations(scores, 2)
    ]
    made = [
        Table("study", ["variant", "seeds", *columns], rows),
        Table("study differences", ["variant", "less", "J50, N s (95%)"], differences),
    ]
    return [table for table in made if table.rows]


def warnings_of(outcomes: Outcomes) -> list[str]:
    scores = (run["score"] for runs in outcomes.values() for run in runs if run["score"])
    return list(dict.fromkeys(warning for score in scores for warning in score["warnings"]))


def write_summary(outcomes: Outcomes, out: Path) -> None:
    with report_style():
        save_figure(draw_curves(outcomes), out / "curves")
    notes = [f"- {escape_markdown(warning)}" for warning in warnings_of(outcomes)]
    parts = [*(table.markdown() for table in tables(outcomes)), *notes, "![Learning curves](curves.png)"]
    write_text(out / SUMMARY, "\n\n".join(parts) + "\n")


def draw_curves(outcomes: Outcomes) -> Figure:
    """The median over the seeds, in a band from the least to the most."""
    is_pushed = any(any(run["curve"]["push"]) for runs in outcomes.values() for run in runs)
    names = [name for name in _CURVES if is_pushed or name != "push"]
    figure = new_figure(1.9 * len(names) + 0.6)
    panels = figure.subplots(len(names), sharex=True)
    styles = itertools.cycle(itertools.product(("-", "--", ":"), COLOURS))
    for runs, (dashes, colour) in zip(outcomes.values(), styles, strict=False):
        for panel, name in zip(panels, names, strict=True):
            steps, least, median, most = _band([run["curve"] for run in runs], name)
            panel.plot(steps / 1e6, median, color=colour, linestyle=dashes)
            panel.fill_between(steps / 1e6, least, most, color=colour, alpha=0.15, linewidth=0)
    for panel, name in zip(panels, names, strict=True):
        panel.set(ylabel=_CURVES[name], ylim=(0, None))
    panels[-1].set_xlabel("steps, millions")
    figure.legend(
        panels[0].lines, [short(name, 24) for name in outcomes], loc="outside upper center", ncols=3
    )
    return figure


def _band(curves: list[dict[str, list[float]]], name: str) -> Array:
    """Four rows: the steps, and the least, median and most of a column at each."""
    curves = [curve for curve in curves if curve["steps"]]
    if not curves:
        return np.empty((4, 0))
    steps = max((curve["steps"] for curve in curves), key=len)
    values = [np.interp(steps, curve["steps"], curve[name]) for curve in curves]
    return np.vstack([steps, np.quantile(values, [0, 0.5, 1], axis=0)])


def _j50(runs: list[dict[str, Any]]) -> Estimate:
    values = [run["score"]["j50"]["value"] for run in runs]
    return Estimate(None, None, None, False) if None in values else interquartile_mean(values)


def _in_words(estimate: Estimate, sign: str = "") -> str:
    return interval(dataclasses.asdict(estimate), sign)


def _each_j50(runs: list[dict[str, Any]]) -> str:
    values = (run["score"]["j50"]["value"] for run in runs)
    return ", ".join("-" if value is None else f"{value:.0f}" for value in values)


def _walking(runs: list[dict[str, Any]]) -> str:
    """The median, and the range."""
    if runs[0]["job"]["settings"]["env"] in REDUCED:  # They are not probed.
        return "-"
    steps = [math.inf if run["walks_after"] is None else run["walks_after"] / 1e6 for run in runs]
    median, least, most = (
        "never" if s == math.inf else f"{s:.2f}" for s in (np.median(steps), min(steps), max(steps))
    )
    return median if least == most else f"{median} ({least} to {most})"


def _last_push(runs: list[dict[str, Any]]) -> str:
    """The mean over the last tenth of training."""
    tails = [pushes[-max(len(pushes) // 10, 1) :] for run in runs if (pushes := run["curve"]["push"])]
    return f"{np.mean([np.mean(tail) for tail in tails]):.0f}" if tails else "-"


def _step_rate(runs: list[dict[str, Any]]) -> str:
    rates = [rate for run in runs if (rate := run["score"]["step_rate"]) is not None]
    return f"{np.mean(rates):.2f}" if rates else "-"


def _early_failures(runs: list[dict[str, Any]]) -> str:
    failed, trials = (sum(run["score"][name] for run in runs) for name in ("early_failures", "trials"))
    return f"{failed} of {trials}"
