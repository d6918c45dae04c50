"""Where the MJCF files are."""

from importlib import resources
from pathlib import Path


def asset(name: str) -> Path:
    return Path(str(resources.files("ipgym.envs_assets") / name))
