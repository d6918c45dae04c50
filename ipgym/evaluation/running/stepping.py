"""Trials as envs for the rollout loop: one behind an entry's wrappers, or a batch."""

import dataclasses
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from ipgym.core.errors import check_array
from ipgym.core.records import Array
from ipgym.envs.simulation import Simulation
from ipgym.evaluation.protocols.supervisor import TrialSupervisor
from ipgym.evaluation.running.guard import GuardedEnv
from ipgym.evaluation.running.shared_walks import SharedWalks
from ipgym.policies.protocol import Policy


def _judge_step(sim: Simulation, supervisor: TrialSupervisor) -> None:
    """Show the supervisor the step that was just taken. To meet one of the `terminations` is to fall."""
    for is_met in sim.rule_flags.values():
        sim.states["fallen"] |= is_met
    supervisor.after_step()


class PolicyError(Exception):
    """The policy raised, or its action is unusable. Unlike an error in the env, this only fails a trial."""


@dataclasses.dataclass
class TimedPolicy:
    """A policy that is timed, and whose every failure is raised as a `PolicyError`."""

    policy: Policy
    check_action: Callable[[Any], Any]
    """Turns the policy's action into the env's, or raises."""
    timing: dict[str, float]
    """The runner's totals of "seconds" and "actions", to which each call adds."""
    row_mask: Array | None = None
    """The rows for which the policy computes an action, if not all."""

    def predict(self, observation: Array, *arguments: Any, **options: Any) -> tuple[Array, Any]:
        try:
            began = time.perf_counter()
            action, state = self.policy.predict(observation, *arguments, **options)
            if not options["episode_start"][0]:  # The first call may compile.
                self.timing["seconds"] += time.perf_counter() - began
                rows = self.row_mask
                self.timing["actions"] += len(options["episode_start"]) if rows is None else int(rows.sum())
            return self.check_action(action), state
        except Exception as error:
            raise PolicyError(f"{type(error).__name__}: {error}") from error


@dataclasses.dataclass
class SingleTrial:
    """One trial as an env for `rollout`. Only the supervisor ends it, whatever the wrappers return."""

    env: gym.Env
    supervisor: TrialSupervisor
    on_ignored_end: Callable[[str], None]
    """It is called with "terminated" or "truncated", if a wrapper has set that."""

    def check_action(self, action: Any) -> Any:
        if not isinstance(space := self.env.action_space, gym.spaces.Box):
            return action
        return check_array("the action", action, space.shape, (1, *space.shape)).reshape(space.shape)

    def step(self, action: Any) -> Any:
        # Its innermost wrapper calls the supervisor.
        observation, _, terminated, truncated, _ = self.env.step(action)
        if terminated or truncated:
            self.on_ignored_end("terminated" if terminated else "truncated")
        return observation, 0.0, ~self.supervisor.running, False, {}


@dataclasses.dataclass
class TrialBatch:
    """A batch of trials as a vector env for `rollout`. Only the supervisor's `stepping` envs are stepped."""

    sim: Simulation
    supervisor: TrialSupervisor
    shared_walks: SharedWalks | None = None

    def check_action(self, actions: Any) -> Array:
        return np.array(actions, np.float64).reshape(self.sim.num_envs, len(self.sim.action_names))

    def step(self, actions: Array) -> Any:
        if not np.isfinite(actions).all():
            for i in np.flatnonzero(~np.isfinite(actions).all(axis=1) & self.supervisor.stepping):
                self.supervisor.disqualify(int(i), "the action holds NaN or infinity")
            actions[~self.supervisor.stepping] = 0
        # The third argument is the shape to expect, which `check_action` has already given the actions.
        self.sim.step(actions, self.supervisor.stepping, actions.shape)
        _judge_step(self.sim, self.supervisor)
        if self.shared_walks:
            self.shared_walks.branch()
        return self.sim.observations.copy(), 0.0, ~self.supervisor.running, False, {}


class SupervisedEnv(GuardedEnv):
    """The innermost wrapper, so that the supervisor sees every step, whatever the entry's wrappers do.

    Attributes:
        make_supervisor: Makes the supervisor of the next trial, just after its reset.
    """

    supervisor: TrialSupervisor
    make_supervisor: Callable[[], TrialSupervisor]

    def after_reset(self) -> None:
        self.supervisor = self.make_supervisor()

    def after_step(self) -> None:
        if self.supervisor.running[0]:
            _judge_step(self._sim, self.supervisor)

    def step(self, action: Any) -> Any:
        observation, reward, _, _, info = super().step(action)
        # The supervisor ends the trial. A wrapper that saw the end might reset, and hide it.
        return observation, reward, False, False, info
