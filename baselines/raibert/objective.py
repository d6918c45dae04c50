"""The tuning objective of `raibert`: push recovery, a natural gait, and rough terrain."""

import numpy as np

from ipgym.bodies.terrain import Course
from ipgym.core.records import Array
from ipgym.evaluation.gait_metrics import GaitMeans

from ..common.gait_trials import CommandTrials
from ..common.tuning import Objective, Penalties, PushTrials, Trials, TuningProblem, excess_penalty

_COURSE = Course(degrees=12, step=0.06, bumps=0.04)
_COURSE_TIME, _SETTLING_TIME = 7.0, 1.6  # s on the course, and at its start before the gait is judged


def objective(problem: TuningProblem) -> Objective:
    """The objective of the trot, or of the walk if the problem names it."""
    pushes = PushTrials(problem, first_push=2.0 if problem.source.endswith(":walk") else 4.5)
    gaits = GaitTrials(problem, trials=5)
    terrain = TerrainTrials(problem.with_options(terrain=_COURSE, randomize=True), trials=4)
    return pushes.objective(gaits.penalties, terrain.penalties)


class GaitTrials(CommandTrials):
    """Five robots each follow one command from rest, and then another."""

    durations, judged_time = (3.2, 3.2), 1.6

    def draw_commands(self, random: np.random.Generator) -> Array:
        """Every draw has the push protocol's speed, both extremes of speed, sidesteps, turns and a stop."""
        low, high = self.policy.speed_range
        speed, slow = random.uniform(low, high), random.uniform(0.05, high / 2)
        lateral, turn = self.policy.pattern.max_lateral_speed, 0.7 * self.policy.pattern.max_yaw_rate
        first = [(0.6, 0, 0), (high, 0, 0), (low, 0, 0), (0, lateral, 0), (slow, 0, 0)]
        second = [(0, 0, 0), (high, 0, 0), (0, 0, turn), (speed, -lateral / 2, 0), (0.7 * high, 0, -turn)]
        return np.array([first, second], float)

    def measure_gait(self, seconds: float) -> GaitMeans:
        """Also count the feet that are down at each step, for `gait_penalties`."""
        start = self.metrics.totals.copy()
        self._feet_down = np.array([self.sim.states["foot_contact"].sum(axis=1) for _ in self.steps(seconds)])
        return self.gait_since(start)

    def gait_penalties(self, gait: GaitMeans, command: Array) -> Penalties:
        """Each is at most 1. "support" is the fraction of the time with too few feet down for the gait."""
        should_stand = ~command.any(axis=1)
        too_quick = excess_penalty(gait.step_rate / 4, 2.85, 1.0)
        too_low = excess_penalty(-gait.swing_height, -0.038, 15.0)
        penalties = {
            "speed": excess_penalty(gait.speed_error, 0.03, 4.0),
            "heading": excess_penalty(gait.heading_error, 0.05, 1.0),
            "tilt": excess_penalty(gait.tilt, 0.025, 4.0),
            "step rate": np.where(should_stand, 0.05 * gait.step_rate, too_quick),
            "scuffs": excess_penalty(gait.scuff_rate, 0.0, 0.1),
            "slip": excess_penalty(gait.slip, 0.01, 8.0),
            "clearance": np.where(should_stand, 0, too_low + excess_penalty(gait.swing_height, 0.055, 5.0)),
            "effort": excess_penalty(gait.effort, 0.0, 3.0),
            "support": np.mean(self._feet_down < (3 if self.policy.gait == "walk" else 2), axis=0),
        }
        return {name: np.minimum(penalty, 1) for name, penalty in penalties.items()}

    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        """Here a fall costs the same whenever it comes."""
        return super().penalties(candidates, random) | {"falls": self.mean(3.0 * self.sim.terminated())}


class TerrainTrials(Trials):
    """Robots cross slopes, steps and bumps under domain randomization."""

    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        """One penalty, for falls and for stumbles: speed error, slip and scuffs."""
        speeds = np.linspace(0.4, 0.8, self.trials) * self.policy.speed_range[1]
        self.start(candidates, self.tile(speeds[:, None] * (1, 0, 0)), random)
        self.run(_SETTLING_TIME)
        gait = self.measure_gait(_COURSE_TIME - _SETTLING_TIME)
        stumbles = np.minimum(gait.speed_error + 0.5 * gait.slip + 0.01 * gait.scuff_rate, 0.5)
        return {"hardship": self.mean(np.where(self.sim.terminated(), 0.8, stumbles))}
