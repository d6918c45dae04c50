"""What makes `simbicon:run` a run."""

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.protocols.gait_metrics import Gait

from ..common.tuning import Trials, TuningProblem, excess_penalty

_COMMAND_TIMES = (4.5, 3.5)  # seconds
_JUDGED = 1.5  # the last seconds of each


class RunTrials(Trials):
    """Each body starts from rest, and then changes its speed, most of them into a turn."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, 5)

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        """What is wrong with each candidate's run."""
        faults: dict[str, Array] = {}
        commands = self._commands(random)
        self.start(candidates, self.for_all(commands[0]), random)
        for seconds, command in zip(_COMMAND_TIMES, commands, strict=True):
            self.command(self.for_all(command))
            self.run(seconds - _JUDGED)
            start = self.metrics.totals.copy()
            self.run(_JUDGED)
            is_up = ~self.sim.terminated()
            for name, fault in _run_faults(self.gait_since(start)).items():
                share = np.where(is_up, np.log1p(fault), 0) / len(_COMMAND_TIMES)
                faults[name] = faults.get(name, 0) + self.mean(share)
        lost = 1 - self.sim.states["time"] / sum(_COMMAND_TIMES)
        return faults | {"falls": self.mean(self.sim.terminated() + 3 * lost)}

    def _commands(self, random: np.random.Generator) -> Array:
        """(turns, trials, 3). Every set has both extremes."""
        low, high = self.policy.speed_range
        commands = np.zeros((len(_COMMAND_TIMES), self.trials, 3))
        shares = np.array([(1.0, 0.85, 0.65, 0.35, 0.0), (0.6, 1.0, 0.7, 0.7, 0.3)])
        commands[..., 0] = low + (high - low) * np.clip(
            shares + random.uniform(-0.1, 0.1, shares.shape), 0, 1
        )
        commands[1, 1:, 2] = random.choice((-1, 1), 4) * (0.3, 0.6, 0.3, 1.0)
        commands[1, 0, 1] = random.uniform(-0.3, 0.3)
        return commands


def _run_faults(gait: Gait) -> dict[str, Array]:
    return {
        "speed": excess_penalty(gait.speed_error, 0.05, 3.0),
        "heading": excess_penalty(gait.heading_error, 0.12, 1.0),
        "tilt": excess_penalty(gait.tilt, 0.15, 3.0),
        "step rate": excess_penalty(gait.step_rate, 3.7, 0.3),
        "scuffs": excess_penalty(gait.scuff_rate, 0.0, 0.1),
        "flight": excess_penalty(-gait.flight, -0.25, 3.0),
        "knee": excess_penalty(gait.stance_knee, 0.7, 2.0),
        "slip": excess_penalty(gait.slip, 0.02, 3.0),
        "clearance": excess_penalty(-gait.swing_height, -0.09, 4.0),
        "width": excess_penalty(gait.width, 0.22, 2.0),
        "effort": excess_penalty(gait.effort, 0.0, 1.5),
    }
