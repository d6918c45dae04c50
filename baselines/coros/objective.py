"""What `coros` is tuned for: pushes, a natural gait at every speed and turn, slopes, and every style.

A user's robot may not be built for all that, and is slow to simulate: it only has to walk, and take pushes.
"""

import numpy as np

from ipgym.bodies.terrain import Course, Slope
from ipgym.core.records import Array
from ipgym.evaluation.gait_metrics import GaitMeans

from ..common.gait_trials import GaitTrials
from ..common.tuning import Objective, Penalties, PushTrials, Trials, TuningProblem, excess_penalty
from .motion_generator import STYLES
from .parameters import UNUSED_IN_PLAIN_WALK

_SETTLING_TIME, _JUDGED_TIME = 4.0, 3.0  # s


def fixed_parameters(problem: TuningProblem) -> tuple[str, ...]:
    """On a user's robot, those that its trials do not exercise."""
    return UNUSED_IN_PLAIN_WALK if problem.baseline().robot.description else ()


def objective(problem: TuningProblem) -> Objective:
    """Push recovery, with penalties for the gait and, on a built-in robot, for each stress test."""
    robot, stress_tests = problem.baseline().robot, list[StressTrials]()
    if robot.description:  # It was imported from a user's file.
        pushes, gaits = PushTrials(problem, trials=8), GaitTrials(problem, fastest=1.0)
    else:
        pushes, gaits = PushTrials(problem), GaitTrials(problem, fastest=1.2)
        terrains = [Course(10, 0.08, 0.05), Slope(11), Slope(-11)]
        stress_tests += [FastWalkTrials(problem), StyleTrials(problem)]
        stress_tests += [TerrainTrials(problem.with_options(terrain=terrain)) for terrain in terrains]
        stress_tests += [] if robot.is_planar else [TurnTrials(problem), ModeratePushTrials(problem)]

    def score(candidates: Array, random: np.random.Generator) -> tuple[Array, Penalties]:
        penalties = gaits.penalties(candidates, random)
        for test in stress_tests:
            penalties[test.label] = penalties.get(test.label, 0) + test.penalty(candidates, random)
        return pushes.impulse(candidates, random), penalties

    return score


class StressTrials(Trials):
    """One hard command from rest, under which less is asked of the gait than in plain walking."""

    label: str
    """The name under which `ipgym tune` prints its penalty."""
    count: int
    """The trials for each candidate."""
    weight: float

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem, self.count)

    def draw_commands(self, random: np.random.Generator) -> Array:
        """A command for each trial."""
        return random.uniform((0.3, 0, 0), (1, 0, 0), (self.trials, 3))

    def penalty(self, candidates: Array, random: np.random.Generator) -> Array:
        """Each candidate's weighted penalty: for its gait, or a larger one for a fall."""
        self.start(candidates, self.tile(self.draw_commands(random)), random)
        self.run(_SETTLING_TIME)
        gait_penalty = np.minimum(self.gait_penalty(self.measure_gait(_JUDGED_TIME)), 1.5)
        fall_penalty = 3 - self.sim.states["time"] / (_SETTLING_TIME + _JUDGED_TIME)
        return self.weight * self.mean(np.where(self.sim.terminated(), fall_penalty, gait_penalty))

    def gait_penalty(self, gait: GaitMeans) -> Array:
        """Each env's penalty for its gait."""
        cost = excess_penalty(gait.speed_error, 0.02, 6) + excess_penalty(gait.slip, 0.015, 5)
        return cost + 2 * gait.flight + 0.05 * gait.scuff_rate + excess_penalty(gait.heading_error, 0.1, 0.5)


class TerrainTrials(StressTrials):
    """A blind walk over the problem's terrain."""

    label, count, weight = "uneven", 2, 0.1


class FastWalkTrials(StressTrials):
    """A walk at and near the top speed, which must not become a crouch or a scurry."""

    label, count, weight = "brisk", 2, 0.4

    def draw_commands(self, random: np.random.Generator) -> Array:
        fastest = self.policy.speed_range[1]
        return np.array([(fastest, 0, 0), (fastest - random.uniform(0, 0.4), 0, 0)])

    def gait_penalty(self, gait: GaitMeans) -> Array:
        posture = excess_penalty(gait.tilt, 0.1, 3) + excess_penalty(gait.stance_knee, 0.4, 3)
        return super().gait_penalty(gait) + posture + excess_penalty(gait.step_rate, 2.75, 1.5)


class TurnTrials(StressTrials):
    """Turns at 2 rad/s, from a backward walk to a forward one."""

    label, count, weight = "turning", 4, 0.25

    def draw_commands(self, random: np.random.Generator) -> Array:
        speeds = random.uniform((-0.3, 0, 0.3, 0.5), (0, 0.1, 0.5, 0.7))
        return np.column_stack([speeds, np.zeros(4), random.choice([-2.0, 2.0], 4)])


class StyleTrials(StressTrials):
    """Each trial has a random style of its own."""

    label, count, weight = "styled", 6, 0.3

    def draw_commands(self, random: np.random.Generator) -> Array:
        style = {name: random.uniform(low, high, self.trials) for name, (low, high, *_) in STYLES.items()}
        self.policy.set_style(**{name: self.tile(values) for name, values in style.items()})
        return super().draw_commands(random)


class ModeratePushTrials(StressTrials):
    """Pushes that it should always survive, most of them sideways, where the legs are in each other's way.

    Falls are too rare to steer the search, so the trunk's greatest tilt counts as well.
    """

    label, count, weight = "shoved", 28, 1.5

    def penalty(self, candidates: Array, random: np.random.Generator) -> Array:
        self.start(candidates, np.array([0.6, 0, 0]), random)
        side = np.resize([90, 270, 90, 270, 90, 270, 0, 90, 270, 90, 270, 90, 270, 180], self.trials)
        impulse = random.uniform(0.85, 1.25, self.trials) * np.where(side % 180, 1, 1.5) * self.unit_impulse
        delay = 1.3 + 0.9 * (random.permutation(self.trials) + random.random()) / self.trials
        degrees = side + random.uniform(-35, 35, self.trials)
        self.sim.push(self.tile(impulse), self.tile(degrees), 0.1, self.tile(delay))
        tilt = np.zeros(self.sim.num_envs)
        for _ in range(40):
            self.run(0.1)
            tilt = np.maximum(tilt, np.hypot(*self.sim.states["trunk_angles"][:, :2].T))
        return self.weight * self.mean(np.where(self.sim.terminated(), 1, np.minimum(tilt, 1)))
