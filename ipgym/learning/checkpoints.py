"""Saving a run as it goes. One file holds all that resuming needs, and is replaced whole or not at all."""

import csv
import io
import pickle
import time
import zipfile
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.errors import InputError
from ipgym.core.files import ARCHIVE_ERRORS, write_bytes, write_text
from ipgym.learning.learner import Learner
from ipgym.policies import run_folder

_SECONDS = 30


class Checkpoints(BaseCallback):
    """Saves between updates, where the weights and the optimiser agree."""

    def __init__(self, learner: Learner, folder: Path) -> None:
        super().__init__()
        self._learner, self._folder = learner, folder
        self._last = time.monotonic()
        self.is_between_updates = True

    def _on_rollout_start(self) -> None:
        self.is_between_updates = True
        if time.monotonic() - self._last > _SECONDS:
            save_checkpoint(self._learner, self._folder)
            self._last = time.monotonic()

    def _on_rollout_end(self) -> None:
        self.is_between_updates = False

    def _on_step(self) -> bool:
        return True


def save_checkpoint(learner: Learner, folder: Path) -> None:
    """The files after the first are made from it, and a resumed run writes them again."""
    state, model = io.BytesIO(), io.BytesIO()  # torch would report a full disk as its own fault.
    torch.save(learner.state(), state)
    learner.model.save(model)
    write_bytes(folder / run_folder.CHECKPOINT, state.getvalue())
    learner.network().save(folder / run_folder.NETWORK)
    write_bytes(folder / run_folder.NORMALISATION, pickle.dumps(learner.normalised))
    write_bytes(folder / run_folder.MODEL, model.getvalue())
    if learner.curve:
        table = csv.DictWriter(text := io.StringIO(), learner.curve[0])
        table.writeheader()
        table.writerows(learner.curve)
        write_text(folder / run_folder.CURVE, text.getvalue())


def read_checkpoint(folder: Path) -> dict[str, Any]:
    """It may hold only tensors and plain data, so reading it runs no code."""
    path = folder / run_folder.CHECKPOINT
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile("a checksum is wrong")
        return torch.load(path, weights_only=True)
    except (*ARCHIVE_ERRORS, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is missing or damaged: {str(error).splitlines()[0]}") from None
