"""The example of a sweep in the docs."""

import shutil
import tempfile
import warnings
from pathlib import Path

import ipgym

_FRICTIONS = (0.1, 0.2, 0.3, 0.5, 0.9)


def draw_sweep(folder: Path, num_threads: int = 0) -> None:
    """Write `sweep.png` into the folder."""
    with tempfile.TemporaryDirectory() as out, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The plot shows where a policy cannot walk.
        ipgym.sweep_push_recovery(
            ["coros", "simbicon"], "friction", _FRICTIONS, out=out, quick=True, num_threads=num_threads
        )
        shutil.copy(Path(out, "sweep.png"), folder)
