"""Left and right changing places: what that does to an observation and to an action."""

from typing import NamedTuple

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.terms.observations import HISTORY
from ipgym.simulation.state import SCAN_ROWS

_VECTOR, _SPIN = (1, -1, 1), (-1, 1, -1)
_SIGNS = {
    **dict.fromkeys(["trunk_velocity", "foot_force", "com", "com_velocity"], _VECTOR),
    **dict.fromkeys(["foot_cop", "zmp", "cart_table_zmp", "capture_point", "step_target"], _VECTOR[:2]),
    **dict.fromkeys(["trunk_angular_velocity", "angular_momentum"], _SPIN),
    **dict.fromkeys(["trunk_height", "foot_contact", "first_step", "zmp_valid", "support_size"], (1,)),
    **dict.fromkeys(["zmp_margin", "capture_margin", "steps_to_capture"], (1,)),
    "trunk_attitude": _SPIN[:2],
    "command": (1, -1, -1),
    "heading_error": (-1,),
    "gait_clock": (-1, -1),  # half a stride on
    "orbital_energy": (1, 1),
    "gait_polar": (1, -1, -1),
}
_TOLERANCE = 1e-3


class Reflection(NamedTuple):
    """Entry i of the image is `signs[i]` times entry `order[i]`."""

    order: Array
    signs: Array

    def __call__(self, values: Array) -> Array:
        return values[..., self.order] * self.signs


def reflections(sim: RobotSimulation) -> tuple[Reflection, Reflection]:
    """That of the observation, and that of the action."""
    partners = _partners(sim.robot)
    joints = _joint_reflection(sim.robot, partners)
    parts = [
        _term_reflection(name, place.stop - place.start, joints, partners)
        for name, place in sim.observation_terms.items()
        if name != HISTORY
    ]
    return _joined(parts * sim.observer.depth), joints


def _partners(robot: Robot) -> Array:
    """For each leg, the one across from it."""
    data = robot.posed(0.0)
    hips = np.array([data.joint(leg.hip[0]).xanchor - data.body(robot.trunk).xpos for leg in robot.legs])
    gaps = np.linalg.norm(hips[:, None] * _VECTOR - hips, axis=2)
    np.fill_diagonal(gaps, np.inf)
    return gaps.argmin(axis=1)


def _joint_reflection(robot: Robot, partners: Array) -> Reflection:
    data, names = robot.posed(0.0), robot.joint_names
    order, signs = np.arange(len(names)), np.zeros(len(names), np.float32)
    limbs = [(leg.joints, robot.legs[k].joints) for leg, k in zip(robot.legs, partners, strict=True)]
    limbs += [(arm.joints, other.joints) for arm, other in zip(robot.arms, robot.arms[::-1], strict=True)]
    for limb, across in (*limbs, (robot.waist, robot.waist)):
        for own, other in zip(limb, across, strict=True):
            order[names.index(own)] = names.index(other)
            signs[names.index(own)] = np.dot(data.joint(own).xaxis * _SPIN, data.joint(other).xaxis)
    joints = Reflection(order, signs.round())
    is_uneven = (np.abs(signs) < 1 - _TOLERANCE) | (
        np.abs(joints(robot.nominal_pose) - robot.nominal_pose) > _TOLERANCE
    )
    if is_uneven.any():
        raise InputError(f"this robot has no mirror image of its joint {names[is_uneven.argmax()]}")
    return joints


def _term_reflection(name: str, size: int, joints: Reflection, partners: Array) -> Reflection:
    if name in ("joint_angles", "joint_rates", "last_action"):
        return joints
    if name == "height_scan":
        return Reflection(np.arange(size).reshape(SCAN_ROWS, -1)[:, ::-1].ravel(), np.ones(size, np.float32))
    if name not in _SIGNS:
        raise InputError(f"the observation term {name} has no known mirror image: train without --mirror")
    order = np.arange(size).reshape(-1, len(_SIGNS[name]))
    order = order[partners] if name.startswith("foot_") else order
    return Reflection(order.ravel(), np.tile(_SIGNS[name], len(order)).astype(np.float32))


def _joined(parts: list[Reflection]) -> Reflection:
    starts = np.cumsum([0, *(len(part.order) for part in parts[:-1])])
    return Reflection(
        np.concatenate([part.order + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.signs for part in parts]),
    )
