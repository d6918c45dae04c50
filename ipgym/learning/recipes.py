"""Recipes: the tuned hyperparameters of `recipes.toml`, chosen for an env and checked."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import torch
from stable_baselines3.common.utils import LinearSchedule

from ipgym.core.errors import InputError, check_count, check_names, check_number
from ipgym.core.files import read_toml
from ipgym.core.memory import check_memory
from ipgym.core.merging import deep_merge
from ipgym.envs.registration import ENVS, FOOTHOLD_TASKS, REDUCED, SKILL_ENVS, kind_of
from ipgym.learning.named_recipes import CLASSIC, DEFAULT, hyperparameters, recipe_options
from ipgym.learning.sac_policy import NarrowPolicy
from ipgym.learning.settings import Settings
from ipgym.policies.asymmetric import AsymmetricPolicy
from ipgym.policies.run_folder import Recipe

_FILE = Path(__file__).with_suffix(".toml")
_COUNTS = ("steps", "envs", "cloning_steps", "n_steps", "n_epochs", "batch_size", "buffer_size")
_FRACTIONS = ("final_rate", "actor_rate", "fall_share", "push_step", "gamma", "gae_lambda", "tau")
_COEFFICIENTS = ("reference_weight", "desired_kl", "learning_rate", "clip_range", "vf_coef", "max_grad_norm")
_FORBIDDEN_KEYS = ("policy", "use_sde", "activation_fn", "squash_output", "features_extractor_class")
_BYTES_PER_STEP = 1000  # roughly, in a buffer
_BYTES_PER_WEIGHT = 16  # with its gradient and Adam's two moments


def recipe(env_id: str, algo: str = "ppo", name: str = CLASSIC) -> dict[str, Any]:
    """Tuned hyperparameters for training Stable-Baselines3's PPO or SAC on an env.

    They are tuned behind `VecNormalize(venv, gamma=...)`, on 256 envs for PPO and 64 for SAC, or half as many
    for a reduced model.

    Args:
        env_id: An ipgym env's id, such as "IPBiped-v0".
        algo: "ppo" or "sac".
        name: The recipe: "classic", which is tuned for SB3's own PPO, or "default", "robust", "guided" or
            "deploy", whose policy is `AsymmetricPolicy`. Only the hyperparameters of SB3 are returned. The
            rest of a recipe, such as its pushes, its symmetry and its adaptive rate, needs `ipgym train`.

    Returns:
        A new dict of keyword arguments for the algorithm's constructor, `policy` included: add the `env`.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from stable_baselines3.common.vec_env import VecNormalize
        >>> recipe = ipgym.recipe("IPBiped-v0")
        >>> venv = VecNormalize(ipgym.make_sb3_vec_env("IPBiped-v0", n_envs=256), gamma=recipe["gamma"])
        >>> model = PPO(env=venv, **recipe)
    """
    settings = Settings.parse({"env": env_id, "algo": algo, "recipe": name})
    return model_arguments(resolve_recipe(settings), recipe_options(name, env_id))


def resolve_recipe(settings: Settings) -> Recipe:
    """The algorithm's defaults, overridden by each case that applies, the named recipe, and the user."""
    recipes = read_toml(_FILE)
    values, env_id = recipes["any"] | recipes[settings.algo], settings.env
    applies = {
        "reduced": env_id in REDUCED,
        kind_of(env_id): True,
        "footholds": env_id in ENVS and ENVS[env_id].task in FOOTHOLD_TASKS,
        "guided": settings.refines_a_gait,
    }
    overrides = values.pop("for")
    for case in filter(applies.get, applies):
        values = deep_merge(values, overrides.get(case, {}))
    name = settings.recipe.get("name", DEFAULT)
    is_special = env_id in SKILL_ENVS or any(applies[case] for case in ("reduced", "footholds", "guided"))
    if name != DEFAULT or (settings.algo == "ppo" and not is_special):
        values = deep_merge(values, _named_overrides(name, settings))
    check_names("key of the recipe", settings.recipe, values | recipes["optional"])
    return _validate(deep_merge(values, settings.recipe))


def _named_overrides(name: str, settings: Settings) -> dict[str, Any]:
    """The named recipe's hyperparameters. Two of the default's hold only for undisturbed walking."""
    overrides = hyperparameters(name, settings.env) | {"name": name}
    if name == DEFAULT:
        task, options = ENVS[settings.env].task, settings.options
        if task or options or settings.curriculum or settings.reference or settings.start:
            del overrides["steps"]
        is_disturbed = any(options.get(key) for key in ("pushes", "disturbances", "terrain"))
        if is_disturbed or settings.curriculum or task in ("Push", "Stand", "Terrain"):
            del overrides["restart_share"]
    if "teacher_steps" in overrides:
        overrides |= _teacher_schedule(overrides, settings)
    return overrides


def _teacher_schedule(recipe: dict[str, Any], settings: Settings) -> dict[str, int]:
    """The stages' lengths in proportion to the run's. There is no teacher if the user says how to begin."""
    steps = settings.steps or check_count("the recipe's steps", settings.recipe.get("steps", recipe["steps"]))
    stages = ("teacher_steps", "cloning_steps", "warm_up_steps")
    lengths = {name: math.ceil(recipe[name] * steps / recipe["steps"]) for name in stages}
    if settings.has_first_policy or settings.options.get("critic_observations", True) is None:
        lengths["teacher_steps"] = 0
    return lengths


def with_optional_keys(recipe: Recipe) -> dict[str, Any]:
    """A run's recipe, with the default of each optional key that it does not set."""
    return read_toml(_FILE)["optional"] | recipe


def model_arguments(recipe: Recipe, env_options: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments of PPO or SAC: the recipe's `model`, with the objects that TOML cannot hold."""
    arguments = {"device": "cpu", **recipe["model"]}
    arguments["policy_kwargs"] = arguments["policy_kwargs"] | {"activation_fn": torch.nn.ELU}
    if recipe["final_rate"] != 1:
        rate = arguments["learning_rate"]
        arguments["learning_rate"] = LinearSchedule(rate, rate * recipe["final_rate"], 1.0)
    arguments["policy"] = NarrowPolicy if "action_limit" in arguments["policy_kwargs"] else "MlpPolicy"
    if env_options.get("critic_observations") is not None:
        arguments["policy"] = AsymmetricPolicy
    return arguments


def _validate(values: dict[str, Any]) -> Recipe:
    """Refuse bad hyperparameters now. SB3 would meet most of them only in the middle of a run."""
    model = values["model"]
    if not isinstance(model, dict) or not isinstance(model["policy_kwargs"], dict):
        raise InputError("the recipe's model and its policy_kwargs must be tables")
    for name, value in (values | model | model["policy_kwargs"]).items():
        if name in (*_COUNTS, "warm_up_steps", "teacher_steps"):
            check_count(f"the recipe's {name}", value, 1 if name in _COUNTS else 0)
        elif name in _FRACTIONS + _COEFFICIENTS:
            check_number(f"the recipe's {name}", value, 0, 1.0 if name in _FRACTIONS else 1e6)
        elif name == "restart_share":
            check_number(f"the recipe's {name}", value, 0, 0.9)  # Some episodes must run their full length.
        elif name == "heading_memory" and value != 0:
            check_number(f"the recipe's {name}", value, 0.1)
        elif name == "final_noise":
            check_number(f"the recipe's {name}", value, 0.001, 1.0)
        elif name == "orthogonal_steps" and not isinstance(value, bool):
            raise InputError(f"the recipe's {name} must be true or false; got {value!r}")
        elif name in _FORBIDDEN_KEYS:
            raise InputError(f"the recipe cannot set {name}: a run folder holds only plain ELU layers")
    _check_memory_needs(recipe := cast(Recipe, values))
    return recipe


def _check_memory_needs(recipe: Recipe) -> None:
    """Refuse a buffer or a network that would not fit in this machine's memory."""
    model = recipe["model"]
    buffer_steps = {
        "n_steps times envs": model.get("n_steps", 1) * recipe["envs"],
        "buffer_size": model.get("buffer_size", 1),
        "batch_size": model["batch_size"],
        "cloning_steps": recipe["cloning_steps"],
    }
    for name, steps in buffer_steps.items():
        check_memory(f"the recipe's {name}, {steps:,},", steps * _BYTES_PER_STEP)
    net_arch = model["policy_kwargs"]["net_arch"]
    for widths in net_arch.values() if isinstance(net_arch, dict) else [net_arch]:
        if not isinstance(widths, list):
            raise InputError(f"the recipe's net_arch must list the layers' widths; got {net_arch!r}")
        weights = sum(check_count("a width in the recipe's net_arch", width) ** 2 for width in widths)
        check_memory(f"the recipe's net_arch, {widths},", weights * _BYTES_PER_WEIGHT)
