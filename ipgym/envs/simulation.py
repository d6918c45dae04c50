"""The interface that the simulations of full robots and of reduced models share."""

import abc
import dataclasses
import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import ArrayLike

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError
from ipgym.core.random import streams_from
from ipgym.core.records import Array
from ipgym.core.thread_pool import ThreadPool
from ipgym.envs.description.format import PolicyDescription
from ipgym.envs.observation_groups import CRITIC, POLICY
from ipgym.envs.options import Options, ReducedOptions
from ipgym.simulation.pushes import PUSH, add_pushes, check_push
from ipgym.viewing.moment import Moment


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """The saved state of an env or a batch, for `restore`. It can be pickled. Its contents are not public.

    Attributes:
        kind: A description of the envs that it fits.
        physics: MuJoCo's state of each env; empty for a reduced model.
        states: The state record of each env, random streams included.
        pushes: The pushes that are scheduled or under way.
        observations: The last observation of each env, with its history.
        rule_flags: The flags of the option `terminations`.
        hardware: What `randomize` drew for each link, joint and sensor.
    """

    kind: str
    physics: Array
    states: Array
    pushes: Array
    observations: Array
    rule_flags: dict[str, Array] | None = None
    hardware: Array | None = None


class Simulation(abc.ABC):
    """A batch of envs, without Gymnasium's API. The single env and the vector env both wrap one.

    Every array has a leading batch axis and is live: the next step or reset overwrites it. An `env_mask` is
    a boolean array over that axis. The envs outside it stay as they are.

    Attributes:
        kind: The kind of robot, such as "biped", or of reduced model, such as "lipm".
        robot: The nominal robot; None for a reduced model.
        robot_description: The robot or the model in words, for messages.
        num_envs: The size of the batch.
        all_envs: The mask that selects every env.
        dt: The duration of one action or, for a reduced model, of one tick, in s.
        options: The options that `gym.make` was given.
        description: The policy description that lays out the observations and actions, if there is one.
        action_names: What each entry of an action drives.
        states: The state record of each env, writable, for kernels.
        public_states: The same memory with the fields as attributes, for NumPy code.
        pushes: The push slots of each env. This array is replaced when more slots are needed.
        observation_terms: The slice of the observation that holds each term.
        observations: The latest observations, as float32.
        critic_terms: As `observation_terms`, for the option `critic_observations`; else empty.
        critic_observations: The latest of those, if there are any.
        reward_names: The names of the columns of `reward_terms`.
        reward_terms: The weighted reward terms of the last step.
        rewards: Their sums.
        terminations: Each reason for an episode to end, and its flag for each env. All go into `info`.
        rule_flags: Those of `terminations` that are a user's own rules.
        info_fields: The other fields of the state that go into `info`.
        is_started: Whether there has been a reset or a restore.
        thread_pool: The threads for its kernels, which a baseline that acts in it shares.
    """

    kind: str
    robot: Robot | None
    robot_description: str
    dt: float
    options: Options | ReducedOptions
    description: PolicyDescription | None = None
    action_names: tuple[str, ...]
    observation_terms: dict[str, slice]
    observations: Array
    critic_terms: Mapping[str, slice] = {}
    critic_observations: Array | None = None
    reward_names: list[str]
    reward_terms: Array
    rewards: Array
    info_fields: tuple[str, ...] = ()
    _stream_fields: ClassVar[tuple[str, ...]] = ("stream",)  # the state's random streams
    _snapshot_kind: str  # what a snapshot must fit. Stored snapshots hold this text, so it must never change.
    _pushed_body = 0  # MuJoCo's id

    def __init__(self, states: Array, public_states: Array, threads: int = 1) -> None:
        self.states, self.public_states = states, public_states
        self.num_envs = len(states)
        self.all_envs = np.ones(self.num_envs, bool)
        self.pushes = np.zeros((self.num_envs, 2), PUSH)  # the task's slot, and one for a user's push
        self.terminations = {"fallen": states["fallen"], "diverged": states["diverged"]}
        self.rule_flags: dict[str, Array] = {}
        self.is_started = False
        self.thread_pool = ThreadPool(threads)

    @abc.abstractmethod
    def reset(self, env_mask: Array) -> None:
        """Start a new episode in these envs."""

    @abc.abstractmethod
    def step(self, actions: ArrayLike, env_mask: Array, expected_shape: tuple[int, ...]) -> None:
        """Advance these envs by one action. `actions` covers all envs, and must have `expected_shape`."""

    @abc.abstractmethod
    def set_command(self, command: ArrayLike | None) -> None:
        """Hold a velocity command across resets, or with None go back to the task's own."""

    @abc.abstractmethod
    def restore(self, saved: Snapshot) -> None:
        """Go back to a snapshot of envs that were made with the same options."""

    def close(self) -> None:
        """End its threads. It can still be used, on the caller's thread alone."""
        self.thread_pool.close()

    def _physics_state(self) -> Array:
        return np.zeros(0)

    def _qpos(self, env: int) -> Array:
        return np.zeros(0)

    def seed(self, seeds: Sequence[int | None]) -> None:
        """Restart the random streams of the envs whose seed is not None. A bad seed changes nothing."""
        count = len(self._stream_fields)
        streams = {env: streams_from(seed, count) for env, seed in enumerate(seeds) if seed is not None}
        for env, starts in streams.items():
            for name, start in zip(self._stream_fields, starts, strict=True):
                self.states[name][env] = start

    def push(
        self, impulse: ArrayLike, degrees: ArrayLike, duration: ArrayLike, delay: ArrayLike = 0.0
    ) -> None:
        """Schedule a horizontal push. Each argument is one number, or one for each env.

        Args:
            impulse: In N s.
            degrees: The direction, from the heading: 0 is forward and 90 leftward.
            duration: In s.
            delay: The time until it starts, in s.
        """
        self.require_started("push")
        given = check_push(self.num_envs, impulse, degrees, duration, delay)
        if self.robot and self.robot.is_planar and (given["direction"] % 180).any():
            raise InputError(f"a planar body can be pushed only at 0 or 180 degrees; got {degrees!r}")
        self.pushes = add_pushes(self.pushes, self._pushed_body, self.states["time"], given)

    def terminated(self) -> Array:
        """A new mask of the envs whose episode has ended for any reason in `terminations`."""
        return functools.reduce(operator.or_, self.terminations.values())

    def rule_met(self, env: int) -> str | None:
        """The name of the first of a user's `terminations` that an env's last step met, if any."""
        return next((name for name, flag in self.rule_flags.items() if flag[env]), None)

    def moment(self, env: int) -> Moment:
        """A copy of what is needed to draw one env."""
        return Moment(self._qpos(env), self.public_states[env : env + 1].copy()[0])

    def snapshot(self) -> Snapshot:
        """Save all that the coming steps depend on."""
        self.require_started("snapshot")
        copies = (self.states.copy(), self.pushes.copy(), self.observations.copy())
        flags = {name: flag.copy() for name, flag in self.rule_flags.items()}
        return Snapshot(self._snapshot_kind, self._physics_state(), *copies, flags)

    def spaces(self) -> tuple[Box, Any]:
        """A new action space and observation space, of one env."""
        low, high = self.description.action_bounds.astype(np.float32) if self.description else (-1, 1)
        actions = Box(low, high, (len(self.action_names),), np.float32)
        boxes = {
            group: Box(-np.inf, np.inf, values.shape[1:], np.float32)
            for group, values in ((POLICY, self.observations), (CRITIC, self.critic_observations))
            if values is not None
        }
        return actions, Dict(list(boxes.items())) if CRITIC in boxes else boxes[POLICY]

    def copy_observation(self, index: int | slice) -> Any:
        """A copy of one env's latest observation, or of several envs': an array, or a dict of two groups."""
        if self.critic_observations is None:
            return self.observations[index].copy()
        return {POLICY: self.observations[index].copy(), CRITIC: self.critic_observations[index].copy()}

    def require_started(self, call: str) -> None:
        """Refuse `call`, which is named in the error, before the first reset."""
        if not self.is_started:
            raise InputError(f"call reset() before {call}")
