"""One scene as written for all the entries of an evaluation, and each entry's own robot in it."""

import dataclasses
from collections.abc import Sequence
from typing import Any, cast

from ipgym.bodies.as_written.robot import robot_as_written, scene_settings, with_solver_of
from ipgym.bodies.choice import RobotLike, is_robot_file
from ipgym.bodies.digest import physics_digest
from ipgym.bodies.robot import Robot
from ipgym.bodies.written_scene import WrittenScene
from ipgym.core.errors import InputError, error_context
from ipgym.envs.description.robot import described_robot
from ipgym.evaluation.entries import Entry, description_of, trained_options


def shared_scene(entries: Sequence[Entry], choice: RobotLike) -> Robot:
    """A robot in the scene that all the entries run in: that of `choice`, or else the descriptions' own.

    Its timestep is the scene's, unless every description states one and the same other.
    """
    descriptions = list(filter(None, map(description_of, entries)))
    if not descriptions:
        return robot_as_written(choice)
    robots = [described_robot(description, choice) for description in descriptions]
    scenes = [cast(WrittenScene, robot.scene) for robot in robots]
    for description, scene in zip(descriptions, scenes, strict=True):
        if physics_digest(scene.written) != physics_digest(scenes[0].written):
            raise InputError(
                f"{descriptions[0].path} is for {scenes[0].path.name} and {description.path} for "
                f"{scene.path.name}, whose physics differ. One table takes one scene: evaluate them apart, "
                "or choose a scene for both with --robot"
            )
    robot = dataclasses.replace(robots[0], scene=dataclasses.replace(scenes[0], is_implied=choice is None))
    if len({scene.timestep for scene in scenes}) == 1:
        return robot
    return robot.with_timestep(
        (choice.model if isinstance(choice, Robot) else scenes[0].written).opt.timestep
    )


def robot_for(entry: Entry, shared: Any) -> Any:
    """The `robot` option for one entry. In a scene as written, each has its own joints, pose and gains.

    A description states them. A run that was trained on a robot from a file keeps that robot's, and for any
    other policy `robot_as_written` chooses.
    """
    if not (isinstance(shared, Robot) and shared.scene):
        return shared
    if description := description_of(entry):
        return described_robot(description, shared)
    settings, trained = shared.scene.settings, trained_robot_file(entry)
    with error_context(f"{entry.label} on {shared.scene.path.name}"):
        own = {**scene_settings(trained), "model": settings["model"]} if trained else settings
        return with_solver_of(shared, robot_as_written(own, for_baseline=entry.source.is_baseline))


def trained_robot_file(entry: Entry) -> Any:
    """The `robot` option of an entry's training, if that was a robot from a file; else None."""
    robot = trained_options(entry).get("robot")
    return robot if is_robot_file(robot) or getattr(robot, "description", None) else None
