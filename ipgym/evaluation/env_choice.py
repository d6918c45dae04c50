"""Choosing the env and the robot from the policies, where the user names none."""

from collections.abc import Mapping, Sequence
from typing import Any

from ipgym.bodies.builtin import KINDS
from ipgym.bodies.choice import RobotLike, is_robot_file
from ipgym.bodies.imported.assembly import import_robot
from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.envs.registration import REDUCED_ID_BY_KIND, kind_of
from ipgym.evaluation.entries import Entry, check_imports, policy_env_options, trained_options

_PLAIN_IDS = KINDS | REDUCED_ID_BY_KIND
"""For each kind of robot or reduced model, the id of its env with no special task."""


def choose_env_and_robot(entries: Sequence[Entry], env_id: str | None, robot: RobotLike) -> tuple[str, Any]:
    """The env id and the `robot` option for these entries.

    With no `robot`, a run that was trained on a robot from a file brings that one. A robot from a file is
    imported here, since its kind decides the env.
    """
    if robot is None:
        trained = (trained_options(entry).get("robot") for entry in entries)
        from_files = (own for own in trained if is_robot_file(own) or getattr(own, "description", None))
        robot = next(from_files, None)
    if is_robot_file(robot):
        robot = import_robot(robot)
    return choose_env(entries, env_id or (KINDS[robot.kind] if isinstance(robot, Robot) else None)), robot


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
    robot = getattr(robot, "description", robot) or trained_options(entry).get("robot")
    options = {**policy_env_options(entry, allow_imports), **given, **({"robot": robot} if robot else {})}
    return env_id or trained_env([entry]) or plain_id, options


def trained_task(entry: Entry, given: Mapping[str, Any], allow_imports: bool) -> dict[str, Any]:
    """All the options under which a run was trained, such as its pushes and rewards, unless given."""
    kept = {name: value for name, value in trained_options(entry).items() if name not in given}
    check_imports(kept, f"the run {entry.source.text}", allow_imports, "rewards")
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
