"""The check that a baseline can drive a robot's legs."""

import numpy as np

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.kinematics.chain import leg_chains

_MIN_DROP = 0.85  # how far down a leg must reach at zero angles, as a fraction of its length


def require_legs(robot: Robot, baseline: str, needs_builtin_joints: bool) -> None:
    """Refuse legs whose joint counts or zero pose differ from those of the built-in robot of their kind.

    With `needs_builtin_joints`, also refuse joints that differ from its in order or in sign.
    """
    builtin = builtin_robot(robot.kind)
    leg, expected = robot.legs[0], builtin.legs[0]
    if len(leg.hip) != len(expected.hip) or not bool(expected.ankle) <= len(leg.ankle) <= len(expected.ankle):
        ankle = {0: "no ankle", 1: "an ankle joint", 2: "one or two ankle joints"}[len(expected.ankle)]
        raise InputError(
            f"{baseline} needs legs with {len(expected.hip)} hip joints, a knee and {ankle}; "
            f"this robot's have {len(leg.hip)} at the hip and {len(leg.ankle)} at the ankle"
        )
    chains, expected_axes = leg_chains(robot), leg_chains(builtin)["axis"]
    hip_to_ankle = chains["anchor"][:, -1] - chains["anchor"][:, 0]
    is_straight = (-hip_to_ankle[:, 2] > _MIN_DROP * np.linalg.norm(hip_to_ankle, axis=1)).all()
    is_flat = np.abs(chains["sole_axes"][..., 2]).max() < 0.1
    if leg.ankle and not (is_flat and is_straight):
        raise InputError(
            f"{baseline} needs legs that hang straight, with level feet, when their angles are 0"
        )
    is_alike = chains["axis"].shape == expected_axes.shape and not chains["is_offset"].any()
    if needs_builtin_joints and not (is_alike and np.allclose(chains["axis"], expected_axes, atol=1e-3)):
        raise InputError(
            f"{baseline} is written for the joints of the built-in {robot.kind}, in their order and with "
            "their signs, and this robot's differ: try coros"
        )
