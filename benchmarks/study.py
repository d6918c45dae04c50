"""The study of the pendulum terms. It takes hours, so its outcomes are kept: delete them to run it again."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.pages import ROOT
from ipgym.evaluation.report.plot_style import report_style
from ipgym.evaluation.results.tables import Table
from ipgym.learning.studies import summary
from ipgym.learning.studies.study import read_study
from ipgym.learning.studies.sweep import sweep

FOLDER = ROOT / "benchmarks" / "studies"


def outcomes(name: str) -> summary.Outcomes:
    jobs = read_study(FOLDER / f"{name}.toml")
    if faults := sweep(jobs, FOLDER / name, say=print):
        raise RuntimeError(faults)
    return summary.read_outcomes(jobs, FOLDER / name)


def measure() -> Iterator[Table]:
    yield from summary.tables(outcomes("study"))


def draw_curves(folder: Path) -> None:
    with report_style():
        summary.draw_curves(outcomes("study")).savefig(folder / "study.png")
