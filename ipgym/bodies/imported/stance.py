"""The nominal pose of a user's robot."""

import math

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ipgym.bodies.imported.anatomy import foot_geoms
from ipgym.bodies.imported.source import Source
from ipgym.bodies.legs import Leg
from ipgym.bodies.robot import joint_range
from ipgym.core.records import Array

_ROOM = 0.05  # of a joint's range: a nominal angle keeps this far from its limits
_STAYING = 0.01  # the weight that keeps joints as they were, where the foot does not need them


def standing_angles(source: Source, leg: Leg, bend: float) -> dict[str, float]:
    """A leg's angles in the file's own pose, or with the knee bent this far if it is straight or locked.

    A straight knee can lift no foot and cushion no landing. The foot stays under the same place, and level.
    """
    model, data = source.model, source.data
    start = np.array([data.joint(name).qpos[0] for name in leg.joints])
    low, high = np.array([joint_range(model, name) for name in leg.joints]).T
    knee = len(leg.hip)
    is_locked = min(start[knee] - low[knee], high[knee] - start[knee]) < 1e-6
    if abs(start[knee]) > bend / 2 and not is_locked:
        return dict(zip(leg.joints, start.tolist(), strict=True))

    foot = data.geom(foot_geoms(source, leg)[0])
    point = data.joint(leg.ankle[-1]).xanchor if leg.ankle else foot.xpos

    def place(angles: Array) -> tuple[Array, Rotation]:
        source.pose(dict(zip(leg.joints, angles, strict=True)))
        return point.copy(), Rotation.from_matrix(foot.xmat.reshape(3, 3))

    start[knee] *= not is_locked
    home, level = place(start)
    length = float(np.linalg.norm(home - data.joint(leg.hip[0]).xanchor))
    low, high = low + _ROOM * (high - low), high - _ROOM * (high - low)
    # A knee bends to the side on which it has more room; with equal room, as a person's does.
    side = low[knee] + high[knee] or data.joint(leg.knee).xaxis[1]
    bent = np.clip(math.copysign(bend, side), low[knee], high[knee])

    def errors(others: Array) -> Array:
        position, rotation = place(np.insert(others, knee, bent))
        tilt = (rotation * level.inv()).as_rotvec() * bool(leg.ankle)
        return np.concatenate([(position - home)[:2] / length, tilt, _STAYING * (others - first)])

    first, limits = np.delete(start, knee), np.delete([low, high], knee, axis=1)
    # The other joints may start at a limit, and then stay there if the foot needs it.
    limits = np.minimum(limits[0], first), np.maximum(limits[1], first)
    others = least_squares(errors, first, bounds=limits, diff_step=1e-6).x
    return dict(zip(leg.joints, np.insert(others, knee, bent).round(4).tolist(), strict=True))
