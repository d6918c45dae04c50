"""Saving and reading checkpoints. `checkpoint.pt` holds all that resuming needs, and is replaced whole."""

import csv
import io
import pickle
import time
import zipfile
from pathlib import Path

import torch
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.errors import InputError
from ipgym.core.files import ARCHIVE_ERRORS, write_bytes, write_text
from ipgym.learning.divergence import require_finite
from ipgym.learning.learner import Checkpoint, Learner
from ipgym.policies import run_folder

_SAVE_INTERVAL = 30  # s


class PeriodicCheckpoints(BaseCallback):
    """Saves the run at intervals, always between two updates, when the weights and the optimiser agree."""

    def __init__(self, learner: Learner, folder: Path) -> None:
        super().__init__()
        self._learner, self._folder = learner, folder
        self._last_save = time.monotonic()
        self.is_between_updates = True
        self.saved_steps = learner.model.num_timesteps

    def save(self) -> None:
        """Save the run now, unless it has taken no step since the last time."""
        if (steps := self._learner.model.num_timesteps) != self.saved_steps:
            save_checkpoint(self._learner, self._folder)
            self.saved_steps, self._last_save = steps, time.monotonic()

    def _on_rollout_start(self) -> None:
        self.is_between_updates = True
        if time.monotonic() - self._last_save > _SAVE_INTERVAL:
            self.save()

    def _on_rollout_end(self) -> None:
        self.is_between_updates = False

    def _on_step(self) -> bool:
        return True


def save_checkpoint(learner: Learner, folder: Path) -> None:
    """Write `checkpoint.pt`, then the files that can be made again from it if this is interrupted.

    A model that has diverged raises `DivergedError`, and the last good files stay.
    """
    require_finite(learner.model)
    state, model = io.BytesIO(), io.BytesIO()  # Writing to a file, torch would misreport a full disk.
    torch.save(learner.checkpoint(), state)
    learner.model.save(model)
    write_bytes(folder / run_folder.CHECKPOINT, state.getvalue())
    learner.network().save(folder / run_folder.NETWORK)
    write_bytes(folder / run_folder.NORMALISATION, pickle.dumps(learner.vec_normalize))
    write_bytes(folder / run_folder.MODEL, model.getvalue())
    if learner.curve:
        writer = csv.DictWriter(text := io.StringIO(), learner.curve[0])
        writer.writeheader()
        writer.writerows(learner.curve)
        write_text(folder / run_folder.CURVE, text.getvalue())


def read_checkpoint(folder: Path) -> Checkpoint:
    """Read a run's `checkpoint.pt`. Only tensors and plain data are accepted, so this runs no code."""
    path = folder / run_folder.CHECKPOINT
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile("a checksum is wrong")
        return torch.load(path, weights_only=True)
    except (*ARCHIVE_ERRORS, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is missing or damaged: {str(error).splitlines()[0]}") from None
