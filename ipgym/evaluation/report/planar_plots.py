"""The figures that take the place of the views from above, for a body that moves along one line."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ipgym.evaluation.report.plot_style import direction_name, new_figure, short, styled
from ipgym.evaluation.report.plots import capture_impulses
from ipgym.evaluation.report.top_view import LINES, PUSH_COLOUR, add_key, foot_colours, trace_title
from ipgym.evaluation.results.results import PolicyResult, Results


def back_and_forth(results: Results) -> Figure:
    """A bar for each policy, to the right for a push forward and to the left for one backward."""
    count = len(results.policies)
    figure = new_figure(1.1 + 0.45 * count)
    axes = figure.add_subplot()
    limits = capture_impulses(results.setup.robot | {"mass": results.setup.mass})
    reach = max(limits.values())
    for row, (result, style) in enumerate(styled(results.policies)):
        for direction in result.curves.directions:
            j50, sign = result.curves.j50(direction), 1 if direction == 0 else -1
            low = max(j50.low or 0.0, 0.0)
            value = low if j50.value is None else j50.value
            high = j50.high or value
            axes.barh(row, sign * value, 0.55, color=style["color"])
            axes.hlines(row, sign * low, sign * high, color="0.15")
            if not j50.found:
                axes.plot(sign * value, row, "^", color=style["color"], markerfacecolor="white")
            reach = max(reach, high)
    for label, impulse in limits.items():
        axes.vlines([-impulse, impulse], -0.6, count - 0.5, color="0.35", linestyle=":", linewidth=1.1)
        axes.text(impulse, -0.62, label, color="0.25", size=8.5, ha="center", va="bottom")
    axes.axvline(0, color="0.15", linewidth=0.8)
    axes.set_yticks(range(count), [short(result.name, 20) for result in results.policies])
    axes.set(xlim=(-1.08 * reach, 1.08 * reach), ylim=(count - 0.5, -0.6))
    axes.xaxis.set_major_formatter(lambda impulse, _: f"{abs(impulse):g}")
    axes.set_xlabel(f"← {direction_name(180)}      J50, N s      {direction_name(0)} →")
    return figure


def over_time(result: PolicyResult) -> Figure:
    """The origin is the centre of mass at the push. A footprint lasts until the other foot lands."""
    figure = new_figure(0.6 + 2.4 * len(result.traces))
    panels = figure.subplots(len(result.traces), squeeze=False, sharex=True).ravel()
    for axes, (kind, trace) in zip(panels, result.traces.items(), strict=True):
        times, length = np.array(trace["time"]), trace["sole"][0]
        origin, colours = trace["com"][np.argmin(np.abs(times))][0], foot_colours(trace)
        for landing, foot, x, *_ in trace["footprints"]:
            start = max(landing, times[0])
            later = [time for time, other, *_ in trace["footprints"] if other != foot and time > landing]
            size = (max(min(later, default=times[-1]) - start, 0), length)
            axes.add_patch(Rectangle((start, x - origin - length / 2), *size, color=colours[int(foot)], lw=0))
        for name, (_, style) in LINES.items():
            axes.plot(times, np.array(trace[name])[:, 0] - origin, **style)
        axes.axvline(0, color=PUSH_COLOUR, linewidth=1.5)
        axes.set(title=trace_title(result, kind), ylabel="forward, m")
    panels[-1].set_xlabel("time since the push, s")
    add_key(figure, result)
    return figure
