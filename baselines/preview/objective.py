"""The tuning objective of `preview`: push recovery, and a level walk whose ZMP keeps to its reference."""

import numpy as np

from ipgym.core.records import Array

from ..common.tuning import Objective, Penalties, PushTrials, Trials, TuningProblem, excess_penalty

_SETTLING_TIME, _JUDGED_TIME = 2.4, 1.8  # s

# For each trial, the lower and upper bounds between which its command is drawn.
_COMMANDS = [
    [(0.0, 0.0, 0.0), (0.4, 0.0, 0.0)],
    [(0.5, 0.0, 0.0), (0.8, 0.0, 0.0)],
    [(0.85, 0.0, 0.0), (1.0, 0.0, 0.0)],
    [(1.0, 0.0, 0.0), (1.1, 0.0, 0.0)],
    [(-0.6, -0.1, -0.3), (-0.3, 0.1, 0.3)],
    [(0.0, 0.2, -0.5), (0.5, 0.35, 0.5)],
    [(0.3, -0.2, 0.6), (1.0, 0.2, 1.0)],
]


def objective(problem: TuningProblem) -> Objective:
    """The objective: the impulse that fells a candidate, and the penalties of `ZmpTrials`."""
    return PushTrials(problem, trials=8).objective(ZmpTrials(problem).penalties)


class ZmpTrials(Trials):
    """Each robot follows one command from rest, and its gait and its ZMP's tracking error are judged."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, len(_COMMANDS))

    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        """Each candidate's mean gait penalties, each at most 1, and one for falls."""
        commands = np.array([random.uniform(low, high) for low, high in _COMMANDS])
        self.start(candidates, self.tile(commands), random)
        self.run(_SETTLING_TIME)
        start = self.metrics.totals.copy()
        zmp_error = self._measure_zmp_error(_JUDGED_TIME)
        gait, is_up = self.gait_since(start), ~self.sim.terminated()
        costs = {
            "zmp": excess_penalty(zmp_error, 0.018, 15.0),
            "speed": excess_penalty(gait.speed_error, 0.05, 3.0),
            "heading": excess_penalty(gait.heading_error, 0.06, 1.5),
            "tilt": excess_penalty(gait.tilt, 0.05, 3.0),
            "step rate": excess_penalty(1 / self.policy.plan().step_time, 2.5, 0.8),
            "scuffs": excess_penalty(gait.scuff_rate, 0.0, 0.04),
            "knee": excess_penalty(gait.stance_knee, 0.62, 1.5),
            "slip": excess_penalty(gait.slip, 0.008, 8.0),
            "clearance": excess_penalty(-gait.swing_height, -0.028, 10.0),
        }
        penalties = {name: self.mean(np.where(is_up, np.minimum(cost, 1), 0)) for name, cost in costs.items()}
        time_lost = 1 - self.sim.states["time"] / (_SETTLING_TIME + _JUDGED_TIME)
        return penalties | {"falls": self.mean(~is_up * (1 + 3 * time_lost))}

    def _measure_zmp_error(self, seconds: float) -> Array:
        """Run on, and return each env's RMS distance between the measured ZMP and the reference, in m."""
        term, squares = self.sim.observation_terms["zmp"], []
        measured = self.observations[:, term].copy()
        for _ in self.steps(seconds):  # After a step, the plan is that for the observation before it.
            squares.append(np.square(measured - self.policy.plan().zmp).sum(axis=1))
            measured = self.observations[:, term].copy()
        return np.sqrt(np.mean(squares, axis=0))
