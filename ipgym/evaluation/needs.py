"""Which env some policies need, so that nobody has to say it."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ipgym.bodies.choice import names_a_file
from ipgym.bodies.imported.assembly import import_robot
from ipgym.bodies.robot import Robot
from ipgym.bodies.stock import KINDS
from ipgym.core.errors import InputError
from ipgym.envs.registration import REDUCED_IDS, kind_of
from ipgym.evaluation.entries import (
    Entry,
    check_imports,
    default_name,
    interface_options,
    trained_kind_and_size,
    trained_options,
)
from ipgym.policies.loading import path_of, run_of
from ipgym.policies.parameters import read_parameters
from ipgym.policies.registry import BASELINES, STEPWISE, gaits_of, shipped_parameters
from ipgym.policies.run_folder import Run

_PLAIN_IDS = KINDS | REDUCED_IDS


def choose_env_and_robot(entries: Sequence[Entry], env_id: str | None, robot: Any) -> tuple[str, Any]:
    """A robot from a file is built, and then says which env. With none given, it is a run's own."""
    if robot is None:
        trained = (trained_options(entry).get("robot") for entry in entries)
        robot = next((own for own in trained if names_a_file(own) or getattr(own, "description", None)), None)
    if names_a_file(robot):
        robot = import_robot(robot)
    return choose_env(entries, env_id or (KINDS[robot.kind] if isinstance(robot, Robot) else None)), robot


def choose_env(entries: Sequence[Entry], env_id: str | None = None) -> str:
    """`env_id` if it is given, else the plain id of the first body that suits every entry."""
    if env_id is not None:
        kind = kind_of(env_id)
        for entry in entries:
            if (trained := trained_kind_and_size(entry)[0]) and trained != kind:
                raise InputError(f"{_describe(entry, [trained])}, not {env_id}")
        return env_id
    needs = [(entry, kinds) for entry in entries if (kinds := _kinds(entry))]
    for kind, plain_id in _PLAIN_IDS.items():
        if all(kind in kinds for _, kinds in needs):
            return plain_id
    raise InputError(f"no one body suits all the policies: {'; '.join(itertools.starmap(_describe, needs))}")


def env_for(
    entry: Entry, env_id: str | None, given: Mapping[str, Any], allow_imports: bool
) -> tuple[str, dict[str, Any]]:
    """An env in which to run one policy: its own task, body and interface, where no other is given."""
    needed, robot = choose_env_and_robot([entry], env_id, given.get("robot"))
    robot = getattr(robot, "description", robot) or trained_options(entry).get("robot")
    options = {**interface_options(entry, allow_imports), **given, **({"robot": robot} if robot else {})}
    return env_id or trained_env([entry]) or needed, options


def trained_task(entry: Entry, given: Mapping[str, Any], allow_imports: bool) -> dict[str, Any]:
    """All the options under which a run was trained, such as its pushes and rewards, but for those given."""
    kept = {name: value for name, value in trained_options(entry).items() if name not in given}
    check_imports(kept, f"the run {entry.policy}", allow_imports, "rewards")
    return {**kept, **given}


def trained_env(entries: Sequence[Entry]) -> str | None:
    """The id on which the first run among the entries was trained."""
    return next((Run.load(folder).env for entry in entries if (folder := run_of(entry.policy))), None)


def _kinds(entry: Entry) -> list[str]:
    """The kinds of body that an entry can drive. None is listed if that is not known."""
    if trained := trained_kind_and_size(entry)[0]:
        return [trained]
    source, path = entry.policy, path_of(entry.policy)
    values: dict[str, float] = {}
    if path and path.suffix.lower() == ".toml":
        source, kind, values = read_parameters(path)
        if kind:
            return [kind]
    name, _, gait = source.partition(":") if isinstance(source, str) else ("", "", "")
    if name not in BASELINES:
        return list(STEPWISE[name].classes) if name in STEPWISE else []

    def lacks_a_parameter(kind: str) -> bool:
        return bool(values) and not values.keys() <= shipped_parameters(name, kind).keys()

    driven = list(BASELINES[name].classes)
    with_gait = [kind for kind in driven if not gait or gait in gaits_of(name, kind)]
    # If no body has that gait or those parameters, loading will say which are valid.
    return list(itertools.dropwhile(lacks_a_parameter, with_gait)) or driven


def _describe(entry: Entry, kinds: Sequence[str]) -> str:
    ids = " or ".join(_PLAIN_IDS[kind] for kind in kinds)
    return f"{entry.name or default_name(entry.policy)} is for the body of {ids}"
