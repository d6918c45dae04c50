"""The tables of a report, and their plain text, Markdown, LaTeX and HTML. Every cell is escaped as text."""

import html
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ipgym.evaluation.results.results import Results

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "°": r"\textdegree{}",
    "±": r"\textpm{}",
    "µ": r"\textmu{}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # After \\ these would be read as its options.
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(len(line[column]) for line in lines) for column in range(len(self.header))]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def markdown(self) -> str:
        lines = [[escape_markdown(cell) for cell in line] for line in (self.header, *self.rows)]
        lines.insert(1, ["---"] * len(self.header))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def latex(self, notes: Sequence[str] = ()) -> str:
        """The notes are printed under the table, so that they go wherever it is pasted."""
        header, *rows = (" & ".join(map(_escape_latex, line)) + r" \\" for line in (self.header, *self.rows))
        begin = f"\\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}"
        span = rf"\multicolumn{{{len(self.header)}}}{{p{{0.8\linewidth}}}}"
        foot = [rf"{span}{{\footnotesize {_escape_latex(' '.join(note.split()))}}} \\" for note in notes]
        return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", *foot, r"\end{tabular}"])

    def html(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "\n".join(line("td", row) for row in self.rows)
        return f'<div class="scroll"><table>\n{line("th", self.header)}\n{body}\n</table></div>'


def caption(summary: dict[str, Any]) -> str:
    """What was measured, in one line."""
    text = f"{summary['protocol']} on {summary['env']}"
    if summary["off_protocol"]:
        text += f"; OFF-PROTOCOL, not comparable with push-v1: {in_words(summary['off_protocol'])}"
    if limit := summary["robot"].get("closed_form_j50"):
        text += f"; the closed-form limit of J50 is {limit:.1f} N s"
    return text + ("; quick, with few trials" if summary["quick"] else "")


def in_words(settings: dict[str, Any]) -> str:
    """As in `speed=0, terrain=(kind=slope, degrees=5)`."""

    def text(value: Any) -> str:
        if isinstance(value, dict):  # A robot's whole description would fill a page.
            return str(value["model"]) if "model" in value else f"({in_words(value)})"
        if isinstance(value, list | tuple):
            return f"({', '.join(map(text, value))})"
        return f"{value:g}" if isinstance(value, float) else str(value)

    return ", ".join(f"{name}={text(value)}" for name, value in settings.items())


def early_failures(policy: dict[str, Any]) -> int:
    """How many of a policy's trials failed for another cause than the push."""
    return policy["failed_before_push"] + policy["policy_errors"]


def headline_tables(summary: dict[str, Any]) -> list[Table]:
    """The scores, and their comparisons where there are any."""
    scores = Table(
        "Mean J50 over the directions",
        ["policy", "J50, N s (95%)", "J50/mass, m/s", "weakest, N s", "step rate, Hz", "early failures"],
        [
            [
                policy["name"],
                interval(policy["j50"]),
                _number(policy["j50_speed"]["value"], 2),
                "{j50:.0f} at {degrees:g}°".format(**policy["weakest"]) if policy["weakest"] else "-",
                _number(policy["step_rate"], 2),
                f"{early_failures(policy)} of {policy['trials']}",
            ]
            for policy in summary["policies"]
        ],
    )
    if any(policy["gait_likeness"] for policy in summary["policies"]):
        scores.header.append("gait likeness")
        for row, policy in zip(scores.rows, summary["policies"], strict=True):
            row.append(_number((policy["gait_likeness"] or {}).get("value"), 2))
    methods = Table(
        "Methods: the interquartile mean over training seeds",
        ["method", "seeds", "J50, N s (95%)"],
        [
            [method["name"], str(len(method["policies"])), interval(method["j50"])]
            for method in summary["methods"]
        ],
    )
    grouped = {name for method in summary["methods"] for name in method["policies"]}
    differences = Table(
        "Paired differences in mean J50",
        ["policy", "less", "difference, N s (95%)"],
        [
            [difference["policy"], difference["less"], interval(difference["j50"], "+")]
            for difference in summary["differences"]
            if grouped.isdisjoint({difference["policy"], difference["less"]})
        ],
    )
    between_methods = Table(
        "Differences of methods, with intervals across training seeds",
        ["method", "less", "difference, N s (95%)"],
        [[d["method"], d["less"], interval(d["j50"], "+")] for d in summary["method_differences"]],
    )
    return [table for table in (scores, differences, methods, between_methods) if table.rows]


def detail_tables(summary: dict[str, Any]) -> list[Table]:
    policies = summary["policies"]
    gait = Table(
        "Gait, recovery and control",
        [
            "policy",
            "speed error, m/s",
            "cost of transport",
            "steps to recover",
            "time to recover, s",
            "control",
            "µs per action",
        ],
        [
            [
                policy["name"],
                _number(policy["speed_error"], 3),
                _number(policy["cost_of_transport"], 2),
                _number(policy["steps_to_recover"], 1),
                _number(policy["time_to_recover"], 2),
                policy["control"] + f", {policy['control_hz']:g} Hz" * bool(policy["control_hz"]),
                _number(policy["seconds_per_action"] and policy["seconds_per_action"] * 1e6, 1),
            ]
            for policy in policies
        ],
    )
    by_direction = [
        Table(
            f"{figure.upper()} in each direction, N s (95%)",
            ["direction", *(policy["name"] for policy in policies)],
            [
                [f"{same[0]['degrees']:g}°", *(interval(one[figure]) for one in same)]
                for same in zip(*(policy["directions"] for policy in policies), strict=True)
            ],
        )
        for figure in ("j50", "j95")
    ]
    return [gait, *by_direction]


def as_text(results: "Results") -> str:
    summary = results.summary
    parts = [caption(summary), *(table.text() for table in headline_tables(summary))]
    return "\n\n".join([*parts, *(f"WARNING: {warning}" for warning in summary["warnings"])])


def interval(estimate: dict[str, Any], sign: str = "") -> str:
    """`value (low to high)`, with words for what was not found."""
    value, low, high = (
        None if estimate[key] is None else f"{estimate[key]:{sign}.1f}" for key in ("value", "low", "high")
    )
    if low and high:
        bounds = f"{low} to {high}"
    elif low or high:
        bounds = f"over {low}" if low else f"under {high}"
    else:
        bounds = "no bounds"
    if value is None:
        return f"not found ({bounds})"
    return f"{value} ({bounds})" if estimate["found"] else f"{value} (not found; {bounds})"


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$#!@])", r"\\\1", text)


def _escape_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
