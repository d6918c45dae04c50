"""The report: one page that holds everything, with its figures and tables beside it for a paper."""

import base64
import html
import string
from collections.abc import Iterator
from pathlib import Path

from matplotlib.figure import Figure

from ipgym.core.files import make_folder, write_text
from ipgym.evaluation import plots
from ipgym.evaluation.plot_style import report_style
from ipgym.evaluation.protocol import TOLERANCE, WATCH, WINDOW
from ipgym.evaluation.results import Results
from ipgym.evaluation.tables import Table, caption, detail_tables, escape_markdown, headline_tables
from ipgym.evaluation.top_view import top_view

REPORT = "report.html"

_DEFINITION = (
    "J50 and J95 are the impulses at which recovery drops to 50% and 95%. To recover is not to fall for "
    f"{WATCH:g} s, and to be within {TOLERANCE:g} m/s of the command over the {WINDOW:g} s before the push and over "
    f"the last {WINDOW:g} s. Early failures are trials lost before the push, or to an error in the policy."
)


def write_report(results: Results, folder: Path) -> None:
    summary = results.summary
    headline = headline_tables(summary)
    title = caption(summary)
    markdown = [escape_markdown(title), *(f"**{table.title}**\n\n{table.markdown()}" for table in headline)]
    write_text(folder / "table.md", "\n\n".join(markdown) + "\n")
    latex = [f"% {' '.join(title.split())}", *(f"% {table.title}\n{table.latex()}" for table in headline)]
    write_text(folder / "table.tex", "\n\n".join(latex) + "\n")

    make_folder(folder / "figures")
    for stale in (folder / "figures").glob("from-above-*.p[dn][fg]"):
        stale.unlink()
    with report_style():
        polar, *figures = (_figure(folder / "figures", *figure) for figure in _figures(results))
    versions = ", ".join(f"{name} {version}" for name, version in summary["versions"].items())
    content = [
        _paragraph(title, "warning" if summary["off_protocol"] else "note"),
        *(_paragraph(warning, "warning") for warning in summary["warnings"]),
        _table(headline[0]),
        _paragraph(_DEFINITION, "note"),
        polar,
        *map(_table, headline[1:]),
        *figures,
        *map(_table, detail_tables(summary)),
        f"<footer>{html.escape(versions)}</footer>",
    ]
    page = string.Template(Path(__file__).with_name(REPORT).read_text(encoding="utf-8"))
    write_text(folder / REPORT, page.substitute(content="\n".join(content)))


def _figures(results: Results) -> Iterator[tuple[str, Figure, str, str]]:
    """Each figure's file name, the figure, its heading and its caption."""
    robot = results.setup.robot
    yield (
        "polar",
        plots.polar(results),
        "J50 by direction",
        "The body faces up the page, and an angle is the way that it is pushed. Bands are 95% intervals, and an "
        "open triangle is a J50 that was not found. The dotted rings are the capture limits of a linear pendulum: "
        f"a point mass of {robot['mass']:g} kg, held {robot['com_height']:.2f} m high, at rest over a round foot of "
        f"radius {robot['foot_radius']:.2f} m. It is struck in an instant, and steps up to {robot['step_reach']:.2f} m "
        f"in any direction every {robot['shortest_step_time']:.2f} s. It has no trunk to swing, no legs to collide "
        "and no limit on friction, and is not already walking, so the rings are references and not bounds.",
    )
    yield (
        "impulse",
        plots.against_impulse(results),
        "Recovery against impulse",
        "The best fit to all trials that never rises with the impulse.",
    )
    yield (
        "phase",
        plots.against_phase(results),
        "Recovery against gait phase",
        "Trials within 35% of the policy's own J50 in that direction, smoothed around the stride. The left foot "
        "is the stance foot from 0 to about 0.5. A line is absent where there are too few trials.",
    )
    yield (
        "recovery",
        plots.recovery_effort(results),
        "Steps and time to recover",
        f"From the push until the velocity, averaged over a second, stays within {TOLERANCE:g} m/s of the command. "
        "Medians and quartiles of the recovered trials in all directions.",
    )
    yield (
        "gait",
        plots.gait(results),
        "Cost of transport and speed error",
        f"Over the {WINDOW:g} s before the push: means, with lines from the 5th to the 95th percentile. The cost is "
        "the joints' absolute mechanical work over weight and distance.",
    )
    for number, entrant in enumerate(results.policies, 1):
        if entrant.traces:
            yield (
                f"from-above-{number}",
                top_view(entrant),
                f"{entrant.name}, from above",
                "The hardest push that it survived in this direction, and the gentlest that felled it. Footprints "
                "are marked with the time since the push.",
            )


def _figure(folder: Path, name: str, figure: Figure, heading: str, text: str) -> str:
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    figure.savefig(folder / f"{name}.png")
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
