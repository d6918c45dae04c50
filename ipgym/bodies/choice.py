"""The `robot` option."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from ipgym.bodies.builtin import KINDS, builtin_robot
from ipgym.bodies.morphology import SHAPED_KINDS, Morphology, build_biped
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names


def choose_robot(kind: str, choice: Any) -> Robot:
    """The robot that the option `robot=choice` asks for, in an env for this kind of body."""
    if choice is None or (isinstance(choice, Mapping) and not choice):
        return builtin_robot(kind)
    if names_a_file(choice):
        from ipgym.bodies.imported.assembly import import_robot  # Its SciPy is slow to import.

        robot = import_robot(choice)
    elif isinstance(choice, Mapping | Morphology):
        robot = _shaped(kind, choice)
    elif isinstance(choice, Robot):
        robot = choice
    else:
        raise InputError(
            "robot must be an ipgym.Morphology or a dict of its settings, or the path of an MJCF file or of "
            f"its description; got {choice!r}"
        )
    if robot.kind != kind:
        raise InputError(
            f"this robot is a {robot.kind}, and the env is for a {kind}: use {KINDS[robot.kind]}"
        )
    return robot


def names_a_file(choice: Any) -> bool:
    return isinstance(choice, str | os.PathLike) or (isinstance(choice, Mapping) and "model" in choice)


def _shaped(kind: str, shape: Mapping[str, float] | Morphology) -> Robot:
    if kind not in SHAPED_KINDS:
        raise InputError(
            "only the 3D biped and the humanoid have a height, a mass and legs to choose, and this env is "
            f"for a {kind}. Any body's mass can be scaled with randomize"
        )
    if isinstance(shape, Morphology):
        return build_biped(shape, kind)
    check_names("robot setting", shape, [*(field.name for field in dataclasses.fields(Morphology)), "model"])
    return build_biped(Morphology(**shape), kind)
