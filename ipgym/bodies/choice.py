"""Resolving the `robot` option into a `Robot`."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeGuard

from ipgym.bodies.builtin import KINDS, build_biped, builtin_robot
from ipgym.bodies.morphology import MORPHOLOGY_KINDS, Morphology
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names

RobotLike: TypeAlias = Robot | Morphology | str | os.PathLike[str] | Mapping[str, Any] | None
"""What `robot=` takes: a `Morphology` or a dict of its fields, the path of an MJCF or URDF file,
"menagerie:NAME", a description as a TOML file or a dict, or another env's `Robot`. None is the built-in
robot."""


def choose_robot(kind: str, choice: RobotLike) -> Robot:
    """Validate the `robot` option of an env for this kind of robot, and build the robot."""
    if choice is None or (isinstance(choice, Mapping) and not choice):
        return builtin_robot(kind)
    if is_robot_file(choice):
        from ipgym.bodies.imported.assembly import import_robot  # Deferred: SciPy is slow to import.

        robot = import_robot(choice)
    elif isinstance(choice, Mapping | Morphology):
        robot = _from_morphology(kind, choice)
    elif isinstance(choice, Robot):
        robot = choice
    else:
        raise InputError(
            "robot must be an ipgym.Morphology or a dict of its settings, or the path of an MJCF file or of "
            f"its description; got {choice!r}"
        )
    if robot.kind != kind:
        env_id = KINDS[robot.kind]
        raise InputError(f"this robot is a {robot.kind}, and the env is for a {kind}: use {env_id}")
    return robot


def is_robot_file(choice: object) -> TypeGuard[str | os.PathLike[str] | Mapping[str, Any]]:
    """Whether a `robot` option refers to an MJCF file, directly or through a description."""
    return isinstance(choice, str | os.PathLike) or (isinstance(choice, Mapping) and "model" in choice)


def _from_morphology(kind: str, shape: Mapping[str, float] | Morphology) -> Robot:
    if kind not in MORPHOLOGY_KINDS:
        raise InputError(
            "only the 3D biped and the humanoid have a height, a mass and legs to choose, and this env is "
            f"for a {kind}. Any body's mass can be scaled with randomize"
        )
    if isinstance(shape, Morphology):
        return build_biped(shape, kind)
    check_names("robot setting", shape, [*(field.name for field in dataclasses.fields(Morphology)), "model"])
    return build_biped(Morphology(**shape), kind)
