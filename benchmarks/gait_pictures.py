"""The pictures of the gait space. Their people are made up, so that nothing of a capture is shipped."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from benchmarks.made_up_walks import write_made_up_people
from ipgym.cli import gait
from ipgym.cli.gait_sources import RecordingFlags

_STRIDES = 2.4  # seconds: two of the walker's, so that the GIF loops


def draw_gait_space(folder: Path) -> None:
    portraits, flipbook = folder.absolute() / "portraits.png", folder.absolute() / "walker.gif"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        people = write_made_up_people(Path("made-up walkers"))
        gait.plot(
            ("coros", "preview", "simbicon:track"), people, portraits, recording=RecordingFlags(speeds=(1.0,))
        )
        gait.walker(people, seconds=_STRIDES)
        shutil.copy("walker.gif", flipbook)
