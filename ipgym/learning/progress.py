"""How a run is going: its learning curve, and when it first walks."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from ipgym.envs.registration import make_batch
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.evaluation.protocols.gait_metrics import GaitMetrics, gait_between
from ipgym.learning.learner import Learner
from ipgym.policies.interface import robot_simulation_of

_LOG_STEPS = 8192

_PROBE_STEPS = 50_000
_PROBE_SEED = 2**42  # far from the seeds of training, of tuning and of the push protocol
_WALKERS, _FALLS_ALLOWED, _WALK_SECONDS, _SPEED_ERROR = 20, 2, 10.0, 0.15


@dataclasses.dataclass(frozen=True)
class Progress:
    steps: int
    total: int
    episode_seconds: float
    """The mean length of the last hundred episodes."""
    speed_error: float
    """The mean error in the forward speed at each instant, exploration included."""
    push: float
    """The largest impulse that the task now draws, in N s."""


Report = Callable[[Progress], None]


class Logger(BaseCallback):
    """Logs the mean of each weighted reward term, and reports progress."""

    def __init__(self, learner: Learner, report: Report) -> None:
        super().__init__()
        self._learner, self._report = learner, report
        self._terms: list[Any] = []
        self._references: list[Any] = []
        self._errors: list[float] = []
        self._lengths: list[int] = []

    def update(self, dones: Any, infos: list[dict]) -> None:
        sim = self._learner.sim
        states = sim.states
        if isinstance(sim, RobotSimulation):
            forward, period = (states["com_velocity"][:, :2] * states["facing"]).sum(axis=1), sim.dt
        else:
            forward, period = sim.last_steps["velocity"][:, 0], sim.last_steps["duration"].mean()
        self._terms.append(sim.reward_terms.mean(axis=0))
        if self._learner.settings.reference:
            self._references.append(np.mean([info["reward_terms"]["reference"] for info in infos]))
        self._errors.append(np.abs(forward - states["command"][:, 0]).mean())
        self._lengths += [infos[row]["episode"]["l"] for row in np.flatnonzero(dones)]
        if len(self._terms) * sim.num_envs >= _LOG_STEPS:
            self._log(period)
            self._terms, self._references, self._errors = [], [], []
            self._lengths = self._lengths[-100:]

    def _log(self, period: float) -> None:
        learner, sim = self._learner, self._learner.sim
        progress = Progress(
            learner.model.num_timesteps,
            learner.run.steps,
            float(np.mean(self._lengths[-100:] or [0]) * period),
            float(np.mean(self._errors)),
            sim.largest_push if isinstance(sim, RobotSimulation) else 0.0,
        )
        log = learner.model.logger.record
        for name, value in zip(sim.reward_names, np.mean(self._terms, axis=0), strict=True):
            log(f"reward_terms/{name}", value)
        if self._references:
            log("reward_terms/reference", np.mean(self._references))
        log("rollout/speed_error", progress.speed_error)
        log("rollout/push", progress.push)
        learner.curve.append({name: value for name, value in vars(progress).items() if name != "total"})
        self._report(progress)

    def _on_step(self) -> bool:
        self.update(self.locals["dones"], self.locals["infos"])
        return True


class WalkProbe(BaseCallback):
    """Notes the first time that the policy, without noise or pushes, keeps its bodies up and on speed.

    Training episodes cannot tell: a curriculum makes every learner fall equally often.
    """

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self._learner, self._due = learner, 0
        options = learner.run.env_options | {"pushes": None, "num_threads": 1}
        self._envs = make_batch(learner.run.env, _WALKERS, autoreset_mode="Disabled", **options)

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if self._learner.walks_after is None and steps >= self._due:
            self._due = steps + _PROBE_STEPS
            self._learner.walks_after = steps if self._walks() else None

    def _on_step(self) -> bool:
        return True

    def _walks(self) -> bool:
        envs, sim = self._envs, robot_simulation_of(self._envs)
        policy = self._learner.run.policy(self._learner.network(), envs)
        observations, _ = envs.reset(seed=_PROBE_SEED)
        metrics = GaitMetrics(sim)
        for _ in range(round(_WALK_SECONDS / sim.dt)):
            observations, *_ = envs.step(policy.predict(observations)[0])
            metrics.add(~sim.terminated())
            if sim.terminated().sum() > _FALLS_ALLOWED:
                return False
        gait = gait_between(np.zeros_like(metrics.totals), metrics.totals)
        return gait.speed_error[~sim.terminated()].mean() < _SPEED_ERROR
