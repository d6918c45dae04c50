"""The tables that only the report has, and the Markdown and LaTeX files of the main ones."""

from pathlib import Path
from typing import Literal

from ipgym.core.files import write_text
from ipgym.evaluation.results.headline import caption, headline_tables
from ipgym.evaluation.results.summary import PolicySummary, Summary
from ipgym.evaluation.results.tables import Table, escape_markdown, format_estimate, format_number


def write_tables(summary: Summary, unit: str, folder: Path) -> None:
    """Write the main tables, with their caption and warnings, as `table.md` and `table.tex`."""
    tables, title = headline_tables(summary, unit), caption(summary)
    warnings = [f"Warning: {' '.join(warning.split())}" for warning in summary["warnings"]]
    markdown = [escape_markdown(line) for line in (title, *warnings)]
    markdown += [f"**{table.title}**\n\n{table.markdown()}" for table in tables]
    write_text(folder / "table.md", "\n\n".join(markdown) + "\n")
    notes = [title, *warnings] if summary["off_protocol"] else warnings
    latex = [f"% {' '.join(title.split())}", *(f"% {table.title}\n{table.latex(notes)}" for table in tables)]
    write_text(folder / "table.tex", "\n\n".join(latex) + "\n")


def detail_tables(policies: list[PolicySummary], unit: str) -> list[Table]:
    """The tables at the end of the report: gait metrics, then J50 and J95 by direction."""
    rows = [_gait_row(policy) for policy in policies]
    gait = Table("Gait, recovery and control", list(rows[0]), [list(row.values()) for row in rows])
    return [gait, _direction_table(policies, "j50", unit), _direction_table(policies, "j95", unit)]


def _gait_row(policy: PolicySummary) -> dict[str, str]:
    """One policy's cells, by column name."""
    control_hz, seconds = policy["control_hz"], policy["seconds_per_action"]
    return {
        "policy": policy["name"],
        "speed error, m/s": format_number(policy["speed_error"], 3),
        "cost of transport": format_number(policy["cost_of_transport"], 2),
        "steps to recover": format_number(policy["steps_to_recover"], 1),
        "time to recover, s": format_number(policy["time_to_recover"], 2),
        "control": policy["control"] + (f", {control_hz:g} Hz" if control_hz else ""),
        "µs per action": format_number(seconds and seconds * 1e6, 1),
    }


def _direction_table(policies: list[PolicySummary], threshold: Literal["j50", "j95"], unit: str) -> Table:
    """A row for each direction, and a column for each policy."""
    rows = [
        [f"{cells[0]['degrees']:g}°", *(format_estimate(cell[threshold]) for cell in cells)]
        for cells in zip(*(policy["directions"] for policy in policies), strict=True)
    ]
    header = ["direction", *(policy["name"] for policy in policies)]
    return Table(f"{threshold.upper()} in each direction, {unit} (95%)", header, rows)
