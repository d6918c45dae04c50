"""How a robot meets the floor of its own file."""

import itertools

import mujoco
import numpy as np

from ipgym.core.records import Array


def ground_friction(model: mujoco.MjModel, data: mujoco.MjData, parts: Array) -> dict[int, float]:
    """The friction of each geom of these bodies that collides with the floor or, if there is none, at all."""
    is_own, is_fixed = parts[model.geom_bodyid], model.body_weldid[model.geom_bodyid] == 0
    bits, friction = model.geom_contype | model.geom_conaffinity, model.geom_friction[:, 0]
    floor = _floor(model, data, is_fixed & (bits > 0))
    if floor is not None:
        bits = model.geom_contype & model.geom_conaffinity[floor]
        bits |= model.geom_conaffinity & model.geom_contype[floor]
        rank = model.geom_priority - model.geom_priority[floor]
        friction = np.select(
            [rank > 0, rank < 0], [friction, friction[floor]], np.maximum(friction, friction[floor])
        )
    found = {int(geom): float(friction[geom]) for geom in np.flatnonzero(is_own & (bits > 0))}
    for pair in range(model.npair):
        for geom, other in itertools.permutations((model.pair_geom1[pair], model.pair_geom2[pair])):
            if is_own[geom] and is_fixed[other]:
                found[int(geom)] = float(model.pair_friction[pair, 0])
    return found


def _floor(model: mujoco.MjModel, data: mujoco.MjData, candidates: Array) -> int | None:
    """The first plane that faces up, or else the largest shape."""
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    sizes = np.where(is_plane, np.inf, model.geom_rbound)
    sizes[~candidates | is_plane & (data.geom_xmat[:, 8] < 0.7)] = 0
    return int(sizes.argmax()) if sizes.any() else None
