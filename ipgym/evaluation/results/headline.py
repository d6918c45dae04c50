"""The main tables of an evaluation, which `print(results)` shows and the report opens with."""

from ipgym.evaluation.protocols.push import Push
from ipgym.evaluation.results.summary import PolicySummary, Summary, early_failures
from ipgym.evaluation.results.tables import Table, format_estimate, format_number, format_settings


def caption(summary: Summary) -> str:
    """One line that says what was measured, and whether it is off-protocol."""
    text = f"{summary['protocol']} on {summary['env']}"
    if summary["off_protocol"]:
        text += f"; OFF-PROTOCOL, not comparable with push-v1: {format_settings(summary['off_protocol'])}"
    if limit := summary["robot"].get("closed_form_j50"):
        text += f"; the closed-form limit of J50 is {limit:.1f} N s"
    return text + ("; quick, with few trials" if summary["quick"] else "")


def headline_tables(summary: Summary, unit: str = Push.unit) -> list[Table]:
    """The table of scores, then those comparisons of policies and of methods that have any rows.

    `unit` is that of the disturbance's magnitude.
    """
    scores = _score_table(summary["policies"], unit)
    grouped = {name for method in summary["methods"] for name in method["policies"]}
    ungrouped_pairs = [d for d in summary["differences"] if grouped.isdisjoint({d["policy"], d["less"]})]
    differences = Table(
        "Paired differences in mean J50",
        ["policy", "less", f"difference, {unit} (95%)"],
        [[d["policy"], d["less"], format_estimate(d["j50"], "+")] for d in ungrouped_pairs],
    )
    methods = Table(
        "Methods: the interquartile mean over training seeds",
        ["method", "seeds", f"J50, {unit} (95%)"],
        [[m["name"], str(len(m["policies"])), format_estimate(m["j50"])] for m in summary["methods"]],
    )
    method_differences = Table(
        "Differences of methods, with intervals across training seeds",
        ["method", "less", f"difference, {unit} (95%)"],
        [[d["method"], d["less"], format_estimate(d["j50"], "+")] for d in summary["method_differences"]],
    )
    return [table for table in (scores, differences, methods, method_differences) if table.rows]


def _score_table(policies: list[PolicySummary], unit: str) -> Table:
    """A row for each policy. There is a column of gait likeness only if some policy has one."""
    weakest = [policy["weakest"] for policy in policies]
    columns = {
        "policy": [policy["name"] for policy in policies],
        f"J50, {unit} (95%)": [format_estimate(policy["j50"]) for policy in policies],
        "J50/mass, m/s": [format_number(policy["j50_speed"]["value"], 2) for policy in policies],
        f"weakest, {unit}": ["{j50:.0f} at {degrees:g}°".format(**w) if w else "-" for w in weakest],
        "step rate, Hz": [format_number(policy["step_rate"], 2) for policy in policies],
        "early failures": [f"{early_failures(policy)} of {policy['trials']}" for policy in policies],
    }
    if any(scores := [policy["gait_likeness"] for policy in policies]):
        columns["gait likeness"] = [format_number(s.get("value") if s else None, 2) for s in scores]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table("Mean J50 over the directions", list(columns), rows)
