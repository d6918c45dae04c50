"""Drawing a report's figures on several cores. Matplotlib is Python code, so it takes processes.

The processes are forked, since a new one would spend longer on its imports than on its figures. They only
save time: whatever one fails to write is drawn again in this process, which reports any error or warning.
"""

import contextlib
import gc
import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.process import BaseProcess
from pathlib import Path

from matplotlib.figure import Figure

from ipgym.core.cores import available_cores
from ipgym.evaluation.report.figure_files import write_figure

_LONGEST_WAIT = 30.0  # s: a child that inherits a lock which another thread held would never finish

_Write = Callable[[Path], str | None]


def write_figures(
    figures: Mapping[Path, Callable[[], Figure]], as_pdf: bool = True, num_threads: int = 0
) -> dict[Path, str]:
    """Call `write_figure` for each stem and the function that draws its figure.

    Args:
        figures: The functions, by the path of their files without the suffix.
        as_pdf: Whether to save a PDF beside each PNG.
        num_threads: The most cores to use; 0 for all. The files do not depend on it.

    Returns:
        A sentence on why it failed, for each stem that did.
    """

    def write(stem: Path) -> str | None:
        return write_figure(figures[stem], stem, as_pdf)

    stems = list(figures)
    count = min(num_threads or len(stems), available_cores(), len(stems)) if _can_fork() else 1
    shares = [stems[start::count] for start in range(count)]
    outcomes: dict[Path, str | None] = {}
    with contextlib.ExitStack() as cleanup:
        children = [_start(write, share, cleanup) if number else None for number, share in enumerate(shares)]
        for child, share in zip(children, shares, strict=True):
            if not (child and _has_succeeded(child)):
                outcomes |= {stem: write(stem) for stem in share}
    return {stem: failure for stem, failure in outcomes.items() if failure}


def _can_fork() -> bool:
    """Windows cannot fork, macOS's libraries do not survive it, and a pool's worker may have no children."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def _start(write: _Write, stems: Sequence[Path], cleanup: contextlib.ExitStack) -> BaseProcess | None:
    """A child that writes these figures, and that `cleanup` stops. None if the system refuses to make one."""
    child = multiprocessing.get_context("fork").Process(target=_write_and_exit, args=(write, stems))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* is multi-threaded", DeprecationWarning)
            child.start()
    except OSError:
        return None
    cleanup.callback(_stop, child)
    return child


def _write_and_exit(write: _Write, stems: Sequence[Path]) -> None:
    """Exit with 0 if there was neither a failure nor a warning. Nothing is printed, even on Ctrl-C."""
    is_clean = False
    try:
        gc.freeze()  # A collection would otherwise touch, and so copy, all of the parent's objects.
        with warnings.catch_warnings(record=True) as caught:
            is_clean = not any(map(write, stems)) and not caught
    finally:
        os._exit(0 if is_clean else 1)


def _has_succeeded(child: BaseProcess) -> bool:
    child.join(_LONGEST_WAIT)
    _stop(child)
    return child.exitcode == 0


def _stop(child: BaseProcess) -> None:
    child.kill()
    child.join()
