"""The report: one page that holds everything, with its figures and tables beside it for a paper."""

import base64
import html
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ipgym.core.files import make_folder, read_toml, write_text
from ipgym.evaluation.protocols.push import TOLERANCE, WATCH, WINDOW
from ipgym.evaluation.report import planar_plots, plots
from ipgym.evaluation.report.plot_style import report_style, save_figure
from ipgym.evaluation.report.tables import Table, caption, detail_tables, escape_markdown, headline_tables
from ipgym.evaluation.report.top_view import top_view
from ipgym.evaluation.results.results import Results

REPORT = "report.html"

_WORDS = read_toml(Path(__file__).with_name("report.toml"))
_PLOTS = {
    "impulse": plots.against_impulse,
    "phase": plots.against_phase,
    "recovery": plots.recovery_effort,
    "gait": plots.gait,
}


def write_report(results: Results, folder: Path) -> None:
    summary = results.summary
    headline = headline_tables(summary)
    title = caption(summary)
    _write_tables(summary, folder)

    make_folder(folder / "figures")
    for stem in ("polar", "directions", "from-above-*", "over-time-*"):
        for stale in (folder / "figures").glob(f"{stem}.p[dn][fg]"):
            stale.unlink()
    with report_style():
        mark = "OFF-PROTOCOL: not comparable with push-v1" if summary["off_protocol"] else None
        by_direction, *figures = (_figure(folder / "figures", mark, *figure) for figure in _figures(results))
    versions = ", ".join(f"{name} {version}" for name, version in summary["versions"].items())
    content = [
        _paragraph(title, "warning" if summary["off_protocol"] else "note"),
        *(_paragraph(warning, "warning") for warning in summary["warnings"]),
        _table(headline[0]),
        _paragraph(_filled(_WORDS["definition"], results), "note"),
        by_direction,
        *map(_table, headline[1:]),
        *figures,
        *map(_table, detail_tables(summary)),
        f"<footer>{html.escape(versions)}</footer>",
    ]
    page = string.Template(Path(__file__).with_name(REPORT).read_text(encoding="utf-8"))
    write_text(folder / REPORT, page.substitute(content="\n".join(content)))


def _write_tables(summary: dict[str, Any], folder: Path) -> None:
    tables, title = headline_tables(summary), caption(summary)
    warnings = [f"Warning: {' '.join(warning.split())}" for warning in summary["warnings"]]
    markdown = [
        *map(escape_markdown, [title, *warnings]),
        *(f"**{table.title}**\n\n{table.markdown()}" for table in tables),
    ]
    write_text(folder / "table.md", "\n\n".join(markdown) + "\n")
    notes = [title, *warnings] if summary["off_protocol"] else warnings
    latex = [f"% {' '.join(title.split())}", *(f"% {table.title}\n{table.latex(notes)}" for table in tables)]
    write_text(folder / "table.tex", "\n\n".join(latex) + "\n")


def _figures(results: Results) -> Iterator[tuple[str, Figure, str, str]]:
    """Each figure's file name, the figure, its heading and its caption."""
    first: dict[str, Any] = {"polar": plots.polar}
    path, draw_path = "from-above", top_view
    if results.setup.is_planar:
        first, path, draw_path = (
            {"directions": planar_plots.back_and_forth},
            "over-time",
            planar_plots.over_time,
        )
    for name, draw in (first | _PLOTS).items():
        words = _WORDS[
            "closed-form" if name == "polar" and "closed_form_j50" in results.setup.robot else name
        ]
        yield name, draw(results), words["heading"], _filled(words["caption"], results)
    for number, result in enumerate(results.policies, 1):
        if result.traces:
            heading, text = f"{result.name}, {_WORDS[path]['heading']}", _WORDS[path]["caption"]
            yield f"{path}-{number}", draw_path(result), heading, _filled(text, results)


def _filled(text: str, results: Results) -> str:
    setup = results.setup
    figures = setup.robot | {"mass": setup.mass, "watch": WATCH, "window": WINDOW, "tolerance": TOLERANCE}
    words = _WORDS["bodies"]["biped"] | _WORDS["bodies"][setup.kind]
    return text.format(**figures, **{name: phrase.format(**figures) for name, phrase in words.items()})


def _figure(folder: Path, mark: str | None, name: str, figure: Figure, heading: str, text: str) -> str:
    if mark:
        figure.suptitle(mark, color="firebrick", size=9)
    save_figure(figure, folder / name)
    picture = base64.b64encode((folder / f"{name}.png").read_bytes()).decode()
    return (
        f"<h2>{html.escape(heading)}</h2>\n"
        f'<figure><img alt="{html.escape(heading)}" src="data:image/png;base64,{picture}">\n'
        f"<figcaption>{html.escape(text)}</figcaption></figure>"
    )


def _table(table: Table) -> str:
    return f"<h2>{html.escape(table.title)}</h2>\n{table.html()}"


def _paragraph(text: str, kind: str) -> str:
    return f'<p class="{kind}">{html.escape(text)}</p>'
