"""Noticing that a training run's numbers have run away."""

from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm

from ipgym.envs.observation_groups import critic_group, policy_group


class DivergedError(ArithmeticError):
    """The networks are past repair. The message says what showed it, and `advice` what to try."""

    def __init__(self, cause: str, advice: str = "lower the learning_rate") -> None:
        super().__init__(cause)
        self.advice = advice


def running_moments(vec_normalize: Any) -> list[tuple[str, Any]]:
    """The statistics of a `VecNormalize`, by name: of observations, of returns, and of any critic's."""
    observations = vec_normalize.obs_rms
    moments = [("observation", policy_group(observations)), ("reward", vec_normalize.ret_rms)]
    return moments + [("critic observation", critic_group(observations))] * isinstance(observations, dict)


def require_finite(model: BaseAlgorithm) -> None:
    """Raise `DivergedError` if the model's normalisation or any of its weights is NaN or infinite."""
    for name, moments in running_moments(model.get_vec_normalize_env()):
        if not np.isfinite(moments.var).all():
            raise DivergedError(f"the {name}s overflowed", f"scale the largest {name} term down")
    for name, parameter in model.policy.named_parameters():
        if not parameter.isfinite().all():
            raise DivergedError(f"the weights {name} are not finite")
