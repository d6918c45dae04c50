"""Stable-Baselines3 (SB3) models as policies, with the observation normalisation that they trained with."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Dict
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.envs.observation_groups import CRITIC, POLICY, critic_group, policy_group
from ipgym.policies import interface
from ipgym.policies.asymmetric import AsymmetricPolicy
from ipgym.policies.interface import AnyEnv, normalises_observations, transforming_wrappers
from ipgym.policies.network import Normaliser
from ipgym.policies.protocol import Normalize
from ipgym.policies.sb3_statistics import (
    HOW_TO_NAME,
    ModelData,
    find_statistics,
    read_statistics,
    was_normalised,
)


class ModelPolicy:
    """An SB3 policy behind its observation normalisation.

    Args:
        policy: A model's `policy`.
        normaliser: Applied to each observation first. None if the env does that, or training did not.
    """

    def __init__(self, policy: BasePolicy, normaliser: Normaliser | None) -> None:
        self.policy, self.normaliser = policy, normaliser
        is_asymmetric = isinstance(policy, AsymmetricPolicy)
        self._critic_size = critic_group(policy.observation_space).shape[0] if is_asymmetric else 0

    def predict(
        self, observation: Array, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Array, Any]:
        """See `Policy.predict`. Unlike the model's own, it is deterministic by default."""
        if self._critic_size or not isinstance(self.policy.observation_space, Dict):
            observation = policy_group(observation)
        normalised: Any = self.normaliser(observation) if self.normaliser else observation
        if self._critic_size:  # Only the critic reads that group, so zeros will do.
            normalised = {
                POLICY: normalised,
                CRITIC: np.zeros((*np.shape(normalised)[:-1], self._critic_size)),
            }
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
    _check_spaces(model.policy, name, env)
    return _bind(model.policy, name, env, normalize, model.get_vec_normalize_env(), _actor_data(vars(model)))


def load_zip(path: Path, env: AnyEnv, normalize: Normalize, *own_names: str) -> ModelPolicy:
    """A saved model of any algorithm as a policy. Loading it runs the code that is pickled in the zip.

    `own_names` are files beside it that are known to hold its statistics, as in a run folder.
    """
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
    _check_spaces(policy, str(path), env)
    data = _actor_data(data)
    is_wanted = normalize is None and not _is_behind_vec_normalize(env)
    # Statistics beside a model that ran without any belong to another model.
    is_wanted = is_wanted and was_normalised(data, env) is not False
    found = find_statistics(path, data, own_names) if is_wanted else None
    return _bind(policy, str(path), env, normalize, found, data)


def _actor_data(data: ModelData) -> ModelData:
    """A model's attributes, with its observations cut down to what its actor sees."""
    observed = data.keys() & {"observation_space", "_last_obs", "_last_original_obs"}
    return data | {name: policy_group(data[name]) for name in observed}


def _check_spaces(policy: BasePolicy, name: str, env: AnyEnv) -> None:
    """Refuse an env whose observations or actions have another shape than the policy's."""
    own_spaces = {"observations": policy.observation_space, "actions": policy.action_space}
    for (kind, own), space in zip(own_spaces.items(), interface.spaces_of(env), strict=True):
        if isinstance(policy, AsymmetricPolicy) or not isinstance(own, Dict):
            own, space = policy_group(own), policy_group(space)
        elif CRITIC in own.spaces and not isinstance(space, Dict):
            raise InputError(
                f"the actor of {name} sees the critic_observations too, so it cannot act without them: train "
                "it with ipgym.AsymmetricPolicy"
            )
        if own.shape != space.shape:
            raise InputError(
                f"{name} has {kind} of shape {own.shape}, and this env's have shape {space.shape}: "
                "give the env the options and wrappers that the model was trained with"
            )


def _is_behind_vec_normalize(env: AnyEnv) -> bool:
    return any(map(normalises_observations, interface.wrapper_chain(env)))


def _bind(
    policy: BasePolicy, name: str, env: AnyEnv, given: Normalize, found: Normalize, data: ModelData
) -> ModelPolicy:
    """Give the policy the right normalisation, or refuse it if that is missing.

    Args:
        policy: The model's.
        name: What errors call it.
        env: The env that it is to act in.
        given: The user's `normalize=`, which wins unless it is None.
        found: The statistics that came with the model.
        data: The model's attributes, which show whether it was trained with normalisation.
    """
    if _is_behind_vec_normalize(env):
        if given:
            raise InputError(f"this env is behind VecNormalize already: load {name} without normalize=")
        return ModelPolicy(policy, None)
    statistics = found if given is None else given
    if statistics is None and was_normalised(data, env):
        raise InputError(
            f"{name} was trained behind VecNormalize, and a saved model does not hold its statistics: "
            f"put vecnormalize.pkl beside the zip, {HOW_TO_NAME}"
        )
    return ModelPolicy(policy, _load_normaliser(statistics, policy, name) if statistics else None)


def _load_normaliser(source: Any, policy: BasePolicy, name: str) -> Normaliser | None:
    """The statistics of a `VecNormalize` or of its file. None if it normalised only rewards."""
    statistics = source if isinstance(source, VecNormalize) else read_statistics(Path(source))
    if not statistics.norm_obs:
        return None
    if (normaliser := Normaliser.of(statistics)).mean.shape != policy_group(policy.observation_space).shape:
        raise InputError(
            f"the VecNormalize statistics are for observations of another shape than those of {name}"
        )
    return normaliser
