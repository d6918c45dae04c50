"""Running one policy's trials: in a batch if the policy takes one, else one by one, with the same results."""

import contextlib
import functools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.core.errors import exit_as_error
from ipgym.core.records import Array
from ipgym.envs.registration import REDUCED, make_batch
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.entries import Entry
from ipgym.evaluation.protocols.base import TrialProtocol
from ipgym.evaluation.protocols.pendulum import PendulumSupervisor
from ipgym.evaluation.protocols.supervisor import StepCallback, TrialSupervisor
from ipgym.evaluation.protocols.timeline import planned_onset
from ipgym.evaluation.running.guard import TamperingError
from ipgym.evaluation.running.rollout import rollout
from ipgym.evaluation.running.shared_walks import SharedWalks, can_share_walks
from ipgym.evaluation.running.stepping import PolicyError, SingleTrial, SupervisedEnv, TimedPolicy, TrialBatch
from ipgym.evaluation.trials import Trial, TrialPlan
from ipgym.policies.batching import BatchMismatchError
from ipgym.policies.instances import PolicyInstances
from ipgym.policies.interface import simulation_of
from ipgym.policies.masked import MaskedPolicy, masked_policy
from ipgym.policies.protocol import Policy

_BATCH_SIZE = 128


class TrialRunner:
    """Runs one policy's trials. A policy that does not fit the env is refused here, before any trial."""

    def __init__(
        self, entry: Entry, env_id: str, options: Mapping[str, Any], protocol: TrialProtocol, threads: int = 0
    ) -> None:
        self.entry, self._protocol, self._env_id, self._num_threads = entry, protocol, env_id, threads
        is_reduced_model = env_id in REDUCED
        self._supervisor_type = PendulumSupervisor if is_reduced_model else TrialSupervisor
        no_pushes: dict[str, Any] = {"disturbance": 0} if is_reduced_model else {"pushes": None}
        self._options = {**options, "command": (protocol.speed, 0, 0), **no_pushes, "max_episode_steps": -1}
        self._options |= protocol.env_options
        self._single_env = env = SupervisedEnv(self._make_env())
        self.sim = simulation_of(env)
        with exit_as_error(entry.label):
            self._policy_instances = instances = env.load(
                lambda: PolicyInstances(entry.source, entry.wrapped(env), entry.normalize)
            )
            self._is_batched = not (entry.wrap or env.offence) and env.load(
                lambda: instances.may_batch(env, self._sample_obs, self._make_env)
            )
        self._first_offence = env.offence  # It refuses every trial: a factory may do its work only once.
        self._is_batched &= not env.offence
        self._ignored_ends: set[str] = set()
        self._timing = {"seconds": 0.0, "actions": 0}

    @property
    def seconds_per_action(self) -> float | None:
        """The mean time that the policy has taken, for each env of a batch."""
        return self._timing["seconds"] / self._timing["actions"] if self._timing["actions"] else None

    def run(self, plans: Sequence[TrialPlan]) -> Iterator[list[Trial]]:
        """Run the plans, and yield their trials a few at a time, in any order."""
        # Trials that are disturbed at about the same time end together, so few envs of a batch stand idle.
        ordered = sorted(plans, key=lambda plan: planned_onset(plan.seed))
        for start in range(0, len(ordered), _BATCH_SIZE):
            chunk = ordered[start : start + _BATCH_SIZE]
            trials = self._run_batch(chunk) if self._is_batched else []
            yield trials
            finished = {trial.plan for trial in trials}
            yield from ([self._run_single(plan)] for plan in chunk if plan not in finished)

    def replay(self, plan: TrialPlan, on_step: StepCallback = lambda sim: None) -> Trial:
        """Run one trial exactly as `run` does. It runs in env 0 of the simulation given to `on_step`.

        It takes a whole batch if `run` does, since torch rounds a single observation differently.
        """
        # A batch of the user's policy may be given up midway, and `on_step` must not see that one.
        is_batched = self._is_batched and (
            self._policy_instances.is_known_to_batch or self._run_batch([plan])
        )
        trials = self._run_batch([plan], on_step) if is_batched else []
        return trials[0] if trials else self._run_single(plan, on_step)

    def _make_env(self) -> gym.Env:
        return gym.make(self._env_id, **self._options, disable_env_checker=True).unwrapped

    def _run_single(self, plan: TrialPlan, on_step: StepCallback = lambda sim: None) -> Trial:
        """Run a trial through the entry's wrappers. An error in the policy is that trial's outcome."""
        guard = self._single_env
        guard.make_supervisor = lambda: self._supervisor_type(self.sim, self._protocol, [plan], on_step)

        def build() -> tuple[gym.Env, Policy]:
            env = self.entry.wrapped(guard)
            return env, self._policy_instances.new_single(env)

        error, has_started = "", False
        try:
            with exit_as_error(self.entry.label):
                env, policy = guard.load(build)
                guard.offence = self._first_offence or guard.offence
                observation, has_started = guard.start(env, plan.seed), True
                trial = SingleTrial(env, guard.supervisor, self._warn_of_ignored_end)
                self._roll_out(trial, guard.watched(self._timed(policy, trial)), observation)
        except (PolicyError, TamperingError) as failure:
            error = str(failure)
        finally:
            error = guard.finish() or error
        if not has_started:
            guard.env.reset(seed=plan.seed)
            guard.after_reset()
        if error:
            guard.supervisor.disqualify(0, error)
        return next(guard.supervisor.ended_trials())

    def _run_batch(self, plans: Sequence[TrialPlan], on_step: StepCallback = lambda sim: None) -> list[Trial]:
        """Run trials side by side, and return those that can be trusted. The others are to be run alone.

        If the policy raises, there is no telling for which trial: only those that have ended are returned. If
        it mixes the rows or changes the single env, none is, and it is never given a batch again.
        """
        sim, guard, instances = self._batch_sim, self._single_env, self._policy_instances
        sim.seed([plans[i % len(plans)].seed for i in range(_BATCH_SIZE)])
        sim.reset(sim.all_envs)
        batch = TrialBatch(sim, self._supervisor_type(sim, self._protocol, plans, on_step))

        def build() -> Policy:
            policy = instances.new(guard)
            row_mask, threads = batch.supervisor.stepping, sim.thread_pool
            if instances.is_known_to_batch and (masked := masked_policy(policy, row_mask, threads)):
                return self._attach(masked, batch, plans)
            by_magnitude = sorted(range(len(plans)), key=lambda row: plans[row].magnitude)
            return instances.checked(self._timed(policy, batch), guard, by_magnitude)

        try:
            with exit_as_error(self.entry.label), contextlib.suppress(PolicyError):
                self._roll_out(batch, guard.load(build), sim.observations.copy())
        except BatchMismatchError:
            self._is_batched = False
        finally:
            self._is_batched &= not guard.finish()
        return list(batch.supervisor.ended_trials()) if self._is_batched else []

    def _attach(self, policy: MaskedPolicy, batch: TrialBatch, plans: Sequence[TrialPlan]) -> Policy:
        """Time a policy on the rows that it runs, and let each seed's trials share a walk if they can."""
        if policy.can_copy_memory and can_share_walks(batch.sim, self._protocol):
            batch.shared_walks = SharedWalks(batch.sim, batch.supervisor, policy, plans)
        row_mask = batch.supervisor.stepping if policy.skips_rows else None
        return TimedPolicy(policy, batch.check_action, self._timing, row_mask)

    def _timed(self, policy: Policy, env: SingleTrial | TrialBatch) -> Policy:
        return TimedPolicy(policy, env.check_action, self._timing)

    def _roll_out(self, env: SingleTrial | TrialBatch, policy: Policy, observation: Any) -> None:
        """Run until every trial has ended."""
        steps = rollout(env, policy, observation, len(env.supervisor.running))
        while env.supervisor.running.any():
            next(steps)

    def _warn_of_ignored_end(self, flag: str) -> None:
        if flag not in self._ignored_ends:
            self._ignored_ends.add(flag)
            warnings.warn(
                f"a wrapper of {self.entry.label} returned {flag}=True, which is ignored: only the protocol "
                "ends a trial. To count a stricter rule as a fall, give the evaluation terminations=",
                stacklevel=2,
            )

    @functools.cached_property
    def _batch_sim(self) -> Simulation:
        envs = make_batch(self._env_id, _BATCH_SIZE, num_threads=self._num_threads, **self._options)
        return simulation_of(envs)

    def _sample_obs(self) -> Array:
        """A batch of varied observations, from robots that start, topple and fall."""
        env = self._single_env.env
        observations: list[Array] = []
        while len(observations) < _BATCH_SIZE:
            observations.append(env.reset(seed=len(observations))[0])
            while not self.sim.terminated()[0] and len(observations) < _BATCH_SIZE:
                observations.append(env.step(np.full(len(self.sim.action_names), 0.1))[0])
        return np.array(observations)
