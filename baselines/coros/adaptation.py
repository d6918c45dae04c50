"""Adapting the default gait of `coros` to an imported biped's feet, hips and actuators.

`scale_to_robot` already covers a robot's size. This covers its shape, by comparing it with the built-in
biped. Lengths are stated at the built-in size, as in a gait file.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ipgym.bodies.builtin import builtin_robot, extra_stance_width, scale_factors
from ipgym.bodies.robot import Robot
from ipgym.core.records import Record
from ipgym.kinematics.chain import leg_chains


class FootExtent(NamedTuple):
    """How far a sole reaches, in m at the built-in size.

    Attributes:
        heel: Behind the ankle.
        toe: Ahead of the ankle.
        half_width: To each side of its own middle.
        inner_edge: From the ankle toward the other foot, with the sole's rounding.
    """

    heel: float
    toe: float
    half_width: float
    inner_edge: float


def foot_extent(robot: Robot) -> FootExtent:
    """Measure the left sole."""
    chain = leg_chains(robot)[0]
    ahead, outward, _ = chain["sole"] - chain["anchor"][-1]
    half_length, half_width = chain["sole_half_size"]
    inner_edge = half_width + chain["sole_radius"] - outward
    extent = np.maximum([half_length - ahead, half_length + ahead, half_width, inner_edge], 0.0)
    return FootExtent(*(extent / scale_factors(robot).length).tolist())


def adapt_gait(values: Mapping[str, float], robot: Robot, model: Record) -> dict[str, float]:
    """Fit a gait that is stated for the built-in biped's shape to this robot's.

    Args:
        values: The gait's parameter values, by name.
        robot: An imported 3D biped.
        model: Its `controller_model`.

    Returns:
        All the values, still stated at the built-in size.
    """
    builtin = builtin_robot(robot.kind)
    adapted, foot, builtin_foot = dict(values), foot_extent(robot), foot_extent(builtin)

    # A virtual acceleration a moves the centre of pressure by a h / g, and the foot tips once that is off
    # the sole: at the heel under thrust, and at the toe under braking.
    height_ratio = robot.com_height / scale_factors(robot).length / builtin.com_height
    adapted["most_thrust"] *= min(foot.heel / builtin_foot.heel / height_ratio, 1.0)
    adapted["most_braking"] *= min(foot.toe / builtin_foot.toe / height_ratio, 1.0)
    adapted["most_lateral"] *= min(foot.half_width / builtin_foot.half_width / height_ratio, 1.0)

    # Longer toes drop farther for each radian of pitch, and would scuff.
    adapted["toe_off_pitch"] /= max(foot.toe / builtin_foot.toe, 1.0)

    # The feet set the step's width, and not the hips: a wide step sways the trunk. So this also takes back
    # the widening for wide hips that `Coros.set_parameters` gives to every gait.
    hip_widening = extra_stance_width(robot) / scale_factors(robot).length / 2
    widening = 2 * (foot.inner_edge - builtin_foot.inner_edge) - hip_widening
    adapted["clearance"] += widening
    adapted["half_width"] += widening / 2

    # Damping that is computed once an action chatters, unless the actuator's own, which has no delay, is in
    # proportion to it.
    chain = model["chain"][0]
    hip_pitch = chain["joint"][np.argmax(np.abs(chain["axis"][: chain["knee"], 1]))]
    adapted["trunk_damping"] *= min(float((model["damping"] / model["builtin_damping"])[hip_pitch]), 1.0)
    return adapted
