"""The gait-likeness score of an evaluation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.envs.terms.likeness import GaitLikeness
from ipgym.evaluation.protocols.push import WINDOW
from ipgym.evaluation.running.runner import Runner
from ipgym.evaluation.trials import Trial
from ipgym.gait.database import load_database

_TRIALS = 8


class Judge:
    def __init__(self, people: Any, robot: Robot) -> None:
        database = load_database(people)
        self._likeness, self._fingerprint = GaitLikeness(database, robot), database.fingerprint

    def score(self, runner: Runner, trials: Sequence[Trial]) -> dict[str, Any]:
        """The mean over the window before the push, in a trial of each of the first seeds that got so far."""
        walked = {trial.seed: trial for trial in trials if trial.speed_error is not None}
        scores = [self._before_push(runner, walked[seed]) for seed in sorted(walked)[:_TRIALS]]
        return {"value": round(float(np.mean(scores)), 4) if scores else None, "database": self._fingerprint}

    def _before_push(self, runner: Runner, trial: Trial) -> float:
        states = []

        def watch(sim: RobotSimulation) -> None:
            if 0 <= trial.push_time - sim.states["time"][0] <= WINDOW:
                states.append(sim.public_states[:1].copy())

        runner.replay(trial.plan, watch)
        return float(self._likeness(np.concatenate(states)).mean())
