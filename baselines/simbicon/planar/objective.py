"""What the planar `simbicon` is tuned for: each gait keeps its style, and stays near the paper's table."""

from typing import Any

import numpy as np

from ipgym.bodies.terrain import Slope, Steps
from ipgym.core.records import Array

from ...common.tuning import Objective, PushTrials, Trials, TuningProblem
from ...common.walk_objective import GaitTrials
from .style_objective import StyleTrials

_TERRAIN_TIME = 8.0  # seconds
_WALK_LOYALTY, _STYLE_LOYALTY = 0.1, 0.6
"""The fault for a parameter that is a whole search range from the paper's value."""


def objective(problem: TuningProblem) -> Objective:
    policy = problem.baseline()
    if not policy.follows_command:
        styles = StyleTrials(problem, policy.gait)

        def score_style(candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
            impulse, faults = styles.score(candidates, random)
            return impulse, faults | {"distance": _STYLE_LOYALTY * _distance(policy, candidates)}

        return score_style

    pushes, gaits = PushTrials(problem, 6), GaitTrials(problem)
    grounds = {
        "steps": TerrainTrials(problem.with_options(terrain=Steps(-0.22, spacing=1.2)), 4),
        "uphill": TerrainTrials(problem.with_options(terrain=Slope(7)), 2),
        "downhill": TerrainTrials(problem.with_options(terrain=Slope(-7)), 1),
    }

    def score_walk(candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        faults = gaits.faults(candidates, random)
        faults |= {name: trials.fault(candidates, random) for name, trials in grounds.items()}
        faults["distance"] = _WALK_LOYALTY * _distance(policy, candidates)
        return pushes.impulse(candidates, random), faults

    return score_walk


def _distance(policy: Any, candidates: Array) -> Array:
    """The sum of the distances from the paper's table, as shares of each search range."""
    shares = [
        np.abs(values - policy.published[name]) / (parameter.high - parameter.low)
        for (name, parameter), values in zip(policy.table.items(), candidates.T, strict=True)
        if name in policy.published
    ]
    return np.sum(shares, axis=0)


class TerrainTrials(Trials):
    """Each body walks blind, at a speed such as the task draws."""

    def fault(self, candidates: Array, random: np.random.Generator) -> Array:
        """For falling, and for not getting on."""
        speeds = self.for_all(0.3 + 0.7 * (np.arange(self.trials) + random.uniform()) / self.trials)
        self.start(candidates, speeds[:, None] * (1, 0, 0), random)
        self.run(_TERRAIN_TIME)
        progress = self.metrics.totals["travel"][:, 0] / (speeds * _TERRAIN_TIME)
        return self.mean(0.3 * self.sim.terminated() + np.clip(0.75 - progress, 0, 0.5))
