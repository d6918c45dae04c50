"""Choosing the env and the robot from the policies, where the user names none."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from ipgym.bodies.builtin import KINDS
from ipgym.bodies.choice import RobotLike, is_robot_file
from ipgym.bodies.imported.assembly import import_robot
from ipgym.bodies.menagerie import model_path
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.envs.registration import REDUCED_ID_BY_KIND, kind_of
from ipgym.evaluation.entries import Entry, check_imports, description_of, policy_env_options, trained_options
from ipgym.evaluation.shared_scene import shared_scene, trained_robot_file
from ipgym.policies.source import RunSource

_PLAIN_IDS = KINDS | REDUCED_ID_BY_KIND
"""For each kind of robot or reduced model, the id of its env with no special task."""


def choose_env_and_robot(
    entries: Sequence[Entry], env_id: str | None, robot: RobotLike, as_written: bool = False
) -> tuple[str, Any]:
    """The env id and the `robot` option for these entries.

    With no `robot`, a run that was trained on a robot from a file brings that one. A robot from a file is
    built here, since its kind decides the env. It runs in its scene as written if any entry is a description
    or with `as_written`, and then `robot_for` gives each entry's own; otherwise it is imported.
    """
    has_description = any(map(description_of, entries))
    if robot is None and not has_description:
        robot = next(filter(None, map(trained_robot_file, entries)), None)
    elif not has_description:
        robot = _with_deployed_gains(entries, robot)
    is_from_file = is_robot_file(robot) or getattr(robot, "description", None)
    if has_description or (as_written and is_from_file):
        robot = shared_scene(entries, robot)
    elif is_robot_file(robot):
        robot = import_robot(robot)
    return choose_env(entries, env_id or (KINDS[robot.kind] if isinstance(robot, Robot) else None)), robot


def _with_deployed_gains(entries: Sequence[Entry], robot: RobotLike) -> RobotLike:
    """For the file on which the recipe deploy trained a run, that run's robot, with its softer gains."""
    is_bare_file = isinstance(robot, str | os.PathLike) and Path(robot).suffix.lower() != ".toml"
    for entry in entries if is_bare_file else ():
        is_deployed = isinstance(entry.source, RunSource) and entry.source.run.recipe.get("name") == "deploy"
        trained = is_deployed and trained_robot_file(entry)
        if trained and Path(trained["model"]).resolve() == model_path(cast(str, robot)).resolve():
            return trained
    return robot


def choose_env(entries: Sequence[Entry], env_id: str | None = None) -> str:
    """`env_id` if it is given, else the plain id of the first kind of robot that suits every entry."""
    if env_id is not None:
        kind = kind_of(env_id)
        for entry in entries:
            if entry.source.training and kind not in entry.source.robot_kinds:
                raise InputError(f"{_describe(entry)}, not {env_id}")
        return env_id
    restricted = [entry for entry in entries if entry.source.robot_kinds]
    for kind, plain_id in _PLAIN_IDS.items():
        if all(kind in entry.source.robot_kinds for entry in restricted):
            return plain_id
    raise InputError(f"no one body suits all the policies: {'; '.join(map(_describe, restricted))}")


def env_for(
    entry: Entry, env_id: str | None, given: Mapping[str, Any], allow_imports: bool
) -> tuple[str, dict[str, Any]]:
    """The env id and options for running one policy: its own task, robot and control, unless given."""
    plain_id, robot = choose_env_and_robot([entry], env_id, given.get("robot"))
    if description := description_of(entry):  # The rate sets how many steps an episode has.
        scene = (
            {"robot": str(Path(given["robot"]).absolute())} if isinstance(given.get("robot"), Path) else {}
        )
        own = {"control_hz": description.control_hz, **policy_env_options(entry, allow_imports)}
        return env_id or trained_env([entry]) or plain_id, {**own, **given, **scene}
    robot = getattr(robot, "description", robot) or trained_options(entry).get("robot")
    options = {**policy_env_options(entry, allow_imports), **given, **({"robot": robot} if robot else {})}
    return env_id or trained_env([entry]) or plain_id, options


def trained_task(entry: Entry, given: Mapping[str, Any], allow_imports: bool) -> dict[str, Any]:
    """The options under which a run was trained, such as its pushes and rewards, unless given."""
    dropped = (*given, "critic_observations")  # No policy acts on those.
    kept = {name: value for name, value in trained_options(entry).items() if name not in dropped}
    for option in ("rewards", "terminations"):
        check_imports(kept, f"the run {entry.source.text}", allow_imports, option)
    return {**kept, **given}


def trained_env(entries: Sequence[Entry]) -> str | None:
    """The env id on which the first run folder among the entries was trained, if there is one."""
    trainings = filter(None, (entry.source.training for entry in entries))
    return next((training.env_id for training in trainings if training.env_id), None)


def trained_robot(entry: Entry) -> Robot | None:
    """The robot on which an entry was trained, if that is known."""
    return training.build_robot() if (training := entry.source.training) else None


def _describe(entry: Entry) -> str:
    ids = " or ".join(_PLAIN_IDS[kind] for kind in entry.source.robot_kinds)
    return f"{entry.label} is for the body of {ids}"
