"""What `ipgym train` does while the algorithm runs: logging, and saving checkpoints."""

import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.files import replacing
from ipgym.envs.world import World
from ipgym.policies import run_folder
from ipgym.policies.interface import any_world_of
from ipgym.policies.network import Network, Normaliser

_CHECKPOINT_SECONDS = 30
_LOG_STEPS = 8192


@dataclasses.dataclass(frozen=True)
class Progress:
    steps: int
    total: int
    episode_seconds: float
    """The mean length of the last hundred episodes."""
    speed_error: float
    """The mean error in the forward speed at each instant, exploration included."""


class Logger(BaseCallback):
    """Logs the mean of each weighted reward term, and reports progress."""

    def __init__(self, total: int, report: Callable[[Progress], None]) -> None:
        super().__init__()
        self._total, self._report = total, report
        self._terms: list[Any] = []
        self._errors: list[float] = []

    def _on_step(self) -> bool:
        world = any_world_of(self.training_env)
        states = world.states
        if isinstance(world, World):
            forward, period = (states["com_velocity"][:, :2] * states["facing"]).sum(axis=1), world.period
        else:
            forward, period = world.last_steps["velocity"][:, 0], world.last_steps["duration"].mean()
        self._terms.append(world.scorer.terms.mean(axis=0))
        self._errors.append(np.abs(forward - states["command"][:, 0]).mean())
        if len(self._terms) * world.count >= _LOG_STEPS:
            for name, value in zip(world.scorer.names, np.mean(self._terms, axis=0), strict=True):
                self.logger.record(f"reward_terms/{name}", value)
            error = float(np.mean(self._errors))
            self.logger.record("rollout/speed_error", error)
            lengths = [episode["l"] for episode in self.model.ep_info_buffer or ()] or [0]
            self._report(Progress(self.num_timesteps, self._total, float(np.mean(lengths)) * period, error))
            self._terms, self._errors = [], []
        return True


class Checkpoints(BaseCallback):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._last = time.monotonic()

    def _on_rollout_start(self) -> None:
        if time.monotonic() - self._last > _CHECKPOINT_SECONDS:
            save_checkpoint(self.model, self._folder)
            self._last = time.monotonic()

    def _on_step(self) -> bool:
        return True


def save_checkpoint(model: Any, folder: Path) -> None:
    """Each file is replaced whole, and the one that evaluation reads has its own normalisation."""
    as_network(model).save(folder / run_folder.NETWORK)
    with (
        replacing(folder / run_folder.NORMALISATION) as statistics,
        replacing(folder / run_folder.MODEL) as zip_file,
    ):
        model.get_vec_normalize_env().save(statistics)
        model.save(zip_file)


def as_network(model: Any) -> Network:
    """The actor of a model that was built from a recipe."""
    if isinstance(model, SAC):
        modules = [*model.actor.latent_pi, model.actor.mu]
    else:
        modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    layers = [module for module in modules if isinstance(module, torch.nn.Linear)]
    return Network(
        Normaliser.of(model.get_vec_normalize_env()),
        [layer.weight.detach().numpy().T.copy() for layer in layers],
        [layer.bias.detach().numpy().copy() for layer in layers],
        is_squashed=isinstance(model, SAC),
        action_limit=float(model.policy.action_space.high.max()),
    )
