"""Reading, validating and writing the description of an imported robot, as a TOML file or a dict."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ipgym.bodies.menagerie import model_path
from ipgym.core.errors import InputError, check_names, check_number
from ipgym.core.files import as_utf8, check_format, read_toml

FORMAT_VERSION = 1

Description = dict[str, Any]
"""A validated description, or one of its `[[legs]]` tables. Until it is completed, keys may be missing."""

# The top-level keys, each with the comment that is written beside it.
_SETTINGS = {
    "model": "the MJCF or URDF file, from this one's folder",
    "trunk": "the body that has the free joint",
    "heading": "degrees from the file's x axis to the robot's front",
    "solver": 'whose integrator and solver settings count: "ipgym" or "file"',
    "timestep": "s: the physics step",
    "step_reach": "the longest step, in leg lengths",
    "shortest_step": "its shortest time, in units of sqrt(leg length / g)",
    "usual_step": "half a period of the gait clock, likewise",
}
_KEYFRAME = "keyframe"  # a top-level key that a complete description has only if the user gave it
_RANGES = {
    "heading": (-360, 360),
    "timestep": (1e-5, 0.02),
    **dict.fromkeys(["step_reach", "shortest_step", "usual_step"], (0.05, 10)),
    "nominal": (-math.inf, math.inf),
    "kv": (0, 1e9),
    **dict.fromkeys(["action_range", "kp", "torque_limit"], (1e-6, 1e9)),
}
ACTUATOR_KEYS = {
    "joints": ("nominal", "action_range", "kp", "kv", "torque_limit"),
    "held": ("nominal", "kp", "kv", "torque_limit"),
}
_HEADER = "# Correct what is wrong. Whatever is left out is found again."
_TABLE_COMMENTS = {
    "joints": "The joints that actions move, the legs' first. Radians, N m/rad, N m s/rad and N m.",
    "held": "The joints that are held in their pose. To let the policy move one, put it under [joints].",
}


def read_description(choice: str | os.PathLike[str] | Mapping[str, Any]) -> Description:
    """The validated settings of a description, or of a bare model. `model` is made an absolute path."""
    if isinstance(choice, Mapping):
        return _check_description(choice, "the robot's description", Path())
    path = model_path(choice)
    if path.suffix.lower() != ".toml":
        return {"model": str(path.absolute())}
    content = read_toml(path)
    check_format(path, {"format_version": FORMAT_VERSION} | content, FORMAT_VERSION)
    return _check_description(content, str(path), path.parent)


def description_text(description: Mapping[str, Any], folder: Path) -> str:
    """A complete description as commented TOML, for a file in this folder."""
    model = Path(os.path.normpath(description["model"]))
    if model.is_relative_to(folder := folder.absolute()):
        model = model.relative_to(folder)
    settings = {**description, "model": model.as_posix()}
    lines = [_HEADER, f"format_version = {FORMAT_VERSION}"]
    lines += [f"{f'{key} = {_toml(settings[key])}':27} # {meaning}" for key, meaning in _SETTINGS.items()]
    if _KEYFRAME in settings:
        lines.append(f"{_KEYFRAME} = {_toml(settings[_KEYFRAME])}")
    for table, comment in _TABLE_COMMENTS.items():
        lines += ["", f"# {comment}", f"[{table}]"]
        lines += [f"{_toml_key(name)} = {_toml(actuator)}" for name, actuator in description[table].items()]
    for leg in description["legs"]:
        lines += ["", "[[legs]]", *(f"{key} = {_toml(value)}" for key, value in leg.items())]
    return "\n".join(lines) + "\n"


def _check_description(content: Mapping[str, Any], origin: str, folder: Path) -> Description:
    """Validate a description. `origin` names it in errors, and a relative `model` is taken from `folder`."""
    check_names(
        f"key of {origin}", content, ["format_version", *_SETTINGS, _KEYFRAME, "legs", *ACTUATOR_KEYS]
    )
    if "model" not in content:
        raise InputError(f'{origin} must name its MJCF file: write model = "scene.xml"')
    given = {
        key: _check_value(key, content[key], origin) for key in (*_SETTINGS, _KEYFRAME) if key in content
    }
    check_names(f"solver of {origin}", [given.get("solver", "ipgym")], ["ipgym", "file"])
    if not as_utf8(given["model"]).isprintable():
        raise InputError(f"in the path of the model in {origin}, write / for each backslash")
    given["model"] = str((folder / model_path(given["model"])).absolute())

    for table, keys in ACTUATOR_KEYS.items():
        given[table] = {}
        for name, joint in _check_table(content.get(table, {}), f"[{table}] of {origin}").items():
            where = f"the joint {name} of {origin}"
            check_names(f"key of {where}", _check_table(joint, where), ACTUATOR_KEYS["joints"])
            given[table][name] = {key: _check_value(key, joint[key], where) for key in keys if key in joint}
    if both := given["joints"].keys() & given["held"].keys():
        raise InputError(f"{origin} has {min(both)} under both [joints] and [held]: keep one")

    legs = content.get("legs", [])
    if not isinstance(legs, list | tuple):
        raise InputError(f"{origin} must begin each leg with a line [[legs]]")
    return given | {"legs": [_check_leg(leg, f"leg {i} of {origin}") for i, leg in enumerate(legs, 1)]}


def _check_leg(leg: Any, where: str) -> Description:
    """Validate one `[[legs]]` table. `hip` and `ankle` may each be one name or a list."""
    check_names(f"key of {where}", _check_table(leg, where), ["hip", "knee", "ankle", "foot"])
    if "foot" not in leg:
        raise InputError(f'{where} must name a geom or a body: write foot = "NAME"')
    checked = {key: _check_value(key, leg[key], where) for key in ("knee", "foot") if key in leg}
    for key in leg.keys() - checked.keys():
        names = leg[key] if isinstance(leg[key], list | tuple) else [leg[key]]
        checked[key] = [_check_value(key, name, where) for name in names]
    return checked


def _check_table(value: Any, where: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{where} must be a table of keys and values; got {value!r}")
    return value


def _check_value(key: str, value: Any, where: str) -> Any:
    """Validate a number, if this key has a range, or else a string."""
    if key in _RANGES:
        return check_number(f"{key} in {where}", value, *_RANGES[key])
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{key} in {where} must be text in quotes; got {value!r}")
    return os.fspath(value)


def _toml_key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _toml(name)


def _toml(value: Any) -> str:
    """A value as inline TOML. JSON's syntax serves for numbers, strings and lists."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
