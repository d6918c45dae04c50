"""The nominal pose of an imported robot: its standing pose, with straight knees bent by IK."""

import math

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ipgym.bodies.imported.legs import foot_geoms, yaw_rotation
from ipgym.bodies.imported.source import Angles, SourceModel
from ipgym.bodies.legs import Leg
from ipgym.bodies.measurements import joint_range
from ipgym.bodies.shapes import hull_spheres
from ipgym.core.records import Array

_LIMIT_MARGIN = 0.05  # of a joint's range: a nominal angle stays this far from its limits
_REGULARIZATION = 0.01  # the weight that keeps joints which the foot does not need at their angles


def nominal_leg_angles(source: SourceModel, leg: Leg, given: Angles, bend: float, heading: float) -> Angles:
    """One leg's nominal angles, in rad: those `given`, and otherwise near those of the file's standing pose.

    A straight knee is bent by `bend` rad, since it could neither lift the foot nor cushion a landing. IK on
    the other joints keeps the foot level and at the same horizontal position. `heading` is in degrees.
    """
    model, data = source.model, source.data
    start = {name: source.standing_angles[name] for name in leg.joints}
    fixed = {name: given[name] for name in leg.joints if name in given}
    source.set_angles(start)
    is_locked = np.isclose(joint_range(model, leg.knee), start[leg.knee], rtol=0, atol=1e-6).any()
    if leg.knee not in fixed and (is_locked or abs(start[leg.knee]) <= bend / 2):
        fixed[leg.knee] = _bent_knee_angle(source, leg, bend, heading)
    free = [name for name in leg.joints if name not in fixed]
    if not free or start | fixed == start:
        return start | fixed

    geoms = foot_geoms(source, leg)
    foot = data.geom(geoms[0] if leg.ankle else min(geoms, key=source.lowest_z))
    centres, radii = hull_spheres(model, data, [foot.id])
    heights = centres[:, 2] - radii
    tip = (centres[heights < heights.min() + 1e-6].mean(axis=0) - foot.xpos) @ foot.xmat.reshape(3, 3)

    def foot_pose(angles: Angles) -> tuple[Array, Rotation]:
        """The place of the ankle or, without one, of the foot's tip; and the foot's rotation."""
        source.set_angles(angles)
        axes = foot.xmat.reshape(3, 3)
        point = data.joint(leg.ankle[-1]).xanchor.copy() if leg.ankle else foot.xpos + axes @ tip
        return point, Rotation.from_matrix(axes)

    target, target_rotation = foot_pose(start | {leg.knee: 0.0} if is_locked else start)
    length = float(np.linalg.norm(target - data.joint(leg.hip[0]).xanchor))
    initial = np.array([start[name] for name in free])

    def residuals(angles: Array) -> Array:
        position, rotation = foot_pose(dict(zip(free, angles, strict=True)) | fixed)
        tilt = (rotation * target_rotation.inv()).as_rotvec() * bool(leg.ankle)
        return np.concatenate([(position - target)[:2] / length, tilt, _REGULARIZATION * (angles - initial)])

    low, high = np.transpose([_inner_range(source, name) for name in free])
    # A joint may start at a limit, and then stays there if the foot needs it.
    bounds = np.minimum(low, initial), np.maximum(high, initial)
    found = least_squares(residuals, initial, bounds=bounds, diff_step=1e-6).x
    return dict(zip(free, found.round(4).tolist(), strict=True)) | fixed


def _bent_knee_angle(source: SourceModel, leg: Leg, bend: float, heading: float) -> float:
    """Bend the knee to the side on which its range is larger or, if they are equal, as a person's bends."""
    low, high = _inner_range(source, leg.knee)
    left = yaw_rotation(heading).apply((0, 1, 0))
    side = low + high if low != -high else source.data.joint(leg.knee).xaxis @ left
    return round(float(np.clip(math.copysign(bend, side), low, high)), 4)


def _inner_range(source: SourceModel, joint: str) -> tuple[float, float]:
    """A joint's range, minus the margin at each end."""
    low, high = joint_range(source.model, joint)
    return low + _LIMIT_MARGIN * (high - low), high - _LIMIT_MARGIN * (high - low)
