"""Whether a motion could happen: the ZMP that it implies, against its feet."""

import dataclasses

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.signal import butter, sosfiltfilt

from ipgym.balance.polygon import convex_hull, margin
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.gait.landmarks import SIDES
from ipgym.gait.motion import Motion
from ipgym.gait.polar import GRAVITY, LEG

TOLERANCE = 0.05
"""Metres: about what the guessed masses and soles, and the noise of a capture, can put the ZMP out by."""

_LIMBS = (  # Ends, share of the body's mass, and where along the bone it lies: a typical adult's.
    ("hip", "knee", 0.1, 0.43),
    ("knee", "ankle", 0.0465, 0.43),
    ("ankle", "toe", 0.0145, 0.5),
    ("shoulder", "elbow", 0.028, 0.44),
    ("elbow", "wrist", 0.022, 0.68),
)
_TRUNK = ((0.14, 0.1), (0.14, 0.42), (0.217, 0.77))  # shares, and places from the pelvis to the neck
_HEAD = 0.081

_CUTOFF = 3.0  # Hz
_EDGE = 0.25  # seconds at each end of a take, where the filter cannot be trusted
_LIGHT = 0.3  # body weights: with less support than this, the feet bear nothing
_FLIGHT = 0.5  # body weights: the most force that the filter and the noise leave on a body in flight
_SOLE = np.array([(-0.07, -0.05), (0.19, -0.05), (0.19, 0.05), (-0.07, 0.05)])  # metres from the ankle
_BALL, _ANKLE_HEIGHT = 0.14, 0.07  # metres: the toes' joint is this far ahead of the ankle, and below it
_STILL, _STILL_SHARE = (
    0.3,
    0.5,
)  # a foot that is down is slower than this many m/s, plus this much of the body
_ROLLING = 0.03  # seconds for which a foot is down before it is still, and after
_RAISED = 0.08  # metres over the other foot


@dataclasses.dataclass(frozen=True, eq=False)
class BalanceCheck:
    """Each array has a row for each frame."""

    name: str
    times: Array
    com: Array
    zmp: Array
    """(x, y). In flight, the point under the centre of mass."""
    soles: Array
    """(frames, feet, corners, 2)"""
    is_down: Array
    """(frames, feet)"""
    margin: Array
    """From the ZMP to the edge of the feet that are down, or to the nearer foot if none is: positive inside.
    It is NaN in flight."""

    @property
    def balanced(self) -> float:
        """The share of the frames that are in flight, or have a foot down and the ZMP within `TOLERANCE`."""
        return float(
            np.mean(np.isnan(self.margin) | (self.is_down.any(axis=1) & (self.margin >= -TOLERANCE)))
        )

    def __str__(self) -> str:
        margins = np.nan_to_num(self.margin)
        lines = [
            f"{self.name}, from {self.times[0]:.2f} to {self.times[-1]:.2f} s",
            f"Balanced {int(100 * self.balanced)}% of the time, with the ZMP no more than "
            f"{100 * TOLERANCE:g} cm outside the feet",
        ]
        if margins[worst := margins.argmin()] < 0:
            lines += [f"At worst it is {-100 * margins[worst]:.1f} cm outside, at {self.times[worst]:.2f} s"]
        if unsupported := np.mean(~self.is_down.any(axis=1) & ~np.isnan(self.margin)):
            lines += [f"For {unsupported:.0%} of the time it has no foot still, yet does not drop freely"]
        return "\n".join(lines)


def check_balance(motion: Motion) -> BalanceCheck:
    """Of the longest stretch without a jump. The ground is taken to be level."""
    take = max(motion.takes(), key=lambda take: len(take.points), default=None)
    if take is None or np.ptp(take.times) < 3 * _EDGE:
        raise InputError(f"{motion.name} is too short to check: it needs {3 * _EDGE:g} s without a jump")
    size = take.leg_length / LEG
    shares, places = _point_masses(take)
    places = sosfiltfilt(butter(2, _CUTOFF, fs=1 / take.period, output="sos"), places, axis=0, padlen=60)
    forces = np.gradient(np.gradient(places, take.period, axis=0), take.period, axis=0) + np.array(
        [0, 0, GRAVITY]
    )
    heights = places[..., 2:] - np.median(take["ankle"][..., 2].min(axis=1)) + _ANKLE_HEIGHT * size
    support, com = forces[..., 2] @ shares, shares @ places
    moment = shares @ (forces[..., 2:] * places[..., :2] - heights * forces[..., :2])
    is_light = support < _LIGHT * GRAVITY
    flies = is_light & (np.linalg.norm(shares @ forces, axis=1) < _FLIGHT * GRAVITY)
    zmp = np.where(is_light[:, None], com[:, :2], moment / np.where(is_light, 1, support)[:, None])

    # No foot can pull the body down, or push it sideways without a load.
    soles, is_down = _soles(take, size), _feet_down(take, size) & (flies | ~is_light)[:, None]
    margins = np.where(flies, np.nan, list(map(_margin, zmp, soles, is_down)))
    kept = slice(round(_EDGE / take.period), -round(_EDGE / take.period))
    return BalanceCheck(
        take.name, *(values[kept] for values in (take.times, com, zmp, soles, is_down, margins))
    )


def _point_masses(take: Motion) -> tuple[Array, Array]:
    """Their shares of the body's mass, and their places: (frames, masses, 3)."""
    masses = [(_HEAD, take["head"])]
    masses += [(share, take.pelvis + place * (take["neck"] - take.pelvis)) for share, place in _TRUNK]
    for side in SIDES:
        for near, far, share, place in _LIMBS:
            masses.append((share, (1 - place) * take[f"{side}_{near}"] + place * take[f"{side}_{far}"]))
    return np.array([share for share, _ in masses]), np.stack([places for _, places in masses], axis=1)


def _soles(take: Motion, size: float) -> Array:
    """A foot that points down, as it pushes off, is shorter from above, and faces as the body does."""
    toward = (take["toe"] - take["ankle"]) @ (1, 1j, 0)
    facing = np.exp(1j * np.angle(toward + 0.03 * size * np.exp(1j * take.heading())[:, None]))
    flatness = np.minimum(np.abs(toward) / np.maximum(np.percentile(np.abs(toward), 70, axis=0), 1e-9), 1)
    outline = _SOLE @ (1, 1j) - _BALL * (1 - flatness[..., None]) * (_SOLE[:, 0] > 0)
    corners = size * facing[..., None] * outline
    return take["ankle"][..., None, :2] + np.stack([corners.real, corners.imag], axis=-1)


def _feet_down(take: Motion, size: float) -> Array:
    """Chiefly by speed, since heights are poor in a clip that was moved to another skeleton."""
    points = np.stack([take["ankle"], take["toe"]], axis=2)
    speeds = np.linalg.norm(np.gradient(points, take.period, axis=0), axis=-1).min(axis=2)
    pace = np.linalg.norm(np.gradient(take.pelvis[:, :2], take.period, axis=0), axis=1, keepdims=True)
    heights = points[..., 2].min(axis=2)
    is_low = heights < heights.min(axis=1, keepdims=True) + _RAISED * size
    is_down = is_low & (speeds < _STILL + _STILL_SHARE * pace)
    return maximum_filter1d(is_down, 2 * round(_ROLLING / take.period) + 1, axis=0)


def _margin(point: Array, soles: Array, is_down: Array) -> float:
    if not is_down.any():
        return min(max(_margin(point, soles, foot) for foot in np.eye(2, dtype=bool)), 0.0)
    corners = soles[is_down].reshape(-1, 2)
    hull = np.empty_like(corners)
    return margin(tuple(point), hull, convex_hull(corners, len(corners), hull))
