"""The folder that `ipgym train` writes. `docs/training.md` describes the format."""

import dataclasses
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError
from ipgym.core.files import check_format, read_json, write_json
from ipgym.core.versions import library_versions
from ipgym.policies.interface import Interface, require_unchanged
from ipgym.policies.network import Network

FORMAT_VERSION = 1

DESCRIPTION = "run.json"
NETWORK = "policy.npz"
MODEL = "model.zip"
NORMALISATION = "vecnormalize.pkl"
TENSORBOARD = "tensorboard"


@dataclasses.dataclass(frozen=True)
class Run:
    env: str
    env_options: dict[str, Any]
    interface: Interface
    algo: str
    recipe: dict[str, Any]
    seed: int
    steps: int
    """How many steps the run is to take in all."""

    def save(self, folder: Path) -> None:
        header = {"format_version": FORMAT_VERSION, "versions": library_versions()}
        content: dict[str, Any] = header | dataclasses.asdict(self)
        # The order of the terms matters, and JSON promises none for the keys of an object.
        content["interface"]["terms"] = list(self.interface.terms.items())
        write_json(folder / DESCRIPTION, content)

    @classmethod
    def load(cls, folder: Path) -> "Run":
        path = folder / DESCRIPTION
        if not path.is_file():
            raise InputError(f"{folder} is not a run folder: it has no {DESCRIPTION}")
        content = read_json(path)
        check_format(path, content, FORMAT_VERSION)
        try:
            values = {field.name: content[field.name] for field in dataclasses.fields(cls)}
            interface = Interface(**values["interface"] | {"terms": dict(values["interface"]["terms"])})
            values.update(interface=interface, env_options=dict(values["env_options"]))
            return cls(**values)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None


def load_run(folder: Path, env: Any) -> Network:
    """The run's policy, if it fits this env. Nothing in the folder is unpickled or imported."""
    name = f"the run {folder}"
    Run.load(folder).interface.require(env, name)
    require_unchanged(env, name)
    return Network.load(folder / NETWORK)
