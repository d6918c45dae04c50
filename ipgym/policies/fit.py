"""Whether a baseline can drive a robot's legs."""

import numpy as np

from ipgym.bodies.builtin import builtin_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.kinematics.chain import leg_chains

_STRAIGHT = 0.85  # of its length: how far down a leg must reach at zero angles


def require_legs(robot: Robot, baseline: str, is_exact: bool) -> None:
    """Legs must be of the stock body's kind or, if `is_exact`, have their joints laid out just as its are."""
    stock = builtin_robot(robot.kind)
    leg, usual = robot.legs[0], stock.legs[0]
    if len(leg.hip) != len(usual.hip) or not bool(usual.ankle) <= len(leg.ankle) <= len(usual.ankle):
        ankle = {0: "no ankle", 1: "an ankle joint", 2: "one or two ankle joints"}[len(usual.ankle)]
        raise InputError(
            f"{baseline} needs legs with {len(usual.hip)} hip joints, a knee and {ankle}; "
            f"this robot's have {len(leg.hip)} at the hip and {len(leg.ankle)} at the ankle"
        )
    chains, usual_chains = leg_chains(robot), leg_chains(stock)
    line = chains["anchor"][:, -1] - chains["anchor"][:, 0]
    is_flat = np.abs(chains["sole_axes"][..., 2]).max() < 0.1
    if leg.ankle and not (is_flat and (-line[:, 2] > _STRAIGHT * np.linalg.norm(line, axis=1)).all()):
        raise InputError(
            f"{baseline} needs legs that hang straight, with level feet, when their angles are 0"
        )
    is_alike = chains["axis"].shape == usual_chains["axis"].shape and not chains["is_offset"].any()
    if is_exact and not (is_alike and np.allclose(chains["axis"], usual_chains["axis"], atol=1e-3)):
        raise InputError(
            f"{baseline} is written for the joints of the built-in {robot.kind}, in their order and with "
            "their signs, and this robot's differ: try coros"
        )
