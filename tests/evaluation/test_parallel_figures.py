"""Figures that are drawn on several cores give the files, the failures and the warnings of one core."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
import warnings

import pytest

from ipgym.evaluation.report import parallel_figures
from ipgym.evaluation.report.parallel_figures import write_figures
from ipgym.evaluation.report.plot_style import new_figure

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel_figures, "available_cores", lambda: 2)
    before = multiprocessing.active_children()
    yield
    assert set(multiprocessing.active_children()) <= set(before)


def line(slope=1, drawn_here=None):
    if drawn_here is not None:
        drawn_here.append(slope)
    figure = new_figure(1)
    figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[]).plot([0, slope, 1])
    figure.set_layout_engine(None)
    return figure


def test_the_files_are_the_same_on_any_number_of_cores(tmp_path):
    files = []
    for threads, expected in ((1, [0, 1, 2]), (0, [0, 2])):
        folder, drawn_here = tmp_path / str(threads), []
        figures = {folder / str(slope): functools.partial(line, slope, drawn_here) for slope in range(3)}
        assert write_figures(figures, num_threads=threads) == {}
        assert drawn_here == expected
        files.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert len(files[0]) == 6
    assert files[0] == files[1]


def test_a_failure_and_a_warning_in_a_child_reach_the_caller(tmp_path):
    failures = write_figures({tmp_path / "good": line, tmp_path / "bad": lambda: 1 / 0}, as_pdf=False)
    assert failures == {
        tmp_path / "bad": "the figure bad could not be made: ZeroDivisionError: division by zero"
    }
    with pytest.warns(UserWarning, match="smudged"):
        write_figures(
            {
                tmp_path / "good": line,
                tmp_path / "odd": lambda: warnings.warn("smudged", stacklevel=1) or line(),
            },
            as_pdf=False,
        )
    assert {path.name for path in tmp_path.iterdir()} == {"good.png", "odd.png"}


@pytest.mark.parametrize("mishap", [lambda: signal.raise_signal(signal.SIGKILL), threading.Event().wait])
def test_the_figures_of_a_child_that_dies_or_hangs_are_drawn_again(mishap, monkeypatch, tmp_path):
    monkeypatch.setattr(parallel_figures, "_LONGEST_WAIT", 0.1)
    parent = os.getpid()

    def draw():
        return line() if os.getpid() == parent else mishap()

    assert write_figures({tmp_path / "a": draw, tmp_path / "b": draw}, as_pdf=False) == {}
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
