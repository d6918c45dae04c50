"""Plots of the gait space, and of a clip's balance."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ipgym.core.errors import InputError
from ipgym.core.files import atomic_path, make_folder
from ipgym.core.records import Array
from ipgym.evaluation.report.plot_style import COLOURS, report_style, short
from ipgym.gait.database import Database
from ipgym.gait.poses import both
from ipgym.gait.zmp import TOLERANCE, BalanceCheck

_SUFFIXES = (".png", ".pdf", ".svg")
_MOST_DRAWN = 400  # steps of each kind


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"a plot's name must end in {', '.join(_SUFFIXES)}; got {path}")


def write_portraits(path: Path, walkers: Mapping[str, Database], behind: Mapping[str, Database]) -> None:
    """Each walker's steps in colour, over those of `behind` in grey."""
    with report_style():
        figure = Figure((8.4, 4.2), layout="constrained")
        loops, knees = figure.subplots(1, 2)
        styles: list[dict[str, Any]] = [{"color": "0.78", "linewidth": 0.8}] * len(behind)
        styles += [
            {"color": colour, "linewidth": 1.0} for colour, _ in zip(itertools.cycle(COLOURS), walkers)
        ]
        for steps, style in zip([*behind.values(), *walkers.values()], styles, strict=True):
            drawn = steps[np.linspace(0, len(steps) - 1, min(len(steps), _MOST_DRAWN), dtype=int)]
            plane = np.degrees(np.concatenate([drawn.plane, -drawn.plane]))
            bends = np.degrees(np.concatenate([drawn.poses[..., column] for column in both("knee")]))
            loops.add_collection(LineCollection(list(plane), alpha=0.7, **style))
            knees.add_collection(LineCollection(list(np.dstack([plane[..., 0], bends])), alpha=0.7, **style))
        spread = "left thigh less right thigh, degrees"
        loops.set(xlabel=spread, ylabel="its rate times the time scale, degrees", title="The polar space")
        knees.set(xlabel=spread, ylabel="left knee, degrees", title="The knee")
        loops.set_aspect("equal", adjustable="datalim")
        loops.plot(0, 0, "k+")
        knees.autoscale()
        labels = [short(name) for name in (*behind, *walkers)]
        handles = [Line2D([], [], color=style["color"], linewidth=2) for style in styles]
        figure.legend(
            handles, labels, loc="outside lower center", ncols=max(1, 90 // (max(map(len, labels)) + 8))
        )
        _save(figure, path)


def write_balance(path: Path, check: BalanceCheck) -> None:
    with report_style():
        figure = Figure((8.4, 5), layout="constrained")
        above, over_time = figure.subplots(2, 1)
        travel = (check.com[-1, :2] - check.com[0, :2]) @ (1, 1j)

        def seen(points: Array) -> Array:
            """From the start, with the whole travel to the right."""
            turned = (points[..., :2] - check.com[0, :2]) @ (1, 1j) * np.exp(-1j * np.angle(travel))
            return np.stack([turned.real, turned.imag], axis=-1)

        above.add_collection(
            PolyCollection(list(seen(check.soles[check.is_down])), color="0.85", label="feet")
        )
        above.plot(*seen(check.com).T, color="black", linewidth=1, label="centre of mass")
        above.plot(*seen(check.zmp).T, ".", color=COLOURS[0], markersize=2.5, label="ZMP")
        is_out = check.margin < -TOLERANCE
        label = f"over {100 * TOLERANCE:g} cm outside"
        above.plot(*seen(check.zmp[is_out]).T, ".", color=COLOURS[1], markersize=4, label=label)
        above.set(xlabel="m", ylabel="m", title=f"{short(check.name)}, from above")
        above.set_aspect("equal", adjustable="datalim")

        over_time.plot(check.times, 100 * check.margin, color=COLOURS[0])
        over_time.axhline(0, color="black", linewidth=0.8)
        over_time.axhline(-100 * TOLERANCE, color=COLOURS[1], linestyle=":")
        over_time.set(xlabel="time, s", ylabel="ZMP inside the feet, cm")
        figure.legend(loc="outside lower center", ncols=4, markerscale=3)
        _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    check_plot(path)
    make_folder(path.parent)
    with atomic_path(path) as draft:
        figure.savefig(draft, dpi=120)
