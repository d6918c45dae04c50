"""The robot's constants that the kernels need, estimated from a model that comes with no `Robot`.

Arrays are padded to `MAX_FEET`, so the record has one type for every robot and nothing is compiled twice.
"""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.anatomy.legs import find_knee, leg_joints
from ipgym.bodies.anatomy.tree import Chain, KinematicTree
from ipgym.bodies.soles import disc_radius
from ipgym.core.errors import InputError
from ipgym.core.records import Array, Record, record
from ipgym.measuring.feet import MAX_FEET, Foot, underside

MAX_FOOT_VERTICES = 8
"""How many vertices one foot may add to the support polygon."""

_GEOM = mujoco.mjtGeom
_PLANE_CONTACTS = {_GEOM.mjGEOM_SPHERE: 1, _GEOM.mjGEOM_ELLIPSOID: 1, _GEOM.mjGEOM_CAPSULE: 2}  # others: 4

# The built-in robots' values: a length in leg lengths, and the shortest and the default step time in units of
# sqrt(leg length / g).
_STEP_REACH = 0.8
_BIPED_STEP_TIMES, _QUADRUPED_STEP_TIMES = (0.8, 1.5), (0.6, 1.1)


class _BodyPoint(NamedTuple):
    """A point that is fixed in a body, by its offset in that body's frame, in m."""

    body: int
    offset: Array

    def place(self, data: mujoco.MjData) -> Array:
        """Its position in the world frame."""
        return data.xpos[self.body] + data.xmat[self.body].reshape(3, 3) @ self.offset


class _LegGeometry(NamedTuple):
    """One leg's points and sizes, in m.

    Attributes:
        hip: The anchor of its first joint.
        knee: The anchor of its knee or, if it has none, `foot`.
        foot: The middle of the sole, `rounding` above its surface.
        rounding: The radius of a ball or capsule foot, else 0.
        disc_radius: The radius of a disc with the sole's area.
        length: From the hip to the sole, with the leg straight.
    """

    hip: _BodyPoint
    knee: _BodyPoint
    foot: _BodyPoint
    rounding: float
    disc_radius: float
    length: float


def estimate_robot_record(tree: KinematicTree, root: int, feet: list[Foot]) -> Record:
    """The fields of the envs' robot record that the pendulum model needs, and where the legs' points are.

    The tree must be in the standing pose.
    """
    model, standing, trunk = tree.model, tree.data, tree.trunk_of(root)
    gravity = _gravity(model)
    is_planar = not tree.trunk_dofs(root)[[1, 3, 5]].any()
    forward, axes = _heading(standing.xmat[trunk].reshape(3, 3), is_planar)

    written = mujoco.MjData(model)
    mujoco.mj_kinematics(model, written)
    chains = [tree.chain_to(model.geom_bodyid[foot.geoms[0]], tree.limb_joints(root)) for foot in feet]
    # A set, since a heel and a toe on one link may be named as two feet. They then share a leg.
    own = [leg_joints(chain, set(chains)) for chain in chains]
    legs = [_measure_leg(tree, written, foot, joints, axes) for foot, joints in zip(feet, own, strict=True)]

    leg_length = float(np.mean([leg.length for leg in legs]))
    shortest, default = _QUADRUPED_STEP_TIMES if len(legs) > 2 else _BIPED_STEP_TIMES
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
        step_reach=_STEP_REACH * leg_length,
        shortest_step_time=shortest * math.sqrt(leg_length / gravity),
        usual_step_time=default * math.sqrt(leg_length / gravity),
        feet=len(legs),
        corners=sum(_max_contacts(model, foot) for foot in feet),
        # Each foot's neutral offset from the CoM: under its hip, but a biped's on the midline.
        foot_home=_padded((hips - hips.mean(axis=0)) * (1, len(legs) > 2, 0)),
        sole_radius=_padded([leg.rounding for leg in legs]),
        **_point_fields("hip", [leg.hip for leg in legs]),
        **_point_fields("knee", [leg.knee for leg in legs]),
        **_point_fields("foot", [leg.foot for leg in legs]),
    )


def _gravity(model: mujoco.MjModel) -> float:
    gravity = model.opt.gravity
    if not -gravity[2] > math.hypot(gravity[0], gravity[1]):
        raise InputError(f"gravity must point down the z axis, as (0, 0, -9.81); got {gravity.tolist()}")
    return float(-gravity[2])


def _heading(rotation: Array, is_planar: bool) -> tuple[Array, Array]:
    """The forward axis in the trunk's frame, and the heading frame's axes as columns, in the world frame."""
    x, y, z = rotation[:, 0]
    if is_planar or abs(z) > math.hypot(x, y):
        return rotation[0].copy(), np.eye(3)
    x, y = np.array([x, y]) / math.hypot(x, y)
    return np.array([1.0, 0.0, 0.0]), np.array([(x, -y, 0), (y, x, 0), (0, 0, 1)])


def _measure_leg(
    tree: KinematicTree, written: mujoco.MjData, foot: Foot, joints: Chain, axes: Array
) -> _LegGeometry:
    """Measure the leg with these joints of its own.

    `written` is the pose as written, in which legs are taken to be straight. `axes` are the heading frame's.
    """
    model, standing = tree.model, tree.data
    body = int(model.geom_bodyid[foot.geoms[0]])
    centres, radii = underside(tree, foot.geoms)
    heights, corners = centres[:, 2] - radii, centres @ axes
    rounding = float(radii[heights.argmin()])
    corners[:, 2] = heights.min() + rounding
    low, high = corners.min(axis=0), corners.max(axis=0)
    width, length = np.sort(np.round((high - low)[:2] / 2, 6))

    to_body = standing.xmat[body].reshape(3, 3).T
    centre = _BodyPoint(body, to_body @ (axes @ (low + high) / 2 - standing.xpos[body]))
    anchors = [_BodyPoint(model.jnt_bodyid[joint], model.jnt_pos[joint]) for joint in joints]
    hip = anchors[0] if anchors else _BodyPoint(body, model.body_ipos[body])
    has_knee = any(anchor.body != hip.body for anchor in anchors)
    knee = anchors[find_knee(tree, joints, foot.geoms)] if has_knee else centre

    # The leg's length is from the hip, with the leg straight, to the nearest point of the sole.
    hip_from_foot = written.xmat[body].reshape(3, 3).T @ (hip.place(written) - written.xpos[body])
    straight_hip = (standing.xpos[body] + to_body.T @ hip_from_foot) @ axes
    leg_length = math.dist(straight_hip, np.clip(straight_hip, low, high)) + rounding
    return _LegGeometry(hip, knee, centre, rounding, disc_radius(length, width), max(leg_length, 1e-3))


def _max_contacts(model: mujoco.MjModel, foot: Foot) -> int:
    """How many contacts a foot can make with a plane, up to `MAX_FOOT_VERTICES`."""
    contacts = sum(_PLANE_CONTACTS.get(_GEOM(kind), 4) for kind in model.geom_type[foot.geoms])
    return min(contacts, MAX_FOOT_VERTICES)


def _point_fields(name: str, points: list[_BodyPoint]) -> dict[str, Array]:
    """Two record fields for one point of each leg: its body, and its offset there."""
    bodies, offsets = zip(*points, strict=True)
    return {name: _padded(bodies, np.int64), f"{name}_offset": _padded(offsets)}


def _padded(values: Array | list | tuple, dtype: type = np.float64) -> Array:
    """Per-foot values, padded with zeros to `MAX_FEET` rows."""
    padded: Array = np.zeros((MAX_FEET, *np.shape(values)[1:]), dtype)
    padded[: len(values)] = values
    return padded
