"""`ipgym inspect DESCRIPTION`: walk a described policy, and say what looks wrong."""

from pathlib import Path

from ipgym.core.errors import InputError


def main(file: Path, robot: Path | None = None, out: Path | None = None) -> None:
    from ipgym.envs.description.reading import read_description

    read_description(file)
    raise InputError(f"{file} is a valid policy description, but it cannot be walked yet")
