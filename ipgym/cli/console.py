"""Progress bars. Users' names and paths are printed as they are, never read as markup."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


def progress_bar() -> Progress:
    """A Rich progress display. Each task needs a `note` field, which is shown after its bar."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200  # A log file has no edge to wrap at.
    name, note = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[note]}"))
    return Progress(name, BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), note, console=console)
