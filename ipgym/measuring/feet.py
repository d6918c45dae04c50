"""Resolving the meter's `feet` argument: the feet that the user names, or else those that are found."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.core.errors import InputError, check_count, unknown_name_error
from ipgym.core.records import Array
from ipgym.measuring.standing import Foot, find_stance

Feet: TypeAlias = Sequence[str | int | Sequence[str | int]]
"""For each foot: a body's name, a geom's name or id, or a list of these."""

MAX_FEET = 16
_EXAMPLE = "feet=['left_foot', 'right_foot']"


def choose_feet(tree: KinematicTree, feet: Feet | None) -> tuple[int, list[Foot]]:
    """The root body of the robot to measure, and its feet. The tree is left in that robot's standing pose."""
    stance_of = functools.cache(functools.partial(find_stance, tree))
    if feet is None:
        roots = _robot_roots(tree)
        chosen = [foot for root in roots for foot in stance_of(root)[1]]
        if not chosen:
            raise InputError(
                f"found no legs under {', '.join(repr(tree.name_of(root)) for root in roots)}. "
                f"If the robot has feet, name their bodies or geoms, as in {_EXAMPLE}"
            )
    else:
        chosen = _look_up(tree, feet)
    if len(chosen) > MAX_FEET:
        raise InputError(f"at most {MAX_FEET} feet can be measured; got {len(chosen)}. Group them in lists")
    for first, second in itertools.combinations(chosen, 2):
        if set(first.geoms) & set(second.geoms):
            raise InputError(f"the feet {first.name!r} and {second.name!r} share a geom: name each foot once")
    root = _root_of(tree, chosen)
    tree.set_qpos(stance_of(root)[0])
    return root, chosen


def _robot_roots(tree: KinematicTree) -> list[int]:
    """The roots that carry actuators or, if none does, all of them."""
    if not (roots := tree.roots()):
        raise InputError(
            "this model is not a legged robot: nothing in it can fall. A robot's root body has a "
            "<freejoint/>, or slides along x and z"
        )
    return [root for root in roots if tree.count_actuators(root)] or roots


def _root_of(tree: KinematicTree, feet: list[Foot]) -> int:
    """The root of the one robot that all these feet are on."""
    roots, can_fall = {}, tree.roots()
    for foot in feet:
        for body in tree.model.geom_bodyid[foot.geoms]:
            links = tree.links_to(body)
            if not (links and links[0] in can_fall):
                raise InputError(
                    f"{foot.name!r} is not on a robot that can fall: name feet whose robot's root body has "
                    "a <freejoint/>, or slides along x and z"
                )
            roots[links[0]] = foot.name
    if len(roots) > 1:
        names = ", ".join(map(repr, roots.values()))
        raise InputError(f"the feet {names} are on different robots: name those of one, as in {_EXAMPLE}")
    return next(iter(roots))


def _look_up(tree: KinematicTree, feet: Any) -> list[Foot]:
    """Validate the feet that the user named, and find their geoms."""
    if not _is_list(feet):
        raise InputError(f"feet must be a list of body or geom names, as in {_EXAMPLE}; got {feet!r}")
    found = []
    for parts in (foot if _is_list(foot) else [foot] for foot in feet):
        name = "+".join(part if isinstance(part, str) else f"geom {part}" for part in parts)
        found.append(Foot(name, np.unique(np.concatenate([_geoms_of(tree, part) for part in parts]))))
    return found


def _is_list(value: Any) -> bool:
    """Whether this is a list, a tuple or an array, and not empty."""
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return (is_array or isinstance(value, list | tuple)) and len(value) > 0


def _geoms_of(tree: KinematicTree, part: Any) -> Array:
    """The geoms that one name or id stands for. A body stands for the colliding geoms of its subtree."""
    model = tree.model
    if isinstance(part, str):
        bodies = {model.body(body).name: body for body in range(1, model.nbody)}
        geoms = {model.geom(geom).name: geom for geom in range(model.ngeom)}
        if not part or part not in bodies | geoms:
            raise unknown_name_error("body or geom", part, filter(None, bodies | geoms))
        found = tree.colliding_geoms(bodies[part]) if part in bodies else np.array([geoms[part]])
    else:
        geom = check_count("a foot that is not a name, but a geom's id,", part, 0, model.ngeom - 1)
        found = np.array([geom])
    if not tree.collides[found].any():
        raise InputError(
            f"the foot {part!r} cannot touch anything: name a geom that has a contype, a conaffinity or "
            "a contact pair, or a body that holds one"
        )
    return found
