"""The named recipes of `named_recipes.toml`: what each changes in the settings, the env and the learner."""

from pathlib import Path
from typing import Any

from ipgym.core.errors import InputError, check_names
from ipgym.core.files import read_toml
from ipgym.core.merging import deep_merge
from ipgym.envs.registration import ENVS, REDUCED, TASK_MEANINGS, kind_of

DEFAULT, CLASSIC, DEPLOY = "default", "classic", "deploy"
_FILE = Path(__file__).with_suffix(".toml")


def descriptions() -> dict[str, str]:
    """Each recipe's name, and what it does."""
    return {name: recipe["description"] for name, recipe in read_toml(_FILE).items()}


def check_recipe(name: Any, env_id: str, algo: str, baseline: str | None) -> None:
    """Refuse an unknown recipe, or one that does not fit the env, the algorithm or a starting baseline."""
    check_names("recipe", [name], descriptions())
    if name not in (DEFAULT, CLASSIC) and (algo != "ppo" or env_id in REDUCED):
        raise InputError(f"the recipe {name} is for ppo on a full robot; got {algo} on {env_id}")
    if name not in (DEFAULT, CLASSIC) and ENVS[env_id].task not in TASK_MEANINGS:
        raise InputError(
            f"the recipe {name} is for following velocity commands, which {env_id} does not give"
        )
    if name == "robust" and baseline:
        raise InputError(f"the recipe robust learns from scratch: to begin from {baseline}, use guided")


def implied_settings(name: str, env_id: str) -> dict[str, Any]:
    """The settings that the recipe turns on, such as `mirror`."""
    return _part("settings", name, env_id)


def hyperparameters(name: str, env_id: str) -> dict[str, Any]:
    """The recipe's overrides of `recipes.toml`."""
    return _part("recipe", name, env_id)


def recipe_options(name: str, env_id: str) -> dict[str, Any]:
    """The env options that the recipe sets, other than its rewards and pushes."""
    return _part("options", name, env_id)


def recipe_scales(name: str, env_id: str) -> dict[str, float]:
    """The recipe's values that are fitted to each robot's actions and motors."""
    return _part("scales", name, env_id)


def reward_weights(name: str, env_id: str, has_clock: bool = True) -> dict[str, float]:
    """The reward weights that the recipe changes, for a policy that does or does not see the gait clock."""
    return _part("rewards", name, env_id) | ({} if has_clock else _part("clockless_rewards", name, env_id))


def recipe_pushes(name: str, env_id: str) -> dict[str, list[float]]:
    """The ranges of the recipe's pushes as they would be on the built-in biped; empty for the task's own."""
    return _part("pushes", name, env_id)


def _part(part: str, name: str, env_id: str) -> dict[str, Any]:
    recipe = read_toml(_FILE)[name]
    return deep_merge(recipe, recipe.get("for", {}).get(kind_of(env_id), {})).get(part, {})
