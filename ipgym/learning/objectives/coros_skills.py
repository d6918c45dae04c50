"""What `coros` is tuned for on stairs or at bars: getting past cleanly, with empty hands and with a crate."""

import dataclasses

import numpy as np

from ipgym.baselines.skills.parameters import TABLE
from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.learning.objectives.trials import Objective, Study, Trials

_OBSTACLES = {"IPHumanoidStairs-v0": "stair", "IPHumanoidObstacles-v0": "bar"}
_RUN_UP, _RUN_OUT = 1.7, 1.3  # metres before an obstacle and beyond it
_LONGEST_APPROACH, _SLOWEST = 30.0, 0.35  # seconds, and m/s


def untried(study: Study) -> tuple[str, ...]:
    return tuple(name for name in TABLE if not name.startswith(_obstacle(study)))


def _obstacle(study: Study) -> str:
    if study.env_id not in _OBSTACLES:
        raise InputError(f"the skills of coros are tuned on {' or '.join(_OBSTACLES)}, not {study.env_id}")
    return _OBSTACLES[study.env_id]


def objective(study: Study) -> Objective:
    laden = dataclasses.replace(study, env_id="IPHumanoidCourse-v0")
    crossings = {"": CrossingTrials(study, 5, _obstacle(study)), "laden ": CrossingTrials(laden, 2, _obstacle(study))}

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        faults = {
            prefix + name: cost * trials.trials / 7
            for prefix, trials in crossings.items()
            for name, cost in trials.faults(candidates, random).items()
        }
        return np.full(len(candidates), np.nan), faults

    return score


class CrossingTrials(Trials):
    """The walk up to the obstacle is the same for every candidate, so one of them does it for all."""

    def __init__(self, study: Study, trials: int, obstacle: str) -> None:
        super().__init__(study, trials)
        self._scout, self._obstacle = Trials(dataclasses.replace(study, population=1), trials), obstacle

    def faults(self, candidates: Array, random: np.random.Generator) -> dict[str, Array]:
        self.start(candidates, None, random)
        begin, end = map(self.for_all, self._approach(np.median(candidates, axis=0), random))
        states, counts = self.world.states, ~self.world.terminated()
        touches, farthest = np.zeros(self.world.count), begin.copy()
        for _ in range(round((end - begin).max() / _SLOWEST / self.world.period)):
            rows = ~self.world.terminated() & (farthest < end)
            if not rows.any():
                break
            _step(self, rows)
            self.tally.add(rows)
            touches += rows & states["touches_bar"]
            is_upright = states["trunk_position"][:, 2] - states["foot_position"][..., 2].min(axis=1) > 0.6
            farthest = np.maximum(farthest, states["foot_position"][..., 0].min(axis=1) * is_upright)
        gait = self.gait_since(np.zeros_like(self.tally.totals))
        costs = {
            "shortfall": np.clip((end - farthest) / (end - begin), 0, 1) + 0.3 * (farthest < end),
            "touches": 0.3 * (touches > 0) + 0.03 * np.minimum(touches, 10),
            "scuffs": np.minimum(0.05 * gait.scuff_rate, 0.1),
            "slip": np.clip(gait.slip - 0.02, 0, 0.1),
            "effort": np.minimum(2 * gait.effort, 0.2),
            "drift": 0.2 * np.minimum(np.abs(states["trunk_position"][:, 1]), 0.5),
        }
        return {name: self.mean(np.nan_to_num(cost) * counts) for name, cost in costs.items()}

    def _approach(self, values: Array, random: np.random.Generator) -> tuple[Array, Array]:
        """Bring every row to where its trial begins. Returns that x, and the x at which it ends."""
        scout = self._scout
        scout.start(values[None], None, random)
        states = scout.world.states
        begin, end = self._extent(states)
        for _ in range(round(_LONGEST_APPROACH / scout.world.period)):
            is_free = states["errands_done"] >= 2 * (states["crate_mass"] > 0)
            rows = ~scout.world.terminated() & ~(is_free & (states["trunk_position"][:, 0] > begin))
            if rows.any() or not states["steps"].all():
                _step(scout, rows | (states["steps"] == 0))
        saved = scout.world.snapshot()
        tiled = {name: self.for_all(getattr(saved, name)) for name in ("physics", "states", "pushes", "observations")}
        self.world.restore(dataclasses.replace(self.world.snapshot(), **tiled))
        self.policy._memory = self.for_all(scout.policy._memory)
        return begin, end

    def _extent(self, states: Array) -> tuple[Array, Array]:
        if self._obstacle == "stair":
            first, _, tread, count = states["stairs"].T
            return first - _RUN_UP, first + (count - 1) * tread + _RUN_OUT
        x, height = np.moveaxis(states["bars"], 2, 0)
        is_low = (height > 0) & (height < 1)
        place = np.take_along_axis(x, is_low.argmax(axis=1)[:, None], 1)[:, 0]
        return place - _RUN_UP, place + _RUN_OUT


def _step(trials: Trials, rows: Array) -> None:
    """The other rows wait, and so does what the policy remembers of them."""
    world, before = trials.world, trials.policy._memory.copy()
    actions = trials.policy.predict(world.observer.latest)[0]
    if len(before) == len(rows):
        trials.policy._memory[~rows] = before[~rows]
    world.step(actions, rows, actions.shape)
