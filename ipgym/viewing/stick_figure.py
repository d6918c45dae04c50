"""Rendering a reduced model as a stick figure, with Pillow. It needs no OpenGL."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from ipgym.core.records import Array, Record
from ipgym.viewing.moment import Moment

_SUPERSAMPLING = 2  # The image is drawn this much larger and then shrunk, for anti-aliasing.
_VIEW_WIDTH = 3.0  # m
_COM, _COM_TRAIL, _GROUND, _PUSH, _CAPTURE_POINT = "#222222", "#9CC3E6", "#E4DED3", "#7B3294", "#009E73"
_FEET = ("#0072B2", "#D55E00")
_METRES_PER_NEWTON = 1e-3  # the length of the push's line


class _Projection:
    """Draws world points, in m, on an image: x to the right, and the axis `up` (1 or 2) upward.

    The point `centre` appears right of the middle, at the fraction `row` of the height from the top.
    """

    def __init__(self, image: Image.Image, up: int, centre: ArrayLike, row: float) -> None:
        self.draw, self._axes, self._centre = ImageDraw.Draw(image), [0, up], np.asarray(centre)
        self._scale, self._origin = image.width / _VIEW_WIDTH, (0.6 * image.width, row * image.height)

    def pixels(self, points: ArrayLike) -> list[float]:
        """The image coordinates of world points, as Pillow's flat list of x and y."""
        offsets = (np.reshape(points, (-1, 3)) - self._centre)[:, self._axes]
        return (self._origin + self._scale * offsets * (1, -1)).ravel().tolist()

    def line(self, points: ArrayLike, colour: str, width: float) -> None:
        self.draw.line(self.pixels(points), colour, round(width * self._scale))

    def disc(self, point: ArrayLike, colour: str, radius: float) -> None:
        (x, y), size = self.pixels(point), radius * self._scale
        self.draw.ellipse((x - size, y - size, x + size, y + size), colour)


def draw_stick_figure(moments: Sequence[Moment], index: int, width: int = 480, height: int = 400) -> Array:
    """Render the moment at `index` with its trail, as a (height, width, 3) array of uint8.

    It is seen from the side. A 3D model is also seen from above, in the lower half of the image.
    """
    nearby = [moment.state for moment in moments[max(index - 400, 0) : index + 100]]
    history, state = nearby[: min(index, 400) + 1], moments[index].state
    is_3d = "capture_point" in state.dtype.names
    image = Image.new("RGB", (_SUPERSAMPLING * width, _SUPERSAMPLING * height), "white")
    side = _Projection(image, 2, (state.com[0], 0, 0), 0.45 if is_3d else 0.75)
    _draw_ground(side, nearby, state.com[0])
    _draw_model(side, history)
    if is_3d:
        lower = Image.new("RGB", (image.width, image.height // 2), "white")
        mean_y = np.mean([past.com[1] for past in history[-25:]])  # so that the view does not sway
        above = _Projection(lower, 1, (state.com[0], mean_y, 0), 0.5)
        for past in history:
            above.disc(past.zmp, _FEET[past.stance_foot], 0.025)
        _draw_model(above, history)
        above.disc((*state.capture_point, 0), _CAPTURE_POINT, 0.035)
        image.paste(lower, (0, image.height - lower.height))
    return np.array(image.reduce(_SUPERSAMPLING))


def _draw_ground(view: _Projection, states: Sequence[Record], x: float) -> None:
    """Draw the ground around `x`, with a tick at each metre.

    Its height is known only where the CoM is in `states`, and is taken to stay the same beyond them.
    """
    known_xs, known_heights = np.array([(state.com[0], state.foot_ground[0]) for state in states]).T
    xs = np.linspace(x - _VIEW_WIDTH, x + _VIEW_WIDTH, 601)
    order = np.argsort(known_xs, kind="stable")
    heights = known_heights[order][np.searchsorted(known_xs[order], xs).clip(0, len(states) - 1)]
    outline = [*zip(xs, 0 * xs, heights, strict=True), (xs[-1], 0, -9), (xs[0], 0, -9)]
    view.draw.polygon(view.pixels(outline), _GROUND)
    for tick in range(int(x - _VIEW_WIDTH), int(x + _VIEW_WIDTH) + 1):
        top = np.interp(tick, xs, heights)
        view.line([(tick, 0, top), (tick, 0, top - 0.08)], "#999999", 0.012)


def _draw_model(view: _Projection, history: Sequence[Record]) -> None:
    """Draw the last state's legs and point mass, the CoM's trail, and the largest recent push."""
    state = history[-1]
    view.line([past.com for past in (*history, state)], _COM_TRAIL, 0.012)
    for foot in (1 - state.stance_foot, state.stance_foot):
        view.line([state.com, state.foot_position[foot]], _FEET[foot], 0.025)
        view.disc(state.foot_position[foot], _FEET[foot], 0.025)
    if pushes := [past.push_force for past in history[-15:] if past.push_force.any()]:
        force = max(pushes, key=np.linalg.norm)
        view.line([state.com - _METRES_PER_NEWTON * force, state.com], _PUSH, 0.045)
    view.disc(state.com, "#C1272D" if state.fallen else _COM, 0.08)
