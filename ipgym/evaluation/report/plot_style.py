"""What the figures of a report have in common."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ipgym.evaluation.results.results import PolicyResult

WIDTH = 5.6
"""Inches: narrow enough that the text can be read on a phone, and about a paper's text width."""

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's
_DIRECTION_NAMES = {0: "forward", 90: "left", 180: "backward", 270: "right"}


@contextlib.contextmanager
def report_style() -> Iterator[None]:
    settings: Any = {
        "text.parse_math": False,  # A dollar sign in a name is not mathematics.
        "text.usetex": False,
        "font.size": 10,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "savefig.dpi": 160,
    }
    with mpl.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables still show such names.
        yield


def new_figure(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def styled(policies: Sequence[PolicyResult]) -> Iterator[tuple[PolicyResult, dict[str, Any]]]:
    """Each policy with its line style."""
    styles = itertools.cycle(itertools.product(("-", "--", "-.", ":"), COLOURS))
    for result, (dashes, colour) in zip(policies, styles, strict=False):
        yield result, {"color": colour, "linestyle": dashes}


def add_legend(figure: Figure, policies: Sequence[PolicyResult], keys: Sequence[Line2D] = ()) -> None:
    """`keys` explain marks, by their labels."""
    handles = [*(Line2D([], [], **style) for _, style in styled(policies)), *keys]
    labels = [
        *(short(result.name) for result in policies),
        *(str(key.get_label()) for key in keys),
    ]
    columns = max(1, min(len(labels), 64 // (max(map(len, labels[: len(policies)])) + 8)))
    columns = min(columns, 2) if keys else columns
    figure.set_figheight(figure.get_figheight() + 0.25 * -(-len(labels) // columns))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def save_figure(figure: Figure, stem: Path) -> None:
    """As a PDF and a PNG."""
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    figure.savefig(stem.with_suffix(".png"))


def short(name: str, width: int = 44) -> str:
    """A long name keeps both ends, since run folders differ at the end."""
    return name if len(name) <= width else f"{name[: width // 3]}…{name[-(2 * width // 3) :]}"


def direction_name(degrees: float) -> str:
    return f"{degrees:g}° {_DIRECTION_NAMES.get(degrees, '')}".strip()  # type: ignore[call-overload]
