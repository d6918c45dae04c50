"""The rollout loop: every episode that is evaluated, played back, recorded or tuned on runs through it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from ipgym.core.records import Array
from ipgym.policies.protocol import Policy


class Steppable(Protocol):
    """Anything with the `step` of a Gymnasium env, single or vector."""

    def step(self, action: Any, /) -> tuple[Any, Any, Any, Any, dict[str, Any]]: ...


class Transition(NamedTuple):
    """An action, and what `step` returned for it. With a vector env, each field has a leading batch axis."""

    action: Array
    observation: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: dict[str, Any]


def rollout(
    env: Steppable,
    policy: Policy,
    observation: Any,
    num_envs: int = 1,
    transform_action: Callable[[Array], Array] = lambda action: action,
) -> Iterator[Transition]:
    """Run a policy deterministically, one step for each item that is taken, until every episode has ended.

    Args:
        env: Already reset. A vector env must have autoreset disabled, so that an ended episode stays ended.
        policy: Its `state` is carried from step to step, and `episode_start` is set at the first.
        observation: What the reset returned.
        num_envs: How many envs `env` holds.
        transform_action: Turns the policy's action into the env's, to check it or add noise, for example.

    Yields:
        Each step. Between two of them the caller may read the env, push it or change its command.
    """
    state, is_start, has_ended = None, np.ones(num_envs, bool), False
    while not has_ended:
        action, state = policy.predict(observation, state=state, episode_start=is_start, deterministic=True)
        action = transform_action(action)
        step = Transition(action, *env.step(action))
        observation, is_start = step.observation, np.zeros(num_envs, bool)
        has_ended = bool(np.all(step.terminated | step.truncated))
        yield step
