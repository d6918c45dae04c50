"""Reading and validating a policy description. It needs neither the scene nor the network."""

import dataclasses
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ipgym.core.errors import InputError, check_count, check_names, check_number, error_context
from ipgym.core.files import check_format, read_toml
from ipgym.core.paths import MENAGERIE_PREFIX, expand_user, file_of
from ipgym.envs.description.format import (
    BUILTIN_TERMS,
    FORMAT_VERSION,
    GAP,
    NETWORK_SUFFIXES,
    Bounds,
    Clock,
    HeldGains,
    History,
    Numbers,
    PolicyDescription,
    Term,
)

DescriptionLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | PolicyDescription
"""The path of a policy description, or its content: as plain data, or as it was read."""

_UNSAVED = Path("the interface")  # what errors call a description that is in no file
_KEYS = ["format_version", *(field.name for field in dataclasses.fields(PolicyDescription)[1:])]
_REQUIRED_KEYS = ("network", "robot", "control_hz", "joints", "default_pose", "action_scale", "observations")
_HISTORY_CHOICES = {
    "layout": ("by_term", "by_frame"),
    "newest": ("first", "last"),
    "fill": ("first", "zeros"),
}


def is_policy_description(content: Mapping[str, Any]) -> bool:
    """Whether a TOML file's content is meant as one, and not as a robot's description or a parameter file."""
    return not content.keys().isdisjoint({"network", "control_hz", "default_pose", "observations"})


def read_description(given: DescriptionLike) -> PolicyDescription:
    """Read a policy description. Anything wrong with it raises an `InputError` that names the file."""
    if isinstance(given, PolicyDescription):
        return given
    if isinstance(given, Mapping):
        return dataclasses.replace(parse_description(given, _UNSAVED), path=_UNSAVED)
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"interface must be the path of a policy description (.toml); got {given!r}")
    path = expand_user(given)
    if path.suffix.lower() in NETWORK_SUFFIXES:
        raise InputError(f"{path} is a network, not its description: draft one with `ipgym inspect`")
    return parse_description(read_toml(path), path)


def parse_description(content: Mapping[str, Any], path: Path) -> PolicyDescription:
    """Validate the content of the TOML file at `path`, from whose folder relative paths are taken."""
    if not is_policy_description(content):
        raise InputError(f"{path} is not a policy description: it lacks {', '.join(_REQUIRED_KEYS)}")
    check_format(path, content, FORMAT_VERSION)
    with error_context(str(path)):
        if gaps := list(dict.fromkeys(_find_gaps(content))):
            raise InputError(f'this draft still has gaps. Replace "{GAP}" in: {", ".join(gaps)}')
        _check_table("the description", content, _KEYS, _REQUIRED_KEYS)
        return _parse(content, path.absolute())


def _find_gaps(value: Any, place: str = "") -> Iterator[str]:
    """The places at which a value is, or holds, the gap marker."""
    if value == GAP:
        yield place
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _find_gaps(item, f"{place}.{key}" if place else key)
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from _find_gaps(item, f"{place}[{number}]" if place == "observations" else place)


def _parse(content: Mapping[str, Any], path: Path) -> PolicyDescription:
    joints = _names("joints", content["joints"])
    observed = _names("observed_joints", content.get("observed_joints", content["joints"]))
    if ("kp" in content) != ("kd" in content):
        raise InputError("give both kp and kd, or neither to keep the scene's position actuators")

    def for_each_joint(key: str, low: float) -> Any:
        return _for_each_joint(key, content[key], len(joints), low) if key in content else None

    timestep, imu, clip = content.get("timestep"), content.get("imu"), content.get("action_clip")
    terms = _terms(content["observations"], path.parent)
    if "clock" not in content and any(term.name in ("clock_sin", "clock_cos") for term in terms):
        raise InputError("clock_sin and clock_cos need a clock: write clock = { period = SECONDS }")
    return PolicyDescription(
        path=path,
        network=_path("network", content["network"], path.parent),
        robot=_path("robot", content["robot"], path.parent),
        control_hz=check_number("control_hz", content["control_hz"], 1, 100_000),
        timestep=None if timestep is None else check_number("timestep", timestep, 1e-5, 0.02),
        joints=joints,
        observed_joints=observed,
        default_pose=_default_pose(content["default_pose"], joints, observed),
        action_scale=for_each_joint("action_scale", -math.inf),
        action_clip=None if clip is None else _action_clip(clip, len(joints)),
        kp=for_each_joint("kp", 0),
        kd=for_each_joint("kd", 0),
        torque_limit=for_each_joint("torque_limit", 1e-6),
        held=_held(content["held"]) if "held" in content else None,
        imu=None if imu is None else _text("imu", imu),
        clock=_clock(content["clock"]) if "clock" in content else None,
        history=_history(content["history"]) if "history" in content else History(),
        observations=terms,
    )


def _default_pose(value: Any, joints: tuple[str, ...], observed: tuple[str, ...]) -> Numbers | str:
    if isinstance(value, str):
        return value
    is_for_observed = isinstance(value, list) and len(value) == len(observed) and set(observed) > set(joints)
    return _for_each_joint("default_pose", value, len(observed if is_for_observed else joints))


def _action_clip(value: Any, count: int) -> Bounds:
    low, high = _bounds("action_clip", value)
    if len(low) == 1:
        return low * count, high * count
    return _for_each_joint("action_clip", list(low), count), high


def _held(table: Any) -> HeldGains:
    _check_table("held", table, ["kp", "kd"], ["kp", "kd"])
    return HeldGains(_numbers("held.kp", table["kp"], 0), _numbers("held.kd", table["kd"], 0))


def _clock(table: Any) -> Clock:
    _check_table("clock", table, ["period", "offsets", "at_rest"], ["period"])
    check_names("clock.at_rest", [at_rest := table.get("at_rest", "run")], ["run", "half", "zero"])
    period = check_number("clock.period", table["period"], 1e-3, 1000)
    return Clock(period, _numbers("clock.offsets", table.get("offsets", 0)), at_rest)


def _history(table: Any) -> History:
    _check_table("history", table, ["length", *_HISTORY_CHOICES], ["length"])
    check_count("history.length", table["length"], 1, 1000)
    for key in table.keys() & _HISTORY_CHOICES:
        check_names(f"history.{key}", [table[key]], _HISTORY_CHOICES[key])
    return History(**table)


def _terms(listed: Any, folder: Path) -> tuple[Term, ...]:
    if not isinstance(listed, list) or not listed:
        raise InputError(f"observations must be a list of one term or more; got {listed!r}")
    terms = []
    for number, item in enumerate(listed):
        with error_context(f"observations[{number}]"):
            terms.append(_term({"term": item} if isinstance(item, str) else item, folder))
    return tuple(terms)


def _term(table: Any, folder: Path) -> Term:
    _check_table("the term", table, ["term", "index", "scale", "clip", "value"], ["term"])
    name = _text("term", table["term"])
    if ":" not in name:
        check_names("term", [name], [*BUILTIN_TERMS, "file.py:function"])
    elif (file := file_of(name)) != name:
        name = f"{_path('term', file, folder)}{name.removeprefix(file)}"
    if (name == "constant") != ("value" in table):
        raise InputError('a "constant" needs a value, and no other term takes one')
    index = None
    if "index" in table:
        index = tuple(check_count("index", item, 0) for item in _as_list("index", table["index"]))
    return Term(
        name=name,
        index=index,
        scale=_numbers("scale", table.get("scale", 1)),
        clip=_bounds("clip", table["clip"]) if "clip" in table else None,
        value=_numbers("value", table["value"]) if "value" in table else (),
    )


def _bounds(key: str, value: Any) -> Bounds:
    """A clip: a limit on the magnitude, a pair [low, high] with low <= 0, or a list of either kind."""
    items = _as_list(key, value)
    if len(items) == 2 and isinstance(items[0], int | float) and items[0] <= 0:
        items = [items]
    pairs = []
    for item in items:
        pair = _numbers(key, item) if isinstance(item, list) else (-check_number(key, item, 0), float(item))
        if len(pair) != 2 or pair[0] >= pair[1]:
            raise InputError(f"{key} must be a limit over 0, or [low, high] in that order; got {item!r}")
        pairs.append(pair)
    return tuple(low for low, _ in pairs), tuple(high for _, high in pairs)


def _for_each_joint(key: str, value: Any, count: int, low: float = -math.inf) -> Numbers:
    """A number for each of `count` joints, from a list of that length or from one number."""
    values = _numbers(key, value, low)
    if not isinstance(value, list):
        return values * count
    if len(values) != count:
        raise InputError(f"{key} has {len(values)} values for {count} joints: give {count}, or one number")
    return values


def _numbers(key: str, value: Any, low: float = -math.inf) -> Numbers:
    return tuple(check_number(key, item, low) for item in _as_list(key, value))


def _names(key: str, value: Any) -> tuple[str, ...]:
    names = tuple(_text(f"each of {key}", item) for item in _as_list(key, value))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{key} names {repeated[0]} more than once")
    return names


def _as_list(key: str, value: Any) -> list[Any]:
    if value == []:
        raise InputError(f"{key} is an empty list")
    return value if isinstance(value, list) else [value]


def _path(key: str, value: Any, folder: Path) -> Path:
    """A path, relative to the file's folder. A backslash separates folders too, as on Windows."""
    if not _text(key, value).isprintable():
        raise InputError(f"in the path of {key}, write / for each backslash")
    if key == "robot" and value.startswith(MENAGERIE_PREFIX):
        return Path(value)
    return folder / expand_user(value.replace("\\", "/"))


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise InputError(f"{key} must be text in quotes; got {value!r}")
    return value


def _check_table(name: str, table: Any, valid: list[str], required: tuple[str, ...] | list[str]) -> None:
    if not isinstance(table, Mapping):
        raise InputError(f"{name} must be a table, such as {{ {required[0]} = ... }}; got {table!r}")
    check_names(f"key of {name}", table, valid)
    if missing := [key for key in required if key not in table]:
        raise InputError(f"{name} lacks {', '.join(missing)}")
