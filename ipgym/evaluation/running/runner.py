"""Running one entry's trials: in a batch if its policy takes one, else one by one, to the same effect."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.core.errors import InputError, check_array
from ipgym.core.records import Array
from ipgym.envs.registration import REDUCED, make_batch
from ipgym.envs.robot_simulation import RobotSimulation
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.protocols.judge import TrialJudge, Watcher
from ipgym.evaluation.protocols.pendulum import PendulumJudge
from ipgym.evaluation.protocols.push import PushProtocol, push_time
from ipgym.evaluation.trials import Plan, Trial
from ipgym.policies.instances import PolicyInstances
from ipgym.policies.interface import simulation_of
from ipgym.policies.protocol import Policy

_BATCH = 128


class Runner:
    def __init__(
        self,
        entry: Entry,
        env_id: str,
        env_options: Mapping[str, Any],
        protocol: PushProtocol,
        threads: int = 0,
    ) -> None:
        """Refuses an entry that does not fit, before any trial is run."""
        self._entry, self._protocol, self._env_id, self._threads = entry, protocol, env_id, threads
        self._options: dict[str, Any] = {
            **env_options,
            "command": (protocol.speed, 0, 0),
            **({"disturbance": 0} if env_id in REDUCED else {"pushes": None}),
            "max_episode_steps": -1,
        }
        self._single = _Refereed(gym.make(env_id, **self._options, disable_env_checker=True).unwrapped)
        self.sim = simulation_of(self._single)
        self._instances = PolicyInstances(entry.source, self._wrapped(), entry.normalize)
        self._is_batched = not entry.wrap and self._instances.supports_batch(
            self._single, self._varied_observations()
        )
        self._batch: RobotSimulation | None = None
        self._policy_seconds, self._actions = 0.0, 0

    @property
    def seconds_per_action(self) -> float | None:
        return self._policy_seconds / self._actions if self._actions else None

    def run(self, plans: Sequence[Plan]) -> Iterator[list[Trial]]:
        """The trials, a few at a time and in any order."""
        # Trials that are pushed at about the same time end together, so few rows of a batch stand idle.
        ordered = sorted(plans, key=lambda plan: push_time(plan.seed))
        for start in range(0, len(ordered), _BATCH):
            chunk = ordered[start : start + _BATCH]
            done = self._run_together(chunk) if self._is_batched else []
            yield done
            finished = {trial.plan for trial in done}
            for plan in chunk:
                if plan not in finished:
                    yield [self._run_alone(plan)]

    def replay(self, plan: Plan, watch: Watcher = lambda _: None) -> Trial:
        """One trial as `run` ran it. `watch` finds it in row 0, after the reset and after each step.

        It takes a whole batch if `run` did, since torch rounds a single row differently.
        """
        done = self._run_together([plan], watch) if self._is_batched else []
        return done[0] if done else self._run_alone(plan, watch)

    def _run_alone(self, plan: Plan, watch: Watcher = lambda _: None) -> Trial:
        env = self._wrapped()
        policy = self._instances.new(env)
        self._single.prepare(self._protocol, plan, watch)
        observation, _ = env.reset(seed=plan.seed)
        judge = self._single.referee
        state, starts = None, np.ones(1, bool)
        while judge.running[0]:
            try:
                action, state = self._predict(policy, observation, state, starts)
                if isinstance(env.action_space, gym.spaces.Box):
                    shape = env.action_space.shape
                    action = check_array("the action", action, shape, (1, *shape)).reshape(shape)
            except Exception as error:
                judge.disqualify(0, f"{type(error).__name__}: {error}")
            else:
                observation, *_ = env.step(action)
                starts = np.zeros(1, bool)
        return judge.trials()[0]

    def _run_together(self, plans: Sequence[Plan], watch: Watcher = lambda _: None) -> list[Trial]:
        """If the policy raises, there is no telling for which row: only the ended trials are returned."""
        if self._batch is None:
            self._batch = simulation_of(
                make_batch(self._env_id, _BATCH, num_threads=self._threads, **self._options)
            )
        sim, policy = self._batch, self._instances.new(self._single)
        sim.seed([plans[row % len(plans)].seed for row in range(_BATCH)])
        sim.reset(sim.all_envs)
        judge = _referee(sim, self._protocol, plans, watch)
        state, starts = None, np.ones(_BATCH, bool)
        while judge.running.any():
            try:
                given, state = self._predict(policy, sim.observations.copy(), state, starts)
                actions = np.array(given, np.float64).reshape(_BATCH, len(sim.action_names))
            except Exception:
                break
            if not np.isfinite(actions).all():
                for row in np.flatnonzero(~np.isfinite(actions).all(axis=1) & judge.running):
                    judge.disqualify(int(row), "the action holds NaN or infinity")
                actions[~judge.running] = 0
            sim.step(actions, judge.running, actions.shape)
            judge.judge()
            starts = np.zeros(_BATCH, bool)
        return judge.trials()

    def _predict(self, policy: Policy, observation: Any, state: Any, starts: Array) -> tuple[Any, Any]:
        began = time.perf_counter()
        action, state = policy.predict(observation, state=state, episode_start=starts, deterministic=True)
        if not starts[0]:  # The first call may compile.
            self._policy_seconds += time.perf_counter() - began
            self._actions += len(starts)
        return action, state

    def _wrapped(self) -> gym.Env:
        env = self._entry.wrap(self._single) if self._entry.wrap else self._single
        if not isinstance(env, gym.Env):
            raise InputError(f"wrap must return the Gymnasium env that it is given, wrapped; got {env!r}")
        return env

    def _varied_observations(self) -> Array:
        """A batch's worth, of bodies that start, topple and fall."""
        env = self._single.env
        observations: list[Array] = []
        while len(observations) < _BATCH:
            observations.append(env.reset(seed=len(observations))[0])
            while not self.sim.terminated()[0] and len(observations) < _BATCH:
                observations.append(env.step(np.full(len(self.sim.action_names), 0.1))[0])
        return np.array(observations)


def _referee(sim: Any, protocol: PushProtocol, plans: Sequence[Plan], watch: Watcher) -> TrialJudge:
    return (TrialJudge if isinstance(sim, RobotSimulation) else PendulumJudge)(sim, protocol, plans, watch)


class _Refereed(gym.Wrapper):
    """The innermost wrapper, so that the referee sees every step, whatever the entry's wrappers do."""

    referee: TrialJudge

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._sim = simulation_of(env)
        self._trial: tuple[PushProtocol, Plan, Watcher] | None = None

    def prepare(self, protocol: PushProtocol, plan: Plan, watch: Watcher) -> None:
        self._trial = (protocol, plan, watch)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if self._trial is None:
            return self.env.reset(seed=seed)
        protocol, plan, watch = self._trial
        result = self.env.reset(seed=plan.seed)
        self.referee = _referee(self._sim, protocol, [plan], watch)
        return result

    def step(self, action: Any) -> Any:
        observation, reward, _, _, info = self.env.step(action)
        if self._trial is not None and self.referee.running[0]:
            self.referee.judge()
        # The referee ends the trial. A wrapper that saw the end might reset, and hide it.
        return observation, reward, False, False, info
