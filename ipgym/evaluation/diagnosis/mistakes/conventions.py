"""The orders in which simulators and SDKs list a robot's joints, worked out from its scene."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.evaluation.diagnosis.mistakes.change import COMMON, RARE
from ipgym.simulation.constants import control_of

Names = tuple[str, ...]

_QUADRUPED_LEGS = ("FL", "FR", "RL", "RR")  # the order of `Robot.legs`


class JointOrder(NamedTuple):
    """Some joints in one order, with that order in words, such as "in alphabetical order"."""

    words: str
    names: Names
    rarity: float = COMMON


def customary_orders(robot: Robot, names: Names) -> list[JointOrder]:
    """The distinct orders in which a network might take these joints, which a user gave in this one."""
    distinct: dict[Names, JointOrder] = {}
    for order in (*_tree_orders(robot, names), *_leg_orders(robot, names), *_exchanges(robot, names)):
        if sorted(order.names) == sorted(names):
            distinct.setdefault(order.names, order)
    return list(distinct.values())


def single_swaps(robot: Robot, names: Names) -> Iterator[JointOrder]:
    """Slips of the pen: one joint of a leg swapped with its neighbour in the list, or with its twin."""
    in_legs = {name for leg in robot.legs for name in leg.joints}
    for first, second in (*itertools.pairwise(names), *_mirror_images(robot, names).items()):
        if {first, second} <= in_legs and names.index(first) < names.index(second):
            swapped = tuple({first: second, second: first}.get(name, name) for name in names)
            yield JointOrder(f"with {first} and {second} swapped", swapped, RARE)


def _tree_orders(robot: Robot, names: Names) -> Iterator[JointOrder]:
    model, chain = robot.model, functools.partial(_joints_above, robot)

    def ordered(key: Callable[[str], Any]) -> Names:
        return tuple(sorted(names, key=lambda name: (key(name), model.joint(name).id)))

    def bodies(name: str) -> list[int]:
        path = [int(model.joint(name).bodyid[0])]
        while path[0]:
            path.insert(0, int(model.body_parentid[path[0]]))
        return path

    def joint_names(name: str) -> list[str]:
        return [model.joint(joint).name for joint in chain(name)]

    def body_names(name: str) -> list[str]:
        return [model.body(body).name for body in bodies(name)]

    def breadth_first(path: Callable[[str], Sequence[Any]]) -> Names:
        return ordered(lambda name: (len(path(name)), path(name)))

    def actuator(name: str) -> int:
        return control_of(robot, name)[0] if name in robot.joint_names else model.nu

    yield JointOrder("in the scene's order (depth-first)", ordered(lambda _: 0))
    yield JointOrder("in the order of the scene's actuators", ordered(actuator))
    for path in (chain, joint_names, bodies, body_names):  # An importer may keep or merge the fixed links.
        yield JointOrder("breadth-first, as Isaac Lab does", breadth_first(path))
    yield JointOrder("level by level, alphabetically in each", ordered(lambda name: (len(chain(name)), name)))
    for path in (body_names, joint_names):
        yield JointOrder("depth-first with the limbs in alphabetical order, as Isaac Gym does", ordered(path))
    yield JointOrder("in alphabetical order", ordered(str))
    yield JointOrder("in alphabetical order", ordered(str.lower))
    in_legs = {name for leg in robot.legs for name in leg.joints}
    yield JointOrder("with the legs first", ordered(lambda name: name not in in_legs), RARE)
    yield JointOrder("with the legs last", ordered(lambda name: name in in_legs), RARE)
    yield JointOrder("in reverse", names[::-1], RARE)


def _joints_above(robot: Robot, name: str) -> list[int]:
    """The ids of the joints from the root down to this one."""
    model, chain = robot.model, list[int]()
    dof = model.joint(name).dofadr[0]
    while dof >= 0:
        chain.insert(0, int(model.dof_jntid[dof]))
        dof = model.dof_parentid[dof]
    return chain


def _leg_orders(robot: Robot, names: Names) -> Iterator[JointOrder]:
    """The legs in each order, one after another or grouped by the type of joint. Other joints stay put."""
    labels = _QUADRUPED_LEGS if len(robot.legs) == 4 else ("left", "right")
    legs = {
        label: [name for name in leg.joints if name in names]
        for label, leg in zip(labels, robot.legs, strict=False)
    }
    in_legs = {name for joints in legs.values() for name in joints}
    for order in itertools.permutations(legs):
        rows, rarity = [legs[label] for label in order], COMMON if order[0][0] in "Fl" else RARE
        by_leg, by_type = itertools.chain(*rows), filter(None, itertools.chain(*itertools.zip_longest(*rows)))
        for words, joints in (("leg by leg", by_leg), ("grouped by type", by_type)):
            listed = tuple(next(joints) if name in in_legs else name for name in names)
            yield JointOrder(f"{words}, with the legs in the order {', '.join(order)}", listed, rarity)


def _exchanges(robot: Robot, names: Names) -> Iterator[JointOrder]:
    """The given order with the two sides exchanged, or with two joints exchanged within every leg."""
    mirrored = _mirror_images(robot, names)
    in_legs = {name for leg in robot.legs for name in leg.joints}

    def exchanged(partners: dict[str, str]) -> Names:
        return tuple(partners.get(name, name) for name in names)

    yield JointOrder("with left and right swapped", exchanged(mirrored))
    for part, is_leg in (("legs", True), ("arms", False)):
        partners = {name: image for name, image in mirrored.items() if (name in in_legs) == is_leg}
        yield JointOrder(f"with the left and right {part} swapped", exchanged(partners), RARE)
    first = robot.legs[0]
    if any(len(leg.joints) != len(first.joints) for leg in robot.legs):
        return
    count = len(first.joints)
    size = min(3, count)
    shuffles = [(*head, *range(size, count)) for head in itertools.permutations(range(size))]
    shuffles += [(*range(k), k + 1, k, *range(k + 2, count)) for k in range(count - 1)]
    for shuffle in shuffles:
        partners = {leg.joints[k]: leg.joints[to] for leg in robot.legs for k, to in enumerate(shuffle)}
        moved = ", ".join(first.joints[to] for k, to in enumerate(shuffle) if k != to)
        yield JointOrder(f"with {moved} in that order, and so in every leg", exchanged(partners), RARE)


def _mirror_images(robot: Robot, names: Names) -> dict[str, str]:
    """Each joint's twin: of those as deep in the tree, the nearest to its reflection. It may be itself."""
    data = robot.posed(0.0)
    places = {name: data.joint(name).xanchor for name in names}
    depths = {name: len(_joints_above(robot, name)) for name in names}

    def twin(name: str) -> str:
        peers = [name, *(other for other in names if depths[other] == depths[name])]
        return peers[np.argmin([np.linalg.norm(places[peer] - places[name] * (1, -1, 1)) for peer in peers])]

    return {name: twin(name) for name in names}
