"""Mean J50 against the variable of a sweep."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ipgym.core.records import Array
from ipgym.evaluation.report.plot_style import add_legend, new_figure, report_style, save_figure, styled
from ipgym.evaluation.report.tables import early_failures
from ipgym.evaluation.results.results import MANY
from ipgym.evaluation.results.sweep import Sweep

_SOUND, _UNSTEADY = "", f"over {MANY:.0%} failed before the push"
_TOO_WEAK, _TOO_STRONG = "not found: fails at any push", "not found: higher than this"
_MARKS: dict[str, dict[str, Any]] = {
    _SOUND: {"marker": "o", "markersize": 4.5},
    _UNSTEADY: {"marker": "o", "markersize": 5.5, "markerfacecolor": "white"},
    _TOO_WEAK: {"marker": "x", "markersize": 6.5, "markeredgewidth": 1.6},
    _TOO_STRONG: {"marker": "^", "markersize": 6.5, "markerfacecolor": "white"},
}
_STAGGER = 0.012  # of the axis, between policies, so that their marks do not hide each other
_MOST_TICKS = 9


def write_plot(sweep: Sweep, folder: Path) -> None:
    with report_style():
        save_figure(against_variable(sweep), folder / "sweep")


def against_variable(sweep: Sweep) -> Figure:
    figure = new_figure(3.4)
    axes, values = figure.add_subplot(), np.array(list(sweep.points))
    policy_results = sweep[values[0]].policies
    used = set()
    for number, (_, style) in enumerate(styled(policy_results)):
        shift = (
            (number - (len(policy_results) - 1) / 2)
            * _STAGGER
            * np.ptp(values)
            * min(1, 4 / len(policy_results))
        )
        scores = [point["policies"][number] for point in sweep.summary["points"]]
        used |= _draw_policy(axes, values + shift, scores, style)
    axes.set(xlabel=sweep.summary["label"], ylabel="mean J50, N s (95%)")
    axes.set_ylim(0, max(1.05 * axes.get_ylim()[1], 1))
    if len(values) <= _MOST_TICKS and (np.diff(values) > np.ptp(values) / 12).all():
        axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.grid(axis="y", color="0.92")
    axes.set_title(textwrap.fill(sweep.caption, 75), size=9, color="firebrick")
    keys = [
        Line2D([], [], color="0.3", linestyle="", label=label, **mark)
        for label, mark in _MARKS.items()
        if label in used - {_SOUND}
    ]
    add_legend(figure, policy_results, keys)
    return figure


def _draw_policy(axes: Axes, places: Array, scores: list[dict[str, Any]], style: dict[str, Any]) -> set[str]:
    """The line joins only the figures that were found. Returns the marks that it used."""
    j50s = [score["j50"] for score in scores]
    axes.plot(places, [j50["value"] if j50["found"] else np.nan for j50 in j50s], **style)
    marks = [_mark(score) for score in scores]
    for place, j50, mark in zip(places, j50s, marks, strict=True):
        low = max(j50["low"] or 0, 0)
        height = low if j50["value"] is None else j50["value"]
        axes.vlines(place, low, j50["high"] or height, color=style["color"], linewidth=1.2)
        if j50["high"] is None:
            axes.vlines(place, height, 1.15 * height, color=style["color"], linewidth=1.2, linestyle=":")
        axes.plot(place, height, color=style["color"], clip_on=False, zorder=3, **_MARKS[mark])
    return set(marks)


def _mark(score: dict[str, Any]) -> str:
    if not score["j50"]["found"]:
        return _TOO_STRONG if score["j50"]["value"] is None else _TOO_WEAK
    return _UNSTEADY if early_failures(score) > MANY * score["trials"] else _SOUND
