"""Plots of the trials: the recovery rate, the effort of recovering, and the gait before the push."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.optimize import isotonic_regression

from ipgym.bodies.builtin import KINDS, builtin_robot
from ipgym.core.records import Array
from ipgym.evaluation.report.plot_style import add_legend, direction_name, label_rows, new_figure, with_styles
from ipgym.evaluation.results.results import PolicyResult, Results, magnitude_unit

_NEAR_J50 = 1.35  # The phase plot uses the trials whose impulse is within this factor of J50.
_PHASE_CONCENTRATION = 8.0  # of the von Mises kernel: it smooths over about 0.06 of a stride either way


def recovery_vs_impulse(results: Results) -> Figure:
    """The recovery rate against the impulse, as an isotonic regression, with a panel for each direction."""
    figure, panels = _direction_panels(results.setup.protocol.directions, _magnitude_label(results))
    j50s = [result.curves.j50(direction).value or 0 for result in results.policies for direction in panels]
    for direction, axes in panels.items():
        for result, style in with_styles(results.policies):
            trials = sorted((t for t in result.trials if t.direction == direction), key=lambda t: t.impulse)
            rates = isotonic_regression([float(trial.recovered) for trial in trials], increasing=False).x
            axes.step([trial.impulse for trial in trials], rates, where="mid", **style)
        axes.set_xlim(0, 1.45 * max(j50s) or None)
    add_legend(figure, results.policies)
    return figure


def recovery_vs_phase(results: Results) -> Figure:
    """The recovery rate against the gait phase at the push, in the four main directions if there are any."""
    directions, kind = results.setup.protocol.directions, results.setup.kind
    foot = builtin_robot(kind).legs[0].foot.replace("_", " ") if kind in KINDS else "left foot"
    shown = [direction for direction in directions if direction % 90 == 0] or directions
    figure, panels = _direction_panels(shown, f"phase (0: {foot} lands)")
    phases = np.linspace(0, 1, 101)
    for direction, axes in panels.items():
        for result, style in with_styles(results.policies):
            axes.plot(phases, _recovery_rate_at(phases, result, direction), **style)
        axes.set_xlim(0, 1)
    add_legend(figure, results.policies)
    return figure


def _recovery_rate_at(phases: Array, result: PolicyResult, direction: float) -> Array:
    """The recovery rate of the trials near J50, smoothed around the stride. NaN where there are too few."""
    j50 = result.curves.j50(direction).value or 0
    trials = [t for t in result.trials if t.direction == direction and t.gait_phase is not None]
    near = [(t.gait_phase, t.recovered) for t in trials if j50 / _NEAR_J50 < t.impulse < j50 * _NEAR_J50]
    push_phases, recovered = np.array(near).reshape(-1, 2).T
    weights = np.exp(_PHASE_CONCENTRATION * (np.cos(math.tau * (phases[:, None] - push_phases)) - 1))
    total = weights.sum(axis=1)
    return weights @ recovered / np.where(total >= 2, total, np.nan)


def steps_and_time_to_recover(results: Results) -> Figure:
    """The median and quartiles of each against the impulse, in up to 8 bins of 10 or more recoveries."""
    figure = new_figure(2.7)
    labels = {"steps_to_recover": "steps to recover", "time_to_recover": "time to recover, s"}
    for axes, (metric, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        for result, style in with_styles(results.policies):
            points = np.array(sorted((t.impulse, getattr(t, metric)) for t in result.trials if t.recovered))
            if num_bins := min(len(points) // 10, 8):
                bins = np.array_split(points, num_bins)
                impulses = [np.median(part[:, 0]) for part in bins]
                low, median, high = np.transpose([np.percentile(part[:, 1], (25, 50, 75)) for part in bins])
                axes.plot(impulses, median, marker="o", markersize=3, **style)
                axes.fill_between(impulses, low, high, color=style["color"], alpha=0.15, linewidth=0)
        axes.set(xlabel=_magnitude_label(results), ylabel=label, xlim=(0, None), ylim=(0, None))
    add_legend(figure, results.policies)
    return figure


def gait_metrics(results: Results) -> Figure:
    """Bars of the mean cost of transport and speed error, with lines from the 5th to the 95th percentile."""
    figure = new_figure(0.9 + 0.35 * len(results.policies))
    labels = {"cost_of_transport": "cost of transport", "speed_error": "speed error, m/s"}
    for axes, (metric, label) in zip(figure.subplots(1, 2, sharey=True), labels.items(), strict=True):
        for row, (result, style) in enumerate(with_styles(results.policies)):
            if values := [value for trial in result.trials if (value := getattr(trial, metric)) is not None]:
                axes.barh(row, np.mean(values), 0.6, color=style["color"])
                axes.hlines(row, *np.percentile(values, (5, 95)), color="0.15")
        label_rows(axes, results.policies)
        axes.set(xlabel=label, xlim=(0, None), ylim=(len(results.policies) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(3))
    return figure


def _magnitude_label(results: Results) -> str:
    return f"impulse, {magnitude_unit(results)}"


def _direction_panels(directions: Sequence[float], x_label: str) -> tuple[Figure, dict[float, Axes]]:
    """A figure with empty axes of recovery rate for each direction, two to a row."""
    rows, columns = math.ceil(len(directions) / 2), min(len(directions), 2)
    figure = new_figure(0.5 + 1.45 * rows)
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for unused in grid[len(directions) :]:
        unused.remove()
    panels = dict(zip(directions, grid, strict=False))
    for direction, axes in panels.items():
        axes.set(title=direction_name(direction), ylim=(-0.04, 1.04), yticks=(0, 0.5, 1))
        axes.axhline(0.5, color="0.85", linewidth=0.8, zorder=0)
    for direction in directions[-2:]:
        panels[direction].set_xlabel(x_label)
        panels[direction].tick_params(labelbottom=True)
    figure.supylabel("share recovered", size=10)
    return figure, panels
