"""The tuning objective of the planar `simbicon`.

The walk is tuned for push recovery, a natural gait, slopes and steps. Each other gait is tuned to look like
its name. All are penalised for their distance from the paper's Table 1.
"""

import numpy as np

from ipgym.bodies.terrain import Slope, Steps
from ipgym.core.records import Array
from ipgym.evaluation.gait_metrics import gait_means

from ...common.gait_trials import GaitTrials
from ...common.tuning import Objective, Penalties, PushTrials, Trials, TuningProblem
from .controller import PlanarSimbicon

_WALK_DISTANCE_WEIGHT, _STYLE_DISTANCE_WEIGHT = 0.1, 0.6
"""The penalty for a parameter that is a whole search range from the paper's value."""

_STYLE_WEIGHTS = {
    "speed": 2.0,
    "flight": 10.0,
    "tilt": 3.0,
    "stance_knee": 2.0,
    "swing_height": 10.0,
    "step_rate": 0.5,
    "scuff_rate": 0.2,
    "slip": 5.0,
    "split": 4.0,
}
"""The penalty for each unit by which a gait metric is outside its range."""

_ANY = {"scuff_rate": (0, 0), "slip": (0, 0.03)}
_WALK = _ANY | {"flight": (0, 0), "tilt": (0, 0.1), "stance_knee": (0, 0.45), "step_rate": (1.5, 3.0)}
_RUN = _ANY | {"flight": (0.3, 0.7), "slip": (0, 0.08)}
_HOP = _RUN | {"speed": (0.6, 2.5), "flight": (0.25, 0.6), "swing_height": (0.14, 0.5)}

STYLES: dict[str, dict[str, tuple[float, float]]] = {
    "in_place": _WALK | {"speed": (0, 0), "swing_height": (0.06, 0.15)},
    "fast_walk": _WALK | {"speed": (1.55, 2.2), "tilt": (0, 0.25)},
    "high_step": _WALK | {"speed": (0.5, 1.2), "swing_height": (0.2, 0.5)},
    "half_bent": _WALK | {"speed": (0.6, 1.6), "tilt": (0.35, 0.55)},
    "bent": _WALK | {"speed": (0.6, 1.6), "tilt": (0.8, 1.2)},
    "crouch": _WALK | {"speed": (0.5, 1.5), "tilt": (0, 0.5), "stance_knee": (1.15, 1.5)},
    "scissor_hop": _HOP | {"step_rate": (1.5, 3.0), "split": (1.2, 2.0), "tilt": (0, 0.6)},
    "backwards": _WALK | {"speed": (-1.2, -0.6), "tilt": (0, 0.45)},
    "fast_run": _RUN | {"speed": (3.6, 3.9), "tilt": (0, 0.5)},
    "run": _RUN | {"speed": (2.2, 3.0), "tilt": (0, 0.25)},
    "skip": _HOP | {"step_rate": (2.5, 4.5), "tilt": (0, 0.3)},
}
"""For each gait, the range of each gait metric. "split" is the widest angle between the thighs, in rad."""

_ENTRY_TIME, _SETTLING_TIME, _JUDGED_TIME, _EXIT_TIME = 1.5, 2.5, 2.0, 3.0  # s: the parts of a style trial
_RUN_UP_TIME = {"fast_run": 20.0, "run": 8.0}  # s more to settle, since these gather speed slowly
_ENTRY_GAITS = {"fast_run": "run"}  # The default is the walk, which cannot take over at such a speed.
_PUSHES = (0.2, 0.35, 0.5)  # m/s: impulse over mass
_PUSH_INTERVAL = 0.9  # s
_TERRAIN_TIME = 8.0  # s


def objective(problem: TuningProblem) -> Objective:
    """The objective of the gait that the problem names."""
    policy = problem.baseline()
    if not policy.follows_command:
        return StyleTrials(problem, policy.gait).score

    pushes, walks = PushTrials(problem, 6), GaitTrials(problem)
    terrains = {
        "steps": TerrainTrials(problem.with_options(terrain=Steps(-0.22, spacing=1.2)), 4),
        "uphill": TerrainTrials(problem.with_options(terrain=Slope(7)), 2),
        "downhill": TerrainTrials(problem.with_options(terrain=Slope(-7)), 1),
    }

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, Penalties]:
        penalties = walks.penalties(candidates, random)
        penalties |= {name: trials.penalty(candidates, random) for name, trials in terrains.items()}
        penalties["distance"] = _WALK_DISTANCE_WEIGHT * _distance_from_paper(policy, candidates)
        return pushes.impulse(candidates, random), penalties

    return score


def _distance_from_paper(policy: PlanarSimbicon, candidates: Array) -> Array:
    """Each candidate's L1 distance from the paper's table, with each parameter's search range as its unit."""
    distances = [
        np.abs(values - policy.published[name]) / (parameter.high - parameter.low)
        for (name, parameter), values in zip(policy.table.items(), candidates.T, strict=True)
        if name in policy.published
    ]
    return np.sum(distances, axis=0)


class TerrainTrials(Trials):
    """Each robot walks blind over the terrain, at a speed in the range that the task draws from."""

    def penalty(self, candidates: Array, random: np.random.Generator) -> Array:
        """Each candidate's penalty for falls, and for covering too little ground."""
        speeds = self.tile(0.3 + 0.7 * (np.arange(self.trials) + random.uniform()) / self.trials)
        self.start(candidates, speeds[:, None] * (1, 0, 0), random)
        self.run(_TERRAIN_TIME)
        progress = self.metrics.totals["travel"][:, 0] / (speeds * _TERRAIN_TIME)
        return self.mean(0.3 * self.sim.terminated() + np.clip(0.75 - progress, 0, 0.5))


class StyleTrials(Trials):
    """Half of the robots start in the gait and are pushed. The others switch from the walk to it and back."""

    def __init__(self, problem: TuningProblem, gait: str) -> None:
        super().__init__(problem, 4)
        self._gait = gait
        self._switches = self.tile(np.arange(self.trials) >= self.trials // 2)

    def score(self, candidates: Array, random: np.random.Generator) -> tuple[Array, Penalties]:
        """The push that each candidate's robots had reached when they fell, in N s, and its penalties."""
        self.start(candidates, self.tile(random.uniform(0.3, 1.0, (self.trials, 1))) * (1, 0, 0), random)
        judged_from = _ENTRY_TIME + _SETTLING_TIME + _RUN_UP_TIME.get(self._gait, 0.0)
        judged_until = judged_from + _JUDGED_TIME
        degrees = self.tile(180.0 * (np.arange(self.trials) % 2))
        for index, push in enumerate(_PUSHES):
            delay = judged_until + index * _PUSH_INTERVAL + random.uniform(0, 0.3)
            self.sim.push(push * self.sim.robot.mass * ~self._switches, degrees, 0.1, delay)

        entry_gait, entry_time = _ENTRY_GAITS.get(self._gait, "walk"), _ENTRY_TIME + random.uniform(-0.2, 0.2)
        self._switch_and_run(entry_gait, entry_time)
        self._switch_and_run(self._gait, judged_from - entry_time)
        style_penalties, was_up = self._style_penalties(), ~self.sim.terminated()
        self._switch_and_run(entry_gait, _EXIT_TIME)

        time = self.sim.states["time"]
        penalties = {name: self.mean(penalty * was_up) for name, penalty in style_penalties.items()}
        penalties["falls"] = self.mean(~was_up * (5 + 5 * (1 - time / judged_until)))
        penalties["leaving"] = self.mean(2.0 * (self._switches & was_up & self.sim.terminated()))
        penalties["distance"] = _STYLE_DISTANCE_WEIGHT * _distance_from_paper(self.policy, candidates)
        reached = np.interp(time, (judged_until, judged_until + _EXIT_TIME), (_PUSHES[0], _PUSHES[-1]))
        return self.sim.robot.mass * reached[~self._switches].reshape(self.population, -1).mean(1), penalties

    def _switch_and_run(self, gait: str, seconds: float) -> None:
        """Run on, with the robots that switch in `gait`, and the others in the gait that is tuned."""
        self.policy.set_gait(np.where(self._switches, gait, self._gait))
        self.run(seconds)

    def _style_penalties(self) -> Penalties:
        """Run on for the judged time, and penalise each env's gait metrics outside the style's ranges."""
        start = self.metrics.totals.copy()
        splits = [np.diff(self.sim.states["thigh_angles"])[:, 0] for _ in self.steps(_JUDGED_TIME)]
        gait = gait_means(start, self.metrics.totals)
        metrics = vars(gait) | {"speed": gait.velocity[:, 0], "split": np.ptp(splits, axis=0) / 2}
        return {
            name: _STYLE_WEIGHTS[name] * np.abs(metrics[name] - np.clip(metrics[name], *bounds))
            for name, bounds in STYLES[self._gait].items()
        }
