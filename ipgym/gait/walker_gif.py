"""A GIF of the kneed walker, its point in the phase plane, and the whole body rebuilt from that point."""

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
_FRAME_SKIP = 2  # frames of the walk for each of the GIF
# A foot's outline as complex numbers, divided by the vector from its ankle to its toes.
_FOOT = np.array([0, -5 - 5j, 17 - 5j, 0]) / (14 - 7j)
_LEFT, _RIGHT, _TRUNK, _FAINT = "#2b6cb0", "#dd6b20", "#4a5568", "#cbd5e0"


class _Panel:
    """One of a frame's three panels. Points are (rightward, upward), in m from the middle of the ground."""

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
        """Draw the ground, whose marks slide back by the `travel` of the walker, in m."""
        self.line(np.array([(-0.75, -0.02), (0.75, -0.02)]), _FAINT, 0.015)
        for x in (np.arange(6) * 0.25 - travel) % 1.5 - 0.75:
            self.line(np.array([(x, -0.02), (x, -0.07)]), _FAINT, 0.015)

    def _pixels(self, points: Array) -> Array:
        return self._origin + points * (1, -1) * _METRE * _OVERSAMPLING


def write_walker_gif(path: Path, walk: KneedWalk, body: Animation) -> None:
    """Write the GIF. `body` is the rebuilt skeleton, with the walk's frames. Both are seen from the right."""
    joints = np.stack([body.joint_positions(i)[:, [2, 1]] / 100 for i in range(len(body.joints))], axis=1)
    loop = to_plane(walk.polar) * 0.75 / walk.polar[:, 0].max() + (0, 0.95)
    pictures = []
    for frame in range(0, len(loop), _FRAME_SKIP):
        picture = Image.new("RGB", (3 * _WIDTH * _OVERSAMPLING, _HEIGHT * _OVERSAMPLING), "white")
        _draw_walker(_Panel(picture, 0, "the kneed walker"), walk.legs[frame])
        portrait = _Panel(picture, 1, "its (r, phi)")
        portrait.line(loop[:100], _FAINT, 0.015)
        portrait.line(np.array([(0, 0.95), loop[frame]]), _TRUNK, 0.012)
        portrait.disc(loop[frame], _TRUNK, 0.045)
        _draw_body(_Panel(picture, 2, "the body rebuilt from that"), body, joints[frame])
        pictures.append(picture.reduce(_OVERSAMPLING).quantize(32, Image.Quantize.FASTOCTREE))
    frame_ms = round(1000 * _FRAME_SKIP * body.period)
    with atomic_path(path) as draft:
        pictures[0].save(draft, "GIF", save_all=True, append_images=pictures[1:], duration=frame_ms, loop=0)


def _draw_walker(panel: _Panel, legs: Array) -> None:
    travel = legs[0, 0, 0]
    panel.ground(travel)
    for leg, colour in zip(legs - (travel, 0), (_LEFT, _RIGHT), strict=True):
        panel.line(leg, colour, 0.04)
    panel.disc(legs[0, 0] - (travel, 0), _TRUNK, 0.07)


def _draw_body(panel: _Panel, body: Animation, positions: Array) -> None:
    """Draw the skeleton, whose joints are at `positions`: (forward, up) in m."""
    panel.ground(positions[0, 0])
    at = dict(zip((joint.name for joint in body.joints), positions - (positions[0, 0], 0), strict=True))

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
