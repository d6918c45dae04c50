"""The statistical figures of a report."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.optimize import isotonic_regression

from ipgym.balance.pendulum import capture_limit, natural_frequency
from ipgym.bodies.builtin import KINDS, builtin_robot
from ipgym.core.records import Array
from ipgym.evaluation.protocols.pendulum import closed_form_j50
from ipgym.evaluation.protocols.trials import Trial
from ipgym.evaluation.report.plot_style import add_legend, direction_name, new_figure, short, styled
from ipgym.evaluation.results.results import PolicyResult, Results

_NEAR_J50 = 1.35
_PHASE_FOCUS = 8.0  # of the von Mises kernel: about 0.06 of a stride either way


def capture_impulses(robot: dict[str, float]) -> dict[str, float]:
    """The largest impulses, in N s, from which a linear pendulum at rest over its foot can stop."""
    omega = natural_frequency(robot["com_height"], robot["gravity"])
    body = (omega, robot["step_reach"], robot["shortest_step_time"], robot["foot_radius"])
    steps = {"no step": 0.0, "1 step": 1.0, "any number": math.inf}
    limits = {label: robot["mass"] * omega * capture_limit(count, *body) for label, count in steps.items()}
    return {label: impulse for label, impulse in limits.items() if impulse > 0}  # A point foot must step.


def polar(results: Results) -> Figure:
    figure = new_figure(5.0)
    axes: Any = figure.add_subplot(projection="polar")
    axes.set_theta_zero_location("N")
    limits = capture_impulses(results.setup.robot | {"mass": results.setup.mass})
    rings = {label: np.full(361, impulse) for label, impulse in limits.items()}
    if "closed_form_j50" in results.setup.robot:
        rings = {"closed form": closed_form_j50(results.setup.protocol, np.arange(361))}
    top = max(map(max, rings.values()))
    for result, style in styled(results.policies):
        top = max(top, _draw_j50(axes, result, style))
    for label, ring in rings.items():
        axes.plot(np.radians(np.arange(361)), ring, color="0.35", linestyle=":", linewidth=1.1)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.8}
        axes.text(
            math.radians(200),
            ring[200],
            label,
            color="0.25",
            size=8.5,
            ha="center",
            va="center",
            bbox=backing,
        )
    spokes = range(0, 360, 45)
    axes.set_thetagrids(spokes, [direction_name(degrees).replace(" ", "\n") for degrees in spokes])
    axes.tick_params(axis="x", pad=9)
    axes.set_ylim(0, 1.1 * top)
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.set_rlabel_position(337.5)
    axes.grid(color="0.9")
    axes.spines["polar"].set_color("0.8")
    axes.set_title("J50 in N s, seen from above")
    add_legend(figure, results.policies)
    return figure


def _draw_j50(axes: Axes, result: PolicyResult, style: dict[str, Any]) -> float:
    """Draw a policy's outline, and return its largest radius."""
    angles = np.radians(result.curves.directions)
    estimates = [result.curves.j50(direction) for direction in result.curves.directions]
    low = np.array([estimate.low or 0.0 for estimate in estimates])
    value = np.array([least if e.value is None else e.value for e, least in zip(estimates, low, strict=True)])
    high = np.array([e.high or middle for e, middle in zip(estimates, value, strict=True)])
    found = np.array([estimate.found for estimate in estimates])
    if np.diff(angles, append=angles[0] + math.tau).max() < math.pi:
        loop = np.append(np.arange(len(angles)), 0)
        axes.plot(angles[loop], value[loop], **style)
        closed = np.append(angles, angles[0] + math.tau)
        axes.fill_between(closed, low[loop], high[loop], color=style["color"], alpha=0.2, linewidth=0)
    else:
        axes.vlines(angles, low, high, color=style["color"], alpha=0.35, linewidth=6)
    axes.plot(angles[found], value[found], "o", color=style["color"], markersize=3.5)
    axes.plot(angles[~found], value[~found], "^", color=style["color"], markerfacecolor="none")
    return float(high.max())


def against_impulse(results: Results) -> Figure:
    figure, panels = _panels(results.setup.protocol.directions, "impulse, N s")
    scores = [result.curves.j50(direction).value or 0 for result in results.policies for direction in panels]
    for direction, axes in panels.items():
        for result, style in styled(results.policies):
            trials = sorted(_toward(result, direction), key=lambda trial: trial.impulse)
            curve = isotonic_regression([float(trial.recovered) for trial in trials], increasing=False).x
            axes.step([trial.impulse for trial in trials], curve, where="mid", **style)
        axes.set_xlim(0, 1.45 * max(scores) or None)
    add_legend(figure, results.policies)
    return figure


def against_phase(results: Results) -> Figure:
    directions = results.setup.protocol.directions
    kind = results.setup.kind
    foot = builtin_robot(kind).legs[0].foot.replace("_", " ") if kind in KINDS else "left foot"
    figure, panels = _panels([d for d in directions if d % 90 == 0] or directions, f"phase (0: {foot} lands)")
    grid = np.linspace(0, 1, 101)
    for direction, axes in panels.items():
        for result, style in styled(results.policies):
            j50 = result.curves.j50(direction).value or 0
            near = [t for t in _toward(result, direction) if j50 / _NEAR_J50 < t.impulse < j50 * _NEAR_J50]
            known = np.array([(t.gait_phase, t.recovered) for t in near if t.gait_phase is not None]).reshape(
                -1, 2
            )
            weights = np.exp(_PHASE_FOCUS * (np.cos(math.tau * (grid[:, None] - known[:, 0])) - 1))
            total = weights.sum(axis=1)
            axes.plot(grid, weights @ known[:, 1] / np.where(total >= 2, total, np.nan), **style)
        axes.set_xlim(0, 1)
    add_legend(figure, results.policies)
    return figure


def recovery_effort(results: Results) -> Figure:
    figure = new_figure(2.7)
    labels = {"steps_to_recover": "steps to recover", "time_to_recover": "time to recover, s"}
    for axes, (name, label) in zip(figure.subplots(1, 2), labels.items(), strict=True):
        for result, style in styled(results.policies):
            rows = np.array(sorted((t.impulse, getattr(t, name)) for t in result.trials if t.recovered))
            if bins := np.array_split(rows, min(len(rows) // 10, 8)) if len(rows) >= 10 else []:
                impulses = [np.median(part[:, 0]) for part in bins]
                low, middle, high = np.transpose([np.percentile(part[:, 1], (25, 50, 75)) for part in bins])
                axes.plot(impulses, middle, marker="o", markersize=3, **style)
                axes.fill_between(impulses, low, high, color=style["color"], alpha=0.15, linewidth=0)
        axes.set(xlabel="impulse, N s", ylabel=label, xlim=(0, None), ylim=(0, None))
    add_legend(figure, results.policies)
    return figure


def gait(results: Results) -> Figure:
    figure = new_figure(0.9 + 0.35 * len(results.policies))
    labels = {"cost_of_transport": "cost of transport", "speed_error": "speed error, m/s"}
    for axes, (name, label) in zip(figure.subplots(1, 2, sharey=True), labels.items(), strict=True):
        for row, (result, style) in enumerate(styled(results.policies)):
            if values := [value for trial in result.trials if (value := getattr(trial, name)) is not None]:
                axes.barh(row, np.mean(values), 0.6, color=style["color"])
                axes.hlines(row, *np.percentile(values, (5, 95)), color="0.15")
        axes.set_yticks(
            range(len(results.policies)),
            [short(result.name, 20) for result in results.policies],
        )
        axes.set(xlabel=label, xlim=(0, None), ylim=(len(results.policies) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(3))
    return figure


def _panels(directions: Sequence[float], x_label: str) -> tuple[Figure, dict[float, Axes]]:
    """A panel of recovery for each direction, two to a row."""
    rows = math.ceil(len(directions) / 2)
    figure = new_figure(0.5 + 1.45 * rows)
    grid: Array = figure.subplots(
        rows, min(len(directions), 2), sharex=True, sharey=True, squeeze=False
    ).ravel()
    for spare in grid[len(directions) :]:
        spare.remove()
    for direction, axes in zip(directions, grid, strict=False):
        axes.set(title=direction_name(direction), ylim=(-0.04, 1.04), yticks=(0, 0.5, 1))
        axes.axhline(0.5, color="0.85", linewidth=0.8, zorder=0)
    for axes in grid[: len(directions)][-2:]:
        axes.set_xlabel(x_label)
        axes.tick_params(labelbottom=True)
    figure.supylabel("share recovered", size=10)
    return figure, dict(zip(directions, grid, strict=False))


def _toward(result: PolicyResult, direction: float) -> list[Trial]:
    return [trial for trial in result.trials if trial.direction == direction]
