"""Finished trials, kept on disk as they come, so that an interrupted evaluation can continue."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path

from ipgym.core.files import make_folder
from ipgym.evaluation.results.results import FORMAT_VERSION
from ipgym.evaluation.results.storage import trial_from_row, trial_to_row
from ipgym.evaluation.setup import Setup
from ipgym.evaluation.trials import Plan, Trial

_FOLDER = "unfinished"


class Journal:
    """One policy's trials under one setup. Without a folder, it keeps them in memory alone."""

    def __init__(self, folder: Path | None, setup: Setup, name: str) -> None:
        key = hashlib.sha256(repr((FORMAT_VERSION, dataclasses.asdict(setup), name)).encode()).hexdigest()[
            :16
        ]
        self._path = folder / _FOLDER / f"{key}.jsonl" if folder else None
        self.trials: dict[Plan, Trial] = {}

    def recall(self, replay: Callable[[Plan], Trial]) -> None:
        """Take up the trials on disk, unless replaying some shows that the name now means another policy."""
        if self._path is None or not self._path.exists():
            return
        kept = []
        for line in self._path.read_bytes().splitlines():
            try:
                kept.append(trial_from_row(json.loads(line)))
            except (AttributeError, KeyError, TypeError, ValueError):
                continue  # The line that was being written.
        # The hardest recoveries use the most of a policy, and its gentlest failure is the likeliest to turn.
        kept.sort(key=lambda trial: (not trial.recovered, -trial.impulse))
        witnesses = kept[:2] + kept[-1:]
        if all(trial == replay(trial.plan) for trial in witnesses):
            self.trials = {trial.plan: trial for trial in kept}
        else:
            self.discard()

    def add(self, trials: Iterable[Trial]) -> None:
        new = {trial.plan: trial for trial in trials}
        self.trials |= new
        if self._path is not None:
            make_folder(self._path.parent)
            with self._path.open("a", encoding="utf-8") as file:
                file.write("".join(f"\n{json.dumps(trial_to_row(trial))}" for trial in new.values()))

    def discard(self) -> None:
        if self._path is not None and self._path.exists():
            self._path.unlink()
            if not any(self._path.parent.iterdir()):
                self._path.parent.rmdir()
