"""Measuring push recovery while a Stable-Baselines3 model trains."""

import dataclasses
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.errors import check_count
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.push_recovery import evaluate_push_recovery
from ipgym.evaluation.results.results import Results


class PushRecoveryCallback(BaseCallback):
    """A Stable-Baselines3 callback that runs the push benchmark at the start, at intervals and at the end.

    It logs `eval/j50`, the impulse that is survived half the time, in N s; its 95% interval, as
    `eval/j50_low` and `eval/j50_high`; and `eval/failed_before_push`, a share of the trials. It saves no
    best model: choosing one by the protocol's own trials would flatter its score.

    Args:
        every: The env steps between evaluations, counted over all envs.
        env_options: As in `ipgym.Entry`, for a model whose env does not show them.
        wrap: As in `ipgym.Entry`, for a model that trains behind wrappers.
        **settings: Passed to `evaluate_push_recovery`. `quick` is true by default. Without an `env_id` or a
            `robot`, the robot is the one in training, on level ground.

    Attributes:
        history: The `Results` of each evaluation, by the number of env steps. The policy is named "model".

    Example:
        >>> from stable_baselines3 import PPO
        >>> callback = ipgym.PushRecoveryCallback(every=1_000_000, directions=[0])
        >>> model = PPO("MlpPolicy", gym.make("IPBiped-v0"), n_steps=64).learn(64, callback)
        >>> list(callback.history)
        [0, 64]
    """

    def __init__(
        self,
        every: int = 500_000,
        *,
        env_options: Mapping[str, Any] | None = None,
        wrap: Callable[[gym.Env], gym.Env] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self._every = check_count("every", every)
        self._entry = Entry("hold", "model", env_options, wrap)  # The model takes the place of "hold".
        self._settings = {"quick": True, **settings}
        self.history: dict[int, Results] = {}

    def _on_training_start(self) -> None:
        self._entry = dataclasses.replace(self._entry, policy=self.model)
        training = self._entry.source.training
        if "env_id" not in self._settings and training and (robot := training.build_robot()):
            self._settings.setdefault("robot", robot.on(None))  # This leaves its terrain behind.
        self._evaluate()  # So a wrong setting shows now, not after hours.

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._next_evaluation:
            self._evaluate()
        return True

    def _on_training_end(self) -> None:
        self._evaluate()

    def _evaluate(self) -> None:
        self._next_evaluation = (self.num_timesteps // self._every + 1) * self._every
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # A model that cannot walk yet is no news.
            results = evaluate_push_recovery(self._entry, **self._settings)
        self.history[self.num_timesteps] = results
        summary = results.summary["policies"][0]
        j50 = summary["j50"]
        for name, value in {"j50": j50["value"], "j50_low": j50["low"], "j50_high": j50["high"]}.items():
            if value is not None:
                self.logger.record(f"eval/{name}", value)
        self.logger.record("eval/failed_before_push", summary["failed_before_push"] / summary["trials"])
        self.logger.dump(self.num_timesteps)
