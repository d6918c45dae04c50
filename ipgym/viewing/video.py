"""Videos of recorded moments, several bodies side by side."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex
from PIL import Image, ImageDraw, ImageFont

from ipgym.bodies.robot import Robot
from ipgym.core.errors import check_number
from ipgym.core.files import atomic_path, check_video_path, make_folder
from ipgym.core.records import Array
from ipgym.viewing.camera import Camera
from ipgym.viewing.moment import Clip, Moment
from ipgym.viewing.overlays import CAPTURE_POINT, POLYGON, STEP_TARGET
from ipgym.viewing.sketch import sketch

_Draw = Callable[[Sequence[Moment], int], Array]


class _Format(NamedTuple):
    panel: tuple[int, int]
    fps: int
    codec: str
    pixels: str
    options: tuple[str, ...]


# The marks are too small to win a place in a palette, so it is chosen from frames with a swatch of each.
_SWATCHES = ",".join(
    f"drawbox=x={24 * place}:w=24:h=24:t=fill:color={to_hex(colour)}"
    for place, colour in enumerate((POLYGON, CAPTURE_POINT, STEP_TARGET))
)
_PALETTE = f"split[a][b];[a]{_SWATCHES},palettegen=max_colors=64[p];[b][p]paletteuse=dither=none"
_FORMATS = {
    ".mp4": _Format((480, 480), 50, "libx264", "yuv420p", ("-crf", "20")),
    ".gif": _Format((240, 272), 20, "gif", "pal8", ("-vf", _PALETTE)),
}
_LINGER = 0.5  # seconds for which the last picture stays


def check_video(path: Path, azimuth: float, start: float) -> None:
    check_number("azimuth", azimuth)
    check_number("the start time", start, 0)
    check_video_path(path, _FORMATS)


def write_video(
    path: Path, robot: Robot | None, clips: Sequence[Clip], azimuth: float, start: float = 0
) -> None:
    """Play the clips together from the time `start`. One that ends early keeps its last picture.

    With no robot they are of a reduced model, and are sketched.
    """
    check_video(path, azimuth, start)
    form = _FORMATS[path.suffix.lower()]
    make_folder(path.parent)
    end = max(clip.moments[-1].state.time for clip in clips) + _LINGER
    with atomic_path(path) as draft, _artist(robot, form.panel, azimuth) as draw:
        writer = imageio_ffmpeg.write_frames(
            draft.absolute(),
            (form.panel[0] * len(clips), form.panel[1]),
            fps=form.fps,
            codec=form.codec,
            quality=None,
            pix_fmt_out=form.pixels,
            output_params=[*form.options, "-f", path.suffix.lower()[1:]],
        )
        with contextlib.closing(writer):
            writer.send(None)
            for frame in _frames(draw, clips, np.arange(min(start, end - _LINGER), end, 1 / form.fps)):
                writer.send(frame)


@contextlib.contextmanager
def _artist(robot: Robot | None, panel: tuple[int, int], azimuth: float) -> Iterator[_Draw]:
    if robot is None:
        yield lambda moments, now: sketch(moments, now, *panel)
        return
    with contextlib.closing(Camera(robot, *panel, azimuth)) as camera:
        yield lambda moments, now: camera.draw(moments[now])


def _frames(draw: _Draw, clips: Sequence[Clip], times: Array) -> Iterator[Array]:
    # Matplotlib's font covers most scripts, and Pillow's own only Latin.
    font = ImageFont.truetype(Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 16)
    for time in times:
        panels = []
        for clip in clips:
            now = min(max(round((time - clip.moments[0].state.time) / clip.period), 0), len(clip.moments) - 1)
            moment, picture = clip.moments[now], Image.fromarray(draw(clip.moments, now))
            ImageDraw.Draw(picture).text(
                (8, 6), clip.name + " (fell)" * bool(moment.state.fallen), "black", font
            )
            panels.append(np.asarray(picture))
        yield np.hstack(panels)
