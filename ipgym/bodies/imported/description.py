"""The description of a user's robot as a file or a dict: reading, checking and writing it."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError, check_names, check_number
from ipgym.core.files import check_format, read_toml

FORMAT_VERSION = 1

SETTINGS = {
    "model": "the MJCF file, from this one's folder",
    "trunk": "the body that has the free joint",
    "heading": "degrees from the file's x axis to the robot's front",
    "solver": 'whose integrator and solver settings count: "ipgym" or "file"',
    "timestep": "s: the physics step",
    "step_reach": "the longest step, in leg lengths",
    "shortest_step": "its shortest time, in units of sqrt(leg length / g)",
    "usual_step": "half a period of the gait clock, likewise",
}
_RANGES = {
    "heading": (-360, 360),
    "timestep": (1e-5, 0.02),
    **dict.fromkeys(["step_reach", "shortest_step", "usual_step"], (0.05, 10)),
    "nominal": (-math.inf, math.inf),
    "kv": (0, 1e9),
    **dict.fromkeys(["action_range", "kp", "torque_limit"], (1e-6, 1e9)),
}
SERVO_KEYS = {
    "joints": ("nominal", "action_range", "kp", "kv", "torque_limit"),
    "held": ("nominal", "kp", "kv", "torque_limit"),
}
_HEADINGS = {
    "joints": "The joints that actions move, the legs' first. Radians, N m/rad, N m s/rad and N m.",
    "held": "The joints that are held in their pose. To let the policy move one, put it under [joints].",
}


def read_description(choice: str | os.PathLike[str] | Mapping[str, Any]) -> dict[str, Any]:
    """The checked settings that a description or a bare MJCF file gives, with the model's absolute path."""
    if isinstance(choice, Mapping):
        return _checked(choice, "the robot's description", Path())
    path = Path(choice).expanduser()
    if path.suffix.lower() != ".toml":
        return {"model": str(path.absolute())}
    content = read_toml(path)
    check_format(path, {"format_version": FORMAT_VERSION} | content, FORMAT_VERSION)
    return _checked(content, str(path), path.parent)


def description_text(description: Mapping[str, Any], folder: Path) -> str:
    """A whole description as TOML, for a file in this folder."""
    model = Path(os.path.normpath(description["model"]))
    if model.is_relative_to(folder := folder.absolute()):
        model = model.relative_to(folder)
    settings = {**description, "model": model.as_posix()}
    lines = [
        "# Correct what is wrong. Whatever is left out is found again.",
        f"format_version = {FORMAT_VERSION}",
    ]
    lines += [f"{f'{key} = {_toml(settings[key])}':27} # {meaning}" for key, meaning in SETTINGS.items()]
    for table, heading in _HEADINGS.items():
        lines += ["", f"# {heading}", f"[{table}]"]
        lines += [f"{_key(name)} = {_toml(servo)}" for name, servo in description[table].items()]
    for leg in description["legs"]:
        lines += ["", "[[legs]]", *(f"{key} = {_toml(value)}" for key, value in leg.items())]
    return "\n".join(lines) + "\n"


def _checked(content: Mapping[str, Any], origin: str, folder: Path) -> dict[str, Any]:
    check_names(f"key of {origin}", content, ["format_version", *SETTINGS, "legs", *SERVO_KEYS])
    if "model" not in content:
        raise InputError(f'{origin} must name its MJCF file: write model = "scene.xml"')
    given = {key: _value(key, content[key], origin) for key in SETTINGS if key in content}
    check_names(f"solver of {origin}", [given.get("solver", "ipgym")], ["ipgym", "file"])
    if not given["model"].isprintable():
        raise InputError(f"in the path of the model in {origin}, write / for each backslash")
    given["model"] = str((folder / Path(given["model"]).expanduser()).absolute())

    for table, keys in SERVO_KEYS.items():
        given[table] = {}
        for name, servo in _table(content.get(table, {}), f"[{table}] of {origin}").items():
            place = f"the joint {name} of {origin}"
            check_names(f"key of {place}", _table(servo, place), SERVO_KEYS["joints"])
            given[table][name] = {key: _value(key, servo[key], place) for key in keys if key in servo}
    if both := given["joints"].keys() & given["held"].keys():
        raise InputError(f"{origin} has {min(both)} under both [joints] and [held]: keep one")

    legs = content.get("legs", [])
    if not isinstance(legs, list | tuple):
        raise InputError(f"{origin} must begin each leg with a line [[legs]]")
    return given | {"legs": [_leg(leg, f"leg {number} of {origin}") for number, leg in enumerate(legs, 1)]}


def _leg(leg: Any, place: str) -> dict[str, Any]:
    check_names(f"key of {place}", _table(leg, place), ["hip", "knee", "ankle", "foot"])
    if "foot" not in leg:
        raise InputError(f'{place} must name a geom or a body: write foot = "NAME"')
    checked = {key: _value(key, leg[key], place) for key in ("knee", "foot") if key in leg}
    for key in leg.keys() - checked.keys():
        names = leg[key] if isinstance(leg[key], list | tuple) else [leg[key]]
        checked[key] = [_value(key, name, place) for name in names]
    return checked


def _table(value: Any, place: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{place} must be a table of keys and values; got {value!r}")
    return value


def _value(key: str, value: Any, place: str) -> Any:
    if key in _RANGES:
        return check_number(f"{key} in {place}", value, *_RANGES[key])
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{key} in {place} must be text in quotes; got {value!r}")
    return os.fspath(value)


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _toml(name)


def _toml(value: Any) -> str:
    """JSON writes numbers, text and lists as TOML does."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
