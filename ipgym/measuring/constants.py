"""What a `Robot` would say, estimated from a bare model. The record has one type, whatever the robot."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.soles import disc_radius
from ipgym.core.errors import InputError
from ipgym.core.records import Array, Record, record
from ipgym.measuring.feet import MOST_FEET, Foot
from ipgym.measuring.skeleton import Skeleton

MOST_CORNERS = 8
"""How many vertices one foot may add to the support polygon."""

_CORNERS = {
    mujoco.mjtGeom.mjGEOM_SPHERE: 1,
    mujoco.mjtGeom.mjGEOM_ELLIPSOID: 1,
    mujoco.mjtGeom.mjGEOM_CAPSULE: 2,
}

# As for ipgym's own bodies: lengths in leg lengths, and times in units of sqrt(leg length / g).
_REACH = 0.8
_SHORTEST_AND_USUAL_STEP = {"up to two legs": (0.8, 1.5), "more": (0.6, 1.1)}


class _Point(NamedTuple):
    """A point that is fixed in a body."""

    body: int
    offset: Array

    def place(self, data: mujoco.MjData) -> Array:
        return data.xpos[self.body] + data.xmat[self.body].reshape(3, 3) @ self.offset


class _Leg(NamedTuple):
    hip: _Point
    knee: _Point
    foot: _Point
    """The middle of its sole, before the rounding."""
    rounding: float
    disc_radius: float
    length: float


def estimate_body(skeleton: Skeleton, root: int, feet: list[Foot]) -> Record:
    """The fields of the envs' body record that the pendulum needs, and where the parts are."""
    model, standing, trunk = skeleton.model, skeleton.standing, skeleton.trunk_of(root)
    gravity = _gravity_of(model)
    is_planar = not skeleton.freedoms(root)[[1, 3, 5]].any()
    forward, axes = _heading(standing.xmat[trunk].reshape(3, 3), is_planar)

    written = mujoco.MjData(model)
    mujoco.mj_kinematics(model, written)
    chains = [set(skeleton.links_to(model.geom_bodyid[foot.geoms[0]])) for foot in feet]
    legs = []
    for foot, chain in zip(feet, chains, strict=True):
        own = chain.difference(*(other for other in chains if other != chain), skeleton.links_to(trunk))
        legs.append(_measure_leg(skeleton, written, foot, sorted(own), axes))

    leg_length = float(np.mean([leg.length for leg in legs]))
    shortest, usual = _SHORTEST_AND_USUAL_STEP["more" if len(legs) > 2 else "up to two legs"]
    hips = np.array([leg.hip.place(standing) for leg in legs]) @ axes
    ground = np.mean([leg.foot.place(standing) - (0, 0, leg.rounding) for leg in legs], axis=0)
    return record(
        root=root,
        trunk=trunk,
        tree=int(model.body_rootid[root]),
        forward=forward,
        is_planar=is_planar,
        mass=float(model.body_subtreemass[root]),
        gravity=gravity,
        com_height=max(math.dist(standing.subtree_com[root], ground), 1e-3),
        foot_radius=float(np.mean([leg.disc_radius for leg in legs])),
        step_reach=_REACH * leg_length,
        shortest_step_time=shortest * math.sqrt(leg_length / gravity),
        usual_step_time=usual * math.sqrt(leg_length / gravity),
        feet=len(legs),
        corners=sum(_corners_of(model, foot) for foot in feet),
        # Two legs side by side step in turn under the mass. Any others stand under their own hips.
        foot_home=_padded((hips - hips.mean(axis=0)) * (1, len(legs) > 2, 0)),
        sole_rounding=_padded([leg.rounding for leg in legs]),
        **_points("hip", [leg.hip for leg in legs]),
        **_points("knee", [leg.knee for leg in legs]),
        **_points("foot", [leg.foot for leg in legs]),
    )


def _gravity_of(model: mujoco.MjModel) -> float:
    gravity = model.opt.gravity
    if not -gravity[2] > math.hypot(gravity[0], gravity[1]):
        raise InputError(f"gravity must point down the z axis, as (0, 0, -9.81); got {gravity.tolist()}")
    return float(-gravity[2])


def _heading(rotation: Array, is_planar: bool) -> tuple[Array, Array]:
    """The trunk's forward axis in its own frame, and the standing heading's axes as columns."""
    x, y, z = rotation[:, 0]
    if is_planar or abs(z) > math.hypot(x, y):
        return rotation[0].copy(), np.eye(3)
    x, y = np.array([x, y]) / math.hypot(x, y)
    return np.array([1.0, 0.0, 0.0]), np.array([(x, -y, 0), (y, x, 0), (0, 0, 1)])


def _measure_leg(
    skeleton: Skeleton, written: mujoco.MjData, foot: Foot, links: list[int], axes: Array
) -> _Leg:
    """`links` are those of this leg alone, and `written` is the pose in the file, where legs are straight."""
    model, standing = skeleton.model, skeleton.standing
    body = int(model.geom_bodyid[foot.geoms[0]])
    underside = skeleton.outline(foot.geoms).underside()
    rounding = float(underside.radii[underside.heights.argmin()])
    corners = underside.centres @ axes
    corners[:, 2] = underside.heights.min() + rounding
    low, high = corners.min(axis=0), corners.max(axis=0)
    width, length = np.sort(np.round((high - low)[:2] / 2, 6))

    to_body = standing.xmat[body].reshape(3, 3).T
    centre = _Point(body, to_body @ (axes @ (low + high) / 2 - standing.xpos[body]))
    joints = [_Point(link, model.jnt_pos[model.body_jntadr[link]]) for link in links]
    hip = joints[0] if joints else _Point(body, model.body_ipos[body])

    def reach_from(point: _Point) -> float:
        """To the nearest point of the sole."""
        offset = written.xmat[body].reshape(3, 3).T @ (point.place(written) - written.xpos[body])
        place = (standing.xpos[body] + to_body.T @ offset) @ axes
        return math.dist(place, np.clip(place, low, high)) + rounding

    def unevenness(knee: _Point) -> float:
        return abs(math.dist(hip.place(written), knee.place(written)) - reach_from(knee))

    knee = min(joints[1:], key=unevenness, default=centre)
    return _Leg(hip, knee, centre, rounding, disc_radius(length, width), max(reach_from(hip), 1e-3))


def _corners_of(model: mujoco.MjModel, foot: Foot) -> int:
    """How many contacts it can make with a plane."""
    return min(
        sum(_CORNERS.get(mujoco.mjtGeom(kind), 4) for kind in model.geom_type[foot.geoms]), MOST_CORNERS
    )


def _points(name: str, points: list[_Point]) -> dict[str, Array]:
    return {
        name: _padded([point.body for point in points], np.int64),
        f"{name}_offset": _padded([point.offset for point in points]),
    }


def _padded(values: Array | list, dtype: type = np.float64) -> Array:
    padded: Array = np.zeros((MOST_FEET, *np.shape(values)[1:]), dtype)
    padded[: len(values)] = values
    return padded
