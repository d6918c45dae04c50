"""Loading the built-in MJCF files of `envs_assets`, and the TOML descriptions beside them."""

from importlib import resources
from pathlib import Path
from typing import Any

import mujoco

from ipgym.core.files import read_toml

_FOLDER = Path(str(resources.files("ipgym.envs_assets")))


def load_spec(name: str) -> mujoco.MjSpec:
    """A fresh spec of a built-in MJCF file, such as "biped" or "scene". Pickled robots name this function."""
    return mujoco.MjSpec.from_file(str(_FOLDER / f"{name}.xml"))


def load_description(name: str) -> dict[str, Any]:
    """The description of a built-in robot: its trunk, legs, nominal pose and step timing."""
    return read_toml(_FOLDER / f"{name}.toml")
