"""`ipgym inspect NETWORK`: draft a policy description, and say what it still needs."""

from pathlib import Path

from ipgym.core.errors import InputError


def main(network: Path | None, config: Path | None, robot: Path | None, out: Path | None) -> None:
    raise InputError(f"a description of {network or config} cannot be drafted yet")
