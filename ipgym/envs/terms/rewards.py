"""The reward: which terms it holds, and their weighted sum."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, check_number
from ipgym.core.kernel import kernel, with_fixed_types
from ipgym.core.records import Array, box, columns, record_type
from ipgym.envs.terms.extra_terms import Context, ExtraTerms, UserTerm
from ipgym.envs.terms.reward_terms import LIKENESS, PRESETS, WEIGHTS, score


class RewardComputer:
    """Computes the rewards of a batch from its states. `choice` is the env's `rewards` option.

    Attributes:
        names: The terms in use: the built-in ones, then users' own.
        terms: The weighted terms of the last step, with a column for each name.
        totals: Their sum for each env.
    """

    def __init__(self, context: Context, choice: Any, extras: Sequence[ExtraTerms]) -> None:
        states, public_states = context.states, context.public_states
        self._constants, self._states = box(context.constants), states
        kernels = [score, *(group.score for group in extras if group.score)]
        self._kernels = [with_fixed_types(compute) for compute in kernels]
        self._weigh = with_fixed_types(_weigh)
        known = [*(name for group in extras[::-1] for name in group.weights), *WEIGHTS]
        built_in, users = _choose_terms(choice, extras, known)
        self._built_in = np.zeros(len(states), record_type(dict.fromkeys(known, ())))
        self._columns = columns(self._built_in)
        self._sources = np.array([known.index(name) for name in built_in], np.int64)
        user_terms = [UserTerm(name, function, public_states) for name, (function, _) in users.items()]
        self._user_terms = list(enumerate(user_terms, len(built_in)))  # each with its column
        self._weights = np.array([*built_in.values(), *(weight for _, weight in users.values())])
        self.names = [*built_in, *users]
        self.terms = np.zeros((len(states), len(self.names)))
        self.totals = np.zeros(len(states))

    def run_kernels(self, env_mask: Array) -> None:
        """Compute these envs' built-in terms. Several threads may do so at once, with disjoint masks."""
        for compute in self._kernels:
            compute(self._states, self._constants, self._built_in, env_mask)

    def update(self, env_mask: Array, is_ended_by_rule: Array | None = None) -> None:
        """Compute these envs' rewards, after `run_kernels`. The rest get zero, as does a diverged one.

        An env that one of a user's `terminations` has ended loses the `alive` bonus, as after a fall.
        """
        states = self._states
        if is_ended_by_rule is not None:
            self._built_in["alive"][is_ended_by_rule] = 0
        for column, term in self._user_terms:
            self.terms[:, column] = term.values(1)[:, 0]
        self._weigh(states, self._columns, self._sources, self._weights, self.terms, self.totals, env_mask)


@kernel(inline=True)
def _weigh(
    states: Array, values: Array, sources: Array, weights: Array, terms: Array, totals: Array, env_mask: Array
) -> None:
    """Write the weighted terms into `terms`, and their sums into `totals`.

    Column k is taken from column `sources[k]` of `values`. The columns after those must already hold the
    users' terms, without their weights.
    """
    for i in range(len(states)):
        is_rewarded = env_mask[i] and not states[i].diverged
        totals[i] = 0.0
        for column in range(len(weights)):
            value = values[i, sources[column]] if column < len(sources) else terms[i, column]
            terms[i, column] = weights[column] * value if is_rewarded else 0.0
            totals[i] += terms[i, column]


def _choose_terms(
    choice: Any, extras: Sequence[ExtraTerms], known: Sequence[str]
) -> tuple[dict[str, float], dict[str, tuple[Any, float]]]:
    """The nonzero weights of the built-in terms, and the function and weight of each NumPy term."""
    changes = {"preset": choice} if isinstance(choice, str) else choice
    if not isinstance(changes, Mapping):
        raise InputError(f"rewards must be 'default', 'plain' or a dict of weights; got {choice!r}")
    preset = changes.get("preset", "default")
    check_names("reward preset", [preset], PRESETS)

    weights, users = dict(PRESETS[preset]), {}
    functions = {}  # of the task's own NumPy terms
    for group in extras:
        weights |= {**group.weight_overrides, **group.weights}
        for name, (function, weight) in group.user_rewards.items():
            functions[name], weights[name] = function, float(weight)
    for name, change in changes.items():
        if name == "preset":
            continue
        if isinstance(change, tuple | list) and len(change) == 2:
            weights.pop(name, None)
            users[name] = (change[0], check_number(f"the weight of {name!r}", change[1]))
        elif callable(change) or (isinstance(change, str) and ":" in change):
            raise InputError(f"reward term {name!r} needs a weight: give (function, weight)")
        else:
            check_names("reward term", [name], [*known, *functions])
            is_dropped = change is None or change is False
            weights[name] = 0.0 if is_dropped else check_number(f"the weight of {name!r}", change)
    weights = {name: weight for name, weight in weights.items() if weight}
    of_task = {name: (functions[name], weights.pop(name)) for name in functions if name in weights}
    return weights, of_task | users


def with_likeness(rewards: Any, robot: Robot) -> Any:
    """The `rewards` option, with the database given for `gait_likeness` turned into a term's function."""
    if not isinstance(rewards, Mapping) or LIKENESS not in rewards:
        return rewards
    term = rewards[LIKENESS]
    if term in (None, False, 0):
        return {name: change for name, change in rewards.items() if name != LIKENESS}
    if not isinstance(term, tuple | list) or len(term) != 2:
        raise InputError(f"{LIKENESS} takes a database and a weight, as in ('people.npz', 0.5); got {term!r}")
    from ipgym.envs.terms.likeness import GaitLikeness  # Its SciPy is slow to import.

    return {**rewards, LIKENESS: (GaitLikeness(term[0], robot), term[1])}
