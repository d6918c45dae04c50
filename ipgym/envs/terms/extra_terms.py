"""The terms that only some envs have: users' own, those of a task's components, and that of the arms."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_function
from ipgym.core.imports import import_function
from ipgym.core.kernel import kernel
from ipgym.core.records import Array, Boxed, Record
from ipgym.envs.terms.reward_terms import near
from ipgym.simulation.state import Field

TermKernel = Callable[[Array, Boxed, Array, Array], None]
"""A kernel of (states, robot constants, terms, env_mask) that writes its own fields of `terms`.

Several threads may run it at once with disjoint masks, so it must write nothing that the envs share.
"""
TermFunction: TypeAlias = Callable[[np.recarray], ArrayLike] | str
"""A NumPy function of the states that gives a row for each env, or its name as "module:function"."""


class Context(NamedTuple):
    """What terms and task components may use of the simulation that runs them. The arrays are live."""

    robot: Robot
    constants: Record
    states: Array
    public_states: Array
    dt: float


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


class UserTerm:
    """Calls a user's term on the live, read-only states, and checks what it returns."""

    def __init__(self, name: str, function: TermFunction, states: Array) -> None:
        self.name = name
        self._function = import_function(function) if isinstance(function, str) else function
        if not callable(self._function):
            raise InputError(f"term {name!r} must be a function or 'module:function'; got {function!r}")
        check_function(f"term {name!r}", self._function, "state")
        self._states: Any = states

    def values(self, size: int | None = None) -> Array:
        """The term's values, of shape (envs, size). If `size` is given they must have it, and be finite."""
        name, count = self.name, len(self._states)
        values = np.asarray(self._function(self._states), np.float64)
        if values.shape[:1] != (count,) or size not in (None, values.size // count):
            expected = f"({count},)" if size == 1 else f"({count}, {size or 'size'})"
            raise InputError(f"term {name!r} must return shape {expected}, a row per env; got {values.shape}")
        if size is not None and not np.isfinite(values).all():
            raise InputError(f"term {name!r} returned NaN or infinity")
        return values.reshape(count, -1)


@kernel(inline=True, nogil=True)
def _score_upper_body(states: Array, boxed: Boxed, terms: Array, env_mask: Array) -> None:
    for i in range(len(states)):
        if env_mask[i]:
            terms[i].upper_body = upper_body(states[i], boxed[()])


@kernel(inline=True)
def upper_body(state: Record, robot: Record) -> float:
    """Bonus: the waist and the arms are near their nominal pose."""
    total, joints = 0.0, range(robot.first_upper_joint, len(state.joint_angles))
    for joint in joints:
        total += (state.joint_angles[joint] - robot.nominal_pose[joint]) ** 2
    return near(math.sqrt(total / len(joints)), 0.2)


UPPER_BODY_TERMS = ExtraTerms(weights={"upper_body": 0.5}, score=_score_upper_body)
