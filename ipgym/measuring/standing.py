"""Finding the feet of a model that is to be measured, and the pose in which it stands on them."""

import math
import re
from typing import NamedTuple

import mujoco
import numpy as np

from ipgym.bodies.anatomy.legs import ON_GROUND, find_feet, touches_alone
from ipgym.bodies.anatomy.pose import clip_to_limits, find_standing_qpos
from ipgym.bodies.anatomy.tree import KinematicTree
from ipgym.bodies.shapes import hull_spheres
from ipgym.core.records import Array

_MAX_COM_OFFSET = 0.5  # of the CoM's height: how far a standing robot's CoM may be from its feet's middle
_MAX_SOLE_SLOPE = 0.2  # rise over run: a foot may be tilted this much in the standing pose
_LEVEL_TOLERANCE = 1e-4  # m
_FOOT_NAME = re.compile("foot|ankle|toe|paw|hoof", re.IGNORECASE)


class Foot(NamedTuple):
    """A foot's name, and the ids of its geoms."""

    name: str
    geoms: Array


def find_stance(tree: KinematicTree, root: int) -> tuple[Array, list[Foot]]:
    """A robot's standing `qpos`, and its feet. The tree is left in an arbitrary pose.

    A keyframe may show the robot on one leg, so the pose as written is taken if it stands on more feet in
    that. If it stands in neither, the feet are found by their names.
    """
    model, stances = tree.model, []
    keyframe = find_standing_qpos(tree, tree.trunk_of(root))
    for pose in [keyframe, model.qpos0] if model.nkey else [keyframe]:
        qpos = clip_to_limits(model, pose, mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)
        tree.set_qpos(qpos)
        stances.append((qpos, _supporting_feet(tree, root)))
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
