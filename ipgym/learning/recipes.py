"""Tuned hyperparameters."""

from pathlib import Path
from typing import Any

import torch

from ipgym.core.errors import check_names
from ipgym.core.files import read_toml
from ipgym.envs.registration import ENVS, FOOTHOLD_TASKS, REDUCED, kind_of
from ipgym.learning.sac_policy import NarrowPolicy


def recipe(env_id: str, algo: str = "ppo") -> dict[str, Any]:
    """The arguments of `PPO(env=venv, **recipe(env_id))`, or of `SAC` with `algo="sac"`.

    They are tuned behind `VecNormalize(venv, gamma=...)`, on 256 envs for PPO and 64 for SAC, or half as many
    for a reduced model.
    """
    return model_arguments(stored_recipe(env_id, algo))


def stored_recipe(env_id: str, algo: str) -> dict[str, Any]:
    """A recipe as plain data, with the number of steps and of envs."""
    body = kind_of(env_id)
    recipes = read_toml(Path(__file__).with_name("recipes.toml"))
    check_names("algorithm", [algo], recipes)
    chosen = recipes[algo]
    reduced, own = chosen.pop("reduced"), chosen.pop("bodies", {}).get(body, {})
    footholds, has_footholds = (
        chosen.pop("footholds", {}),
        env_id in ENVS and ENVS[env_id].task in FOOTHOLD_TASKS,
    )
    for changes in (reduced if env_id in REDUCED else {}, own, footholds if has_footholds else {}):
        chosen = chosen | changes | {"model": chosen["model"] | changes.get("model", {})}
    return chosen


def model_arguments(stored: dict[str, Any]) -> dict[str, Any]:
    policy_kwargs = stored["model"]["policy_kwargs"] | {"activation_fn": torch.nn.ELU}
    policy = NarrowPolicy if "action_limit" in policy_kwargs else "MlpPolicy"
    return {"policy": policy, "device": "cpu", **stored["model"], "policy_kwargs": policy_kwargs}
