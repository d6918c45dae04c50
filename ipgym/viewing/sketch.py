"""A reduced model as a stick figure. It takes no OpenGL."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from ipgym.core.records import Array, Record
from ipgym.viewing.moment import Moment

_FINER = 2  # It is drawn this much larger and then shrunk, which smooths its lines.
_METRES = 3.0  # across the picture
_INK, _FAINT, _EARTH, _PUSH, _CAPTURE = "#222222", "#9CC3E6", "#E4DED3", "#7B3294", "#009E73"
_FEET = ("#0072B2", "#D55E00")
_ARROW = 1e-3  # metres for each newton


class _View:
    """Draws points in metres: x across the picture, and one other axis up it."""

    def __init__(self, picture: Image.Image, up: int, centre: ArrayLike, row: float) -> None:
        """`centre` is drawn right of the middle, at this share of the picture's height."""
        self.pen, self._axes, self._centre = ImageDraw.Draw(picture), [0, up], np.asarray(centre)
        self._scale, self._origin = picture.width / _METRES, (0.6 * picture.width, row * picture.height)

    def pixels(self, points: ArrayLike) -> list[float]:
        offsets = (np.reshape(points, (-1, 3)) - self._centre)[:, self._axes]
        return (self._origin + self._scale * offsets * (1, -1)).ravel().tolist()

    def line(self, points: ArrayLike, colour: str, width: float) -> None:
        self.pen.line(self.pixels(points), colour, round(width * self._scale))

    def disc(self, point: ArrayLike, colour: str, radius: float) -> None:
        (x, y), size = self.pixels(point), radius * self._scale
        self.pen.ellipse((x - size, y - size, x + size, y + size), colour)


def sketch(moments: Sequence[Moment], now: int, width: int = 480, height: int = 400) -> Array:
    """The moment at index `now` and the way there: from the side and, for a model in space, from above."""
    states = [moment.state for moment in moments[max(now - 400, 0) : now + 100]]
    past, s = states[: min(now, 400) + 1], moments[now].state
    is_spatial = "capture_point" in s.dtype.names
    picture = Image.new("RGB", (_FINER * width, _FINER * height), "white")
    side = _View(picture, 2, (s.com[0], 0, 0), 0.45 if is_spatial else 0.75)
    _draw_ground(side, states, past)
    _draw_model(side, past)
    if is_spatial:
        lower = Image.new("RGB", (picture.width, picture.height // 2), "white")
        above = _View(lower, 1, (s.com[0], np.mean([state.com[1] for state in past[-25:]]), 0), 0.5)
        for state in past:
            above.disc(state.zmp, _FEET[state.stance_foot], 0.025)
        _draw_model(above, past)
        above.disc((*s.capture_point, 0), _CAPTURE, 0.035)
        picture.paste(lower, (0, picture.height - lower.height))
    return np.array(picture.reduce(_FINER))


def _draw_ground(view: _View, states: Sequence[Record], past: Sequence[Record]) -> None:
    """Its level is known under the mass, and is taken to go on beyond. The marks are a metre apart."""
    x = past[-1].com[0]
    places, levels = np.array([(state.com[0], state.foot_ground[0]) for state in states]).T
    along = np.linspace(x - _METRES, x + _METRES, 601)
    order = np.argsort(places, kind="stable")
    heights = levels[order][np.searchsorted(places[order], along).clip(0, len(places) - 1)]
    outline = [*zip(along, 0 * along, heights, strict=True), (along[-1], 0, -9), (along[0], 0, -9)]
    view.pen.polygon(view.pixels(outline), _EARTH)
    for mark in range(int(x - _METRES), int(x + _METRES) + 1):
        top = np.interp(mark, along, heights)
        view.line([(mark, 0, top), (mark, 0, top - 0.08)], "#999999", 0.012)


def _draw_model(view: _View, past: Sequence[Record]) -> None:
    s = past[-1]
    view.line([state.com for state in (*past, s)], _FAINT, 0.012)
    for foot in (1 - s.stance_foot, s.stance_foot):
        view.line([s.com, s.foot_position[foot]], _FEET[foot], 0.025)
        view.disc(s.foot_position[foot], _FEET[foot], 0.025)
    if pushes := [state.push_force for state in past[-15:] if state.push_force.any()]:
        force = max(pushes, key=np.linalg.norm)
        view.line([s.com - _ARROW * force, s.com], _PUSH, 0.045)
    view.disc(s.com, "#C1272D" if s.fallen else _INK, 0.08)
