"""Writing a policy description as commented TOML."""

import dataclasses
import json
import os
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ipgym.core.paths import MENAGERIE_PREFIX, file_of
from ipgym.core.toml_text import inline_toml, printable
from ipgym.envs.description.format import FORMAT_VERSION, History, PolicyDescription, Term

_WIDTH = 110
_INDENT = "    "

# The keys in the order in which they are written, each with the comment above it.
_MEANINGS = {
    "network": "Paths are relative to this file.",
    "robot": "",
    "control_hz": "",
    "timestep": "The physics step, in s.",
    "imu": "The site at which the base terms are taken.",
    "joints": "The driven joints, in the order of the network's outputs.",
    "observed_joints": "The joints of joint_pos and joint_vel, in order.",
    "default_pose": "A joint's target is default_pose + action_scale * its action, in rad.",
    "action_scale": "",
    "action_clip": "The bounds of the network's output, before it is scaled.",
    "kp": "PD gains, in N m/rad and N m s/rad.",
    "kd": "",
    "torque_limit": "In N m.",
    "held": "The PD gains of the other actuated joints, in the scene's order.",
    "clock": "",
    "history": "",
    "observations": "One frame of the network's input. Each term is picked by index, scaled, then clipped.",
}


def description_text(description: PolicyDescription, folder: Path, notes: Iterable[str] = ()) -> str:
    """Format a description as commented TOML, which reads back as the same description.

    Args:
        description: The description.
        folder: The folder of the file that is to hold the text. Paths are made relative to it.
        notes: Paragraphs for the comment at the top.

    Returns:
        The file's text.
    """
    return content_text(description_content(description, folder), notes, {})


def description_content(description: PolicyDescription, folder: Path | None = None) -> dict[str, Any]:
    """A description as the plain data of its file. Paths are relative to `folder`, or else absolute."""
    content = {key: getattr(description, key) for key in _MEANINGS}
    for key in ("action_scale", "kp", "kd", "torque_limit"):
        content[key] = content[key] and compact_numbers(content[key])
    clip, held, clock = description.action_clip, description.held, description.clock
    content |= {
        "network": relative_path(description.network, folder),
        "robot": relative_path(description.robot, folder),
        "action_clip": clip and compact_bounds(*clip),
        "held": held and {"kp": _unwrap(held.kp), "kd": _unwrap(held.kd)},
        "clock": clock and dataclasses.asdict(clock),
        "history": None if description.history == History() else dataclasses.asdict(description.history),
        "observations": [_term_table(term, folder) for term in description.observations],
    }
    if description.observed_joints == description.joints:
        del content["observed_joints"]
    stated = {key: value for key, value in content.items() if value is not None}
    return json.loads(json.dumps({"format_version": FORMAT_VERSION, **stated}))  # with lists for its tuples


def content_text(content: Mapping[str, Any], notes: Iterable[str], comments: Mapping[str, str]) -> str:
    """Format a description's keys and values, which need not be valid yet, as commented TOML.

    Args:
        content: The values. Those that are None are left out, in a term's table too.
        notes: Paragraphs for the comment at the top.
        comments: A comment to put above a key, or above a term such as "observations[2]".

    Returns:
        The file's text.
    """
    lines = [line for note in notes for line in (*_comment(note), "#")][:-1]
    lines.append(f"format_version = {FORMAT_VERSION}")
    for key, meaning in _MEANINGS.items():
        if (value := content.get(key)) is None:
            continue
        if above := _comment(meaning) + _comment(comments.get(key, "")):
            lines += ["", *above]
        if key == "observations" and isinstance(value, list):
            lines += ["observations = [", *_term_lines(value, comments), "]"]
        else:
            lines += _assignment(key, value)
    return "\n".join(lines) + "\n"


def relative_path(path: Path, folder: Path | None) -> str:
    """The path as seen from a folder, if one is given, with forward slashes."""
    if folder is None or path.as_posix().startswith(MENAGERIE_PREFIX):
        return path.as_posix()
    path = path.parent.resolve() / path.name  # A linked file keeps its name, and so its suffix.
    try:
        relative = Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # It is on another drive.
        return path.as_posix()
    return path.as_posix() if relative.startswith("~") else relative


def compact_numbers(values: Sequence[float]) -> float | list[float]:
    """The numbers as a list, or one number if all are equal."""
    return values[0] if len(set(values)) == 1 else list(values)


def compact_bounds(low: Sequence[float], high: Sequence[float]) -> Any:
    """A clip in its shortest form: a limit on the magnitude, one pair, or a pair for each element."""
    pairs = [list(pair) for pair in zip(low, high, strict=True)]
    if any(pair != pairs[0] for pair in pairs) or low[0] > 0:
        return pairs
    return high[0] if low[0] == -high[0] else pairs[0]


def _term_table(term: Term, folder: Path | None) -> dict[str, Any]:
    name = term.name
    if (file := file_of(name)) != name:
        name = relative_path(Path(file), folder) + name.removeprefix(file)
    table: dict[str, Any] = {"term": name, "value": term.value or None, "index": term.index}
    table["scale"] = _unwrap(term.scale)
    if term.clip:
        low, high = term.clip
        table["clip"] = compact_bounds(low, high) if len(low) == 1 else list(zip(low, high, strict=True))
    return {key: value for key, value in table.items() if value is not None}


def _term_lines(terms: list[dict[str, Any]], comments: Mapping[str, str]) -> list[str]:
    lines = []
    for number, term in enumerate(terms):
        table = {
            key: value for key, value in term.items() if value is not None and (key, value) != ("scale", 1)
        }
        lines += _comment(comments.get(f"observations[{number}]", ""), _INDENT)
        lines.append(f"{_INDENT}{inline_toml(table if len(table) > 1 else table['term'])},")
    return lines


def _unwrap(values: Sequence[float]) -> float | Sequence[float]:
    return values[0] if len(values) == 1 else values


def _assignment(key: str, value: Any) -> list[str]:
    """The lines of `key = value`. A long list is wrapped between its items."""
    line = f"{key} = {inline_toml(value)}"
    if len(line) <= _WIDTH or not isinstance(value, list | tuple):
        return [line]
    rows: list[str] = []
    for item in (f"{inline_toml(item)}," for item in value):
        if rows and len(rows[-1]) + len(item) < _WIDTH:
            rows[-1] += f" {item}"
        else:
            rows.append(_INDENT + item)
    return [f"{key} = [", *rows, "]"]


def _comment(text: str, indent: str = "") -> list[str]:
    width = _WIDTH - len(indent) - 2
    lines = textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)
    return [f"{indent}# {line}" for line in lines]
