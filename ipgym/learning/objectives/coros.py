"""What `coros` is tuned for: pushes, a natural gait at every speed and turn, slopes, and every style."""

import numpy as np

from ipgym.baselines.coros_style import STYLES
from ipgym.bodies.terrain import Course, Slope
from ipgym.core.records import Array
from ipgym.evaluation.tally import Gait, gait_between
from ipgym.learning.objectives.trials import Objective, PushTrials, Study, Trials
from ipgym.learning.objectives.walking import GaitTrials

_SETTLING, _JUDGED = 4.0, 3.0  # seconds


def objective(study: Study) -> Objective:
    pushes, gaits = PushTrials(study), GaitTrials(study, fastest=1.2)
    feats = [Brisk(study), Styled(study), Uneven(study.with_options(terrain=Course(10, 0.08, 0.05)))]
    feats += [Uneven(study.with_options(terrain=Slope(degrees))) for degrees in (11, -11)]
    if not gaits.world.robot.is_planar:
        feats += [Turning(study), Shoved(study)]

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        faults = gaits.faults(candidates, random)
        for feat in feats:
            name = type(feat).__name__.lower()
            faults[name] = faults.get(name, 0) + feat.fault(candidates, random)
        return pushes.impulse(candidates, random), faults

    return score


class Feat(Trials):
    """One hard command from rest, for which less is asked of the gait than in plain walking."""

    count, weight = 2, 0.15

    def __init__(self, study: Study) -> None:
        super().__init__(study, self.count)

    def commands(self, random: np.random.Generator) -> Array:
        return random.uniform((0.3, 0, 0), (1, 0, 0), (self.trials, 3))

    def fault(self, candidates: Array, random: np.random.Generator) -> Array:
        self.start(candidates, self.for_all(self.commands(random)), random)
        self.run(_SETTLING)
        settled = self.tally.totals.copy()
        self.run(_JUDGED)
        flaws = np.minimum(self.flaws(gait_between(settled, self.tally.totals)), 1.5)
        fall = 3 - self.world.states["time"] / (_SETTLING + _JUDGED)
        return self.weight * self.mean(np.where(self.world.terminated(), fall, flaws))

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
        self.policy.set_style(**{name: self.for_all(values) for name, values in style.items()})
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
        pushes = (kicks * self.world.robot.mass, side + random.uniform(-35, 35, self.trials), delays)
        impulse, degrees, delay = map(self.for_all, pushes)
        self.world.push(impulse, degrees, 0.1, delay)
        tilt = np.zeros(self.world.count)
        for _ in range(40):
            self.run(0.1)
            tilt = np.maximum(tilt, np.hypot(*self.world.states["trunk_angles"][:, :2].T))
        return self.weight * self.mean(np.where(self.world.terminated(), 1, np.minimum(tilt, 1)))
