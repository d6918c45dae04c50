"""Robots of MuJoCo Menagerie by name, through the `mujoco-menagerie` package and its cache."""

import os
from pathlib import Path

from ipgym.core.errors import InputError, check_names
from ipgym.core.imports import import_extra
from ipgym.core.paths import MENAGERIE_PREFIX, expand_user


def model_path(choice: str | os.PathLike[str]) -> Path:
    """The file that a path names, or that of "menagerie:ROBOT" or "menagerie:ROBOT/ENTRY".

    A robot that is not in the cache yet is downloaded. Its default entry is its scene.
    """
    if not (text := os.fspath(choice)).startswith(MENAGERIE_PREFIX):
        return expand_user(choice)
    menagerie = import_extra("mujoco_menagerie", "menagerie", text)
    name, _, entry = text.removeprefix(MENAGERIE_PREFIX).partition("/")
    check_names("Menagerie robot", [name], menagerie.names())
    try:
        return Path(menagerie.get(name).xml(entry.removesuffix(".xml") or None))
    except (menagerie.MenagerieError, OSError) as error:
        raise InputError(
            f"cannot get {text}: {error}. Without a network, set MENAGERIE_ROOT to a checkout of Menagerie"
        ) from None
