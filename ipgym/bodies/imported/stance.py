"""The nominal pose of a user's robot."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ipgym.bodies.anatomy.legs import foot_geoms
from ipgym.bodies.imported.source import Source
from ipgym.bodies.legs import Leg
from ipgym.bodies.robot import joint_range
from ipgym.core.records import Array

_ROOM = 0.05  # of a joint's range: a nominal angle keeps this far from its limits
_STAYING = 0.01  # the weight that keeps joints as they were, where the foot does not need them


def standing_angles(
    source: Source, leg: Leg, given: Mapping[str, float], bend: float, left: Array
) -> dict[str, float]:
    """A leg's angles in the file's own pose, but for those given, and with a straight knee bent this far.

    A straight knee can lift no foot and cushion no landing. The other joints keep the foot under the same
    place, and level. `left` is the robot's, in the file's axes.
    """
    model, data = source.model, source.data
    start = {name: source.written[name] for name in leg.joints}
    fixed = {name: given[name] for name in leg.joints if name in given}
    source.pose(start)
    is_locked = np.isclose(joint_range(model, leg.knee), start[leg.knee], rtol=0, atol=1e-6).any()
    if leg.knee not in fixed and (is_locked or abs(start[leg.knee]) <= bend / 2):
        fixed[leg.knee] = _bent_knee(source, leg, bend, left)
    free = [name for name in leg.joints if name not in fixed]
    if not free or start | fixed == start:
        return start | fixed

    foot = data.geom(foot_geoms(source, leg)[0])
    point = data.joint(leg.ankle[-1]).xanchor if leg.ankle else foot.xpos

    def place(angles: dict[str, float]) -> tuple[Array, Rotation]:
        source.pose(angles)
        return point.copy(), Rotation.from_matrix(foot.xmat.reshape(3, 3))

    home, level = place(start | {leg.knee: 0.0} if is_locked else start)
    length = float(np.linalg.norm(home - data.joint(leg.hip[0]).xanchor))
    first = np.array([start[name] for name in free])

    def errors(angles: Array) -> Array:
        position, rotation = place(dict(zip(free, angles, strict=True)) | fixed)
        tilt = (rotation * level.inv()).as_rotvec() * bool(leg.ankle)
        return np.concatenate([(position - home)[:2] / length, tilt, _STAYING * (angles - first)])

    low, high = np.transpose([_roomy_range(source, name) for name in free])
    # A joint may start at a limit, and then stays there if the foot needs it.
    bounds = np.minimum(low, first), np.maximum(high, first)
    found = least_squares(errors, first, bounds=bounds, diff_step=1e-6).x
    return dict(zip(free, found.round(4).tolist(), strict=True)) | fixed


def _bent_knee(source: Source, leg: Leg, bend: float, left: Array) -> float:
    """It bends to the side on which it has more room or, with equal room, as a person's does."""
    low, high = _roomy_range(source, leg.knee)
    side = low + high if low != -high else source.data.joint(leg.knee).xaxis @ left
    return round(float(np.clip(math.copysign(bend, side), low, high)), 4)


def _roomy_range(source: Source, joint: str) -> tuple[float, float]:
    low, high = joint_range(source.model, joint)
    return low + _ROOM * (high - low), high - _ROOM * (high - low)
