"""Whether a captured motion is dynamically feasible: the ZMP that it implies, against its support polygon."""

import dataclasses
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from ipgym.balance.polygon import convex_hull, margin
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.gait.landmarks import SIDES
from ipgym.gait.motion import Motion
from ipgym.gait.polar import GRAVITY, LEG_LENGTH

TOLERANCE = 0.05
"""The error in the ZMP, in m, that the assumed masses and soles and the noise of a capture can cause."""

_LIMBS = (  # A typical adult's: the two ends, the fraction of the body's mass, and how far along it lies.
    ("hip", "knee", 0.1, 0.43),
    ("knee", "ankle", 0.0465, 0.43),
    ("ankle", "toe", 0.0145, 0.5),
    ("shoulder", "elbow", 0.028, 0.44),
    ("elbow", "wrist", 0.022, 0.68),
)
_TRUNK = ((0.14, 0.1), (0.14, 0.42), (0.217, 0.77))  # likewise, from the pelvis to the neck
_HEAD = 0.081  # of the body's mass

CUTOFF = 3.0  # Hz
_EDGE = 0.25  # seconds at each end of a segment, where the filter cannot be trusted
MIN_DURATION = 3 * _EDGE
UNLOADED = 0.3  # body weights: with less support than this, the feet count as unloaded
_FLIGHT = 0.5  # body weights: the most force that the filter and the noise leave on a body in flight
_SOLE = np.array([(-0.07, -0.05), (0.19, -0.05), (0.19, 0.05), (-0.07, 0.05)])  # metres from the ankle
_BALL, _ANKLE_HEIGHT = 0.14, 0.07  # metres: the toes' joint is this far ahead of the ankle, and below it
_STILL_SPEED = 0.3  # m/s: a foot that is down is slower than this...
_STILL_RATIO = 0.5  # ...plus this fraction of the pelvis's speed
_ROLLING = 0.03  # seconds for which a foot is down before it is still, and after
_RAISED = 0.08  # metres over the other foot, beyond which a foot is not down


@dataclasses.dataclass(frozen=True, eq=False)
class BalanceCheck:
    """A motion's zero-moment point (ZMP) and support, frame by frame. `check_balance` returns one.

    Positions are in m, in the motion's world frame. `print` gives a summary.

    Attributes:
        name: Of the motion.
        times: (frames,): in s, from the start of the clip.
        com: (frames, 3): the centre of mass.
        zmp: (frames, 2): the ZMP. In flight, it is the point under the centre of mass.
        soles: (frames, feet, 4, 2): the (x, y) of the corners of each sole, left first.
        is_down: (frames, feet): whether each foot is on the ground.
        margin: (frames,): the distance from the ZMP to the edge of the feet that are down, positive inside.
            If none is down, it is that to the nearer foot, and 0 at most. It is NaN in flight.
    """

    name: str
    times: Array
    com: Array
    zmp: Array
    soles: Array
    is_down: Array
    margin: Array

    @property
    def balanced(self) -> float:
        """The fraction of frames that are in flight, or have the ZMP within 5 cm of the support."""
        return float(np.mean(self.is_balanced))

    @property
    def is_balanced(self) -> Array:
        """Whether each frame is in flight, or has the ZMP within 5 cm of the support."""
        return np.isnan(self.margin) | (self.is_down.any(axis=1) & (self.margin >= -TOLERANCE))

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
    """Check whether a motion could happen on level ground, from the ZMP that its accelerations imply.

    The body is given a typical adult's masses and soles, and is low-pass filtered at 3 Hz.

    Args:
        motion: As from `read_clip`. Its longest segment without a jump is checked, but for 0.25 s at each
            end.

    Returns:
        The ZMP, the support and the margin in each frame.

    Raises:
        InputError: If no segment lasts 0.75 s.

    Example:
        >>> from ipgym.gait import check_balance, read_clip
        >>> result = check_balance(read_clip("clips/07_01.bvh"))
        >>> outside = result.times[result.margin < -0.05]  # when the ZMP is over 5 cm out
        >>> result.soles.shape[1:]
        (2, 4, 2)
    """
    return check_take(longest_take(motion))


def longest_take(motion: Motion) -> Motion:
    """The longest of a motion's takes. It is an `InputError` if that is too short to check."""
    segment = max(motion.takes(), key=lambda segment: len(segment.points), default=None)
    if segment is None or np.ptp(segment.times) < MIN_DURATION:
        raise InputError(f"{motion.name} is too short to check: it needs {MIN_DURATION:g} s without a jump")
    return segment


def check_take(segment: Motion) -> BalanceCheck:
    """The balance of one of `Motion.takes`, but for 0.25 s at each end."""
    body = dynamics_of(segment)
    support, com = body.force[:, 2], body.fractions @ body.points
    is_unloaded = support < UNLOADED * GRAVITY
    is_airborne = is_unloaded & (np.linalg.norm(body.force, axis=1) < _FLIGHT * GRAVITY)
    zmp = np.where(is_unloaded[:, None], com[:, :2], body.moment / np.where(is_unloaded, 1, support)[:, None])

    # No foot can pull the body down, or push it sideways without a load.
    soles, is_down = sole_corners(segment), feet_down(segment) & (is_airborne | ~is_unloaded)[:, None]
    margins = np.where(is_airborne, np.nan, list(map(_margin, zmp, soles, is_down)))
    edge, tracks = round(_EDGE / segment.period), (segment.times, com, zmp, soles, is_down, margins)
    return BalanceCheck(segment.name, *(values[edge:-edge] for values in tracks))


class Dynamics(NamedTuple):
    """A body as point masses on low-pass filtered paths, and the ground reaction that these imply.

    Attributes:
        fractions: (masses,): of the body's mass.
        points: (frames, masses, 3): in m.
        forces: (frames, masses, 3): each one's acceleration plus gravity, in m/s².
        ground: The height of the ground, in m.
    """

    fractions: Array
    points: Array
    forces: Array
    ground: float

    @property
    def force(self) -> Array:
        """The ground's force on each kg of the body, as (frames, 3)."""
        return self.fractions @ self.forces

    @property
    def moment(self) -> Array:
        """The ZMP times the vertical `force`, as (frames, 2)."""
        heights = self.points[..., 2:] - self.ground
        return self.fractions @ (self.forces[..., 2:] * self.points[..., :2] - heights * self.forces[..., :2])


def dynamics_of(segment: Motion, cutoff: float = CUTOFF) -> Dynamics:
    """The dynamics of one of `Motion.takes`, with a typical adult's masses, below `cutoff` Hz."""
    size, dt = segment.leg_length / LEG_LENGTH, segment.period
    fractions, points = point_masses(segment)
    points = low_pass(points, dt, cutoff)
    forces = np.gradient(np.gradient(points, dt, axis=0), dt, axis=0) + np.array([0, 0, GRAVITY])
    ground = np.median(segment["ankle"][..., 2].min(axis=1)) - _ANKLE_HEIGHT * size
    return Dynamics(fractions, points, forces, ground)


def low_pass(values: Array, period: float, cutoff: float) -> Array:
    """The check's filter, along the first axis of values that are `period` seconds apart."""
    from scipy.signal import butter, sosfiltfilt  # It is slow to import, and every evaluation imports this.

    return sosfiltfilt(butter(2, cutoff, fs=1 / period, output="sos"), values, axis=0, padlen=60)


def point_masses(motion: Motion) -> tuple[Array, Array]:
    """The body as point masses: their fractions of its mass, and their positions as (frames, masses, 3)."""
    masses = [(_HEAD, motion["head"])]
    masses += [(mass, motion.pelvis + along * (motion["neck"] - motion.pelvis)) for mass, along in _TRUNK]
    for side in SIDES:
        for near, far, mass, along in _LIMBS:
            masses.append((mass, (1 - along) * motion[f"{side}_{near}"] + along * motion[f"{side}_{far}"]))
    fractions, points = zip(*masses, strict=True)
    return np.array(fractions), np.stack(points, axis=1)


def sole_corners(motion: Motion) -> Array:
    """The corners of the soles from above, as (frames, feet, 4, 2).

    A foot that points down, as it pushes off, is shorter from above, and faces as the body does.
    """
    size = motion.leg_length / LEG_LENGTH
    toward = (motion["toe"] - motion["ankle"]) @ (1, 1j, 0)
    facing = np.exp(1j * np.angle(toward + 0.03 * size * np.exp(1j * motion.heading())[:, None]))
    flatness = np.minimum(np.abs(toward) / np.maximum(np.percentile(np.abs(toward), 70, axis=0), 1e-9), 1)
    outline = _SOLE @ (1, 1j) - _BALL * (1 - flatness[..., None]) * (_SOLE[:, 0] > 0)
    corners = size * facing[..., None] * outline
    return motion["ankle"][..., None, :2] + np.stack([corners.real, corners.imag], axis=-1)


def feet_down(motion: Motion) -> Array:
    """Whether each foot is on the ground, as (frames, feet).

    It goes chiefly by speed, since heights are poor in a clip that was retargeted to another skeleton.
    """
    points = np.stack([motion["ankle"], motion["toe"]], axis=2)
    speeds = np.linalg.norm(np.gradient(points, motion.period, axis=0), axis=-1).min(axis=2)
    pelvis_velocity = np.gradient(motion.pelvis[:, :2], motion.period, axis=0)
    pelvis_speed = np.linalg.norm(pelvis_velocity, axis=1, keepdims=True)
    heights = points[..., 2].min(axis=2)
    is_low = heights < heights.min(axis=1, keepdims=True) + _RAISED * motion.leg_length / LEG_LENGTH
    is_down = is_low & (speeds < _STILL_SPEED + _STILL_RATIO * pelvis_speed)
    return maximum_filter1d(is_down, 2 * round(_ROLLING / motion.period) + 1, axis=0)


def _margin(point: Array, soles: Array, is_down: Array) -> float:
    """The signed distance from a point to the support polygon in one frame, as in `BalanceCheck.margin`."""
    if not is_down.any():
        return min(max(_margin(point, soles, foot) for foot in np.eye(2, dtype=bool)), 0.0)
    corners = soles[is_down].reshape(-1, 2)
    hull = np.empty_like(corners)
    return margin(tuple(point), hull, convex_hull(corners, len(corners), hull))
