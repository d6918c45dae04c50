"""Left-right symmetry: how mirroring the robot changes an observation and an action."""

from typing import NamedTuple

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.terms.observation_terms import HISTORY
from ipgym.simulation.state import SCAN_ROWS

_VECTOR, _PSEUDOVECTOR = (1, -1, 1), (-1, 1, -1)  # the signs that mirror a vector, and a pseudovector
_SIGNS = {
    **dict.fromkeys(["trunk_velocity", "foot_force", "com", "com_velocity"], _VECTOR),
    **dict.fromkeys(["foot_cop", "zmp", "cart_table_zmp", "capture_point", "step_target"], _VECTOR[:2]),
    **dict.fromkeys(["trunk_angular_velocity", "angular_momentum"], _PSEUDOVECTOR),
    **dict.fromkeys(["trunk_height", "foot_contact", "first_step", "zmp_valid", "support_size"], (1,)),
    **dict.fromkeys(["zmp_margin", "capture_margin", "steps_to_capture"], (1,)),
    "trunk_attitude": _PSEUDOVECTOR[:2],
    "command": (1, -1, -1),
    "heading_error": (-1,),
    "gait_clock": (-1, -1),  # half a stride later
    "orbital_energy": (1, 1),
    "gait_polar": (1, -1, -1),
}
_TOLERANCE = 1e-3


class Reflection(NamedTuple):
    """A signed permutation that mirrors a vector: entry i becomes `signs[i]` times entry `order[i]`."""

    order: Array
    signs: Array

    def __call__(self, values: Array) -> Array:
        return values[..., self.order] * self.signs


def reflections(sim: RobotSimulation) -> tuple[Reflection, Reflection]:
    """The reflection of the observation, and that of the action."""
    opposite = _opposite_legs(sim.robot)
    joints = _joint_reflection(sim.robot, opposite)
    parts = [
        _term_reflection(name, columns.stop - columns.start, joints, opposite)
        for name, columns in sim.observation_terms.items()
        if name != HISTORY
    ]
    return _concatenate(parts * sim.options.history), joints


def _opposite_legs(robot: Robot) -> Array:
    """For each leg, the index of the leg on the other side."""
    data = robot.posed(0.0)
    hips = np.array([data.joint(leg.hip[0]).xanchor - robot.trunk_position(data) for leg in robot.legs])
    gaps = np.linalg.norm(hips[:, None] * _VECTOR - hips, axis=2)
    np.fill_diagonal(gaps, np.inf)
    return gaps.argmin(axis=1)


def _joint_reflection(robot: Robot, opposite: Array) -> Reflection:
    """The reflection of a value for each joint. It refuses a robot that is not symmetric."""
    data, names = robot.posed(0.0), robot.joint_names
    order, signs = np.arange(len(names)), np.zeros(len(names), np.float32)
    limbs = [(leg.joints, robot.legs[k].joints) for leg, k in zip(robot.legs, opposite, strict=True)]
    limbs += [(arm.joints, other.joints) for arm, other in zip(robot.arms, robot.arms[::-1], strict=True)]
    for limb, across in (*limbs, (robot.waist, robot.waist)):
        for own, other in zip(limb, across, strict=True):
            order[names.index(own)] = names.index(other)
            signs[names.index(own)] = np.dot(data.joint(own).xaxis * _PSEUDOVECTOR, data.joint(other).xaxis)
    joints = Reflection(order, signs.round())
    pose_error = np.abs(joints(robot.nominal_pose) - robot.nominal_pose)
    is_asymmetric = (np.abs(signs) < 1 - _TOLERANCE) | (pose_error > _TOLERANCE)
    if is_asymmetric.any():
        raise InputError(f"this robot has no mirror image of its joint {names[is_asymmetric.argmax()]}")
    return joints


def _term_reflection(name: str, size: int, joints: Reflection, opposite: Array) -> Reflection:
    """The reflection of one observation term with `size` entries."""
    if name in ("joint_angles", "joint_rates", "last_action"):
        return joints
    if name == "height_scan":
        return Reflection(np.arange(size).reshape(SCAN_ROWS, -1)[:, ::-1].ravel(), np.ones(size, np.float32))
    if name not in _SIGNS:
        raise InputError(f"the observation term {name} has no known mirror image: train without --mirror")
    order = np.arange(size).reshape(-1, len(_SIGNS[name]))
    order = order[opposite] if name.startswith("foot_") else order
    return Reflection(order.ravel(), np.tile(_SIGNS[name], len(order)).astype(np.float32))


def _concatenate(parts: list[Reflection]) -> Reflection:
    """The reflection of vectors that are joined end to end."""
    starts = np.cumsum([0, *(len(part.order) for part in parts[:-1])])
    order = np.concatenate([part.order + start for part, start in zip(parts, starts, strict=True)])
    return Reflection(order, np.concatenate([part.signs for part in parts]))
