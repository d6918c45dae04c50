"""The folder that `ipgym train` writes. `docs/training.md` describes the format."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError, check_count, check_number, error_context
from ipgym.core.files import check_format, read_json, write_json
from ipgym.core.versions import library_versions
from ipgym.envs.registration import kind_of
from ipgym.policies.interface import Interface, require_unchanged
from ipgym.policies.network import Network
from ipgym.policies.protocol import Policy
from ipgym.policies.registry import is_named, load_baseline
from ipgym.policies.residual import ResidualPolicy

FORMAT_VERSION = 1

DESCRIPTION = "run.json"
NETWORK = "policy.npz"
CHECKPOINT = "checkpoint.pt"
CURVE = "curve.csv"
CLONE = "clone"
MODEL = "model.zip"
NORMALISATION = "vecnormalize.pkl"
TENSORBOARD = "tensorboard"
LOCK = ".lock"


@dataclasses.dataclass(frozen=True)
class Run:
    env: str
    env_options: dict[str, Any]
    interface: Interface
    residual: dict[str, Any] | None
    """The "baseline" that the network corrects, and all its "parameters"."""
    settings: dict[str, Any]
    """What was asked for."""
    recipe: dict[str, Any]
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
            terms = {str(name): size for name, size in dict(values["interface"]["terms"]).items()}
            interface = Interface(**values["interface"] | {"terms": terms})
            tables = {name: dict(values[name]) for name in ("env_options", "settings", "recipe")}
            kind_of(values["env"])
            return cls(
                env=values["env"],
                interface=interface,
                residual=_residual(values["residual"]),
                steps=check_count("steps", values["steps"]),
                **tables,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from None

    def baseline(self, env: Any) -> Policy:
        assert self.residual
        return load_baseline(self.residual["baseline"], env, self.residual["parameters"])

    def policy(self, learned: Policy, env: Any) -> Policy:
        """The whole policy around what was learned."""
        return ResidualPolicy(self.baseline(env), learned) if self.residual else learned

    def refuse_code(self, folder: Path) -> None:
        """Refuse a run whose training would import a function or unpickle a model."""
        named = [
            name for key in ("observations", "rewards") for name in functions_in(self.env_options.get(key))
        ]
        for source in filter(None, map(self.settings.get, ("imitate", "reference"))):
            path = Path(str(source)).expanduser()
            is_data = path.is_dir() or (path.is_file() and path.suffix.lower() == ".toml")
            named += [] if is_named(source) or is_data else [str(source)]
        if named:
            raise InputError(
                f"the run {folder} would run {', '.join(named)}: if you trust them, give --allow-imports"
            )


def functions_in(terms: Any) -> list[str]:
    """The functions that the option `observations` or `rewards` names."""
    values = terms.values() if isinstance(terms, Mapping) else ()
    firsts = (value[0] if isinstance(value, list | tuple) and value else value for value in values)
    return [first for first in firsts if isinstance(first, str) and ":" in first]


def _residual(stored: Any) -> dict[str, Any] | None:
    if stored is None:
        return None
    parameters = {name: check_number(name, value) for name, value in dict(stored["parameters"]).items()}
    return {"baseline": str(stored["baseline"]), "parameters": parameters}


def load_run(run: Run, folder: Path, env: Any, name: str | None = None) -> Policy:
    """The run's policy, if it fits this env. Nothing in the folder is unpickled or imported."""
    name = name or f"the run {folder}"
    run.interface.require(env, name)
    require_unchanged(env, name)
    network = Network.load(folder / NETWORK)
    with error_context(name):
        if network.sizes != (sum(run.interface.terms.values()), len(run.interface.joints)):
            raise InputError(f"its {NETWORK} does not fit its {DESCRIPTION}")
        return run.policy(network, env)
