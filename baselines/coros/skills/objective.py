"""What each gait of the skills is tuned for: a prompt delivery, or a clean way past stairs or a bar."""

import abc
import dataclasses
from typing import Any

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array

from ...common.tuning import Objective, Trials, TuningProblem
from .parameters import TABLE

_GAITS = {"IPHumanoidCarry-v0": "laden", "IPHumanoidStairs-v0": "stair", "IPHumanoidObstacles-v0": "bar"}
_RUN_UP, _RUN_OUT = 1.7, 1.3  # metres before an obstacle and beyond it
_LONGEST_APPROACH, _LONGEST_DELIVERY = 30.0, 21.0  # seconds
_SLOWEST = 0.35  # m/s


def fixed_parameters(problem: TuningProblem) -> tuple[str, ...]:
    return tuple(name for name in TABLE if not name.startswith(_gait(problem)) or name == "stair_onward")


def _gait(problem: TuningProblem) -> str:
    if problem.env_id not in _GAITS:
        raise InputError(f"the skills of coros are tuned on {', '.join(_GAITS)}, and not on {problem.env_id}")
    return _GAITS[problem.env_id]


def objective(problem: TuningProblem) -> Objective:
    gait, course = _gait(problem), dataclasses.replace(problem, env_id="IPHumanoidCourse-v0")
    parts: list[ScoutedTrials] = (
        [DeliveryTrials(problem, 4, gait)]
        if gait == "laden"
        else [CrossingTrials(problem, 4, gait), CrossingTrials(course, 2, gait)]
    )

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        costs = [part.faults(candidates, random) for part in parts]
        weights = [part.trials for part in parts]
        faults = {name: np.average([cost[name] for cost in costs], 0, weights) for name in costs[0]}
        return np.full(len(candidates), np.nan), faults

    return score


class ScoutedTrials(Trials, abc.ABC):
    """The way to where a trial begins is the same for every candidate, so one scout goes it for all."""

    def __init__(self, problem: TuningProblem, trials: int, gait: str) -> None:
        super().__init__(problem, trials)
        self._scout, self._gait = Trials(dataclasses.replace(problem, population=1), trials), gait

    @abc.abstractmethod
    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]: ...

    @abc.abstractmethod
    def _has_begun(self, states: Array) -> Array: ...

    def _begin(self, candidates: Array, random: np.random.Generator) -> None:
        scout = self._scout
        self.start(candidates, None, random)
        scout.start(np.median(candidates, axis=0)[None], None, random)
        self._harden(random)
        _step(scout, scout.sim.all_envs)
        for _ in range(round(_LONGEST_APPROACH / scout.sim.dt)):
            if (rows := ~scout.sim.terminated() & ~self._has_begun(scout.sim.states)).any():
                _step(scout, rows)
        saved, parts = scout.sim.snapshot(), ("physics", "states", "pushes", "observations")
        tiled: dict[str, Any] = {name: self.tile(getattr(saved, name)) for name in parts}
        self.sim.restore(dataclasses.replace(self.sim.snapshot(), **tiled))
        self.policy.memory = self.tile(scout.policy.memory)

    def _harden(self, random: np.random.Generator) -> None:
        """The first row keeps its scene, and each later one has the hardest of more and more."""
        envs, states = self._scout.envs, self._scout.sim.states
        seeds = random.integers(2**32, size=(self.trials, self.trials))
        challenges = [envs.reset(seed=row.tolist()) and states["challenge"].copy() for row in seeds]
        envs.reset(seed=np.choose(np.triu(challenges).argmax(axis=0), seeds).tolist())


class DeliveryTrials(ScoutedTrials):
    def _has_begun(self, states: Array) -> Array:
        return states["errands_done"] > 0

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        self._begin(candidates, random)
        states, start = self.sim.states, self.sim.states["time"].copy()
        for _ in range(round(_LONGEST_DELIVERY / self.sim.dt)):
            _step(self, ~self.sim.terminated() & ~states["is_success"])
        gait = self.gait_since(np.zeros_like(self.metrics.totals))
        costs = {
            "time": np.where(states["is_success"], (states["time"] - start) / _LONGEST_DELIVERY, 1.2),
            "falls": self.sim.terminated(),
            "sway": np.minimum(gait.heading_error + gait.tilt, 0.5),
            "slip": np.clip(gait.slip - 0.02, 0, 0.1),
        }
        return {name: self.mean(np.nan_to_num(cost)) for name, cost in costs.items()}


class CrossingTrials(ScoutedTrials):
    def _has_begun(self, states: Array) -> Array:
        is_free = states["errands_done"] >= 2 * (states["crate_mass"] > 0)
        return is_free & (states["trunk_position"][:, 0] > self._extent(states)[0])

    def _extent(self, states: Array) -> tuple[Array, Array]:
        """The x at which each trial begins, and that at which it ends."""
        if self._gait == "stair":
            first, _, tread, count = states["stairs"].T
            return first - _RUN_UP, first + (count - 1) * tread + _RUN_OUT
        x, height = np.moveaxis(states["bars"], 2, 0)
        highest = (height * (height < 1)).argmax(axis=1)
        place = x[np.arange(len(x)), highest]
        return place - _RUN_UP, place + _RUN_OUT

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        self._begin(candidates, random)
        states, (begin, end) = self.sim.states, self._extent(self.sim.states)
        touches, farthest, counts = np.zeros(self.sim.num_envs), begin.copy(), ~self.sim.terminated()
        for _ in range(round((end - begin).max() / _SLOWEST / self.sim.dt)):
            rows = ~self.sim.terminated() & (farthest < end)
            _step(self, rows)
            touches += rows & states["touches_bar"]
            is_upright = np.abs(states["trunk_angles"][:, :2]).max(axis=1) < 0.8
            farthest = np.maximum(farthest, np.where(is_upright, states["foot_position"][..., 0].min(1), 0))
        gait = self.gait_since(np.zeros_like(self.metrics.totals))
        costs = {
            "shortfall": np.clip((end - farthest) / (end - begin), 0, 1) + 0.5 * (farthest < end),
            "touches": 0.3 * (touches > 0) + 0.03 * np.minimum(touches, 15),
            "scuffs": np.minimum(0.05 * gait.scuff_rate, 0.1),
            "slip": np.clip(gait.slip - 0.02, 0, 0.1),
            "effort": np.minimum(2 * gait.effort, 0.2),
            "drift": 0.3 * np.minimum(np.abs(states["trunk_position"][:, 1]), 0.5),
        }
        return {name: self.mean(np.nan_to_num(cost) * counts) for name, cost in costs.items()}


def _step(trials: Trials, rows: Array) -> None:
    """The other rows wait, and so does what the policy remembers of them."""
    if not rows.any():
        return
    sim, policy = trials.sim, trials.policy
    waiting = policy.memory[~rows] if len(policy.memory) == len(rows) else 0
    actions = policy.predict(sim.observations)[0]
    policy.memory[~rows] = waiting
    sim.step(actions, rows, actions.shape)
    trials.metrics.add(rows)
