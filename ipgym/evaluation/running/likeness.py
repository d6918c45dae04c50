"""The gait-likeness score of an evaluation: how close a policy's walk is to a database of human gaits."""

import os
from collections.abc import Sequence

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.envs.terms.likeness import GaitLikeness
from ipgym.evaluation.protocols.timeline import WINDOW
from ipgym.evaluation.results import summary
from ipgym.evaluation.running.runner import TrialRunner
from ipgym.evaluation.trials import Trial
from ipgym.gait.database import Database, load_database

DatabaseLike = Database | str | os.PathLike[str]
"""A gait database, its file, or a folder of clips."""

_NUM_TRIALS = 8


class LikenessScorer:
    """Scores gaits against a database. A bad database, or a robot that has no such gait, is refused now."""

    def __init__(self, reference_gaits: DatabaseLike, robot: Robot) -> None:
        database = load_database(reference_gaits)
        self._likeness, self._fingerprint = GaitLikeness(database, robot), database.fingerprint

    def score(self, runner: TrialRunner, trials: Sequence[Trial]) -> summary.GaitLikeness:
        """The mean over the window before the push, in a trial of each of the first seeds that got so far."""
        walked = {trial.seed: trial for trial in trials if trial.speed_error is not None}
        scores = [self._score_trial(runner, walked[seed]) for seed in sorted(walked)[:_NUM_TRIALS]]
        return {"value": round(float(np.mean(scores)), 4) if scores else None, "database": self._fingerprint}

    def _score_trial(self, runner: TrialRunner, trial: Trial) -> float:
        states = []
        runner.replay(trial.plan, lambda sim: states.append(sim.public_states[:1].copy()))
        window = [state for state in states if 0 <= trial.push_time - state["time"][0] <= WINDOW]
        return float(self._likeness(np.concatenate(window)).mean())
