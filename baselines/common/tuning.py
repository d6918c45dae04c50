"""The trials on which `ipgym tune` scores a whole population of parameter sets at once.

Every candidate meets the same seeds, commands and pushes. Commands, kicks and gaits are given as for the
stock body, and converted to and from the size of the one that is tuned.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ipgym.bodies.builtin import size_ratios
from ipgym.core.records import Array
from ipgym.envs.registration import make_batch
from ipgym.evaluation.protocols.gait_metrics import Gait, GaitMetrics, gait_between
from ipgym.policies.interface import robot_simulation_of
from ipgym.policies.registry import load_baseline

_PUSHES = 6
_PUSH_GROWTH = 1.13
_PUSH_GAP = 2.0  # seconds

Objective = Callable[[Array, np.random.Generator], tuple[Array, dict[str, Array]]]
"""For rows of candidates: the impulse that fells each, in N s, and its faults by name.

The search maximises the logarithm of the impulse less the faults, so a fault of 0.1 costs a tenth of it.
"""


def excess_penalty(values: Array, limit: Any, weight: Any) -> Array:
    """A fault that grows by `weight` for each unit beyond the limit."""
    return weight * np.maximum(values - limit, 0)


@dataclasses.dataclass(frozen=True)
class TuningProblem:
    """What is being tuned. `source` is "NAME" or "NAME:GAIT"."""

    source: str
    env_id: str
    population: int
    options: dict[str, Any]

    def baseline(self, parameters: Mapping[str, float] | None = None) -> Any:
        return load_baseline(self.source, make_batch(self.env_id, 1, **self.options), parameters)

    def with_options(self, **options: Any) -> "TuningProblem":
        return dataclasses.replace(self, options=self.options | options)


class Trials:
    """A batch with this many trials for each candidate."""

    def __init__(self, problem: TuningProblem, trials: int) -> None:
        self.population, self.trials = problem.population, trials
        fixed = {"autoreset_mode": "Disabled", "max_episode_steps": -1, "pushes": None}
        self.envs = make_batch(problem.env_id, problem.population * trials, **problem.options | fixed)
        self.sim = robot_simulation_of(self.envs)
        self.policy = load_baseline(problem.source, self.envs)
        self._length, self._time = size_ratios(self.sim.robot)
        self.kick = self.sim.robot.mass * self._length / self._time
        """The impulse that is to this body what 1 m/s is to the stock one."""

    def start(self, candidates: Array, command: Array | None, random: np.random.Generator) -> None:
        """A `command` of None leaves the task its own."""
        self.policy.use(np.repeat(candidates, self.trials, axis=0))
        if command is not None:
            self.command(command)
        self.observations, _ = self.envs.reset(
            seed=self.for_all(random.integers(2**32, size=self.trials)).tolist()
        )
        self.metrics = GaitMetrics(self.sim)

    def command(self, command: Array) -> None:
        self.envs.set_command(command * (self._length, self._length, 1) / self._time)

    def gait_since(self, start: Array) -> Gait:
        """`start` is an earlier copy of the tally's totals."""
        gait, speed = gait_between(start, self.metrics.totals), self._length / self._time
        units = dict.fromkeys(["velocity", "speed_error", "slip"], speed)
        units |= dict.fromkeys(["step_rate", "scuff_rate"], 1 / self._time)
        units |= dict.fromkeys(["swing_height", "width"], self._length)
        return dataclasses.replace(gait, **{name: getattr(gait, name) / unit for name, unit in units.items()})

    def run(self, seconds: float) -> None:
        for _ in range(round(seconds / self.sim.dt)):
            standing = ~self.sim.terminated()
            if not standing.any():
                return
            self.observations, *_ = self.envs.step(self.policy.predict(self.observations)[0])
            self.metrics.add(standing)

    def for_all(self, per_trial: Array) -> Array:
        return np.concatenate([per_trial] * self.population)

    def mean(self, per_row: Array) -> Array:
        return per_row.reshape(self.population, self.trials).mean(axis=1)


class PushTrials(Trials):
    """Each body is pushed again and again from one side, harder each time, until it falls."""

    def __init__(
        self, problem: TuningProblem, trials: int = 16, speed: float = 0.6, kick: float = 0.6
    ) -> None:
        """`kick` is the first push over the mass, in m/s, until the results suggest a better one."""
        super().__init__(problem, trials)
        self._speed, self._sides = speed, 2 if self.sim.robot.is_planar else 8
        self._first_kick = np.full(self._sides, kick)

    def impulse(self, candidates: Array, random: np.random.Generator) -> Array:
        """The impulse that fells each candidate, in N s: a harmonic mean, so that no side is left weak."""
        self.start(candidates, np.array([self._speed, 0, 0]), random)
        side = np.arange(self.trials) % self._sides
        scatter = 0.0 if self.sim.robot.is_planar else random.uniform(-0.3, 0.3, self.trials)
        degrees = self.for_all((side + scatter) * 360 / self._sides)
        first = self.for_all(self._first_kick[side] * _PUSH_GROWTH ** random.uniform(-0.5, 0.5, self.trials))
        for push in range(_PUSHES):
            delay = self.for_all(1.8 + push * _PUSH_GAP + random.uniform(-0.25, 0.25, self.trials))
            self.sim.push(first * _PUSH_GROWTH**push * self.kick, degrees, 0.1, delay)
        self.run(2.3 + _PUSHES * _PUSH_GAP)

        # A fall takes most of a second. Counting time, not pushes, also ranks bodies that cannot yet walk.
        survived = (self.sim.states["time"] - 2.8) / _PUSH_GAP
        survived = np.where(survived < 0, 3 * survived, survived)
        felling = np.log(first) + survived * np.log(_PUSH_GROWTH)
        usual = np.exp(np.median(felling.reshape(-1, self._sides), axis=0))
        self._first_kick += 0.3 * (np.maximum(usual / _PUSH_GROWTH**2, 0.2) - self._first_kick)
        return self.kick / self.mean(np.exp(-felling))
