"""The paths of a body's landmarks, in metres with z up, whatever file or robot they came from."""

import dataclasses
import itertools
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from ipgym.core.errors import InputError, check_number
from ipgym.core.records import Array
from ipgym.gait.acclaim import read_amc
from ipgym.gait.bvh import read_bvh
from ipgym.gait.landmarks import LANDMARKS, SIDES, check_mapping, find_landmarks, pair
from ipgym.gait.lines import FRAME_RATES
from ipgym.gait.polar import LEG, TIME_SCALE, time_scale_of

SUFFIXES = (".bvh", ".amc")

_PERIOD = 1 / 120
_SHORTEST_TAKE = 0.3  # seconds
_JUMP, _FASTEST_LIMB = 0.15, 9.0  # m and m/s: no landmark moves further in a frame than the two allow
_HEADING_TIME = 0.3  # seconds: long enough to hide the pelvis's swing in a stride
_SLOWEST_BELT = 0.2  # m/s


@dataclasses.dataclass(frozen=True)
class Reading:
    """What a clip's file may not say."""

    joints: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """For a landmark, such as "left_knee", the name of the joint there."""
    leg_length: float = LEG
    """From hip to ankle, in metres. It sets the scale, so the file's units do not matter."""
    amc_rate: float = 120
    """Frames a second."""

    def __post_init__(self) -> None:
        check_mapping(self.joints)
        check_number("the leg's length in metres", self.leg_length, 0.1, 3)
        check_number("the frame rate of AMC files", self.amc_rate, *FRAME_RATES)


USUAL_READING = Reading()


@dataclasses.dataclass(frozen=True, eq=False)
class Motion:
    name: str
    period: float
    points: Array
    """(frames, landmarks, 3)"""
    time_scale: float = TIME_SCALE
    start: float = 0.0
    """The time of its first frame, in the clip from which it was cut."""

    def __getitem__(self, part: str) -> Array:
        """(frames, 3) for "neck" or "left_knee", and (frames, sides, 3) for "knee"."""
        return self.points[:, LANDMARKS.index(part) if part in LANDMARKS else pair(part)]

    @property
    def times(self) -> Array:
        return self.start + self.period * np.arange(len(self.points))

    @property
    def pelvis(self) -> Array:
        return self["hip"].mean(axis=1)

    @property
    def leg_length(self) -> float:
        return _leg_length(self["hip"], self["knee"], self["ankle"])

    def heading(self) -> Array:
        """Where the pelvis faces, on average over a stride. It does not wrap around."""
        x, y, _ = (self["left_hip"] - self["right_hip"]).T
        return gaussian_filter1d(np.unwrap(np.arctan2(-x, y)), _HEADING_TIME / self.period)

    def takes(self) -> list["Motion"]:
        """Its stretches without a jump, such as the one from a T-pose, at 120 frames a second."""
        moves = np.linalg.norm(np.diff(self.points, axis=0), axis=-1).max(axis=1)
        jumps = np.flatnonzero(moves > (_JUMP + _FASTEST_LIMB * self.period) * self.leg_length / LEG) + 1
        takes, times = [], self.times
        for first, stop in itertools.pairwise([0, *jumps, len(times)]):
            if times[stop - 1] - times[first] >= _SHORTEST_TAKE:
                even = np.arange(times[first], times[stop - 1] + 1e-6, _PERIOD)
                points = CubicSpline(times[first:stop], self.points[first:stop])(even)
                takes.append(_over_ground(Motion(self.name, _PERIOD, points, self.time_scale, even[0])))
        return takes


def read_clip(file: str | os.PathLike[str], reading: Reading = USUAL_READING) -> Motion:
    """A BVH file, or an AMC file with its ASF beside it."""
    path = Path(file)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"a clip's name must end in {' or '.join(SUFFIXES)}; got {path}")
    animation = read_bvh(path) if path.suffix.lower() == ".bvh" else read_amc(path, 1 / reading.amc_rate)
    joints = find_landmarks(animation, reading.joints, path)
    paths = {landmark: animation.path_of(joint) for landmark, joint in joints.items()}

    hips, knees, ankles = (
        np.stack([paths[f"{side}_{part}"] for side in SIDES], axis=1) for part in ("hip", "knee", "ankle")
    )
    leg = _leg_length(hips, knees, ankles)
    if not np.linalg.norm(hips[:, 0] - hips[:, 1], axis=1).mean() > 0.01 * leg > 0:
        raise InputError(f"{path}: its legs must have a length, and its hips must be apart to show a heading")
    conversion = _upright(hips, knees, ankles) * reading.leg_length / leg
    points = complete({landmark: path @ conversion.T for landmark, path in paths.items()}, reading.leg_length)
    return Motion(str(path), animation.period, points, time_scale_of(reading.leg_length))


def complete(paths: Mapping[str, Array], leg_length: float) -> Array:
    """All the landmarks. Where those above the hips are missing, the trunk is upright and the arms hang."""
    points = dict(paths)
    size, up = leg_length / LEG, np.array([0.0, 0.0, 1.0])
    pelvis, left = (paths["left_hip"] + paths["right_hip"]) / 2, _unit(paths["left_hip"] - paths["right_hip"])
    spine = _unit(points.setdefault("neck", pelvis + 0.52 * size * up) - pelvis)
    points.setdefault("head", points["neck"] + 0.16 * size * spine)
    for side, outward in zip(SIDES, (left, -left), strict=True):
        shoulder = points.setdefault(f"{side}_shoulder", points["neck"] + 0.18 * size * outward)
        elbow = points.setdefault(f"{side}_elbow", shoulder - 0.29 * size * spine)
        points.setdefault(f"{side}_wrist", elbow + 0.26 * size * _unit(elbow - shoulder))
        ankle = points[f"{side}_ankle"]
        points.setdefault(
            f"{side}_toe", ankle + 0.14 * size * np.cross(left, _unit(points[f"{side}_knee"] - ankle))
        )
    return np.stack([points[landmark] for landmark in LANDMARKS], axis=1)


def _upright(hips: Array, knees: Array, ankles: Array) -> Array:
    """The matrix that turns a file's axes so that z is up. It mirrors those in which knees bend backward."""
    rise = (hips - ankles).mean(axis=(0, 1))
    axis = int(np.abs(rise).argmax())
    up = np.sign(rise[axis]) * np.eye(3)[axis]
    forward = np.cross(hips[:, 0] - hips[:, 1], up)
    bend = np.sum((knees - (hips + ankles) / 2) * forward[:, None])
    x = np.eye(3)[(axis + 1) % 3]
    return np.array([x, np.cross(up, x) * (1 if bend >= 0 else -1), up])


def _over_ground(take: Motion) -> Motion:
    """A walk on a treadmill, or one exported "in place", is given the travel that its feet imply."""
    lower = take["ankle"][..., 2].argmin(axis=1)
    slides = np.gradient(take["ankle"], take.period, axis=0)[np.arange(len(lower)), lower]
    belt = np.median(slides, axis=0) * (1, 1, 0)
    travel = np.linalg.norm(np.ptp(take.pelvis[:, :2], axis=0)) / np.ptp(take.times)
    if np.linalg.norm(belt) < max(_SLOWEST_BELT, 3 * travel):
        return take
    return dataclasses.replace(take, points=take.points - (take.times - take.start)[:, None, None] * belt)


def _leg_length(hips: Array, knees: Array, ankles: Array) -> float:
    return float(np.mean(np.linalg.norm(hips - knees, axis=-1) + np.linalg.norm(knees - ankles, axis=-1)))


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
