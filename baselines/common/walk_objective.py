"""What makes a biped's walk natural."""

import numpy as np

from ipgym.bodies.builtin import extra_width, size_ratios
from ipgym.core.records import Array
from ipgym.evaluation.protocols.gait_metrics import Gait

from .tuning import Trials, TuningProblem, excess_penalty

_COMMAND_TIMES = (3.0, 3.5, 3.5)  # seconds; each command is judged over its last two
_WIDEST = 0.24  # metres between the feet


class GaitTrials(Trials):
    """Each body follows a few commands in turn."""

    def __init__(self, problem: TuningProblem, fastest: float = np.inf) -> None:
        """Commands go up to the baseline's highest speed, or to `fastest` if that is less."""
        super().__init__(problem, 8)
        self._speed_range = np.minimum(self.policy.speed_range, fastest)
        self._widest = _WIDEST + extra_width(self.sim.robot) / size_ratios(self.sim.robot)[0]

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        """What is wrong with each candidate's gait."""
        faults: dict[str, Array] = {}
        for index, (seconds, commands) in enumerate(zip(_COMMAND_TIMES, self._commands(random), strict=True)):
            command = self.for_all(commands)
            if index == 0:
                self.start(candidates, command, random)
            self.command(command)
            self.run(seconds - 2)
            start = self.metrics.totals.copy()
            self.run(2)
            is_up = ~self.sim.terminated()
            stands = ~command.any(axis=1) & self.policy.can_stand
            for name, fault in _gait_faults(self.gait_since(start), command, stands, self._widest).items():
                share = np.where(is_up, np.minimum(fault, 1), 0) / len(_COMMAND_TIMES)
                faults[name] = faults.get(name, 0) + self.mean(share)
        lost = 1 - self.sim.states["time"] / sum(_COMMAND_TIMES)
        return faults | {"falls": self.mean(self.sim.terminated() + 3 * lost)}

    def _commands(self, random: np.random.Generator) -> Array:
        """(turns, trials, 3). Every set has the protocol's speed from rest, both extremes, and stops."""
        low, high = self._speed_range
        commands = np.zeros((len(_COMMAND_TIMES), self.trials, 3))
        commands[..., 0] = random.uniform(low, high, commands.shape[:2])
        commands[0, :4, 0] = (0.6, 0.6, high - 0.2, low + 0.1)
        commands[1, :4, 0] = (0, high, high, low)
        commands[2, :4, 0] = (0.6, 0.6, 0, 0)
        commands[1:, 4:, 1] = random.uniform(-0.3, 0.3, commands[1:, 4:, 1].shape)
        commands[1:, 5:, 2] = random.uniform(-1.0, 1.0, commands[1:, 5:, 2].shape)
        return commands * (1, 0, 0) if self.sim.robot.is_planar else commands


def _gait_faults(gait: Gait, command: Array, stands: Array, widest: float) -> dict[str, Array]:
    """Each limit is inside the one in `docs/baselines.md`, to leave a margin."""

    is_straight = ~command[:, 1:].any(axis=1)
    return {
        "speed": excess_penalty(gait.speed_error, 0.05, 4.5),
        "heading": excess_penalty(gait.heading_error, 0.08, 0.5),
        "tilt": excess_penalty(gait.tilt, 0.07, 3.0),
        "step rate": np.where(
            stands, 0.1 * gait.step_rate, excess_penalty(gait.step_rate, 2.5, 0.8 * is_straight + 0.1)
        ),
        "scuffs": excess_penalty(gait.scuff_rate, 0.0, 0.04),
        "flight": excess_penalty(gait.flight, 0.0, 2.0),
        "knee": excess_penalty(gait.stance_knee, 0.33, 3.0),
        "slip": excess_penalty(gait.slip, 0.008, 8.0),
        "clearance": np.where(
            stands,
            0,
            excess_penalty(-gait.swing_height, -0.04, 8.0) + excess_penalty(gait.swing_height, 0.08, 4.0),
        ),
        "width": excess_penalty(gait.width, widest, 2.0 * is_straight),
        "effort": excess_penalty(gait.effort, 0.0, 3.0),
    }
