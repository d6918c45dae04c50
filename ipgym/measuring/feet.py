"""Which geoms are a robot's feet: those that the user names, or else those that it stands on."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import mujoco
import numpy as np

from ipgym.core.errors import InputError, check_count, unknown_name_error
from ipgym.core.records import Array
from ipgym.measuring.skeleton import Skeleton

Feet: TypeAlias = Sequence[str | int | Sequence[str | int]]
"""For each foot a body's name, a geom's name or id, or a list of these."""

MOST_FEET = 16

_NEAR_THE_GROUND = 0.25  # of the centre of mass's height: a limb that ends as low as this is a leg
_ON_THE_GROUND = 0.01  # likewise: a link as low as this, behind a toe, is part of the foot
_UNDER_THE_MASS = 0.5  # likewise: how far aside the middle of the feet may be, if it stands on them
_FOOT_NAME = re.compile("foot|ankle|toe|paw|hoof", re.IGNORECASE)
_ON_A_JOINT = mujoco.mjtTrn.mjTRN_JOINT
_EXAMPLE = "feet=['left_foot', 'right_foot']"


class Foot(NamedTuple):
    name: str
    geoms: Array


def choose_feet(skeleton: Skeleton, feet: Feet | None) -> tuple[int, list[Foot]]:
    """The root body of the robot, and its feet."""
    chosen = _find(skeleton) if feet is None else _look_up(skeleton, feet)
    if len(chosen) > MOST_FEET:
        raise InputError(f"at most {MOST_FEET} feet can be measured; got {len(chosen)}. Group them in lists")
    for first, second in itertools.combinations(chosen, 2):
        if set(first.geoms) & set(second.geoms):
            raise InputError(f"the feet {first.name!r} and {second.name!r} share a geom: name each foot once")
    return _root_of(skeleton, chosen), chosen


def _root_of(skeleton: Skeleton, feet: list[Foot]) -> int:
    roots = {}
    for foot in feet:
        for body in skeleton.model.geom_bodyid[foot.geoms]:
            links = skeleton.links_to(body)
            if not (links and skeleton.can_fall(links[0])):
                raise InputError(
                    f"{foot.name!r} is not on a robot that can fall: name feet whose robot's root body has "
                    "a <freejoint/>, or slides along x and z"
                )
            roots[links[0]] = foot.name
    if len(roots) > 1:
        raise InputError(
            f"the feet {', '.join(map(repr, roots.values()))} are on different robots: "
            "name those of one, as in " + _EXAMPLE
        )
    return next(iter(roots))


def _look_up(skeleton: Skeleton, feet: Any) -> list[Foot]:
    if not _is_list(feet):
        raise InputError(f"feet must be a list of body or geom names, as in {_EXAMPLE}; got {feet!r}")
    groups = [foot if _is_list(foot) else [foot] for foot in feet]
    return [
        Foot(
            "+".join(part if isinstance(part, str) else f"geom {part}" for part in parts),
            np.unique(np.concatenate([_geoms_of(skeleton, part) for part in parts])),
        )
        for parts in groups
    ]


def _is_list(value: Any) -> bool:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return (is_array or isinstance(value, list | tuple)) and len(value) > 0


def _geoms_of(skeleton: Skeleton, part: Any) -> Array:
    model = skeleton.model
    if isinstance(part, str):
        bodies = {model.body(body).name: body for body in range(1, model.nbody)}
        geoms = {model.geom(geom).name: geom for geom in range(model.ngeom)}
        if not part or part not in bodies | geoms:
            raise unknown_name_error("body or geom", part, filter(None, bodies | geoms))
        found = skeleton.solids_within(bodies[part]) if part in bodies else np.array([geoms[part]])
    else:
        found = np.array(
            [check_count("a foot that is not a name, but a geom's id,", part, 0, model.ngeom - 1)]
        )
    if not skeleton.is_solid[found].any():
        raise InputError(
            f"the foot {part!r} cannot touch anything: name a geom that has a contype, a conaffinity or "
            "a contact pair, or a body that holds one"
        )
    return found


def _find(skeleton: Skeleton) -> list[Foot]:
    links = np.flatnonzero(skeleton.model.body_jntnum).tolist()
    roots = [link for link in links if skeleton.links_to(link) == [link] and skeleton.can_fall(link)]
    if not roots:
        raise InputError(
            "this model is not a legged robot: nothing in it can fall. A robot's root body has a "
            "<freejoint/>, or slides along x and z"
        )
    model = skeleton.model
    driven = model.jnt_bodyid[model.actuator_trnid[model.actuator_trntype == _ON_A_JOINT, 0]]
    roots = [root for root in roots if skeleton.is_within[root, driven].any()] or roots
    feet = [foot for root in roots for foot in _feet_of(skeleton, root, links)]
    if not feet:
        raise InputError(
            f"found no legs under {', '.join(repr(skeleton.name_of(root)) for root in roots)}. "
            f"If the robot has feet, name their bodies or geoms, as in {_EXAMPLE}"
        )
    return feet


def _feet_of(skeleton: Skeleton, root: int, links: list[int]) -> list[Foot]:
    """The ends of the limbs that hold this robot up or, if it is not written standing, are named as feet."""
    solids = {link: skeleton.solids_on(link) for link in links if skeleton.is_within[root, link]}
    lows = {link: skeleton.outline(geoms).heights.min() for link, geoms in solids.items() if len(geoms)}
    trunk = skeleton.trunk_of(root)
    limbs = {link: low for link, low in lows.items() if link > trunk}
    ends = [link for link in limbs if skeleton.is_within[link, list(limbs)].sum() == 1]
    if not ends:
        return []

    com, ground = skeleton.standing.subtree_com[root], min(lows.values())
    height = com[2] - ground
    low_ends = [end for end in ends if lows[end] - ground < _NEAR_THE_GROUND * height]
    heels = sorted({_heel_of(skeleton, end, limbs, height) for end in low_ends})
    rest = [low for link, low in lows.items() if not skeleton.is_within[heels, link].any()]
    if min(rest, default=np.inf) > ground + _ON_THE_GROUND * height:
        feet = [_foot_at(skeleton, heel) for heel in heels if skeleton.is_within[heels, heel].sum() == 1]
        places = [skeleton.standing.geom_xpos[foot.geoms].mean(axis=0) for foot in feet]
        if feet and math.dist(np.mean(places, axis=0)[:2], com[:2]) < _UNDER_THE_MASS * height:
            return feet
    return [foot for end in ends if (foot := _named_foot_at(skeleton, end))]


def _heel_of(skeleton: Skeleton, end: int, lows: dict[int, float], height: float) -> int:
    """The first of the links at a limb's end that are all on the ground."""
    inward = [link for link in reversed(skeleton.links_to(end)) if link in lows]
    return min(itertools.takewhile(lambda link: lows[link] <= lows[end] + _ON_THE_GROUND * height, inward))


def _foot_at(skeleton: Skeleton, link: int) -> Foot:
    """A leg that ends in a point has no foot of its own: its last link is a shank, whose tip alone counts."""
    model, geoms = skeleton.model, skeleton.solids_within(link)
    sole = skeleton.outline(geoms).underside()
    if len(sole.geoms) == 1:
        geoms = sole.geoms
    name = model.geom(geoms[0]).name if len(geoms) == 1 else ""
    return Foot(name or skeleton.name_of(link), geoms)


def _named_foot_at(skeleton: Skeleton, link: int) -> Foot | None:
    model, matches = skeleton.model, {}
    for geom in skeleton.solids_on(link):
        for name in (model.geom(geom).name, model.body(model.geom_bodyid[geom]).name):
            if _FOOT_NAME.search(name):
                matches[geom] = name
    return Foot(next(iter(matches.values())), np.array(list(matches))) if matches else None
