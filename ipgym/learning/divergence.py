"""Noticing that a training run's numbers have run away."""

from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm


class DivergedError(ArithmeticError):
    """The networks are past repair. The message says what showed it, and `advice` what to try."""

    def __init__(self, cause: str, advice: str = "lower the learning_rate") -> None:
        super().__init__(cause)
        self.advice = advice


def require_finite(model: BaseAlgorithm) -> None:
    """Raise `DivergedError` if the model's normalisation or any of its weights is NaN or infinite."""
    statistics: Any = model.get_vec_normalize_env()
    for name, moments in {"observation": statistics.obs_rms, "reward": statistics.ret_rms}.items():
        if not np.isfinite(moments.var).all():
            raise DivergedError(f"the {name}s overflowed", f"scale the largest {name} term down")
    for name, parameter in model.policy.named_parameters():
        if not parameter.isfinite().all():
            raise DivergedError(f"the weights {name} are not finite")
