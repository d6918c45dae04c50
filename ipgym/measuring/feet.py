"""The feet of a model that is to be measured: those that the user names, or else those that it stands on."""

import functools
import itertools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import mujoco
import numpy as np

from ipgym.bodies.anatomy.legs import ON_GROUND, find_feet, touches_alone
from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.bodies.shapes import hull_spheres
from ipgym.core.errors import InputError, check_count, unknown_name_error
from ipgym.core.records import Array

Feet: TypeAlias = Sequence[str | int | Sequence[str | int]]
"""For each foot: a body's name, a geom's name or id, or a list of these."""

MAX_FEET = 16
_EXAMPLE = "feet=['left_foot', 'right_foot']"
_MAX_COM_OFFSET = 0.5  # of the CoM's height: how far a standing robot's CoM may be from its feet's middle
_MAX_SOLE_SLOPE = 0.2  # rise over run: a foot may be tilted this much in the standing pose
_LEVEL_TOLERANCE = 1e-4  # m
_FOOT_NAME = re.compile("foot|ankle|toe|paw|hoof", re.IGNORECASE)


class Foot(NamedTuple):
    """A foot's name, and the ids of its geoms."""

    name: str
    geoms: Array


def choose_feet(tree: KinematicTree, feet: Feet | None) -> tuple[int, list[Foot]]:
    """The root body of the robot to measure, and its feet. The tree is left in that robot's standing pose."""
    stance_of = functools.cache(functools.partial(_find_stance, tree))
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


def _find_stance(tree: KinematicTree, root: int) -> tuple[Array, list[Foot]]:
    """A robot's standing `qpos`, and its feet. The tree is left in an arbitrary pose.

    A keyframe may show the robot on one leg, so the pose as written is taken if it stands on more feet in
    that. If it stands in neither, the feet are found by their names.
    """
    model, stances = tree.model, []
    keyframe = tree.find_standing_qpos(tree.trunk_of(root))
    for pose in [keyframe, model.qpos0] if model.nkey else [keyframe]:
        tree.set_qpos_within_limits(pose, mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)
        stances.append((tree.data.qpos.copy(), _supporting_feet(tree, root)))
    qpos, feet = max(stances, key=lambda stance: len(stance[1]))
    return qpos, feet or _feet_by_name(tree, root)


def underside(tree: KinematicTree, geoms: Array) -> tuple[Array, Array]:
    """The centres and radii of the hull spheres of these geoms that are nearly level with the lowest."""
    centres, radii = hull_spheres(tree.model, tree.data, geoms)
    heights = centres[:, 2] - radii
    run = np.linalg.norm(centres[:, :2] - centres[heights.argmin(), :2], axis=1)
    is_level = heights - heights.min() <= _MAX_SOLE_SLOPE * run + _LEVEL_TOLERANCE
    return centres[is_level], radii[is_level]


def _supporting_feet(tree: KinematicTree, root: int) -> list[Foot]:
    """The feet in the present pose, or none if the robot is not standing on them."""
    model, geoms, com = tree.model, tree.colliding_geoms(root), tree.data.subtree_com[root]
    lowest = find_feet(tree, root, geoms, tree.limb_joints(root))
    if not lowest:
        return []
    feet, ground = [_foot_around(tree, geom) for geom in lowest], tree.lowest_z(*geoms)
    links, com_height = model.body_weldid[model.geom_bodyid[lowest]], com[2] - ground
    others = geoms[~tree.in_subtree[links][:, model.geom_bodyid[geoms]].any(axis=0)]
    is_clear = not len(others) or tree.lowest_z(*others) > ground + ON_GROUND * com_height
    middle = np.mean([tree.data.geom_xpos[foot.geoms].mean(axis=0) for foot in feet], axis=0)
    return feet if is_clear and math.dist(middle[:2], com[:2]) < _MAX_COM_OFFSET * com_height else []


def _foot_around(tree: KinematicTree, lowest: int) -> Foot:
    """The link of this geom and all beyond it; or the geom alone, if it is the ball at the tip of a shank."""
    link = tree.model.body_weldid[tree.model.geom_bodyid[lowest]]
    geoms = tree.colliding_geoms(link)
    if len(underside(tree, geoms)[0]) == 1 and touches_alone(tree, lowest, geoms):
        geoms = np.array([lowest])
    name = tree.model.geom(lowest).name if len(geoms) == 1 else ""
    return Foot(name or tree.name_of(link), geoms)


def _feet_by_name(tree: KinematicTree, root: int) -> list[Foot]:
    """At the end of each limb, the geoms that are named like a foot, or whose bodies are."""
    model, geoms, trunk = tree.model, tree.colliding_geoms(root), tree.trunk_of(root)
    geom_links = model.body_weldid[model.geom_bodyid[geoms]]
    links, feet = np.unique(geom_links[geom_links > trunk]), []
    for end in links[tree.in_subtree[links][:, links].sum(axis=1) == 1]:
        names = {
            geom: name
            for geom in geoms[geom_links == end]
            for name in (model.geom(geom).name, model.body(model.geom_bodyid[geom]).name)
            if _FOOT_NAME.search(name)
        }
        if names:
            feet.append(Foot(next(iter(names.values())), np.array(list(names))))
    return feet
