"""The plot of a sweep: mean J50 against the swept variable."""

import textwrap
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ipgym.core.records import Array
from ipgym.evaluation.report import plot_style
from ipgym.evaluation.report.plot_style import Style
from ipgym.evaluation.results.results import magnitude_unit
from ipgym.evaluation.results.summary import PolicyScore, early_failures
from ipgym.evaluation.results.sweep import Sweep
from ipgym.evaluation.trials import EARLY_FAILURE_LIMIT

_NORMAL, _FAILS_EARLY = "", f"over {EARLY_FAILURE_LIMIT:.0%} failed before the push"
_BELOW_RANGE, _ABOVE_RANGE = "not found: fails at any push", "not found: higher than this"
_MARKERS: dict[str, Style] = {
    _NORMAL: {"marker": "o", "markersize": 4.5},
    _FAILS_EARLY: {"marker": "o", "markersize": 5.5, "markerfacecolor": "white"},
    _BELOW_RANGE: {"marker": "x", "markersize": 6.5, "markeredgewidth": 1.6},
    _ABOVE_RANGE: {"marker": "^", "markersize": 6.5, "markerfacecolor": "white"},
}
"""The marker for each status of a score. A status is its label in the legend."""
_DODGE = 0.012  # The offset between policies, as a fraction of the x axis, so that no marker hides another.
_MAX_TICKS = 9


def write_plot(sweep: Sweep, folder: Path) -> None:
    """Write `sweep.pdf` and `sweep.png`."""
    with plot_style.report_style():
        plot_style.save_figure(j50_vs_variable(sweep), folder / "sweep")


def j50_vs_variable(sweep: Sweep) -> Figure:
    """A line for each policy, with 95% intervals, and special markers on the scores that need care."""
    figure = plot_style.new_figure(3.4)
    axes, values = figure.add_subplot(), np.array(list(sweep.points))
    policies, points = sweep[values[0]].policies, sweep.summary["points"]
    for index, (_, style) in enumerate(plot_style.with_styles(policies)):
        offset = (index - (len(policies) - 1) / 2) * _DODGE * np.ptp(values) * min(1, 4 / len(policies))
        _draw_policy(axes, values + offset, [point["policies"][index] for point in points], style)
    axes.set(xlabel=sweep.summary["label"], ylabel=f"mean J50, {magnitude_unit(sweep[values[0]])} (95%)")
    axes.set_ylim(0, max(1.05 * axes.get_ylim()[1], 1))
    if len(values) <= _MAX_TICKS and (np.diff(values) > np.ptp(values) / 12).all():
        axes.set_xticks(values, [f"{value:g}" for value in values])
    axes.grid(axis="y", color="0.92")
    axes.set_title(textwrap.fill(sweep.caption, 75), size=9, color="firebrick")
    special = {_status(score) for point in points for score in point["policies"]} - {_NORMAL}
    markers = [Line2D([], [], color="0.3", ls="", label=s, **_MARKERS[s]) for s in _MARKERS if s in special]
    plot_style.add_legend(figure, policies, markers)
    return figure


def _draw_policy(axes: Axes, xs: Array, scores: list[PolicyScore], style: Style) -> None:
    """Draw one policy's scores. The line joins only those that were found, and an open interval is dotted."""
    ys = [score["j50"]["value"] if score["j50"]["found"] else None for score in scores]
    axes.plot(xs, np.array(ys, float), **style)  # None becomes NaN, which breaks the line.
    for x, score in zip(xs, scores, strict=True):
        j50, colour = score["j50"], style["color"]
        low = max(j50["low"] or 0, 0)
        y = low if j50["value"] is None else j50["value"]
        axes.vlines(x, low, j50["high"] or y, color=colour, linewidth=1.2)
        if j50["high"] is None:
            axes.vlines(x, y, 1.15 * y, color=colour, linewidth=1.2, linestyle=":")
        axes.plot(x, y, color=colour, clip_on=False, zorder=3, **_MARKERS[_status(score)])


def _status(score: PolicyScore) -> str:
    if not score["j50"]["found"]:
        return _ABOVE_RANGE if score["j50"]["value"] is None else _BELOW_RANGE
    return _FAILS_EARLY if early_failures(score) > EARLY_FAILURE_LIMIT * score["trials"] else _NORMAL
