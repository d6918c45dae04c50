"""Finding a standing robot's feet, and the joints and the knee of each leg.

The caller says which geoms and joints count. The importer passes the geoms that touch the file's floor and
the hinges that actions will move. The meter passes every colliding geom and every joint.
"""

from collections.abc import Collection, Iterable

import mujoco
import numpy as np

from ipgym.bodies.anatomy.tree import Chain, KinematicTree
from ipgym.bodies.shapes import hull_spheres

_NEAR_GROUND = 0.15  # of the robot's height: a limb that comes this low is a leg
_HEEL_REACH = 1.5  # of the height of the toe's joint: a heel is on the ground at least this far from it
ON_GROUND = 0.01  # of the CoM's height: a link that is this nearly level with the toe beyond it is the heel


def find_feet(tree: KinematicTree, root: int, geoms: Iterable[int], joints: Collection[int]) -> list[int]:
    """The lowest geom of each foot, in the order of their ids. The tree must be in the standing pose.

    A leg is a chain of joints that ends near the ground. If several of its last links are on the ground, as
    a heel and a toe are, the foot starts at the first of them. The robot's height is that of its trunk's
    origin or, where a model puts that on the floor, that of its CoM.
    """
    heights = {geom: tree.lowest_z(geom) for geom in geoms}
    ground = min(heights.values(), default=0.0)
    trunk_height = tree.data.xpos[tree.trunk_of(root), 2] - ground
    com_height = tree.data.subtree_com[root, 2] - ground
    robot_height = trunk_height if trunk_height > _NEAR_GROUND * com_height else com_height
    lowest: dict[Chain, int] = {}  # for each chain that comes near the ground, the lowest geom at its end
    chains = {geom: tree.chain_to(tree.model.geom_bodyid[geom], joints) for geom in heights}
    for geom in sorted(heights, key=heights.__getitem__):
        if chains[geom] and heights[geom] < ground + _NEAR_GROUND * robot_height:
            lowest.setdefault(chains[geom], geom)

    def heel_of(toe: Chain) -> Chain:
        level = heights[lowest[toe]] + ON_GROUND * com_height
        for chain in _prefixes(toe):
            geoms_on_ground = [geom for geom in chains if chains[geom] == chain and heights[geom] <= level]
            if geoms_on_ground and _lies_along_ground(tree, geoms_on_ground, toe[len(chain)], level):
                return chain
        return toe

    toes = lowest.keys() - {prefix for chain in lowest for prefix in _prefixes(chain)}
    heels = {heel_of(toe) for toe in toes}
    return sorted(lowest[heel] for heel in heels if heels.isdisjoint(_prefixes(heel)))


def _lies_along_ground(tree: KinematicTree, geoms: list[int], next_joint: int, level: float) -> bool:
    """Whether a link is below `level` well away from its far joint: a heel is, a shank's end is not."""
    centres, radii = hull_spheres(tree.model, tree.data, geoms)
    anchor, heights = tree.data.xanchor[next_joint], centres[:, 2] - radii
    reach = np.linalg.norm(centres[heights <= level, :2] - anchor[:2], axis=1).max()
    return bool(reach > _HEEL_REACH * (anchor[2] - heights.min()))


def touches_alone(tree: KinematicTree, foot: int, geoms: Iterable[int]) -> bool:
    """Whether the other geoms of a foot geom's body stay clear of the ground, even if it sinks or rolls.

    If they do not, they carry a part of the load, and the foot is the whole body.
    """
    bodies, clearance = tree.model.geom_bodyid, 2 * tree.model.geom_size[foot, 0]
    others = [geom for geom in geoms if geom != foot and bodies[geom] == bodies[foot]]
    return not others or tree.lowest_z(*others) - tree.lowest_z(foot) >= clearance


def leg_joints(chain: Chain, chains: Collection[Chain]) -> Chain:
    """The joints of one foot's chain that are in no other of the feet's chains, as a spine's would be."""
    return tuple(joint for joint in chain if sum(joint in other for other in chains) == 1)


def find_knee(tree: KinematicTree, joints: Chain, foot_geoms: Iterable[int]) -> int:
    """The index of the knee among a leg's joints, of which there must be at least two.

    It is the joint that is farthest from both the hip and the foot's lowest point. A hinge's distance from
    the foot is taken across its axis, so that one which only twists the leg does not count.
    """
    anchors, axes = tree.data.xanchor[list(joints)], tree.data.xaxis[list(joints)]
    centres, radii = hull_spheres(tree.model, tree.data, foot_geoms)
    to_foot = centres[np.argmin(centres[:, 2] - radii)] - anchors
    is_hinge = tree.model.jnt_type[list(joints)] == mujoco.mjtJoint.mjJNT_HINGE
    from_foot = np.linalg.norm(np.where(is_hinge[:, None], np.cross(axes, to_foot), to_foot), axis=1)
    return 1 + int(np.argmax(np.minimum(np.linalg.norm(anchors - anchors[0], axis=1), from_foot)[1:]))


def _prefixes(chain: Chain) -> list[Chain]:
    """The chains to the links before this one's end, shortest first."""
    return [chain[:count] for count in range(1, len(chain))]
