"""Callbacks that watch a training run: one logs its learning curve, and one finds when it first walks."""

import dataclasses
from collections import deque
from collections.abc import Callable

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.core.records import Array
from ipgym.envs.reduced.simulation import ReducedSimulation
from ipgym.envs.registration import make_batch
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.evaluation.gait_metrics import GaitMetrics, gait_means
from ipgym.evaluation.running.rollout import rollout
from ipgym.learning.learner import Learner
from ipgym.policies.interface import robot_simulation_of

_LOG_INTERVAL = 8192  # env steps

_PROBE_INTERVAL = 50_000  # env steps
_PROBE_SEED = 2**42  # far from the seeds of training, of tuning and of the push protocol
_PROBE_ENVS, _MAX_FALLS = 20, 2
_PROBE_SECONDS, _MAX_SPEED_ERROR = 10.0, 0.15  # s, m/s


@dataclasses.dataclass(frozen=True)
class TrainingProgress:
    """One point of the learning curve.

    Attributes:
        steps: The env steps taken so far.
        total: The env steps that the run is to take in all.
        episode_seconds: The mean length of the last hundred episodes, in s.
        speed_error: The mean absolute error of the instantaneous forward speed, with exploration, in m/s.
        push: The largest impulse that the task now draws, in N s.
    """

    steps: int
    total: int
    episode_seconds: float
    speed_error: float
    push: float


class ProgressLogger(BaseCallback):
    """At intervals, logs the mean of each weighted reward term, extends the curve and calls `report`."""

    def __init__(self, learner: Learner, report: Callable[[TrainingProgress], None]) -> None:
        super().__init__()
        self._learner, self._report = learner, report
        self._episode_lengths: deque[int] = deque(maxlen=100)
        # Each of these has one mean over the envs for each step since the last log.
        self._reward_terms: list[Array] = []
        self._reference_terms: list[float] = []
        self._speed_errors: list[float] = []

    def update(self, dones: Array, infos: list[dict]) -> None:
        """Take in the last step of the `VecEnv`."""
        sim, states = self._learner.sim, self._learner.sim.states
        if isinstance(sim, ReducedSimulation):  # An action is a whole footstep, whose duration varies.
            speed, dt = sim.last_steps["velocity"][:, 0], sim.last_steps["duration"].mean()
        else:
            speed, dt = (states["com_velocity"][:, :2] * states["facing"]).sum(axis=1), sim.dt
        self._reward_terms.append(sim.reward_terms.mean(axis=0))
        if self._learner.settings.reference:
            self._reference_terms.append(np.mean([info["reward_terms"]["reference"] for info in infos]))
        self._speed_errors.append(np.abs(speed - states["command"][:, 0]).mean())
        ended = (infos[env] for env in np.flatnonzero(dones))
        self._episode_lengths.extend(info["episode"]["l"] for info in ended if "episode" in info)
        if len(self._reward_terms) * sim.num_envs >= _LOG_INTERVAL:
            self._log(dt)
            self._reward_terms, self._reference_terms, self._speed_errors = [], [], []

    def _log(self, dt: float) -> None:
        learner, sim = self._learner, self._learner.sim
        seconds, speed_error = np.mean(self._episode_lengths or [0]) * dt, np.mean(self._speed_errors)
        push = sim.largest_push if isinstance(sim, RobotSimulation) else 0.0
        steps, total = learner.model.num_timesteps, learner.run.steps
        progress = TrainingProgress(steps, total, float(seconds), float(speed_error), push)
        record = learner.model.logger.record
        for name, value in zip(sim.reward_names, np.mean(self._reward_terms, axis=0), strict=True):
            record(f"reward_terms/{name}", value)
        if self._reference_terms:
            record("reward_terms/reference", np.mean(self._reference_terms))
        record("rollout/speed_error", progress.speed_error)
        record("rollout/push", progress.push)
        learner.curve.append({name: value for name, value in vars(progress).items() if name != "total"})
        self._report(progress)

    def _on_step(self) -> bool:
        self.update(self.locals["dones"], self.locals["infos"])
        return True


class WalkingProbe(BaseCallback):
    """Sets the learner's `walks_after` when its policy, without noise or pushes, first walks at the command.

    It uses envs of its own. Training episodes cannot tell: a curriculum makes every learner fall as often.
    """

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self._learner, self._next_probe = learner, 0
        options = learner.run.env_options | {"pushes": None, "critic_observations": None, "num_threads": 1}
        self._envs = make_batch(learner.run.env, _PROBE_ENVS, autoreset_mode="Disabled", **options)

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if self._learner.walks_after is None and steps >= self._next_probe:
            self._next_probe = steps + _PROBE_INTERVAL
            self._learner.walks_after = steps if self._walks() else None

    def _on_step(self) -> bool:
        return True

    def _walks(self) -> bool:
        """Whether few enough robots fall, and the others keep near enough to the commanded speed."""
        envs, sim = self._envs, robot_simulation_of(self._envs)
        policy = self._learner.run.with_baseline(self._learner.network(), envs)
        observations, _ = envs.reset(seed=_PROBE_SEED)
        steps, metrics = rollout(envs, policy, observations, _PROBE_ENVS), GaitMetrics(sim)
        for _ in range(round(_PROBE_SECONDS / sim.dt)):
            next(steps, None)  # After a shorter time limit, each env's last state counts for the rest.
            metrics.add(~sim.terminated())
            if sim.terminated().sum() > _MAX_FALLS:
                return False
        gait = gait_means(np.zeros_like(metrics.totals), metrics.totals)
        return gait.speed_error[~sim.terminated()].mean() < _MAX_SPEED_ERROR
