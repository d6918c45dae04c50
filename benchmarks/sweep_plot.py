"""The example of a sweep in the docs."""

import warnings
from pathlib import Path

import ipgym
from ipgym.evaluation.report.plot_style import report_style
from ipgym.evaluation.report.sweep_plot import j50_vs_variable

_FRICTIONS = (0.05, 0.25, 0.5, 0.9)


def draw_sweep(folder: Path, num_threads: int = 0) -> None:
    """Write `sweep.png` into the folder."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The plot shows where a policy cannot walk.
        sweep = ipgym.sweep_push_recovery(
            ["coros", "simbicon"], "friction", _FRICTIONS, quick=True, num_threads=num_threads
        )
    with report_style():
        j50_vs_variable(sweep).savefig(folder / "sweep.png", dpi=110)
