"""What a training run is asked to do: the flags of `ipgym train`, a settings file, or a study's variant."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError, check_count, check_names, error_context
from ipgym.core.files import read_toml
from ipgym.core.merging import deep_merge
from ipgym.core.paths import expand_user, resolve_options, resolve_source
from ipgym.envs.registration import env_id_of, kind_of, robot_kind_of
from ipgym.learning.named_recipes import DEFAULT, DEPLOY, check_recipe, descriptions, implied_settings
from ipgym.learning.trained_robot import with_stored_robot
from ipgym.policies.registry import is_named
from ipgym.policies.run_folder import Run

MAX_SEED = 2**32 - 1  # SB3's limit, and far below the seeds of the push protocol
_POLICY_SETTINGS = ("residual", "imitate", "reference", "start")
_EXPECTED_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(["options", "recipe"], (dict, "a table")),
    **dict.fromkeys(["curriculum", "mirror"], (bool, "true or false")),
    **dict.fromkeys(_POLICY_SETTINGS, (str | None, "a name or a path")),
}


@dataclasses.dataclass(frozen=True)
class Settings:
    """What the user asks of a training run. The fields are the keys of a settings file, and are checked.

    Attributes:
        env: The env id.
        algo: "ppo" or "sac".
        steps: The env steps to take in all. By default, the recipe's.
        seed: Seeds the envs, the network and the exploration.
        options: The env's options, as plain data.
        recipe: The `name` of a recipe, if it is not the default, and overrides of its hyperparameters.
        curriculum: Whether to push the robot, harder as the policy gets better.
        mirror: Whether to make the policy left-right symmetric.
        residual: A baseline, or its parameter file, to which the network learns a correction.
        imitate: A policy to clone before PPO begins.
        reference: A policy whose actions the learner is rewarded for matching.
        start: A run folder to warm-start from.
    """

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
        kind_of(self.env)  # This refuses an unknown id.
        check_names("algorithm", [self.algo], ["ppo", "sac"])
        check_count("seed", self.seed, 0, MAX_SEED)
        if self.steps is not None:
            check_count("steps", self.steps)
        for name, (expected, description) in _EXPECTED_TYPES.items():
            if not isinstance(value := getattr(self, name), expected) or value == "":
                raise InputError(f"{name} must be {description}; got {value!r}")
        check_plain_data("a run folder", [self.options, self.recipe])
        check_recipe(self.recipe.get("name", DEFAULT), self.env, self.algo, self.imitate or self.residual)
        for name in ("critic_observations", "interface") if self.algo != "ppo" else ():
            if self.options.get(name) is not None:
                raise InputError(f"the option {name} is for ppo, not {self.algo}")
        if self.curriculum or self.mirror:
            robot_kind_of(self.env)  # This refuses a reduced model.
        if self.algo != "ppo" and (self.mirror or self.imitate):
            raise InputError(f"--mirror and --imitate are for ppo, not {self.algo}")
        if self.start and is_named(self.start):
            raise InputError(f"--start takes a run folder, and {self.start} has no checkpoint: use --imitate")
        if self.imitate and (self.residual or self.start):
            raise InputError("--imitate makes the first policy, so it cannot go with --residual or --start")

    @property
    def has_first_policy(self) -> bool:
        """Whether the user has said how the policy begins."""
        return bool(self.imitate or self.residual or self.start)

    @property
    def refines_a_gait(self) -> bool:
        """Whether training begins from a gait that already works: a baseline's, or a clone's.

        A run that it starts from counts if that run did the same, which its lowered `actor_rate` shows.
        """
        if self.start and Run.load(expand_user(self.start)).recipe.get("actor_rate", 1) < 1:
            return True
        return bool(self.residual or self.imitate)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Settings":
        """Check a mapping of settings, and make them independent of the working folder.

        Paths to policies become absolute. A robot's file is replaced by its description, and an
        interface's by its content, which the run then stores; the MJCF itself must stay in place. A named
        recipe fills in the settings that are not given.
        """
        _check_keys(given)
        given = _resolve_policy_paths(Path(), _with_recipe_table(given))
        kind, recipe = "biped", given.get("recipe")
        name = recipe.get("name", DEFAULT) if isinstance(recipe, dict) else DEFAULT
        check_names("recipe", [name], descriptions())
        if isinstance(given.get("options"), dict):
            kind, given["options"] = with_stored_robot(given["options"], name)
        given.setdefault("env", env_id_of(kind, "Joystick" if name == DEPLOY else ""))
        asked = cls(**given)
        implied = implied_settings(name, asked.env)
        if asked.has_first_policy:
            implied = {key: value for key, value in implied.items() if key not in _POLICY_SETTINGS}
        return cls(**implied | given)


def read_settings(path: Path) -> dict[str, Any]:
    """Read a settings file. Flags may still override its values, so `Settings.parse` checks those later."""
    settings = resolve_paths(path.parent, read_toml(path))
    with error_context(str(path)):
        _check_keys(settings)
    return settings


def resolve_paths(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the settings in which each path that is relative to `folder` works from anywhere."""
    resolved = _resolve_policy_paths(folder, settings)
    if isinstance(resolved.get("options"), dict):
        resolved["options"] = resolve_options(folder, resolved["options"])
    return resolved


def merge_settings(defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """As `deep_merge`, for two sets of settings. A recipe's name in one keeps the other's hyperparameters."""
    return deep_merge(_with_recipe_table(defaults), _with_recipe_table(overrides))


def _with_recipe_table(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in which `recipe = NAME` is written out as the table `recipe = {name = NAME}`."""
    recipe = settings.get("recipe")
    return {**settings, **({"recipe": {"name": recipe}} if isinstance(recipe, str) else {})}


def check_plain_data(store: str, options: object) -> None:
    """Refuse options that JSON cannot hold. `store` names what would have to store them."""
    try:
        json.dumps(options, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{store} stores its options, so they must be plain data: {error}") from None


def _check_keys(settings: Mapping[str, Any]) -> None:
    check_names("setting", settings, [field.name for field in dataclasses.fields(Settings)])


def _resolve_policy_paths(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """As `resolve_paths`, for the policies alone. A built-in name wins over a folder of that name."""
    resolved = dict(settings)
    for name in _POLICY_SETTINGS:
        if isinstance(text := settings.get(name), str) and not is_named(text):
            resolved[name] = resolve_source(folder, text)
    return resolved
