"""The built-in bodies, and the `robot` option that chooses among them."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

from ipgym.bodies.assets import load_description, load_spec
from ipgym.bodies.morphology import Morphology, build_biped
from ipgym.bodies.robot import Robot, build_robot
from ipgym.core.errors import InputError, check_names

KINDS = ("biped", "biped2d", "quadruped")


@functools.cache
def stock_robot(kind: str) -> Robot:
    """The body of this kind that an env has by default. Tasks and gaits give their figures for it."""
    check_names("body", [kind], KINDS)
    if kind == "biped":
        return build_biped(Morphology())
    return build_robot(functools.partial(load_spec, kind), load_description(kind))


def size_ratios(robot: Robot) -> tuple[float, float]:
    """A robot's lengths and times, over those of the stock body of its kind."""
    stock = stock_robot(robot.kind)
    return robot.leg_length / stock.leg_length, robot.time_scale / stock.time_scale


def choose_robot(kind: str, choice: Any) -> Robot:
    """The robot that the option `robot=choice` asks for, in an env for this kind of body."""
    if choice is None or (isinstance(choice, Mapping) and not choice):
        return stock_robot(kind)
    if isinstance(choice, Mapping | Morphology) and kind != "biped":
        raise InputError(
            f"only the 3D biped has a height, a mass and legs to choose, and this env is for a {kind}. "
            "Any body's mass can be scaled with randomize"
        )
    if isinstance(choice, Mapping):
        check_names("robot setting", choice, [field.name for field in dataclasses.fields(Morphology)])
        choice = Morphology(**choice)
    robot = build_biped(choice) if isinstance(choice, Morphology) else choice
    if not isinstance(robot, Robot):
        raise InputError(f"robot must be an ipgym.Morphology, or a dict of its settings; got {choice!r}")
    if robot.kind != kind:
        raise InputError(f"this robot is a {robot.kind}, and the env is for a {kind}: choose another env id")
    return robot
