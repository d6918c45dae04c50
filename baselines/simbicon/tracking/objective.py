"""The tuning objective of `simbicon:track`: stay up, and track many random variations of its stride.

So the gains also suit other clips than the one in the gait file.
"""

import numpy as np

from ipgym.core.records import Array
from ipgym.evaluation.gait_metrics import gait_means
from ipgym.gait.cycle import KNOTS, flat_footed_step

from ...common.tuning import Objective, Penalties, Trials, TuningProblem
from .parameters import CYCLE, LATERAL

_SETTLING_TIME, _JUDGED_TIME, _RECOVERY_TIME = 3.5, 2.0, 2.0  # s: the parts of a trial
_JOINT_WEIGHTS = np.array([1.0, 1.0, 0.7])  # on the errors of the thigh, the knee and the ankle
_PUSH = 0.4  # m/s: impulse over mass
_YAW_RATE = 0.5  # rad/s
_SLOW_SPEED = 0.6  # m/s: the push protocol's command


def fixed_parameters(problem: TuningProblem) -> tuple[str, ...]:
    """The parameters that have no effect on this robot: the lateral ones, if it is planar."""
    return (*LATERAL, "turn_stiffness", "banking") if problem.baseline().robot.is_planar else ()


def objective(problem: TuningProblem) -> Objective:
    """The objective: only penalties, since the one push is of a fixed size."""
    return TrackingTrials(problem, 8).score


class TrackingTrials(Trials):
    """Each robot reaches its stride's speed, is judged, and is pushed. Two go slowly, and one turns."""

    def score(self, candidates: Array, random: np.random.Generator) -> tuple[Array, Penalties]:
        """The push's impulse, in N s, and each candidate's penalties."""
        robot = self.sim.robot
        strides = np.array([_vary_stride(candidates[0, -len(CYCLE) :], random) for _ in range(self.trials)])
        step_times, speeds, curves = strides[:, 0], strides[:, 1], strides[:, 2:]
        is_slow = np.arange(self.trials) < 2
        commands = np.outer(np.where(is_slow, np.minimum(speeds, _SLOW_SPEED), speeds), (1, 0, 0))
        commands[0, 2] = 0 if robot.is_planar else _YAW_RATE
        self.start(candidates, self.tile(commands), random)
        values = np.repeat(candidates, self.trials, axis=0)
        values[:, -len(CYCLE) :] = self.tile(strides)
        self.policy.set_parameters(values)

        self.run(_SETTLING_TIME)
        start = self.metrics.totals.copy()
        error, step_time = self._measure_tracking(self.tile(curves))
        gait = gait_means(start, self.metrics.totals)
        is_up, at_clip_speed = ~self.sim.terminated(), self.tile(~is_slow)
        costs = {
            "tracking": 7 * error * at_clip_speed,
            "step time": 4 * np.abs(step_time / self.tile(step_times) - 1) * at_clip_speed,
            "speed": 2 * gait.speed_error,
            "tilt": 2 * np.maximum(gait.tilt - 0.07, 0),
            "heading": 0.5 * gait.heading_error,
            "scuffs": 0.03 * gait.scuff_rate,
            "slip": 2 * gait.slip,
            "flight": 2 * gait.flight,
        }
        penalties = {name: self.mean(np.where(is_up, np.minimum(costs[name], 1.5), 0.5)) for name in costs}

        degrees = 180 * random.integers(2, size=self.trials) if robot.is_planar else random.uniform(0, 360, 8)
        self.sim.push(_PUSH * robot.mass, self.tile(degrees), 0.1)
        self.run(_RECOVERY_TIME)
        time_lost = 1 - self.sim.states["time"] / (_SETTLING_TIME + _JUDGED_TIME + _RECOVERY_TIME)
        penalties["falls"] = self.mean(2 * self.sim.terminated() + 4 * time_lost)
        return np.full(self.population, _PUSH * robot.mass), penalties

    def _measure_tracking(self, curves: Array) -> tuple[Array, Array]:
        """Run on for the judged time. Return each env's RMS error from its curves (rad) and step time (s)."""
        robot, states = self.sim.robot, self.sim.states
        joints = [[robot.joint_names.index(name) for name in (leg.knee, leg.ankle[0])] for leg in robot.legs]
        knots, envs = curves.reshape(len(curves), -1, KNOTS), np.arange(len(curves))[:, None]
        errors, stance_legs = [], []
        for _ in self.steps(_JUDGED_TIME):
            knot, fraction = np.divmod(self.policy.phases * KNOTS, 1)
            before, after = (knots[envs, :, (knot.astype(int) + k) % KNOTS] for k in (0, 1))
            measured = np.dstack([states["thigh_angles"], states["joint_angles"][:, joints]])
            errors.append(_JOINT_WEIGHTS * (measured - before - fraction[..., None] * (after - before)))
            stance_legs.append(self.policy.phases.argmin(axis=1))
        swaps = np.diff(stance_legs, axis=0) != 0
        first_to_last = len(swaps) - 1 - swaps[::-1].argmax(axis=0) - swaps.argmax(axis=0)
        step_time = self.sim.dt * first_to_last / np.maximum(swaps.sum(axis=0) - 1, 1)
        return np.sqrt(np.mean(np.square(errors), axis=(0, 2, 3))), step_time


def _vary_stride(stride: Array, random: np.random.Generator) -> Array:
    """Another walker's stride, as values of `CYCLE`: of another length and cadence, and more or less bent."""
    thigh, knee, ankle = stride[2:].reshape(-1, KNOTS)
    length, crouch = random.uniform(0.55, 1.15), random.uniform(0, 0.25)
    step_time = stride[0] * random.uniform(0.85, 1.3) / length**0.4  # People's shorter steps are also slower.
    sweep = length * (thigh - knee / 2) + random.uniform(-0.05, 0.05) + _noise(random) / 3
    knee = np.maximum(random.uniform(0.8, 1.15) * knee + crouch + 2 * _noise(random), 0)
    ankle = random.uniform(0.6, 1.3) * ankle + crouch / 2 + random.uniform(-0.06, 0.12) + _noise(random)
    curves = np.array([sweep + knee / 2, knee, ankle])
    return np.concatenate([(step_time, flat_footed_step(curves) / step_time), *curves])


def _noise(random: np.random.Generator) -> Array:
    """A smooth, periodic random curve of a few degrees, at each knot, in rad."""
    harmonics = 0.04 * (random.standard_normal(3) + 1j * random.standard_normal(3))
    return np.fft.irfft([0, *harmonics], KNOTS) * KNOTS / 3
