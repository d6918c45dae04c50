"""What `coros` is tuned for on footholds: landing on every one, and taking pushes between them."""

import dataclasses

import numpy as np

from ipgym.core.records import Array
from ipgym.envs.registration import ENVS, FOOTHOLD_TASKS, robot_kind_of

from ...common.tuning import Objective, Penalties, PushTrials, Trials, TuningProblem
from ..parameters import PARAMETERS

_DURATION = 6.0  # s
_RETUNED = (
    *("hurry_long", "calm_length", "most_hurry", "step_gain", "lateral_step_gain", "lead", "trim_lead"),
    *("step_time", "step_time_speed", "latest_landing", "acceleration"),
    *("arrival", "ease", "early_lift", "late_lift", "stride_lift", "press", "late_press", "clearance"),
    *("most_braking", "most_thrust", "most_lateral", "push_off"),
    *("rate_following", "ankle_stiffness", "shank_following", "swing_reaction", "turn_stiffness"),
)


def fixed_parameters(problem: TuningProblem) -> tuple[str, ...]:
    """Those of the plain walk that keep its values."""
    return tuple(name for name in PARAMETERS if name not in _RETUNED)


def objective(problem: TuningProblem) -> Objective:
    """Pushes on random footholds, and landing errors on those and on the navigation planner's."""
    kind = robot_kind_of(problem.env_id)
    ids = [env_id for env_id, (robot, task) in ENVS.items() if robot == kind and task in FOOTHOLD_TASKS]
    drawn, planned = (dataclasses.replace(problem, env_id=env_id) for env_id in ids)
    pushes, walks = PushTrials(drawn, trials=8), [LandingTrials(drawn, 3), LandingTrials(planned, 4)]

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, Penalties]:
        first, second = (walk.penalties(candidates, random) for walk in walks)
        return pushes.impulse(candidates, random), {name: (first[name] + second[name]) / 2 for name in first}

    return score


class LandingTrials(Trials):
    """Each robot walks over the task's own footholds, from rest."""

    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        """Each candidate's penalties for its mean and worst landing errors, its gait and its falls."""
        self.start(candidates, None, random)
        states, start = self.sim.states, self.metrics.totals.copy()
        worst, total, landings = np.zeros((3, self.sim.num_envs))
        for _ in self.steps(_DURATION):
            landed = states["landed"] & ~self.sim.terminated()
            miss = landed * np.minimum(states["foothold_miss"] / self._length_ratio, 0.3)
            worst, total, landings = np.maximum(worst, miss), total + miss, landings + landed
        gait = self.gait_since(start)
        return {
            "miss": self.mean(4 * total / np.maximum(landings, 1)),
            "worst miss": self.mean(2 * worst),
            "step rate": self.mean(np.clip(np.abs(gait.step_rate - 2.3) - 0.4, 0, 1)),
            "scuffs": self.mean(np.minimum(0.05 * gait.scuff_rate, 0.3)),
            "slip": self.mean(np.clip(5 * (gait.slip - 0.02), 0, 0.3)),
            "falls": self.mean(self.sim.terminated()),
        }
