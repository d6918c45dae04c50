"""A long command's progress bar, and its stopping. Users' text is printed as it is, never read as markup."""

import contextlib
import signal
import threading
from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


class Terminated(KeyboardInterrupt):
    """The process got SIGTERM, as from a job scheduler."""


@contextlib.contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """In this block, SIGTERM raises `Terminated`, so that the command ends as it does on Ctrl-C."""

    def stop(*_: object) -> None:
        raise Terminated

    with contextlib.ExitStack() as cleanup:
        if threading.current_thread() is threading.main_thread():
            cleanup.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, stop))
        yield


def progress_bar() -> Progress:
    """A Rich progress display. Each task needs a `note` field, which is shown after its bar."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200  # A log file has no edge to wrap at.
    name, note = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}"))
    return Progress(name, BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), note, console=console)
