"""What `coros` is tuned for: pushes, a natural gait at every speed and turn, slopes, and every style.

A user's robot may not be built for such feats, and is slow to simulate: it only has to walk, and take pushes.
"""

import numpy as np

from ipgym.bodies.terrain import Course, Slope
from ipgym.core.records import Array
from ipgym.evaluation.gait_metrics import Gait

from ..common.tuning import Objective, PushTrials, Trials, TuningProblem
from ..common.walk_objective import GaitTrials
from .parameters import FOR_FEATS
from .style import STYLES

_SETTLING, _JUDGED = 4.0, 3.0  # seconds


def fixed_parameters(problem: TuningProblem) -> tuple[str, ...]:
    return tuple(FOR_FEATS) if problem.baseline().robot.description else ()


def objective(problem: TuningProblem) -> Objective:
    robot = problem.baseline().robot
    if robot.description:
        pushes, gaits, feats = PushTrials(problem, trials=8), GaitTrials(problem, fastest=1.0), []
    else:
        pushes, gaits, feats = (
            PushTrials(problem),
            GaitTrials(problem, fastest=1.2),
            _feats(problem, robot.is_planar),
        )

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        faults = gaits.faults(candidates, random)
        for feat in feats:
            name = type(feat).__name__.lower()
            faults[name] = faults.get(name, 0) + feat.fault(candidates, random)
        return pushes.impulse(candidates, random), faults

    return score


def _feats(problem: TuningProblem, is_planar: bool) -> list["Feat"]:
    grounds = [Course(10, 0.08, 0.05), Slope(11), Slope(-11)]
    feats = [
        Brisk(problem),
        Styled(problem),
        *(Uneven(problem.with_options(terrain=ground)) for ground in grounds),
    ]
    return feats if is_planar else [*feats, Turning(problem), Shoved(problem)]


class Feat(Trials):
    """One hard command from rest, for which less is asked of the gait than in plain walking."""

    count, weight = 2, 0.15

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, self.count)

    def commands(self, random: np.random.Generator) -> Array:
        return random.uniform((0.3, 0, 0), (1, 0, 0), (self.trials, 3))

    def fault(self, candidates: Array, random: np.random.Generator) -> Array:
        self.start(candidates, self.tile(self.commands(random)), random)
        self.run(_SETTLING)
        settled = self.metrics.totals.copy()
        self.run(_JUDGED)
        flaws = np.minimum(self.flaws(self.gait_since(settled)), 1.5)
        fall = 3 - self.sim.states["time"] / (_SETTLING + _JUDGED)
        return self.weight * self.mean(np.where(self.sim.terminated(), fall, flaws))

    def flaws(self, gait: Gait) -> Array:
        return (
            6 * np.maximum(gait.speed_error - 0.02, 0)
            + 5 * np.maximum(gait.slip - 0.015, 0)
            + 2 * gait.flight
            + 0.05 * gait.scuff_rate
            + 0.5 * np.maximum(gait.heading_error - 0.1, 0)
        )


class Uneven(Feat):
    weight = 0.1


class Brisk(Feat):
    weight = 0.4

    def commands(self, random: np.random.Generator) -> Array:
        fastest = self.policy.speed_range[1]
        return np.array([(fastest, 0, 0), (fastest - random.uniform(0, 0.4), 0, 0)])

    def flaws(self, gait: Gait) -> Array:
        posture = 3 * np.maximum(gait.tilt - 0.1, 0) + 3 * np.maximum(gait.stance_knee - 0.4, 0)
        return super().flaws(gait) + posture + 1.5 * np.maximum(gait.step_rate - 2.75, 0)


class Turning(Feat):
    count, weight = 4, 0.25

    def commands(self, random: np.random.Generator) -> Array:
        speeds = random.uniform((-0.3, 0, 0.3, 0.5), (0, 0.1, 0.5, 0.7))
        return np.column_stack([speeds, np.zeros(4), random.choice([-2.0, 2.0], 4)])


class Styled(Feat):
    """Each trial has a style of its own."""

    count, weight = 6, 0.3

    def commands(self, random: np.random.Generator) -> Array:
        style = {name: random.uniform(low, high, self.trials) for name, (low, high, *_) in STYLES.items()}
        self.policy.set_style(**{name: self.tile(values) for name, values in style.items()})
        return super().commands(random)


class Shoved(Feat):
    """Pushes that it should always survive, most of them sideways, where the legs are in each other's way.

    Falls are too rare to steer by, so the trunk's greatest tilt counts as well.
    """

    count, weight = 28, 1.5

    def fault(self, candidates: Array, random: np.random.Generator) -> Array:
        self.start(candidates, np.array([0.6, 0, 0]), random)
        side = np.resize([90, 270, 90, 270, 90, 270, 0, 90, 270, 90, 270, 90, 270, 180], self.trials)
        kicks = random.uniform(0.85, 1.25, self.trials) * np.where(side % 180, 1, 1.5)
        delays = 1.3 + 0.9 * (random.permutation(self.trials) + random.random()) / self.trials
        pushes = (kicks * self.unit_impulse, side + random.uniform(-35, 35, self.trials), delays)
        impulse, degrees, delay = map(self.tile, pushes)
        self.sim.push(impulse, degrees, 0.1, delay)
        tilt = np.zeros(self.sim.num_envs)
        for _ in range(40):
            self.run(0.1)
            tilt = np.maximum(tilt, np.hypot(*self.sim.states["trunk_angles"][:, :2].T))
        return self.weight * self.mean(np.where(self.sim.terminated(), 1, np.minimum(tilt, 1)))
