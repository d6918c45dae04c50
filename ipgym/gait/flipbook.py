"""A GIF of the kneed walker, its point in the polar space, and the body that is made from that point."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ipgym.core.files import atomic_path
from ipgym.core.records import Array
from ipgym.gait.animation import Animation
from ipgym.gait.polar import to_plane
from ipgym.gait.walker import KneedWalk

_WIDTH, _HEIGHT = 200, 250  # pixels in a panel
_GROUND = 236  # pixels from the top
_METRE = 115  # pixels
_OVERSAMPLING = 3
_EVERY = 2  # frames
_FOOT = np.array([0, -5 - 5j, 17 - 5j, 0]) / (
    14 - 7j
)  # its outline, over the line from the ankle to the toes
_LEFT, _RIGHT, _TRUNK, _FAINT = "#2b6cb0", "#dd6b20", "#4a5568", "#cbd5e0"


class _Panel:
    """Takes (rightward, upward) in metres from the middle of the ground."""

    def __init__(self, picture: Image.Image, column: int, title: str) -> None:
        self._draw = ImageDraw.Draw(picture)
        self._origin = _OVERSAMPLING * np.array([(column + 0.5) * _WIDTH, _GROUND])
        size = 13 * _OVERSAMPLING
        self._draw.text((self._origin[0], size), title, "black", anchor="mm", font_size=size)

    def line(self, points: Array, colour: str, width: float) -> None:
        self._draw.line(self._pixels(points).ravel().tolist(), colour, round(width * _METRE * _OVERSAMPLING))
        for point in points:
            self.disc(point, colour, width / 2)

    def disc(self, centre: Array, colour: str, radius: float) -> None:
        corners = self._pixels(centre + np.array([(-radius, radius), (radius, -radius)]))
        self._draw.ellipse(corners.ravel().tolist(), colour)

    def ground(self, travel: float) -> None:
        """Its marks slide back as the body goes on."""
        self.line(np.array([(-0.75, -0.02), (0.75, -0.02)]), _FAINT, 0.015)
        for x in (np.arange(6) * 0.25 - travel) % 1.5 - 0.75:
            self.line(np.array([(x, -0.02), (x, -0.07)]), _FAINT, 0.015)

    def _pixels(self, points: Array) -> Array:
        return self._origin + points * (1, -1) * _METRE * _OVERSAMPLING


def write_flipbook(path: Path, walk: KneedWalk, body: Animation) -> None:
    """`body` is a mannequin with the walk's frames. Both are seen from their right."""
    joints = np.stack([body.path_of(joint)[:, [2, 1]] / 100 for joint in range(len(body.joints))], axis=1)
    loop = to_plane(walk.polar) * 0.75 / walk.polar[:, 0].max() + (0, 0.95)
    pictures = []
    for frame in range(0, len(loop), _EVERY):
        picture = Image.new("RGB", (3 * _WIDTH * _OVERSAMPLING, _HEIGHT * _OVERSAMPLING), "white")
        _draw_walker(_Panel(picture, 0, "the kneed walker"), walk.legs[frame])
        space = _Panel(picture, 1, "its (r, phi)")
        space.line(loop[:100], _FAINT, 0.015)
        space.line(np.array([(0, 0.95), loop[frame]]), _TRUNK, 0.012)
        space.disc(loop[frame], _TRUNK, 0.045)
        _draw_body(_Panel(picture, 2, "the body rebuilt from that"), body, joints[frame])
        pictures.append(picture.reduce(_OVERSAMPLING).quantize(32, Image.Quantize.FASTOCTREE))
    with atomic_path(path) as draft:
        milliseconds = round(1000 * _EVERY * body.period)
        pictures[0].save(
            draft, "GIF", save_all=True, append_images=pictures[1:], duration=milliseconds, loop=0
        )


def _draw_walker(panel: _Panel, legs: Array) -> None:
    travel = legs[0, 0, 0]
    panel.ground(travel)
    for leg, colour in zip(legs - (travel, 0), (_LEFT, _RIGHT), strict=True):
        panel.line(leg, colour, 0.04)
    panel.disc(legs[0, 0] - (travel, 0), _TRUNK, 0.07)


def _draw_body(panel: _Panel, body: Animation, places: Array) -> None:
    panel.ground(places[0, 0])
    at = dict(zip((joint.name for joint in body.joints), places - (places[0, 0], 0), strict=True))

    def limbs(side: str, colour: str) -> None:
        for joints in (("UpLeg", "Leg", "Foot"), ("Arm", "ForeArm", "Hand")):
            panel.line(np.array([at[side + joint] for joint in joints]), colour, 0.055)
        ankle, toe = (at[side + joint] @ (1, 1j) for joint in ("Foot", "ToeBase"))
        foot = ankle + (toe - ankle) * _FOOT
        panel.line(np.stack([foot.real, foot.imag], axis=1), colour, 0.04)

    limbs("Left", _LEFT)
    panel.line(np.array([at["Hips"], at["Neck"]]), _TRUNK, 0.13)
    panel.disc(at["Head"] + (0, 0.03), _TRUNK, 0.1)
    limbs("Right", _RIGHT)
