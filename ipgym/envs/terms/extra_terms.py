"""The terms that only some envs have: those of a task's components, and that of a robot with arms."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.envs.terms.reward_terms import near
from ipgym.envs.terms.user_terms import TermFunction
from ipgym.simulation.state import Field

TermKernel = Callable[[Array, Boxed, Array, Array], None]
"""A kernel of (states, robot constants, terms, env_mask) that writes its own fields of `terms`."""


class ExtraTerms(NamedTuple):
    """A group of observation and reward terms, added to those that every env has.

    Attributes:
        observations: The observation terms that `observe` writes.
        observe: Their kernel.
        weights: The reward terms that `score` writes, with their default weights.
        score: Their kernel.
        weight_overrides: New default weights for reward terms that come before this group.
        user_observations: Observation terms that are NumPy functions.
        user_rewards: Reward terms that are NumPy functions, with their default weights.
    """

    observations: Mapping[str, Field] = {}
    observe: TermKernel | None = None
    weights: Mapping[str, float] = {}
    score: TermKernel | None = None
    weight_overrides: Mapping[str, float] = {}
    user_observations: Mapping[str, TermFunction] = {}
    user_rewards: Mapping[str, tuple[TermFunction, float]] = {}


@kernel
def _score_upper_body(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    for i in range(len(states)):
        if env_mask[i]:
            terms[i].upper_body = upper_body(states[i], boxed[()])


@kernel
def upper_body(state: Record, robot: Record) -> float:
    """Bonus: the waist and the arms are near their nominal pose."""
    total, joints = 0.0, range(robot.first_upper_joint, len(state.joint_angles))
    for joint in joints:
        total += (state.joint_angles[joint] - robot.nominal_pose[joint]) ** 2
    return near(math.sqrt(total / len(joints)), 0.2)


UPPER_BODY_TERMS = ExtraTerms(weights={"upper_body": 0.5}, score=_score_upper_body)
