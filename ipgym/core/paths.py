"""Resolving the paths in a user's settings file, which are relative to that file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

MENAGERIE_PREFIX = "menagerie:"
"""What begins the name of a robot of MuJoCo Menagerie, in the place of a path."""

OPTIONS_WITH_FUNCTIONS = ("observations", "critic_observations", "rewards", "terminations")
"""The env options whose terms can name a function to import."""


def expand_user(path: str | os.PathLike[str]) -> Path:
    """The path with a leading ~ expanded. As in a shell, that of an unknown user stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (`Path.expanduser` raises for an unknown user)


def file_of(source: str) -> str:
    """The file part of "PATH" or of "FILE.py:name"."""
    return source.rpartition(":")[0] if ".py:" in source else source


def resolve_source(folder: Path, source: str) -> str:
    """Make the file part of `source` absolute, if it exists relative to `folder`. Other text is kept."""
    file = file_of(source)
    path = folder / expand_user(file)
    is_there = bool(file) and os.path.exists(path)  # noqa: PTH110 (it takes a name of any length)
    return str(path.resolve()) + source.removeprefix(file) if is_there else source


def resolve_options(folder: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Env options with absolute paths for the robot, the interface, terms' functions and a database."""
    found = dict(options)
    if isinstance(found.get("robot"), str) and not found["robot"].startswith(MENAGERIE_PREFIX):
        found["robot"] = folder / expand_user(found["robot"])
    if isinstance(found.get("interface"), str):
        found["interface"] = str((folder / expand_user(found["interface"])).absolute())
    for key in OPTIONS_WITH_FUNCTIONS:
        if isinstance(terms := found.get(key), dict):
            found[key] = {
                name: term if name == "preset" else _term_from(folder, term) for name, term in terms.items()
            }
    return found


def _term_from(folder: Path, term: Any) -> Any:
    if isinstance(term, list) and term:
        return [_term_from(folder, term[0]), *term[1:]]
    return resolve_source(folder, term) if isinstance(term, str) else term
