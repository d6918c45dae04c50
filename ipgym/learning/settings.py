"""What a training run is asked to do: the flags of `ipgym train`, a settings file, or a study's variant."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ipgym.bodies.builtin import KINDS
from ipgym.bodies.choice import names_a_file
from ipgym.bodies.imported.assembly import import_robot
from ipgym.core.errors import InputError, check_count, check_names, error_context
from ipgym.core.files import read_toml
from ipgym.core.paths import resolve_options, resolve_source
from ipgym.envs.registration import kind_of, robot_kind_of
from ipgym.policies.registry import is_named
from ipgym.policies.run_folder import Run

LARGEST_SEED = 2**32 - 1  # SB3's limit, and far below the seeds of the push protocol
POLICY_SETTINGS = ("residual", "imitate", "reference", "start")


@dataclasses.dataclass(frozen=True)
class Settings:
    """`docs/training.md` describes each."""

    env: str = "IPBiped-v0"
    algo: str = "ppo"
    steps: int | None = None
    seed: int = 0
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    recipe: dict[str, Any] = dataclasses.field(default_factory=dict)
    curriculum: bool = False
    mirror: bool = False
    residual: str | None = None
    imitate: str | None = None
    reference: str | None = None
    start: str | None = None

    def __post_init__(self) -> None:
        kind_of(self.env)
        check_names("algorithm", [self.algo], ["ppo", "sac"])
        check_count("seed", self.seed, 0, LARGEST_SEED)
        if self.steps is not None:
            check_count("steps", self.steps)
        self._check_types()
        if self.curriculum or self.mirror:
            robot_kind_of(self.env)
        if self.algo != "ppo" and (self.mirror or self.imitate):
            raise InputError(f"--mirror and --imitate are for ppo, not {self.algo}")
        if self.start and is_named(self.start):
            raise InputError(f"--start takes a run folder, and {self.start} has no checkpoint: use --imitate")
        if self.imitate and (self.residual or self.start):
            raise InputError("--imitate makes the first policy, so it cannot go with --residual or --start")

    def _check_types(self) -> None:
        kinds: dict[str, tuple[Any, str]] = {
            **dict.fromkeys(["options", "recipe"], (dict, "a table")),
            **dict.fromkeys(["curriculum", "mirror"], (bool, "true or false")),
            **dict.fromkeys(POLICY_SETTINGS, (str | None, "a name or a path")),
        }
        for name, (kind, words) in kinds.items():
            if not isinstance(getattr(self, name), kind) or getattr(self, name) == "":
                raise InputError(f"{name} must be {words}; got {getattr(self, name)!r}")
        try:
            json.dumps([self.options, self.recipe], allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"a run folder stores its options, so they must be plain data: {error}"
            ) from None

    @property
    def begins_with_a_gait(self) -> bool:
        """Whether it refines a baseline's gait. A run that it starts from shows that by its slow actor."""
        if self.start and Run.load(Path(self.start).expanduser()).recipe.get("actor_rate", 1) < 1:
            return True
        return bool(self.residual or self.imitate)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Settings":
        """A robot's file gives way to its description, which the run keeps. The MJCF must stay in place."""
        check_names("setting", given, [field.name for field in dataclasses.fields(cls)])
        given = _with_policies_from(Path(), given)
        options = given.get("options")
        if isinstance(options, dict) and names_a_file(options.get("robot")):
            robot = import_robot(options["robot"])
            given = {"env": KINDS[robot.kind], **given, "options": options | {"robot": robot.description}}
        return cls(**given)


def read_settings(path: Path) -> dict[str, Any]:
    settings = with_paths_from(path.parent, read_toml(path))
    with error_context(str(path)):
        check_names("setting", settings, [field.name for field in dataclasses.fields(Settings)])
    return settings


def with_paths_from(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A file's settings, in which whatever lies beside that file is found from anywhere."""
    found = _with_policies_from(folder, settings)
    if isinstance(found.get("options"), dict):
        found["options"] = resolve_options(folder, found["options"])
    return found


def _with_policies_from(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    found = dict(settings)
    for name in POLICY_SETTINGS:
        text = found.get(name)
        if isinstance(text, str) and not is_named(text):
            found[name] = resolve_source(folder, text)
    return found


def merged(usual: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged at every depth, and any other value is replaced."""
    result = dict(usual)
    for name, change in changes.items():
        are_tables = isinstance(change, Mapping) and isinstance(usual.get(name), Mapping)
        result[name] = merged(usual[name], change) if are_tables else change
    return result
