"""What `simbicon:track` is tuned for: to stay up, and near to each of many variations of its stride.

So the gains suit other clips than the one in the file.
"""

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.protocols.gait_metrics import gait_between
from ipgym.gait.cycle import KNOTS, flat_footed_step

from ...common.tuning import Objective, Trials, TuningProblem
from .parameters import CYCLE

_SETTLING, _WATCHED, _PUSHED = 3.5, 2.0, 2.0  # seconds
_WEIGHTS = np.array([1.0, 1.0, 0.7])  # on the errors of the thigh, the knee and the ankle
_KICK = 0.4  # m/s
_TURN = 0.5  # rad/s
_SLOW = 0.6  # m/s: the push protocol's command
_SIDEWAYS = (
    *("width", "lateral_cd", "lateral_cv", "inward"),
    *("lateral_ankle_cv", "side_lean", "turn_stiffness", "banking"),
)


def untried(problem: TuningProblem) -> tuple[str, ...]:
    return _SIDEWAYS if problem.baseline().robot.is_planar else ()


def objective(problem: TuningProblem) -> Objective:
    return TrackingTrials(problem, 8).score


class TrackingTrials(Trials):
    """Each body gets up to its clip's speed, is watched, and is pushed. Two go slowly, and one turns."""

    def score(self, candidates: Array, random: np.random.Generator) -> tuple[Array, dict[str, Array]]:
        strides = np.array([_vary(candidates[0, -len(CYCLE) :], random) for _ in range(self.trials)])
        is_slow = np.arange(self.trials) < 2
        speeds = np.where(is_slow, np.minimum(strides[:, 1], _SLOW), strides[:, 1])
        commands = np.outer(speeds, (1, 0, 0))
        commands[0, 2] = 0 if self.sim.robot.is_planar else _TURN
        self.start(candidates, self.for_all(commands), random)
        rows = np.repeat(candidates, self.trials, axis=0)
        rows[:, -len(CYCLE) :] = self.for_all(strides)
        self.policy.use(rows)

        self.run(_SETTLING)
        start = self.metrics.totals.copy()
        error, step_time = self._watch(self.for_all(strides[:, 2:]))
        gait = gait_between(start, self.metrics.totals)
        is_up, is_clip = ~self.sim.terminated(), self.for_all(~is_slow)
        faults = {
            "tracking": 7 * error * is_clip,
            "step time": 4 * np.abs(step_time / self.for_all(strides[:, 0]) - 1) * is_clip,
            "speed": 2 * gait.speed_error,
            "tilt": 2 * np.maximum(gait.tilt - 0.07, 0),
            "heading": 0.5 * gait.heading_error,
            "scuffs": 0.03 * gait.scuff_rate,
            "slip": 2 * gait.slip,
            "flight": 2 * gait.flight,
        }
        faults = {
            name: self.mean(np.where(is_up, np.minimum(fault, 1.5), 0.5)) for name, fault in faults.items()
        }

        robot = self.sim.robot
        degrees = 180 * random.integers(2, size=self.trials) if robot.is_planar else random.uniform(0, 360, 8)
        self.sim.push(_KICK * robot.mass, self.for_all(degrees), 0.1)
        self.run(_PUSHED)
        lost = 1 - self.sim.states["time"] / (_SETTLING + _WATCHED + _PUSHED)
        faults["falls"] = self.mean(2 * self.sim.terminated() + 4 * lost)
        return np.full(self.population, _KICK * robot.mass), faults

    def _watch(self, curves: Array) -> tuple[Array, Array]:
        """Run for the watched time. Returns the RMS error from the curves, and the mean time of a step."""
        robot, states, dt = self.sim.robot, self.sim.states, self.sim.dt
        below = [[robot.joint_names.index(name) for name in (leg.knee, leg.ankle[0])] for leg in robot.legs]
        knots, rows = curves.reshape(len(curves), -1, KNOTS), np.arange(len(curves))[:, None]
        errors, stances = [], []
        for _ in range(round(_WATCHED / dt)):
            self.run(dt)
            place, share = np.divmod(self.policy.phases * KNOTS, 1)
            before, after = (knots[rows, :, (place.astype(int) + k) % KNOTS] for k in (0, 1))
            measured = np.dstack([states["thigh_angles"], states["joint_angles"][:, below]])
            errors.append(_WEIGHTS * (measured - before - share[..., None] * (after - before)))
            stances.append(self.policy.phases.argmin(axis=1))
        changes = np.diff(stances, axis=0) != 0
        span = len(changes) - 1 - changes[::-1].argmax(axis=0) - changes.argmax(axis=0)
        step_time = dt * span / np.maximum(changes.sum(axis=0) - 1, 1)
        return np.sqrt(np.mean(np.square(errors), axis=(0, 2, 3))), step_time


def _vary(stride: Array, random: np.random.Generator) -> Array:
    """Another walker's stride: of another length and cadence, on knees that are more or less bent."""
    thigh, knee, ankle = stride[2:].reshape(-1, KNOTS)
    length, crouch = random.uniform(0.55, 1.15), random.uniform(0, 0.25)
    step_time = stride[0] * random.uniform(0.85, 1.3) / length**0.4  # People slow both at once.
    sweep = length * (thigh - knee / 2) + random.uniform(-0.05, 0.05) + _wobble(random) / 3
    knee = np.maximum(random.uniform(0.8, 1.15) * knee + crouch + 2 * _wobble(random), 0)
    ankle = random.uniform(0.6, 1.3) * ankle + crouch / 2 + random.uniform(-0.06, 0.12) + _wobble(random)
    curves = np.array([sweep + knee / 2, knee, ankle])
    return np.concatenate([(step_time, flat_footed_step(curves) / step_time), *curves])


def _wobble(random: np.random.Generator) -> Array:
    """A smooth closed curve of a few degrees."""
    harmonics = 0.04 * (random.standard_normal(3) + 1j * random.standard_normal(3))
    return np.fft.irfft([0, *harmonics], KNOTS) * KNOTS / 3
