"""Stable-Baselines3 models as policies, with the normalisation that they were trained behind."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.policies.interface import (
    Interface,
    changing_wrappers,
    is_ipgym,
    is_normalising,
    layers_of,
    spaces_of,
)
from ipgym.policies.network import Normaliser
from ipgym.policies.protocol import Policy


class ModelPolicy:
    """Unlike the model, and like every other policy here, it is deterministic unless told otherwise."""

    def __init__(self, policy: Policy, normaliser: Normaliser | None) -> None:
        self.policy, self.normaliser = policy, normaliser

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        seen = self.normaliser(observation) if self.normaliser else observation
        return self.policy.predict(seen, state, episode_start, deterministic)


def from_model(model: Any, env: Any, normalize: Any) -> Policy:
    name = f"the {type(model).__name__} model"
    if is_ipgym(trained_on := model.get_env()):
        Interface.of(trained_on).require(env, name)
        needed = [wrapper for wrapper in changing_wrappers(trained_on) if not is_normalising(wrapper)]
        if needed and not changing_wrappers(env):
            kinds = ("with_residual" if "guide" in vars(w) else type(w).__name__ for w in needed)
            raise InputError(
                f"{name} was trained behind {', '.join(kinds)}, and this env has no such wrapper: "
                "wrap it alike, or give ipgym.Entry(model, wrap=...)"
            )
    return _fit(model.policy, name, env, normalize, model.get_vec_normalize_env(), vars(model))


def from_zip(path: Path, env: Any, normalize: Any) -> Policy:
    """Loading a zip runs the code that is pickled in it."""
    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        assert data is not None, "it holds no model data"
        settings = dict(data["policy_kwargs"])
        if issubclass(data["policy_class"], ActorCriticPolicy):
            settings["use_sde"] = data["use_sde"]
        policy = data["policy_class"](
            data["observation_space"], data["action_space"], lambda _: 0.0, **settings
        )
        policy.load_state_dict(parameters["policy"])
    except Exception as error:
        raise InputError(f"cannot load {path} as a Stable-Baselines3 model: {error}") from error
    # Statistics beside a model that plainly ran without any belong to another model.
    ran_without = data.get("_last_obs") is not None and not _was_normalised(data)
    return _fit(policy, str(path), env, normalize, None if ran_without else _statistics_beside(path), data)


def _fit(policy: Any, name: str, env: Any, normalize: Any, found: Any, saved: dict[str, Any]) -> Policy:
    """`normalize` is the user's choice of statistics, and `found` those that came with the model."""
    for kind, own, given in zip(
        ("observations", "actions"),
        (policy.observation_space, policy.action_space),
        spaces_of(env),
        strict=True,
    ):
        if own.shape != given.shape:
            raise InputError(
                f"{name} has {kind} of shape {own.shape}, and this env's have shape {given.shape}: "
                "give the env the options and wrappers that the model was trained with"
            )
    if any(map(is_normalising, layers_of(env))):
        if normalize:
            raise InputError(f"this env is behind VecNormalize already: load {name} without normalize=")
        return ModelPolicy(policy, None)
    statistics = found if normalize is None else normalize
    if statistics is None and _was_normalised(saved):
        raise InputError(
            f"{name} was trained behind VecNormalize, and a saved model does not hold its statistics: "
            "put vecnormalize.pkl beside the zip, or name the file with normalize= (--normalize)"
        )
    return ModelPolicy(policy, _normaliser(statistics, policy, name) if statistics else None)


def _normaliser(source: Any, policy: Any, name: str) -> Normaliser | None:
    statistics: Any = source if isinstance(source, VecNormalize) else _read_statistics(Path(source))
    if not statistics.norm_obs:
        return None
    if statistics.obs_rms.mean.shape != policy.observation_space.shape:
        raise InputError(
            f"the VecNormalize statistics are for observations of another shape than those of {name}"
        )
    return Normaliser.of(statistics)


def _was_normalised(saved: dict[str, Any]) -> bool:
    """SB3 keeps an observation from before VecNormalize and one from after it, though not of the same step.

    Flags such as `first_step` stay whole numbers only if observations were left alone.
    """
    raw, seen = saved.get("_last_original_obs"), saved.get("_last_obs")
    if not isinstance(raw, np.ndarray) or not isinstance(seen, np.ndarray) or np.array_equal(raw, seen):
        return False
    flags = seen[:, (raw == 1).all(axis=0)]
    return flags.size == 0 or not np.array_equal(flags, flags.round())


def _statistics_beside(path: Path) -> Path | None:
    """The names used by `CheckpointCallback`, the RL Zoo, the SB3 manual and `ipgym train`."""
    names = [
        re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", path.stem, count=1),
        f"{path.stem}/vecnormalize.pkl",
        "vecnormalize.pkl",
        "vec_normalize.pkl",
    ]
    return next((path.parent / name for name in names if (path.parent / name).is_file()), None)


def _read_statistics(path: Path) -> VecNormalize:
    try:
        statistics = pickle.loads(path.read_bytes())
    except Exception as error:
        raise InputError(f"cannot read VecNormalize statistics from {path}: {error}") from error
    if not isinstance(statistics, VecNormalize):
        raise InputError(f"{path} holds a {type(statistics).__name__}, not what VecNormalize.save writes")
    return statistics
