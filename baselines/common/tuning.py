"""The trials on which `ipgym tune` scores a whole population of candidates, in one batch.

A candidate is one set of parameter values. All candidates meet the same seeds, commands and pushes. Commands,
pushes and gait metrics are stated for the built-in robot, and scaled to and from the robot that is tuned.

An `objective.py` beside a controller's class defines `objective(problem) -> Objective`. It may also define
`fixed_parameters(problem)`: the names of the parameters that the search must leave as they are.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ipgym.bodies.builtin import scale_factors
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.evaluation.gait_metrics import GaitMeans, GaitMetrics, gait_means
from ipgym.evaluation.running.rollout import rollout
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.registry import load_baseline

_NUM_PUSHES = 6
_PUSH_GROWTH = 1.13  # each push over the one before
_PUSH_INTERVAL = 2.0  # s

Penalties = dict[str, Array]
"""Costs by name, each with a value for every candidate or every env. `ipgym tune` prints them as "faults"."""
Objective = Callable[[Array, np.random.Generator], tuple[Array, Penalties]]
"""From candidates, of shape (population, parameters), to the impulse that fells each and its penalties.

The impulse is in N s, or NaN if none is tried. The search maximises its logarithm minus the sum of the
penalties, so a penalty of 0.1 costs as much as a tenth of the impulse.
"""


def excess_penalty(values: Array, limit: float, weight: float | Array) -> Array:
    """A penalty that grows by `weight` for each unit by which a value exceeds the limit."""
    return weight * np.maximum(values - limit, 0)


@dataclasses.dataclass(frozen=True)
class TuningProblem:
    """What is being tuned: the baseline "NAME" or "NAME:GAIT", in an env with these options."""

    source: str
    env_id: str
    population: int
    options: dict[str, Any]

    def baseline(self, parameters: Mapping[str, float] | None = None) -> Any:
        """A new instance of the controller, for a batch of one."""
        return load_baseline(self.source, make_batch(self.env_id, 1, **self.options), parameters)

    def with_options(self, **options: Any) -> "TuningProblem":
        """The same problem, with these env options changed."""
        return dataclasses.replace(self, options=self.options | options)


class Trials:
    """A batch of envs with this many trials for each candidate, those of one candidate side by side."""

    def __init__(self, problem: TuningProblem, trials: int) -> None:
        self.population, self.trials = problem.population, trials
        fixed = {"autoreset_mode": "Disabled", "max_episode_steps": -1, "pushes": None}
        self.envs = make_batch(problem.env_id, problem.population * trials, **problem.options | fixed)
        self.sim = robot_simulation_of(self.envs)
        self.policy = load_baseline(problem.source, self.envs)
        self._length_ratio, self._time_ratio = scale_factors(self.sim.robot)
        self.unit_impulse = self.sim.robot.mass * self._length_ratio / self._time_ratio
        """The impulse, in N s, that is to this robot what a velocity change of 1 m/s is to the built-in."""

    def start(self, candidates: Array, command: Array | None, random: np.random.Generator) -> None:
        """Give each env its candidate, and reset with new seeds. With no `command`, the task's is kept."""
        self.policy.set_parameters(np.repeat(candidates, self.trials, axis=0))
        if command is not None:
            self.command(command)
        seeds = self.tile(random.integers(2**32, size=self.trials))
        self.observations, _ = self.envs.reset(seed=seeds.tolist())
        self.metrics = GaitMetrics(self.sim)
        self._rollout = rollout(self.envs, self.policy, self.observations, self.sim.num_envs)

    def command(self, command: Array) -> None:
        """Set one command for all envs, or one for each: forward and leftward in m/s, and yaw in rad/s."""
        self.envs.set_command(command * (self._length_ratio, self._length_ratio, 1) / self._time_ratio)

    def steps(self, seconds: float) -> Iterator[None]:
        """Run on for this long, and yield after each step. It yields as often even if all have fallen."""
        for _ in range(round(seconds / self.sim.dt)):
            if (is_up := ~self.sim.terminated()).any():
                self.observations = next(self._rollout).observation
                self.metrics.add(is_up)
            yield

    def run(self, seconds: float) -> None:
        """Run on for this long."""
        for _ in self.steps(seconds):
            pass

    def measure_gait(self, seconds: float) -> GaitMeans:
        """Run on for this long, and return each env's gait metrics over that time."""
        start = self.metrics.totals.copy()
        self.run(seconds)
        return self.gait_since(start)

    def gait_since(self, start: Array) -> GaitMeans:
        """Each env's gait metrics at the built-in size, since `start` was copied from `metrics.totals`."""
        gait = gait_means(start, self.metrics.totals)
        units = dict.fromkeys(["velocity", "speed_error", "slip"], self._length_ratio / self._time_ratio)
        units |= dict.fromkeys(["step_rate", "scuff_rate"], 1 / self._time_ratio)
        units |= dict.fromkeys(["swing_height", "width"], self._length_ratio)
        return dataclasses.replace(gait, **{name: getattr(gait, name) / unit for name, unit in units.items()})

    def tile(self, per_trial: Array) -> Array:
        """A value for each env, from one for each trial."""
        return np.concatenate([per_trial] * self.population)

    def mean(self, per_env: Array) -> Array:
        """Each candidate's mean over its trials."""
        return per_env.reshape(self.population, self.trials).mean(axis=1)


class PushTrials(Trials):
    """Each robot walks at `speed` and is pushed from one side, harder each time, until it falls.

    `first_push` is an impulse over the mass, in m/s. It adapts to the results, generation by generation.
    """

    def __init__(
        self, problem: TuningProblem, trials: int = 16, speed: float = 0.6, first_push: float = 0.6
    ) -> None:
        super().__init__(problem, trials)
        self._speed, self._sides = speed, 2 if self.sim.robot.is_planar else 8
        self._first_push = np.full(self._sides, first_push)

    def objective(self, *judges: Callable[[Array, np.random.Generator], Penalties]) -> Objective:
        """The objective of these pushes, followed by each judge's penalties."""
        return lambda candidates, random: (
            self.impulse(candidates, random),
            {name: cost for judge in judges for name, cost in judge(candidates, random).items()},
        )

    def impulse(self, candidates: Array, random: np.random.Generator) -> Array:
        """The impulse that fells each candidate, in N s: a harmonic mean, so that no side is left weak."""
        self.start(candidates, np.array([self._speed, 0, 0]), random)
        side = np.arange(self.trials) % self._sides
        scatter = 0.0 if self.sim.robot.is_planar else random.uniform(-0.3, 0.3, self.trials)
        degrees = self.tile((side + scatter) * 360 / self._sides)
        first = self.tile(self._first_push[side] * _PUSH_GROWTH ** random.uniform(-0.5, 0.5, self.trials))
        for push in range(_NUM_PUSHES):
            delay = self.tile(1.8 + push * _PUSH_INTERVAL + random.uniform(-0.25, 0.25, self.trials))
            self.sim.push(first * _PUSH_GROWTH**push * self.unit_impulse, degrees, 0.1, delay)
        self.run(2.3 + _NUM_PUSHES * _PUSH_INTERVAL)

        # A fall takes most of a second. Counting time, not pushes, also ranks robots that cannot yet walk.
        pushes_survived = (self.sim.states["time"] - 2.8) / _PUSH_INTERVAL
        pushes_survived = np.where(pushes_survived < 0, 3 * pushes_survived, pushes_survived)
        log_threshold = np.log(first) + pushes_survived * np.log(_PUSH_GROWTH)
        median = np.exp(np.median(log_threshold.reshape(-1, self._sides), axis=0))
        self._first_push += 0.3 * (np.maximum(median / _PUSH_GROWTH**2, 0.2) - self._first_push)
        return self.unit_impulse / self.mean(np.exp(-log_threshold))
