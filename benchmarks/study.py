"""The studies of the pendulum's terms. They take hours, so their outcomes are kept: delete them to rerun."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.pages import ROOT
from ipgym.evaluation.report.plot_style import report_style
from ipgym.evaluation.results.tables import Table
from ipgym.learning.studies import summary
from ipgym.learning.studies.study import read_comparisons, read_study
from ipgym.learning.studies.sweep import sweep

FOLDER = ROOT / "benchmarks" / "studies"
_STUDIES = ("pendulum", "critic", "study")


def outcomes(name: str) -> summary.Outcomes:
    jobs = read_study(FOLDER / f"{name}.toml")
    if faults := sweep(jobs, FOLDER / name, say=print):
        raise RuntimeError(faults)
    return summary.read_outcomes(jobs, FOLDER / name)


def measure() -> Iterator[Table]:
    for name in _STUDIES:
        for table in summary.tables(outcomes(name), read_comparisons(FOLDER / f"{name}.toml")):
            yield table._replace(title=table.title.replace("study", name))


def draw_curves(folder: Path) -> None:
    with report_style():
        for name in _STUDIES:
            summary.draw_curves(outcomes(name)).savefig(folder / f"{name}.png")
