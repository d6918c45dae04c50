"""A run from above, as a picture or a video."""

import contextlib
import warnings
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure

from ipgym.core.files import atomic_path, check_video_path, make_folder
from ipgym.core.records import Array
from ipgym.navigation.checker import Bodies
from ipgym.navigation.crowd import Run

_PALETTE = ("-vf", "split[a][b];[a]palettegen=max_colors=64[p];[b][p]paletteuse=dither=none")
_ENCODINGS = {
    ".mp4": {"codec": "libx264", "pix_fmt_out": "yuv420p", "output_params": ["-crf", "20", "-f", "mp4"]},
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": [*_PALETTE, "-f", "gif"]},
}
_FFMPEG = {"pix_fmt_in": "rgba", "quality": None, "macro_block_size": 2, "ffmpeg_log_level": "error"}
_FPS = 20
_MAX_SECONDS = 60  # seconds of video; a longer run is played faster
_FEW_WALKERS = 10  # With no more than this, each one's footprints are drawn.


def check_video(path: Path) -> None:
    """Raise `InputError` unless a video can be written under this name."""
    check_video_path(path, _ENCODINGS)


def draw(axes: Axes, run: Run) -> None:
    """Draw the paths, the footprints if there are few, and the walkers a third of the way through."""
    bodies, colours = Bodies(run), _draw_ground(axes, run)
    walkers, is_few = run.body["walker"], len(run.outcomes) <= _FEW_WALKERS
    paths = [bodies.start[first : last + 1] for first, last in zip(bodies.first, bodies.last, strict=True)]
    opacity = 1 if is_few else min(0.4, 5 / len(run.outcomes) ** 0.5)
    axes.add_collection(LineCollection(paths, colors=colours[walkers[bodies.first]], lw=0.5, alpha=opacity))
    if is_few:
        steps, size = run.steps, 2 * run.scene.walker.foot_radius
        places = np.column_stack([steps["x"], steps["y"]])
        _ellipses(axes, places, size, 0.4 * size, steps["heading"], colours[steps["walker"]])
    time = run.duration / 3
    pieces = np.flatnonzero((run.body["time"] <= time) & (time < bodies.ends))
    _draw_bodies(axes, bodies, pieces, bodies.circles(pieces, time - run.body["time"][pieces]), colours)
    for trip, outcome in zip(run.scene.trips, run.outcomes, strict=True):
        if outcome != "arrived":
            axes.plot(*trip.start, "rx")
    arrived = f"{run.outcomes.count('arrived'):,} of {len(run.outcomes):,} arrived in {run.duration:.0f} s"
    axes.set_title(f"{run.scene.name:.40}: {arrived}", fontsize=10, parse_math=False)


def write_picture(path: Path, run: Run) -> None:
    """Write what `draw` draws, in the format of the path's suffix."""
    figure = _figure(run, 160)
    draw(figure.add_subplot(), run)
    with atomic_path(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The scene's name may be in any script.
        figure.savefig(draft)


def write_video(path: Path, run: Run) -> None:
    """Write an MP4 or a GIF of the run. One of over a minute is sped up to last a minute."""
    check_video(path)
    make_folder(path.parent)
    figure, bodies = _figure(run, 100), Bodies(run)
    canvas, axes = FigureCanvasAgg(figure), figure.add_subplot()
    colours, period = _draw_ground(axes, run), max(1, run.duration / _MAX_SECONDS) / _FPS
    clock = axes.set_title(" ", fontsize=10)
    canvas.draw()
    background, options = canvas.copy_from_bbox(figure.bbox), _FFMPEG | _ENCODINGS[path.suffix.lower()]
    with atomic_path(path) as draft:
        writer = imageio_ffmpeg.write_frames(draft.absolute(), canvas.get_width_height(), fps=_FPS, **options)
        with contextlib.closing(writer):
            writer.send(None)
            for frame, (pieces, circles) in enumerate(bodies.frames(period)):
                clock.set_text(f"{frame * period:.1f} s")
                axes.draw_artist(clock)
                for artist in _draw_bodies(axes, bodies, pieces, circles, colours):
                    axes.draw_artist(artist)
                    artist.remove()
                writer.send(np.asarray(canvas.buffer_rgba()))
                canvas.restore_region(background)
            writer.send(np.asarray(canvas.buffer_rgba()))


def _view(run: Run) -> tuple[Array, Array]:
    """The lower and upper corners of what the walkers' starts, goals and paths span, with a border."""
    places = [place for trip in run.scene.trips for place in (trip.start, *trip.goals)]
    points = np.vstack([places, np.column_stack([run.body["x"], run.body["y"]])])
    border = 1.5 + 0.02 * np.ptp(points, axis=0).max()
    return points.min(axis=0) - border, points.max(axis=0) + border


def _figure(run: Run, dpi: int) -> Figure:
    width, height = np.ptp(_view(run), axis=0)
    return Figure((10, round(np.clip(9.2 * height / width + 0.9, 2, 10) * 2) / 2), dpi, layout="constrained")


def _draw_ground(axes: Axes, run: Run) -> Array:
    """Draw the holes, walls and goals. Returns each walker's colour, by the direction of its goal."""
    for boxes, colour in ((run.scene.holes, "#cfe0ee"), (run.scene.walls, "#4a5568")):
        corners = np.asarray(boxes)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        axes.add_collection(PolyCollection(list(corners), color=colour, lw=0))
    starts, goals = np.array([(trip.start, trip.goals[-1]) for trip in run.scene.trips]).transpose(1, 0, 2)
    colours = colormaps["hsv"]((np.angle((goals - starts) @ (1, 1j)) / (2 * np.pi) + 0.58) % 1)
    colours[:, :3] *= 0.8
    size = 40 if len(goals) <= _FEW_WALKERS else 3
    axes.scatter(goals[:, 0], goals[:, 1], s=size, c=colours, marker="+", lw=0.8)
    low, high = _view(run)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", xlabel="m")
    return colours


def _draw_bodies(axes: Axes, bodies: Bodies, pieces: Array, circles: Array, colours: Array) -> list:
    """Draw the walkers as grey feet under coloured torsos, and return the artists."""
    torso, foot = 2 * bodies.radii[[0, -1]]
    feet = bodies.stance[pieces, None] - np.arange(2)
    shades = colours[bodies.rows["walker"][pieces]].repeat(3, axis=0)
    return [
        _ellipses(axes, circles[:, 3:], foot, 0.4 * foot, bodies.heading[feet].ravel(), "#555555"),
        _ellipses(axes, circles[:, :3], torso, torso, np.zeros(1), shades),
    ]


def _ellipses(
    axes: Axes, places: Array, long: float, wide: float, angles: Array, colours: Array | str
) -> EllipseCollection:
    sizes = np.full(len(angles), long), np.full(len(angles), wide)
    ellipses = EllipseCollection(*sizes, np.degrees(angles), units="xy", color=colours, lw=0, zorder=3)
    ellipses.set(offsets=places.reshape(-1, 2), offset_transform=axes.transData, visible=len(places) > 0)
    axes.add_collection(ellipses, autolim=False)
    return ellipses
