"""Changes of the joint order: of the names, of the lists that go with them, or of both."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from ipgym.bodies.robot import Robot
from ipgym.envs.description.format import PolicyDescription
from ipgym.evaluation.diagnosis.mistakes.change import COMMON, RARE, Change, Kind
from ipgym.evaluation.diagnosis.mistakes.conventions import JointOrder, Names, customary_orders, single_swaps

# Configs often hold these two groups in different orders: Unitree's deploy.yaml does.
_GAINS = ("kp", "kd", "torque_limit")
_TARGETS = ("default_pose", "action_scale", "action_clip")


def listed_pose(description: PolicyDescription) -> dict[str, float]:
    """The default angle of each joint for which the description lists one. A keyframe lists none."""
    pose = description.default_pose
    return {} if isinstance(pose, str) else dict(zip(_names_for(description, pose), pose, strict=True))


def joint_order_changes(description: PolicyDescription, robot: Robot) -> Iterator[Change]:
    """Each customary order, for the names, the lists of values, and the driven or observed joints alone."""
    joints, observed = description.joints, description.observed_joints
    is_shared = joints == observed
    for order in customary_orders(robot, joints):
        for keys, rarity in ((_GAINS + _TARGETS, COMMON), (_GAINS, COMMON), (_TARGETS, RARE)):
            yield _reread(description, order, keys, rarity)
        if is_shared:
            yield from _renamed(description, "the joints", order, order.names, order.names)
    if not is_shared:
        for order in customary_orders(robot, observed):
            driven = _sorted_like(joints, order.names)
            yield from _renamed(description, "joints and observed_joints", order, driven, order.names)

    own_order = JointOrder("in the order of observed_joints", _sorted_like(joints, observed))
    for order in (own_order, *customary_orders(robot, joints)):
        if not is_shared or order.rarity == COMMON:
            change = _renamed(description, "only the driven joints", order, order.names, observed, is_shared)
            yield from change
    own_order = JointOrder("in the order of joints", _sorted_like(observed, joints))
    for order in (own_order, *customary_orders(robot, observed)):
        if not is_shared or order.rarity == COMMON:
            yield from _renamed(description, "only observed_joints", order, joints, order.names, is_shared)


def single_swap_changes(description: PolicyDescription, robot: Robot) -> Iterator[Change]:
    """Two names swapped, with all their lists of values or with none."""
    is_shared = description.joints == description.observed_joints
    for order in single_swaps(robot, description.joints):
        observed = order.names if is_shared else description.observed_joints
        changes = _renamed(description, "the joints", order, order.names, observed)
        yield from (change for change in changes if change.rarity == order.rarity)


def _sorted_like(names: Names, model: Names) -> Names:
    """The names with those that are in `model` put in its order. The others keep their places."""
    shared = (name for name in model if name in names)
    return tuple(next(shared) if name in model else name for name in names)


def _renamed(
    old: PolicyDescription,
    what: str,
    order: JointOrder,
    joints: Names,
    observed: Names,
    is_rare: bool = False,
) -> Iterator[Change]:
    """New lists of names. Each list of values may have been written for the old names or for the network."""
    new = dataclasses.replace(old, joints=joints, observed_joints=observed)
    if new == old:
        return
    choices = [(_GAINS + _TARGETS, COMMON), ((), COMMON), (_GAINS, RARE), (_TARGETS, RARE)]
    for keys, own_rarity in choices[: 1 if is_rare else None]:
        moved = _reordered(old, keys, old, new)
        lists = f", and reorder {_listing(moved)} with them" if moved else ""
        if kept := [key for key in _reordered(old, _GAINS + _TARGETS, old, new) if key not in moved]:
            lists += f", but leave {_listing(kept)} as written"
        advice = f"list {what} {order.words}{lists}"
        rarity = max(order.rarity + own_rarity, RARE * is_rare)
        yield Change(Kind.JOINT_ORDER, advice, dataclasses.replace(new, **moved), rarity)


def _reread(description: PolicyDescription, order: JointOrder, keys: Sequence[str], rarity: float) -> Change:
    """The names are right, but some lists of values were written in another order."""
    written = dataclasses.replace(description, joints=order.names)
    moved = _reordered(description, keys, written, description)
    advice = f"reorder {_listing(moved)} to match joints: the values are now {order.words}"
    return Change(Kind.JOINT_ORDER, advice, dataclasses.replace(description, **moved), order.rarity + rarity)


def _reordered(
    description: PolicyDescription, keys: Sequence[str], old: PolicyDescription, new: PolicyDescription
) -> dict[str, Any]:
    """Those of these keys whose lists differ once they are moved from one order of the names to another."""

    def move(values: Sequence[Any]) -> tuple[Any, ...]:
        if isinstance(values[0], tuple):  # A clip's lower and upper bounds.
            return tuple(map(move, values))
        by_name = dict(zip(_names_for(old, values), values, strict=True))
        return tuple(by_name[name] for name in _names_for(new, values))

    lists = {key: values for key in keys if isinstance(values := getattr(description, key), tuple)}
    return {key: move(values) for key, values in lists.items() if move(values) != values}


def _names_for(description: PolicyDescription, values: Sequence[Any]) -> Names:
    return description.joints if len(values) == len(description.joints) else description.observed_joints


def _listing(keys: Any) -> str:
    return " and ".join(", ".join(keys).rsplit(", ", 1))
