"""Stable-Baselines3 (SB3) models as policies, with the observation normalisation that they trained with."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.policies import interface
from ipgym.policies.interface import AnyEnv, normalises_observations, transforming_wrappers
from ipgym.policies.network import Normaliser
from ipgym.policies.protocol import Normalize


class ModelPolicy:
    """An SB3 policy behind its observation normalisation.

    Args:
        policy: A model's `policy`.
        normaliser: Applied to each observation first. None if the env does that, or training did not.
    """

    def __init__(self, policy: BasePolicy, normaliser: Normaliser | None) -> None:
        self.policy, self.normaliser = policy, normaliser

    def predict(
        self, observation: Array, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        """See `Policy.predict`. Unlike the model's own, it is deterministic by default."""
        normalised = self.normaliser(observation) if self.normaliser else observation
        return self.policy.predict(normalised, state, episode_start, deterministic)


def actor_modules(policy: Any) -> list[nn.Module]:
    """The layers and activations from the observation to the mean action, in PPO's or SAC's `MlpPolicy`."""
    if hasattr(policy, "actor"):
        return [*policy.actor.latent_pi, policy.actor.mu]
    return [*policy.mlp_extractor.policy_net, policy.action_net]


def load_model(model: BaseAlgorithm, env: AnyEnv, normalize: Normalize) -> ModelPolicy:
    """A model in memory as a policy, if `env` has the interface and the wrappers that it was trained with."""
    name, training_env = f"the {type(model).__name__} model", model.get_env()
    if training_env is not None and interface.is_ipgym_env(training_env):
        interface.Interface.of(training_env).check_env(env, name)
        needed = [w for w in transforming_wrappers(training_env) if not normalises_observations(w)]
        if needed and not transforming_wrappers(env):
            names = ("with_residual" if "guide" in vars(w) else type(w).__name__ for w in needed)
            raise InputError(
                f"{name} was trained behind {', '.join(names)}, and this env has no such wrapper: "
                "wrap it alike, or give ipgym.Entry(model, wrap=...)"
            )
    return _bind(model.policy, name, env, normalize, model.get_vec_normalize_env(), vars(model))


def load_zip(path: Path, env: AnyEnv, normalize: Normalize) -> ModelPolicy:
    """A saved model of any algorithm as a policy. Loading it runs the code that is pickled in the zip."""
    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        assert data is not None, "it holds no model data"
        policy_class, kwargs = data["policy_class"], dict(data["policy_kwargs"])
        if issubclass(policy_class, ActorCriticPolicy):
            kwargs["use_sde"] = data["use_sde"]
        policy = policy_class(data["observation_space"], data["action_space"], lambda _: 0.0, **kwargs)
        policy.load_state_dict(parameters["policy"])
    except Exception as error:
        raise InputError(f"cannot load {path} as a Stable-Baselines3 model: {error}") from error
    # Statistics beside a model that plainly ran without any belong to another model.
    ran_without = data.get("_last_obs") is not None and not _was_normalised(data)
    return _bind(policy, str(path), env, normalize, None if ran_without else _statistics_beside(path), data)


def _bind(
    policy: BasePolicy, name: str, env: AnyEnv, given: Normalize, found: Normalize, data: dict[str, Any]
) -> ModelPolicy:
    """Check that the policy's spaces are the env's, and give it the right normalisation.

    Args:
        policy: The model's.
        name: What errors call it.
        env: The env that it is to act in.
        given: The user's `normalize=`, which wins unless it is None.
        found: The statistics that came with the model.
        data: The model's attributes, which show whether it was trained with normalisation.
    """
    own_spaces = {"observations": policy.observation_space, "actions": policy.action_space}
    for (kind, own), space in zip(own_spaces.items(), interface.spaces_of(env), strict=True):
        if own.shape != space.shape:
            raise InputError(
                f"{name} has {kind} of shape {own.shape}, and this env's have shape {space.shape}: "
                "give the env the options and wrappers that the model was trained with"
            )
    if any(map(normalises_observations, interface.wrapper_chain(env))):
        if given:
            raise InputError(f"this env is behind VecNormalize already: load {name} without normalize=")
        return ModelPolicy(policy, None)
    statistics = found if given is None else given
    if statistics is None and _was_normalised(data):
        raise InputError(
            f"{name} was trained behind VecNormalize, and a saved model does not hold its statistics: "
            "put vecnormalize.pkl beside the zip, or name the file with normalize= (--normalize)"
        )
    return ModelPolicy(policy, _load_normaliser(statistics, policy, name) if statistics else None)


def _load_normaliser(source: Any, policy: BasePolicy, name: str) -> Normaliser | None:
    """The statistics of a `VecNormalize` or of its file. None if it normalised only rewards."""
    statistics = source if isinstance(source, VecNormalize) else _read_statistics(Path(source))
    if not statistics.norm_obs:
        return None
    if (normaliser := Normaliser.of(statistics)).mean.shape != policy.observation_space.shape:
        raise InputError(
            f"the VecNormalize statistics are for observations of another shape than those of {name}"
        )
    return normaliser


def _was_normalised(data: dict[str, Any]) -> bool:
    """Whether a model's attributes show that it was trained on normalised observations.

    SB3 keeps one observation from before `VecNormalize` and one from after it, though not of the same step.
    Flags such as `first_step` stay whole numbers only if observations were left alone.
    """
    raw, last = data.get("_last_original_obs"), data.get("_last_obs")
    if not isinstance(raw, np.ndarray) or not isinstance(last, np.ndarray) or np.array_equal(raw, last):
        return False
    flags = last[:, (raw == 1).all(axis=0)]
    return flags.size == 0 or not np.array_equal(flags, flags.round())


def _statistics_beside(path: Path) -> Path | None:
    """A zip's `VecNormalize` file, as `CheckpointCallback`, the RL Zoo, ipgym or SB3's manual names it."""
    checkpoint_name = re.sub(r"(_\d+_steps)?$", r"_vecnormalize\1.pkl", path.stem, count=1)
    names = [checkpoint_name, f"{path.stem}/vecnormalize.pkl", "vecnormalize.pkl", "vec_normalize.pkl"]
    return next((path.parent / name for name in names if (path.parent / name).is_file()), None)


def _read_statistics(path: Path) -> VecNormalize:
    try:
        statistics = pickle.loads(path.read_bytes())
    except Exception as error:
        raise InputError(f"cannot read VecNormalize statistics from {path}: {error}") from error
    if not isinstance(statistics, VecNormalize):
        raise InputError(f"{path} holds a {type(statistics).__name__}, not what VecNormalize.save writes")
    return statistics
