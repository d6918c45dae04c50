"""Measuring push recovery while a Stable-Baselines3 model trains."""

import dataclasses
import warnings
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.errors import check_count
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.env_choice import trained_robot
from ipgym.evaluation.push_recovery import evaluate_push_recovery
from ipgym.evaluation.results.results import Results


class PushRecoveryCallback(BaseCallback):
    """Logs `eval/j50` with its interval at the start, every `every` steps over all envs, and at the end.

    It saves no best model: choosing one by the protocol's own trials would flatter its score.

    Args:
        every: The steps between evaluations.
        env_options: As in `ipgym.Entry`, for a model whose env does not show them.
        wrap: Likewise.
        settings: Passed to `evaluate_push_recovery`. `quick` is true unless it is given, and without an
            `env_id` or a `robot` the body is the one in training, on level ground.
    """

    def __init__(
        self, every: int = 500_000, *, env_options: Any = None, wrap: Any = None, **settings: Any
    ) -> None:
        super().__init__()
        self._every = check_count("every", every)
        self._entry = Entry("hold", "model", env_options, wrap)
        self._settings = {"quick": True, **settings}
        self.history: dict[int, Results] = {}
        """The results at each number of steps."""

    def _on_training_start(self) -> None:
        self._entry = dataclasses.replace(self._entry, policy=self.model)
        if "env_id" not in self._settings and (body := trained_robot(self._entry)):
            self._settings.setdefault("robot", body.on(None))
        self._done = self.num_timesteps // self._every
        self._evaluate()  # So a wrong setting shows now, not after hours.

    def _on_step(self) -> bool:
        if self.num_timesteps // self._every > self._done:
            self._done = self.num_timesteps // self._every
            self._evaluate()
        return True

    def _on_training_end(self) -> None:
        self._evaluate()

    def _evaluate(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # A model that cannot walk yet is no news.
            results = evaluate_push_recovery(self._entry, **self._settings)
        self.history[self.num_timesteps] = results
        summary = results.summary["policies"][0]
        figures = {
            "j50": summary["j50"]["value"],
            "j50_low": summary["j50"]["low"],
            "j50_high": summary["j50"]["high"],
            "failed_before_push": summary["failed_before_push"] / summary["trials"],
        }
        for name, value in figures.items():
            if value is not None:
                self.logger.record(f"eval/{name}", value)
        self.logger.dump(self.num_timesteps)
