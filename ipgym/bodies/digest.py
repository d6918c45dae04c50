"""A short digest of a compiled model's physics, which tells whether two results are of the same robot."""

import hashlib
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from ipgym.core.records import Array

_GROUPS = (
    "body_",
    "jnt_",
    "dof_",
    "qpos",
    "geom_",
    "pair_",
    "exclude_",
    "eq_",
    "tendon_",
    "actuator_",
    "flex_",
)
_IGNORED_ENDINGS = (
    *("_rgba", "_matid", "_group", "_castshadow", "_width", "_user", "_texcoord"),  # appearance
    *("adr", "_geomnum", "_bvhnum", "_dataid", "_signature", "_sameframe", "_simple", "_simplenum"),  # layout
    *("_invweight0", "_M0", "_acc0", "_length", "_length0", "_subtreemass", "_aabb", "_rbound"),  # derived
)
_DECIMALS = 7  # Compilers on different processors agree to more than this.
_LENGTH = 10


def physics_digest(model: mujoco.MjModel, timestep: float | None = None) -> str:
    """Ten hex digits that change with anything that affects the model's motion.

    Names, appearance, visual geoms, sensors and keyframes do not count. `timestep` replaces the model's.
    """
    digest = hashlib.sha256()
    for name, values in sorted(_physical_fields(model, timestep or model.opt.timestep)):
        rounded = np.round(np.asarray(values, np.float64), _DECIMALS) + 0.0  # never -0.0
        if rounded.any():  # So an unused field of a later MuJoCo leaves the digest as it was.
            digest.update(name.encode() + rounded.astype("<f8").tobytes())
    return digest.hexdigest()[:_LENGTH]


def _physical_fields(model: mujoco.MjModel, timestep: float) -> Iterator[tuple[str, Any]]:
    options = {name: getattr(model.opt, name) for name in dir(model.opt) if not name.startswith("_")}
    options |= {"timestep": 1000 * timestep, "tolerance": np.log1p(1e12 * model.opt.tolerance)}
    yield from ((f"opt_{name}", value) for name, value in options.items())

    is_physical = ((model.geom_contype | model.geom_conaffinity) != 0) | model.geom_fluid.any(axis=1)
    is_physical[model.pair_geom1] = is_physical[model.pair_geom2] = True
    for name in dir(model):
        if name.startswith(_GROUPS) and not name.endswith(_IGNORED_ENDINGS):
            values = getattr(model, name)
            if name in ("pair_geom1", "pair_geom2"):  # Visual geoms must not shift these ids.
                values = np.cumsum(is_physical)[values]
            if name == "geom_size":  # A plane's is only how much of it is drawn.
                values = values * (model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE.value)[:, None]
            yield name, values[is_physical] if name.startswith("geom_") else values
    yield "excluded", model.exclude_signature
    yield "actuator_is_disabled", model.opt.disableactuator >> model.actuator_group.clip(0, 30) & 1
    yield "hfields", np.append(model.hfield_size, model.hfield_data)
    for number, geom in enumerate(np.flatnonzero(is_physical)):
        if model.geom_type[geom] in (mujoco.mjtGeom.mjGEOM_MESH.value, mujoco.mjtGeom.mjGEOM_SDF.value):
            yield f"mesh{number}", _vertices(model, model.geom_dataid[geom])
    is_site = model.wrap_type == mujoco.mjtWrap.mjWRAP_SITE.value
    yield "tendon_path", np.append(model.wrap_prm, model.site_pos[model.wrap_objid[is_site]])


def _vertices(model: mujoco.MjModel, mesh: int) -> Array:
    return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].round(5)
