"""What `coros` is tuned for on footholds: landing on every one, and taking pushes between them."""

import dataclasses

import numpy as np

from ipgym.core.records import Array
from ipgym.envs.registration import ENVS, FOOTHOLD_TASKS, robot_kind_of

from ...common.tuning import Objective, PushTrials, Trials, TuningProblem
from ..parameters import TABLE
from .controller import AIMING

_SECONDS = 6.0
_TRIED = (
    *AIMING,
    *("hurry_long", "calm_length", "most_hurry", "step_gain", "lateral_step_gain", "lead", "trim_lead"),
    *(
        "step_time",
        "step_time_speed",
        "latest_landing",
        "arrival",
        "ease",
        "early_lift",
        "late_lift",
        "press",
    ),
    *(
        "stride_lift",
        "rate_following",
        "clearance",
        "most_braking",
        "most_thrust",
        "most_lateral",
        "push_off",
    ),
    *("ankle_stiffness", "shank_following", "swing_reaction", "turn_stiffness", "acceleration", "late_press"),
)


def fixed_parameters(problem: TuningProblem) -> tuple[str, ...]:
    """These keep the values of the usual walk."""
    return tuple(name for name in TABLE if name not in _TRIED)


def objective(problem: TuningProblem) -> Objective:
    ids = [
        env_id
        for env_id, (body, task) in ENVS.items()
        if body == robot_kind_of(problem.env_id) and task in FOOTHOLD_TASKS
    ]
    drawn, planned = (dataclasses.replace(problem, env_id=env_id) for env_id in ids)
    pushes, walks = PushTrials(drawn, trials=8), [LandingTrials(drawn, 3), LandingTrials(planned, 4)]

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        first, second = (walk.faults(candidates, random) for walk in walks)
        return pushes.impulse(candidates, random), {name: (first[name] + second[name]) / 2 for name in first}

    return score


class LandingTrials(Trials):
    """Each body walks over the task's own footholds, from rest."""

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        self.start(candidates, None, random)
        states, start = self.sim.states, self.metrics.totals.copy()
        worst, total, landings = np.zeros((3, self.sim.num_envs))
        for _ in range(round(_SECONDS / self.sim.dt)):
            self.run(self.sim.dt)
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
