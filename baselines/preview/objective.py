"""What `preview` is tuned for: a level, flat-footed walk whose ZMP keeps to its plan."""

import numpy as np

from ipgym.core.records import Array

from ..common.tuning import Objective, PushTrials, Trials, TuningProblem, excess_penalty

_SETTLING, _JUDGING = 2.4, 1.8  # seconds

# The two corners of the box from which each trial's command is drawn.
_COMMANDS = np.array(
    [
        [(0.0, 0.0, 0.0), (0.4, 0.0, 0.0)],
        [(0.5, 0.0, 0.0), (0.8, 0.0, 0.0)],
        [(0.85, 0.0, 0.0), (1.0, 0.0, 0.0)],
        [(1.0, 0.0, 0.0), (1.1, 0.0, 0.0)],
        [(-0.6, -0.1, -0.3), (-0.3, 0.1, 0.3)],
        [(0.0, 0.2, -0.5), (0.5, 0.35, 0.5)],
        [(0.3, -0.2, 0.6), (1.0, 0.2, 1.0)],
    ]
)


def objective(problem: TuningProblem) -> Objective:
    pushes, walks = PushTrials(problem, trials=8), PlanTrials(problem)
    return lambda candidates, random: (pushes.impulse(candidates, random), walks.faults(candidates, random))


class PlanTrials(Trials):
    """Each body follows one command from rest."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, len(_COMMANDS))

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        """What is wrong with each candidate's gait."""
        command = self.for_all(random.uniform(_COMMANDS[:, 0], _COMMANDS[:, 1]))
        self.start(candidates, command, random)
        self.run(_SETTLING)
        start = self.metrics.totals.copy()
        zmp_error = self._run_against_plan(_JUDGING)
        gait, is_up = self.gait_since(start), ~self.sim.terminated()

        lost = 1 - self.sim.states["time"] / (_SETTLING + _JUDGING)
        faults = {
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
        faults = {name: self.mean(np.where(is_up, np.minimum(fault, 1), 0)) for name, fault in faults.items()}
        return faults | {"falls": self.mean(~is_up * (1 + 3 * lost))}

    def _run_against_plan(self, seconds: float) -> Array:
        """Run on, and return each row's RMS distance between the measured ZMP and the planned one."""
        term, squares = self.sim.observation_terms["zmp"], []
        for _ in range(round(seconds / self.sim.dt)):
            measured = self.observations[:, term].copy()
            self.run(self.sim.dt)
            squares.append(np.square(measured - self.policy.plan().zmp).sum(axis=1))
        return np.sqrt(np.mean(squares, axis=0))
