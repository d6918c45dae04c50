"""What a sweep found, and its `sweep.json` and `sweep.csv`."""

import csv
import dataclasses
import functools
import io
from pathlib import Path
from typing import Any

from ipgym.core.files import escape_csv_cell, write_json, write_text
from ipgym.evaluation.report.tables import Table, early_failures, in_words, interval
from ipgym.evaluation.results.results import Results
from ipgym.evaluation.results.storage import SWEEP
from ipgym.evaluation.results.sweep_variables import VARIABLES

FORMAT_VERSION = 1

_KEPT = ("name", "j50", "j50_speed", "trials", "failed_before_push", "policy_errors")


@dataclasses.dataclass(frozen=True, eq=False)
class Sweep:
    variable: str
    points: dict[float, Results]
    """The evaluation at each value, in rising order."""

    def __getitem__(self, value: float) -> Results:
        return self.points[round(value, 9)]

    def __str__(self) -> str:
        warnings = (f"WARNING: {warning}" for warning in self.summary["warnings"])
        return "\n\n".join([f"Mean J50 against {self.variable} {self.caption}", self.table.text(), *warnings])

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `sweep.json`."""
        first = self._first.summary
        return {
            "format_version": FORMAT_VERSION,
            "variable": self.variable,
            "label": VARIABLES[self.variable].label,
            **{name: first[name] for name in ("env", "settings", "quick", "versions")},
            "points": [
                {
                    "value": value,
                    "folder": point_name(self.variable, value),
                    "off_protocol": results.summary["off_protocol"],
                    "policies": [{key: one[key] for key in _KEPT} for one in results.summary["policies"]],
                }
                for value, results in self.points.items()
            ],
            "warnings": [
                f"at {point_name(self.variable, value)}, {warning}"
                for value, results in self.points.items()
                for warning in results.summary["warnings"]
            ],
        }

    @property
    def caption(self) -> str:
        """The env, and whatever besides the variable is off-protocol."""
        setup, variable = self._first.setup, VARIABLES[self.variable]
        option = variable.option if variable.option in ("randomize", "robot") else "terrain"
        others = setup.departures
        beside = {name: value for name, value in others.pop(option, {}).items() if name != variable.setting}
        if beside.keys() - {"kind"}:
            others[option] = beside
        notes = [f"on {setup.env}", "OFF-PROTOCOL", in_words(others), "quick, with few trials" * setup.quick]
        return "; ".join(filter(None, notes))

    @property
    def table(self) -> Table:
        rows = [
            [
                _digits(point["value"]),
                policy["name"],
                interval(policy["j50"]),
                f"{early_failures(policy)} of {policy['trials']}",
            ]
            for point in self.summary["points"]
            for policy in point["policies"]
        ]
        return Table("Mean J50", [self.variable, "policy", "J50, N s (95%)", "early failures"], rows)

    @property
    def _first(self) -> Results:
        return next(iter(self.points.values()))


def point_name(variable: str, value: float) -> str:
    """Also the name of the point's folder."""
    return f"{variable}={_digits(value)}"


def save_sweep(sweep: Sweep, folder: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([sweep.variable, "policy", "j50", "low", "high", "found", "trials", "early_failures"])
    for point in sweep.summary["points"]:
        for policy in point["policies"]:
            j50 = policy["j50"]
            figures = (j50["value"], j50["low"], j50["high"], int(j50["found"]))
            counts = (policy["trials"], early_failures(policy))
            writer.writerow([point["value"], escape_csv_cell(policy["name"]), *figures, *counts])
    write_text(folder / "sweep.csv", text.getvalue())
    write_json(folder / SWEEP, sweep.summary)


def _digits(value: float) -> str:
    return f"{value:.12g}"
