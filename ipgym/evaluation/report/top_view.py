"""A policy's recovery and its fall, seen from above."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch, Rectangle

from ipgym.core.records import Array
from ipgym.evaluation.report.plot_style import WIDTH, direction_name, new_figure, short
from ipgym.evaluation.results.results import PolicyResult

_FEET = {2: ("#9CC3E6", "#F5C79B"), 4: ("#9CC3E6", "#F5C79B", "#3F7FB5", "#C9782B")}
LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "zmp": ("ZMP", {"color": "#C1272D", "linewidth": 0.6, "marker": ".", "markersize": 2}),
    "capture_point": ("capture point", {"color": "#009E73", "linewidth": 1.3}),
    "com": ("centre of mass", {"color": "black", "linewidth": 1.6}),
}
PUSH_COLOUR = "#7B3294"


def top_view(result: PolicyResult) -> Figure:
    heights = [_panel_height(trace) for trace in result.traces.values()]
    figure = new_figure(0.6 + sum(heights) + 0.7 * len(heights))
    panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights).ravel()
    for axes, (kind, trace) in zip(panels, result.traces.items(), strict=True):
        _draw(axes, trace)
        axes.set_title(trace_title(result, kind))
    add_key(figure, result)
    return figure


def trace_title(result: PolicyResult, kind: str) -> str:
    trace = result.traces[kind]
    return (
        f"{short(result.name, 30)}: {kind}, {trace['impulse']:.0f} N s, {direction_name(trace['direction'])}"
    )


def foot_colours(trace: dict[str, Any]) -> tuple[str, ...]:
    return _FEET[len(trace["feet"])]


def add_key(figure: Figure, result: PolicyResult) -> None:
    trace = next(iter(result.traces.values()))
    patches = (*zip(trace["feet"], foot_colours(trace), strict=True), ("push", PUSH_COLOUR))
    handles: list[Any] = [Line2D([], [], label=label, **style) for label, style in LINES.values()]
    handles += [Patch(color=colour, label=label) for label, colour in patches]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)


def _panel_height(trace: dict[str, Any]) -> float:
    """In inches, so that the path fills the panel's width."""
    length, width = np.ptp([*trace["com"], *trace["capture_point"]], axis=0) + 0.7
    return float(np.clip(0.85 * WIDTH * width / length, 1.6, 4.2))


def _draw(axes: Axes, trace: dict[str, Any]) -> None:
    """The origin is the centre of mass at the push."""
    origin = np.array(trace["com"][np.argmin(np.abs(trace["time"]))])
    _draw_footprints(axes, trace, origin)
    for name, (_, style) in LINES.items():
        axes.plot(*(np.array(trace[name]) - origin).T, **style)
    tail = -0.4 * np.array([math.cos(trace["bearing"]), math.sin(trace["bearing"])])
    axes.annotate(
        "", (0, 0), tuple(tail), arrowprops={"arrowstyle": "-|>", "color": PUSH_COLOUR, "linewidth": 2.5}
    )
    axes.update_datalim([tail])
    axes.margins(0.05, 0.12)
    axes.set(xlabel="x, m", ylabel="y, m")
    axes.set_aspect("equal", adjustable="datalim")


def _draw_footprints(axes: Axes, trace: dict[str, Any], origin: Array) -> None:
    """Those after the push carry their time. Of four feet only the first does, or the labels would crowd."""
    length, width = trace["sole"]
    for time, foot, *place, yaw in trace["footprints"]:
        x, y = place - origin
        style: dict[str, Any] = {"fc": foot_colours(trace)[int(foot)], "ec": "0.5", "lw": 0.4, "alpha": 0.8}
        if length == width:  # a ball
            axes.add_patch(Circle((x, y), width / 2, **style))
        else:
            corner, angle = (x - length / 2, y - width / 2), math.degrees(yaw)
            axes.add_patch(Rectangle(corner, length, width, angle=angle, rotation_point="center", **style))
        if time >= 0 and (foot == 0 or len(trace["feet"]) == 2):
            aside = (0.5 - foot) * 2.2 * max(width, 0.08)
            axes.text(x, y + aside, f"{time:.1f} s", size=7.5, ha="center", va="center")
            axes.update_datalim([(x, y + aside)])
