"""The floor of a robot's own file, and the contact that each of the robot's geoms makes with it."""

import functools
import itertools
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array

_SURFACE_FIELDS = ("priority", "condim", "friction", "solref", "solimp", "margin")

Surface = tuple[int | float | tuple[float, ...], ...]
"""A geom's values of `_SURFACE_FIELDS`."""


class Contact(NamedTuple):
    """The parameters of a contact, under MuJoCo's names. `friction` has five coefficients."""

    condim: int
    friction: tuple[float, ...]
    solref: tuple[float, ...]
    solimp: tuple[float, ...]
    margin: float

    @property
    def grip(self) -> tuple[float, ...]:
        """The friction coefficients that are in use."""
        return self.friction[: self.condim - 1]


def ground_contacts(model: mujoco.MjModel, data: mujoco.MjData, in_robot: Array) -> dict[int, Contact]:
    """The contact with the floor of each geom that collides with it, by geom id.

    If the file has no floor, every colliding geom counts, with its own friction. `in_robot` masks bodies.
    """
    is_robot, is_fixed = in_robot[model.geom_bodyid], model.body_weldid[model.geom_bodyid] == 0
    bits = model.geom_contype | model.geom_conaffinity
    floor = _best_floor(model, data, is_fixed & (bits > 0))
    if floor is not None:
        bits = model.geom_contype & model.geom_conaffinity[floor]
        bits |= model.geom_conaffinity & model.geom_contype[floor]
    found = {
        geom: neutral_contact(model, geom, model.geom_priority[geom])
        if floor is None
        else contact_between(model, geom, floor)
        for geom in np.flatnonzero(is_robot & (bits > 0)).tolist()
    }
    for pair in range(model.npair):
        for geom, other in itertools.permutations((model.pair_geom1[pair], model.pair_geom2[pair])):
            if is_robot[geom] and is_fixed[other]:
                arrays = (model.pair_friction, model.pair_solref, model.pair_solimp)
                friction, solref, solimp = (tuple(array[pair].tolist()) for array in arrays)
                condim, margin = int(model.pair_dim[pair]), float(model.pair_margin[pair])
                found[int(geom)] = Contact(condim, friction, solref, solimp, margin)
    return found


def contact_between(model: mujoco.MjModel, geom: int, other: int) -> Contact:
    """The contact that two geoms make, unless they have a contact pair."""
    return _mix(_surface(model, geom), _surface(model, other), model.opt.fricmix, model.opt.solmix)


def neutral_contact(model: mujoco.MjModel, geom: int, priority: int = 0) -> Contact:
    """A geom's contact with a floor like ipgym's, which has MuJoCo's defaults but no sliding friction."""
    return _mix(_surface(model, geom), _neutral_floor(int(priority)))


@functools.cache
def _neutral_floor(priority: int) -> Surface:
    spec = mujoco.MjSpec()
    default = spec.default.geom
    friction = (0.0, *default.friction[1:])
    return priority, default.condim, friction, tuple(default.solref), tuple(default.solimp), 0.0


def _surface(model: mujoco.MjModel, geom: int) -> Surface:
    values = (getattr(model, f"geom_{name}")[geom].tolist() for name in _SURFACE_FIELDS)
    return tuple(tuple(value) if isinstance(value, list) else value for value in values)


@functools.lru_cache(256)
def _mix(first: Surface, second: Surface, fricmix: int = 0, solmix: int = 0) -> Contact:
    """The contact between two surfaces. MuJoCo's rules are many, so it is asked, on two touching balls."""
    spec = mujoco.MjSpec()
    spec.option.fricmix, spec.option.solmix = fricmix, solmix
    for height, surface in enumerate((first, second)):
        ball = spec.worldbody.add_body(pos=(0, 0, height))
        ball.add_freejoint()
        ball.add_geom(size=(1, 0, 0), **dict(zip(_SURFACE_FIELDS, surface, strict=True)))
    model = spec.compile()
    mujoco.mj_fwdPosition(model, data := mujoco.MjData(model))
    contact = data.contact[0]
    friction, solref, solimp = map(tuple, (contact.friction, contact.solref, contact.solimp))
    return Contact(contact.dim, friction, solref, solimp, contact.includemargin)


def find_floor(model: mujoco.MjModel, data: mujoco.MjData) -> int:
    """The floor of a finished scene, which may collide only through contact pairs."""
    collides = (model.geom_contype | model.geom_conaffinity) > 0
    collides[model.pair_geom1] = collides[model.pair_geom2] = True
    if (floor := _best_floor(model, data, collides & (model.body_weldid[model.geom_bodyid] == 0))) is None:
        raise InputError("it needs a floor that is fixed to the world, and not on a mocap or a moving body")
    return floor


def _best_floor(model: mujoco.MjModel, data: mujoco.MjData, candidates: Array) -> int | None:
    """Of the geoms in this mask, the first plane that faces up, or else the largest."""
    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    sizes = np.where(is_plane, np.inf, model.geom_rbound)
    sizes[~candidates | is_plane & (data.geom_xmat[:, 8] < 0.7)] = 0
    return int(sizes.argmax()) if sizes.any() else None
