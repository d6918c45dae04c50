"""What makes each planar gait of `simbicon` the gait that it is named for."""

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.protocols.gait_metrics import gait_between

from ...common.tuning import Trials, TuningProblem

Range = tuple[float, float]

_WEIGHTS = {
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
"""The fault for each unit by which a figure of the gait is out of its range."""

_ANY = {"scuff_rate": (0, 0), "slip": (0, 0.03)}
_WALK = _ANY | {"flight": (0, 0), "tilt": (0, 0.1), "stance_knee": (0, 0.45), "step_rate": (1.5, 3.0)}
_RUN = _ANY | {"flight": (0.3, 0.7), "slip": (0, 0.08)}
_HOP = _RUN | {"speed": (0.6, 2.5), "flight": (0.25, 0.6), "swing_height": (0.14, 0.5)}

STYLES: dict[str, dict[str, Range]] = {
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

_WALKING, _SETTLING, _JUDGING, _ENDING = 1.5, 2.5, 2.0, 3.0  # seconds
_RUN_UP = {"fast_run": 20.0, "run": 8.0}  # more seconds to settle, since these gather speed slowly
_NEIGHBOURS = {"fast_run": "run"}  # The walk cannot take over at such a speed.
_KICKS = (0.2, 0.35, 0.5)  # m/s
_KICK_GAP = 0.9  # seconds


class StyleTrials(Trials):
    """Half of the bodies start in the gait, and are pushed. The others come from the walk, and go back."""

    def __init__(self, problem: TuningProblem, gait: str) -> None:
        super().__init__(problem, 4)
        self._gait = gait
        self._judged = _WALKING + _SETTLING + _RUN_UP.get(gait, 0.0)
        self._is_visitor = self.for_all(np.arange(self.trials) >= self.trials // 2)

    def score(self, candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        """The impulse that the pushed bodies had taken when they fell, in N s, and the faults."""
        self.start(candidates, self.for_all(random.uniform(0.3, 1.0, (self.trials, 1))) * (1, 0, 0), random)
        left = self._judged + _JUDGING
        degrees = self.for_all(180.0 * (np.arange(self.trials) % 2))
        for index, kick in enumerate(_KICKS):
            impulse = kick * self.sim.robot.mass * ~self._is_visitor
            self.sim.push(impulse, degrees, 0.1, left + index * _KICK_GAP + random.uniform(0, 0.3))

        neighbour, entry = _NEIGHBOURS.get(self._gait, "walk"), _WALKING + random.uniform(-0.2, 0.2)
        self._run_with_visitors_in(neighbour, entry)
        self._run_with_visitors_in(self._gait, self._judged - entry)
        styles, was_up = self._style_faults(), ~self.sim.terminated()
        self._run_with_visitors_in(neighbour, _ENDING)

        time = self.sim.states["time"]
        faults = {name: self.mean(fault * was_up) for name, fault in styles.items()}
        faults["falls"] = self.mean(~was_up * (5 + 5 * (1 - time / left)))
        faults["leaving"] = self.mean(2.0 * (self._is_visitor & was_up & self.sim.terminated()))
        kick = np.interp(time, (left, left + _ENDING), (_KICKS[0], _KICKS[-1]))[~self._is_visitor]
        return self.sim.robot.mass * kick.reshape(self.population, -1).mean(axis=1), faults

    def _run_with_visitors_in(self, gait: str, seconds: float) -> None:
        self.policy.set_gait(np.where(self._is_visitor, gait, self._gait))
        self.run(seconds)

    def _style_faults(self) -> dict[str, Array]:
        """Watch the gait for a while. Its split is the widest angle between the thighs."""
        start, splits = self.metrics.totals.copy(), []
        for _ in range(round(_JUDGING / self.sim.dt)):
            self.run(self.sim.dt)
            splits.append(np.diff(self.sim.states["thigh_angles"])[:, 0])
        gait = gait_between(start, self.metrics.totals)
        figures = vars(gait) | {"speed": gait.velocity[:, 0], "split": np.ptp(splits, axis=0) / 2}
        return {
            name: _WEIGHTS[name] * np.abs(figures[name] - np.clip(figures[name], *bounds))
            for name, bounds in STYLES[self._gait].items()
        }
