"""The study file. `docs/studies.md` describes its format."""

import dataclasses
import json
import re
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError, check_names, error_context
from ipgym.core.files import check_format, read_toml
from ipgym.evaluation.protocols.setup import set_up
from ipgym.learning.settings import Settings, merged, with_paths_from
from ipgym.learning.setup import new_learner

FORMAT_VERSION = 1

_EVALUATION_KEYS = ("quick", "protocol", "speed", "duration", "at", "directions", "pushes", "phase")


@dataclasses.dataclass(frozen=True)
class Job:
    """One variant at one seed."""

    variant: str
    settings: Settings
    evaluation: dict[str, Any] | None
    """Arguments of `evaluate_push_recovery`. With None the run is not evaluated."""

    @property
    def name(self) -> str:
        """Also its folder, within the study's."""
        return f"{self.variant}/{self.settings.seed}"

    def as_data(self) -> dict[str, Any]:
        """As it is after a trip through JSON."""
        return json.loads(json.dumps(dataclasses.asdict(self)))


def read_study(path: Path) -> list[Job]:
    """Its jobs, a seed at a time, so that a study that is stopped has as much of each variant."""
    content = read_toml(path)
    check_format(path, content, FORMAT_VERSION)
    with error_context(str(path)):
        check_names("key", content, ["format_version", "seeds", "train", "evaluate", "variants"])
        seeds, variants = content.get("seeds"), content.get("variants")
        if not isinstance(seeds, list) or not seeds or len(set(map(str, seeds))) < len(seeds):
            raise InputError(f"seeds must list different whole numbers, such as [0, 1, 2]; got {seeds!r}")
        if not isinstance(variants, dict) or not variants:
            raise InputError("it needs at least one [variants.NAME] table")
        _check_folder_names(list(variants))
        shared, evaluation = _table("train", content.get("train", {})), content.get("evaluate", {})
        evaluation = None if evaluation is False else _table("evaluate", evaluation)
        check_names("key of [evaluate]", evaluation or {}, _EVALUATION_KEYS)
        settings = {}
        for name, own in variants.items():
            with error_context(f"variant {name}"):
                given = with_paths_from(path.parent, merged(shared, _table("it", own)))
                settings[name] = _checked(given, evaluation)
        return [
            Job(name, dataclasses.replace(settings[name], seed=seed), evaluation)
            for seed in seeds
            for name in variants
        ]


def _table(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a table; got {value!r}")
    return value


def _check_folder_names(names: list[str]) -> None:
    for name in names:
        if not re.fullmatch(r"\w[\w-]{0,99}", name):
            raise InputError(f"a variant names a folder, so use letters, digits, - and _; got {name!r}")
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("two variants differ only in case, and would share a folder on some systems")


def _checked(given: dict[str, Any], evaluation: dict[str, Any] | None) -> Settings:
    """A mistake in the last variant should show now, not after hours."""
    if "seed" in given:
        raise InputError("give seeds at the top of the file, not seed here")
    settings = Settings.parse(given)
    new_learner(settings, threads=1).bare.close()
    if evaluation is not None:
        set_up(settings.env, **evaluation)
    return settings
