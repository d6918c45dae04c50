"""What each gait of the skills is tuned for: a prompt delivery, or a clean way past stairs or a bar."""

import abc
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.evaluation.running.rollout import rollout

from ...common.tuning import Objective, Penalties, Trials, TuningProblem
from .parameters import PARAMETERS

_GAITS = {"IPHumanoidCarry-v0": "laden", "IPHumanoidStairs-v0": "stair", "IPHumanoidObstacles-v0": "bar"}
_RUN_UP, _RUN_OUT = 1.7, 1.3  # m before an obstacle and beyond it
_MAX_APPROACH_TIME, _MAX_DELIVERY_TIME = 30.0, 21.0  # s
_MIN_SPEED = 0.35  # m/s


def fixed_parameters(problem: TuningProblem) -> tuple[str, ...]:
    """All but those of the gait that this env exercises."""
    return tuple(name for name in PARAMETERS if not name.startswith(_gait(problem)) or name == "stair_onward")


def _gait(problem: TuningProblem) -> str:
    """The gait that is tuned in this env."""
    if problem.env_id not in _GAITS:
        raise InputError(f"the skills of coros are tuned on {', '.join(_GAITS)}, and not on {problem.env_id}")
    return _GAITS[problem.env_id]


def objective(problem: TuningProblem) -> Objective:
    """Penalties alone, with no pushes. Stairs and bars are also tried in the course, with a crate."""
    gait, course = _gait(problem), dataclasses.replace(problem, env_id="IPHumanoidCourse-v0")
    if gait == "laden":
        parts: list[SkillTrials] = [DeliveryTrials(problem, 4, gait)]
    else:
        parts = [CrossingTrials(problem, 4, gait), CrossingTrials(course, 2, gait)]

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, Penalties]:
        costs = [part.penalties(candidates, random) for part in parts]
        weights = [part.trials for part in parts]
        penalties = {name: np.average([cost[name] for cost in costs], 0, weights) for name in costs[0]}
        return np.full(len(candidates), np.nan), penalties

    return score


class PausingTrials(Trials):
    """Trials in which an env that has reached its end is paused, while the others run on."""

    def steps_while(self, seconds: float, is_active: Callable[[], Array]) -> Iterator[Array]:
        """Step the envs that are active and have not fallen, for at most this long. Yield their mask.

        The other envs are paused, and so is the policy's memory of them.
        """
        sim, policy = self.sim, self.policy
        steps = rollout(self, policy, sim.observations, sim.num_envs)
        for _ in range(round(seconds / sim.dt)):
            self._env_mask = env_mask = ~sim.terminated() & is_active()
            if not env_mask.any():
                return
            paused = policy.memory[~env_mask] if len(policy.memory) == len(env_mask) else 0
            next(steps)
            policy.memory[~env_mask] = paused
            self.metrics.add(env_mask)
            yield env_mask

    def step(self, actions: Array) -> tuple[Array, None, bool, bool, dict[str, Any]]:
        """What `rollout` calls in the place of an env's `step`: only the active envs advance."""
        self.sim.step(actions, self._env_mask, actions.shape)
        return self.sim.observations, None, False, False, {}


class SkillTrials(PausingTrials, abc.ABC):
    """Trials that start in mid-episode. The approach is simulated once, for the median candidate."""

    def __init__(self, problem: TuningProblem, trials: int, gait: str) -> None:
        super().__init__(problem, trials)
        self._approach, self._gait = PausingTrials(dataclasses.replace(problem, population=1), trials), gait

    @abc.abstractmethod
    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        """Each candidate's penalties, from the trial's start on."""

    @abc.abstractmethod
    def _has_begun(self, states: Array) -> Array:
        """Which envs have reached the point at which the trial starts."""

    def _start_after_approach(self, candidates: Array, random: np.random.Generator) -> None:
        """Simulate the approach, and copy its last state and the controller's memory to every candidate."""
        approach = self._approach
        self.start(candidates, None, random)
        approach.start(np.median(candidates, axis=0)[None], None, random)
        self._choose_hard_scenes(random)
        list(approach.steps_while(approach.sim.dt, lambda: approach.sim.all_envs))
        list(approach.steps_while(_MAX_APPROACH_TIME, lambda: ~self._has_begun(approach.sim.states)))
        saved, parts = approach.sim.snapshot(), ("physics", "states", "pushes", "observations")
        tiled: dict[str, Any] = {name: self.tile(getattr(saved, name)) for name in parts}
        self.sim.restore(dataclasses.replace(self.sim.snapshot(), **tiled))
        self.policy.memory = self.tile(approach.policy.memory)

    def _choose_hard_scenes(self, random: np.random.Generator) -> None:
        """Give the approach's trial k the hardest of k + 1 random scenes."""
        envs, states = self._approach.envs, self._approach.sim.states
        seeds = random.integers(2**32, size=(self.trials, self.trials))
        challenges = [envs.reset(seed=draw.tolist()) and states["challenge"].copy() for draw in seeds]
        envs.reset(seed=np.choose(np.triu(challenges).argmax(axis=0), seeds).tolist())


class DeliveryTrials(SkillTrials):
    """From the grip on a crate until it is delivered."""

    def _has_begun(self, states: Array) -> Array:
        return states["errands_done"] > 0

    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        self._start_after_approach(candidates, random)
        states, start = self.sim.states, self.sim.states["time"].copy()
        list(self.steps_while(_MAX_DELIVERY_TIME, lambda: ~states["is_success"]))
        gait = self.gait_since(np.zeros_like(self.metrics.totals))
        costs = {
            "time": np.where(states["is_success"], (states["time"] - start) / _MAX_DELIVERY_TIME, 1.2),
            "falls": self.sim.terminated(),
            "sway": np.minimum(gait.heading_error + gait.tilt, 0.5),
            "slip": np.clip(gait.slip - 0.02, 0, 0.1),
        }
        return {name: self.mean(np.nan_to_num(cost)) for name, cost in costs.items()}


class CrossingTrials(SkillTrials):
    """From shortly before the stairs, or the highest bar to step over, until shortly after."""

    def _has_begun(self, states: Array) -> Array:
        has_lifted_any_crate = states["errands_done"] >= 2 * (states["crate_mass"] > 0)
        return has_lifted_any_crate & (states["trunk_position"][:, 0] > self._extent(states)[0])

    def _extent(self, states: Array) -> tuple[Array, Array]:
        """The x at which each trial begins, and that at which it ends."""
        if self._gait == "stair":
            first, _, tread, count = states["stairs"].T
            return first - _RUN_UP, first + (count - 1) * tread + _RUN_OUT
        x, height = np.moveaxis(states["bars"], 2, 0)
        highest = (height * (height < 1)).argmax(axis=1)
        place = x[np.arange(len(x)), highest]
        return place - _RUN_UP, place + _RUN_OUT

    def penalties(self, candidates: Array, random: np.random.Generator) -> Penalties:
        self._start_after_approach(candidates, random)
        states, (begin, end) = self.sim.states, self._extent(self.sim.states)
        touches, farthest, is_valid = np.zeros(self.sim.num_envs), begin.copy(), ~self.sim.terminated()
        for env_mask in self.steps_while((end - begin).max() / _MIN_SPEED, lambda: farthest < end):
            touches += env_mask & states["touches_bar"]
            is_upright = np.abs(states["trunk_angles"][:, :2]).max(axis=1) < 0.8
            rear_foot = states["foot_position"][..., 0].min(1)
            farthest[:] = np.maximum(farthest, np.where(is_upright, rear_foot, 0))
        gait = self.gait_since(np.zeros_like(self.metrics.totals))
        costs = {
            "shortfall": np.clip((end - farthest) / (end - begin), 0, 1) + 0.5 * (farthest < end),
            "touches": 0.3 * (touches > 0) + 0.03 * np.minimum(touches, 15),
            "scuffs": np.minimum(0.05 * gait.scuff_rate, 0.1),
            "slip": np.clip(gait.slip - 0.02, 0, 0.1),
            "effort": np.minimum(2 * gait.effort, 0.2),
            "drift": 0.3 * np.minimum(np.abs(states["trunk_position"][:, 1]), 0.5),
        }
        return {name: self.mean(np.nan_to_num(cost) * is_valid) for name, cost in costs.items()}
