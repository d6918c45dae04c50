"""The reward: which terms it holds, and their weighted sum."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_names, check_number
from ipgym.core.kernel import kernel, with_fixed_types
from ipgym.core.records import Array, Record, box, columns, record_type
from ipgym.envs.terms.extra_terms import ExtraTerms
from ipgym.envs.terms.reward_terms import PRESETS, WEIGHTS, score
from ipgym.envs.terms.user_terms import UserTerm

_LIKENESS = "gait_likeness"


class RewardComputer:
    def __init__(
        self, body: Record, states: Array, readable: Array, choice: Any, extras: Sequence[ExtraTerms]
    ) -> None:
        self._body, self._states = box(body), states
        self._writers = [with_fixed_types(score), *(with_fixed_types(terms.score) for terms in extras)]
        self._weigh = with_fixed_types(_weigh)
        known = [*(name for terms in extras[::-1] for name in terms.weights), *WEIGHTS]
        built_in, own = _chosen(choice, extras, known)
        self._built_in = np.zeros(len(states), record_type(dict.fromkeys(known, ())))
        self._columns = columns(self._built_in)
        self._sources = np.array([known.index(name) for name in built_in], np.int64)
        self._user_terms = [UserTerm(name, function, readable) for name, (function, _) in own.items()]
        self._weights = np.array([*built_in.values(), *(weight for _, weight in own.values())])
        self.names = [*built_in, *own]
        self.terms = np.zeros((len(states), len(self.names)))
        """The weighted terms of the last step, a column for each name."""
        self.totals = np.zeros(len(states))

    def update(self, env_mask: Array) -> None:
        """Score these rows. The others get zero, as does a row that has diverged."""
        for write in self._writers:
            write(self._states, self._body, self._built_in, env_mask)
        for column, term in enumerate(self._user_terms, len(self._sources)):
            self.terms[:, column] = term.values(1)[:, 0]
        self._weigh(
            self._states, self._columns, self._sources, self._weights, self.terms, self.totals, env_mask
        )


@kernel
def _weigh(
    states: Array,
    built_in: Array,
    sources: Array,
    weights: Array,
    terms: Array,
    totals: Array,
    env_mask: Array,
) -> None:
    """The columns of `terms` after those with a source hold users' terms, still without their weights."""
    for i in range(len(states)):
        counts = env_mask[i] and not states[i].diverged
        totals[i] = 0.0
        for column in range(len(weights)):
            value = built_in[i, sources[column]] if column < len(sources) else terms[i, column]
            terms[i, column] = weights[column] * value if counts else 0.0
            totals[i] += terms[i, column]


def _chosen(
    choice: Any, extras: Sequence[ExtraTerms], known: Sequence[str]
) -> tuple[dict[str, float], dict[str, tuple[Any, float]]]:
    """The weights of the built-in terms that count, and the users' own terms with theirs."""
    changes = {"preset": choice} if isinstance(choice, str) else choice
    if not isinstance(changes, Mapping):
        raise InputError(f"rewards must be 'default', 'plain' or a dict of weights; got {choice!r}")
    preset = changes.get("preset", "default")
    check_names("reward preset", [preset], PRESETS)

    weights, own = dict(PRESETS[preset]), {}
    for terms in extras:
        weights |= {**terms.overrules, **terms.weights}
    for name, change in changes.items():
        if name == "preset":
            continue
        if isinstance(change, tuple | list) and len(change) == 2:
            weights.pop(name, None)
            own[name] = (change[0], check_number(f"the weight of {name!r}", change[1]))
        elif callable(change) or (isinstance(change, str) and ":" in change):
            raise InputError(f"reward term {name!r} needs a weight: give (function, weight)")
        else:
            check_names("reward term", [name], known)
            is_dropped = change is None or change is False
            weights[name] = 0.0 if is_dropped else check_number(f"the weight of {name!r}", change)
    return {name: weight for name, weight in weights.items() if weight}, own


def with_likeness(rewards: Any, robot: Robot) -> Any:
    """The `rewards` option, with the term's function in the place of its database."""
    if not isinstance(rewards, Mapping) or _LIKENESS not in rewards:
        return rewards
    given = rewards[_LIKENESS]
    if given in (None, False, 0):
        return {name: change for name, change in rewards.items() if name != _LIKENESS}
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InputError(
            f"{_LIKENESS} takes a database and a weight, as in ('people.npz', 0.5); got {given!r}"
        )
    from ipgym.envs.terms.likeness import GaitLikeness  # Its SciPy is slow to import.

    return {**rewards, _LIKENESS: (GaitLikeness(given[0], robot), given[1])}
