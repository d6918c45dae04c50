"""What `raibert` is tuned for: hard pushes, a natural gait, and bad ground on a randomised body."""

import numpy as np

from ipgym.bodies.terrain import Course
from ipgym.core.records import Array
from ipgym.evaluation.protocols.gait_metrics import Gait

from ..common.tuning import Objective, PushTrials, Trials, TuningProblem, excess_penalty

_SETTLING, _JUDGED = 1.6, 1.6  # seconds of each command
_HARD_COURSE = Course(degrees=12, step=0.06, bumps=0.04)
_HARD_TIME = 7.0


def objective(problem: TuningProblem) -> Objective:
    pushes = PushTrials(problem, kick=2.0 if problem.source.endswith(":walk") else 4.5)
    gaits, hardships = GaitTrials(problem), HardTrials(problem)
    return lambda candidates, random: (
        pushes.impulse(candidates, random),
        gaits.faults(candidates, random) | hardships.faults(candidates, random),
    )


class GaitTrials(Trials):
    """Each body follows one command from rest, and then another."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, 5)

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        faults: dict[str, Array] = {}
        commands = self._commands(random)
        self.start(candidates, self.for_all(commands[0]), random)
        for command in map(self.for_all, commands):
            self.command(command)
            self.run(_SETTLING)
            start, few_feet = self.metrics.totals.copy(), self._share_on_few_feet(_JUDGED)
            found = _gait_faults(self.gait_since(start), command) | {"support": few_feet}
            for name, fault in found.items():
                share = np.where(self.sim.terminated(), 0, np.minimum(fault, 1)) / len(commands)
                faults[name] = faults.get(name, 0) + self.mean(share)
        return faults | {"falls": self.mean(3.0 * self.sim.terminated())}

    def _share_on_few_feet(self, seconds: float) -> Array:
        """Run on, and say for how much of the time fewer feet were down than the gait should have."""
        fewest, counts = 3 if self.policy.gait == "walk" else 2, []
        for _ in range(round(seconds / self.sim.dt)):
            self.run(self.sim.dt)
            counts.append(self.sim.states["foot_contact"].sum(axis=1))
        return np.mean(np.less(counts, fewest), axis=0)

    def _commands(self, random: np.random.Generator) -> Array:
        """(2, trials, 3). Every set has the protocol's speed, both extremes, sidesteps, turns and a stop."""
        low, high = self.policy.speed_range
        some, slow = random.uniform(low, high), random.uniform(0.05, high / 2)
        sideways, turn = self.policy.pattern.fastest_sideways, 0.7 * self.policy.pattern.fastest_turn
        first = [(0.6, 0, 0), (high, 0, 0), (low, 0, 0), (0, sideways, 0), (slow, 0, 0)]
        second = [(0, 0, 0), (high, 0, 0), (0, 0, turn), (some, -sideways / 2, 0), (0.7 * high, 0, -turn)]
        return np.array([first, second], float)


class HardTrials(Trials):
    """Bodies of random mass, grip, strength, noise and delay cross slopes, steps and bumps."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem.with_options(terrain=_HARD_COURSE, randomize=True), 4)

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        speeds = np.linspace(0.4, 0.8, self.trials) * self.policy.speed_range[1]
        self.start(candidates, self.for_all(speeds[:, None] * (1, 0, 0)), random)
        self.run(_SETTLING)
        start = self.metrics.totals.copy()
        self.run(_HARD_TIME - _SETTLING)
        gait = self.gait_since(start)
        stumbles = np.minimum(gait.speed_error + 0.5 * gait.slip + 0.01 * gait.scuff_rate, 0.5)
        return {"hardship": self.mean(np.where(self.sim.terminated(), 0.8, stumbles))}


def _gait_faults(gait: Gait, command: Array) -> dict[str, Array]:
    stands = ~command.any(axis=1)
    return {
        "speed": excess_penalty(gait.speed_error, 0.03, 4.0),
        "heading": excess_penalty(gait.heading_error, 0.05, 1.0),
        "tilt": excess_penalty(gait.tilt, 0.025, 4.0),
        "step rate": np.where(stands, 0.05 * gait.step_rate, excess_penalty(gait.step_rate / 4, 2.85, 1.0)),
        "scuffs": excess_penalty(gait.scuff_rate, 0.0, 0.1),
        "slip": excess_penalty(gait.slip, 0.01, 8.0),
        "clearance": np.where(
            stands,
            0,
            excess_penalty(-gait.swing_height, -0.038, 15.0) + excess_penalty(gait.swing_height, 0.055, 5.0),
        ),
        "effort": excess_penalty(gait.effort, 0.0, 3.0),
    }
