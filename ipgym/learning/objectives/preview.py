"""What `preview` is tuned for: a level, flat-footed walk whose ZMP keeps to its plan."""

import numpy as np

from ipgym.core.records import Array
from ipgym.learning.objectives.trials import Objective, PushTrials, Study, Trials, over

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


def objective(study: Study) -> Objective:
    pushes, walks = PushTrials(study, trials=8), PlanTrials(study)
    return lambda candidates, random: (pushes.impulse(candidates, random), walks.faults(candidates, random))


class PlanTrials(Trials):
    """Each body follows one command from rest."""

    def __init__(self, study: Study) -> None:
        super().__init__(study, len(_COMMANDS))

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        """What is wrong with each candidate's gait."""
        command = self.for_all(random.uniform(_COMMANDS[:, 0], _COMMANDS[:, 1]))
        self.start(candidates, command, random)
        self.run(_SETTLING)
        start = self.tally.totals.copy()
        zmp_error = self._run_against_plan(_JUDGING)
        gait, is_up = self.gait_since(start), ~self.world.terminated()

        lost = 1 - self.world.states["time"] / (_SETTLING + _JUDGING)
        faults = {
            "zmp": over(zmp_error, 0.018, 15.0),
            "speed": over(gait.speed_error, 0.05, 3.0),
            "heading": over(gait.heading_error, 0.06, 1.5),
            "tilt": over(gait.tilt, 0.05, 3.0),
            "step rate": over(1 / self.policy.plan().step_time, 2.5, 0.8),
            "scuffs": over(gait.scuff_rate, 0.0, 0.04),
            "knee": over(gait.stance_knee, 0.62, 1.5),
            "slip": over(gait.slip, 0.008, 8.0),
            "clearance": over(-gait.swing_height, -0.028, 10.0),
        }
        faults = {name: self.mean(np.where(is_up, np.minimum(fault, 1), 0)) for name, fault in faults.items()}
        return faults | {"falls": self.mean(~is_up * (1 + 3 * lost))}

    def _run_against_plan(self, seconds: float) -> Array:
        """Run on, and return each row's RMS distance between the measured ZMP and the planned one."""
        term, squares = self.world.observer.terms["zmp"], []
        for _ in range(round(seconds / self.world.period)):
            measured = self.observations[:, term].copy()
            self.run(self.world.period)
            squares.append(np.square(measured - self.policy.plan().zmp).sum(axis=1))
        return np.sqrt(np.mean(squares, axis=0))
