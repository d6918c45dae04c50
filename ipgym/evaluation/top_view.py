"""A policy's recovery and its fall, seen from above."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from ipgym.evaluation.plot_style import WIDTH, direction_name, new_figure, short
from ipgym.evaluation.results import Entrant

_FEET = {"left foot": "#9CC3E6", "right foot": "#F5C79B"}
_LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "zmp": ("ZMP", {"color": "#C1272D", "linewidth": 0.6, "marker": ".", "markersize": 2}),
    "capture_point": ("capture point", {"color": "#009E73", "linewidth": 1.3}),
    "com": ("centre of mass", {"color": "black", "linewidth": 1.6}),
}
_PUSH_COLOUR = "#7B3294"


def top_view(entrant: Entrant) -> Figure:
    heights = [_panel_height(trace) for trace in entrant.traces.values()]
    figure = new_figure(0.6 + sum(heights) + 0.7 * len(heights))
    panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights).ravel()
    for axes, (kind, trace) in zip(panels, entrant.traces.items(), strict=True):
        _draw(axes, trace)
        push = f"{trace['impulse']:.0f} N s, {direction_name(trace['direction'])}"
        axes.set_title(f"{short(entrant.name, 30)}: {kind}, {push}")
    handles: list[Any] = [Line2D([], [], label=label, **style) for label, style in _LINES.values()]
    handles += [
        Patch(color=colour, label=label) for label, colour in (*_FEET.items(), ("push", _PUSH_COLOUR))
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure


def _panel_height(trace: dict[str, Any]) -> float:
    """In inches, so that the path fills the panel's width."""
    length, width = np.ptp([*trace["com"], *trace["capture_point"]], axis=0) + 0.7
    return float(np.clip(0.85 * WIDTH * width / length, 1.6, 4.2))


def _draw(axes: Axes, trace: dict[str, Any]) -> None:
    """The origin is the centre of mass at the push. Footprints after it carry their time."""
    origin = np.array(trace["com"][np.argmin(np.abs(trace["time"]))])
    length, width = trace["sole"]
    for time, foot, *place, yaw in trace["footprints"]:
        x, y = place - origin
        colour = list(_FEET.values())[int(foot)]
        turned: dict[str, Any] = {"angle": math.degrees(yaw), "rotation_point": "center"}
        corner = (x - length / 2, y - width / 2)
        axes.add_patch(
            Rectangle(corner, length, width, facecolor=colour, edgecolor="0.5", lw=0.4, alpha=0.8, **turned)
        )
        if time >= 0:
            axes.text(x, y + (0.5 - foot) * 2.2 * width, f"{time:.1f} s", size=7.5, ha="center", va="center")
    for name, (_, style) in _LINES.items():
        axes.plot(*(np.array(trace[name]) - origin).T, **style)
    tail = -0.4 * np.array([math.cos(trace["bearing"]), math.sin(trace["bearing"])])
    axes.annotate(
        "", (0, 0), tuple(tail), arrowprops={"arrowstyle": "-|>", "color": _PUSH_COLOUR, "linewidth": 2.5}
    )
    axes.update_datalim([tail])
    axes.margins(0.05, 0.12)
    axes.set(xlabel="x, m", ylabel="y, m")
    axes.set_aspect("equal", adjustable="datalim")
