"""Tuned hyperparameters."""

from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.utils import LinearSchedule

from ipgym.core.errors import InputError, check_count, check_names, check_number
from ipgym.core.files import read_toml
from ipgym.core.memory import check_memory
from ipgym.envs.registration import ENVS, FOOTHOLD_TASKS, REDUCED, kind_of
from ipgym.learning.sac_policy import NarrowPolicy
from ipgym.learning.settings import Settings, merged

_LEAST_COUNTS = {"warm_up_steps": 0} | dict.fromkeys(
    ["steps", "envs", "cloning_steps", "n_steps", "n_epochs", "batch_size", "buffer_size"], 1
)
_LARGEST_NUMBERS = {
    **dict.fromkeys(["final_rate", "actor_rate", "fall_share", "gamma", "gae_lambda", "tau"], 1.0),
    **dict.fromkeys(["reference_weight", "learning_rate", "clip_range", "vf_coef", "max_grad_norm"], 1e6),
}
_BYTES_OF_A_STEP, _BYTES_OF_A_WEIGHT = 1000, 16  # about, in a buffer; with its gradient and Adam's moments
_FIXED = ("policy", "use_sde", "activation_fn", "squash_output", "features_extractor_class")


def recipe(env_id: str, algo: str = "ppo") -> dict[str, Any]:
    """The arguments of `PPO(env=venv, **recipe(env_id))`, or of `SAC` with `algo="sac"`.

    They are tuned behind `VecNormalize(venv, gamma=...)`, on 256 envs for PPO and 64 for SAC, or half as many
    for a reduced model.
    """
    return model_arguments(stored_recipe(Settings(env_id, algo)))


def stored_recipe(settings: Settings) -> dict[str, Any]:
    """A recipe as plain data, with the number of steps and of envs, and the settings' own changes."""
    recipes = read_toml(Path(__file__).with_name("recipes.toml"))
    chosen, env = recipes["any"] | recipes[settings.algo], settings.env
    cases = {
        "reduced": env in REDUCED,
        kind_of(env): True,
        "footholds": env in ENVS and ENVS[env].task in FOOTHOLD_TASKS,
        "guided": settings.begins_with_a_gait,
    }
    changes = chosen.pop("for")
    for case in filter(cases.get, cases):
        chosen = merged(chosen, changes.get(case, {}))
    check_names("key of the recipe", settings.recipe, chosen)
    return _checked(merged(chosen, settings.recipe))


def _checked(stored: dict[str, Any]) -> dict[str, Any]:
    """SB3 would meet most of these faults only in the middle of a run."""
    model = stored["model"]
    if not isinstance(model, dict) or not isinstance(model["policy_kwargs"], dict):
        raise InputError("the recipe's model and its policy_kwargs must be tables")
    for name, value in (stored | model | model["policy_kwargs"]).items():
        if name in _LEAST_COUNTS:
            check_count(f"the recipe's {name}", value, _LEAST_COUNTS[name])
        elif name in _LARGEST_NUMBERS:
            check_number(f"the recipe's {name}", value, 0, _LARGEST_NUMBERS[name])
        elif name in _FIXED:
            raise InputError(f"the recipe cannot set {name}: a run folder holds only plain ELU layers")
    _check_sizes(stored, model)
    return stored


def _check_sizes(stored: dict[str, Any], model: dict[str, Any]) -> None:
    kept = {
        "n_steps times envs": model.get("n_steps", 1) * stored["envs"],
        "buffer_size": model.get("buffer_size", 1),
        "batch_size": model["batch_size"],
        "cloning_steps": stored["cloning_steps"],
    }
    for name, steps in kept.items():
        check_memory(f"the recipe's {name}, {steps:,},", steps * _BYTES_OF_A_STEP)
    layers = model["policy_kwargs"]["net_arch"]
    for widths in layers.values() if isinstance(layers, dict) else [layers]:
        if not isinstance(widths, list):
            raise InputError(f"the recipe's net_arch must list the layers' widths; got {layers!r}")
        weights = sum(check_count("a width in the recipe's net_arch", width) ** 2 for width in widths)
        check_memory(f"the recipe's net_arch, {widths},", weights * _BYTES_OF_A_WEIGHT)


def model_arguments(stored: dict[str, Any]) -> dict[str, Any]:
    arguments = {"device": "cpu", **stored["model"]}
    arguments["policy_kwargs"] = arguments["policy_kwargs"] | {"activation_fn": torch.nn.ELU}
    if stored["final_rate"] != 1:
        rate = arguments["learning_rate"]
        arguments["learning_rate"] = LinearSchedule(rate, rate * stored["final_rate"], 1.0)
    return arguments | {
        "policy": NarrowPolicy if "action_limit" in arguments["policy_kwargs"] else "MlpPolicy"
    }
