"""The MJCF files, and the descriptions beside them."""

from importlib import resources
from pathlib import Path
from typing import Any

import mujoco

from ipgym.core.files import read_toml


def load_spec(name: str) -> mujoco.MjSpec:
    return mujoco.MjSpec.from_file(str(_asset(f"{name}.xml")))


def load_description(name: str) -> dict[str, Any]:
    return read_toml(_asset(f"{name}.toml"))


def _asset(name: str) -> Path:
    return Path(str(resources.files("ipgym.envs_assets") / name))
