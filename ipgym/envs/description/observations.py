"""A described network's input: its terms, picked, scaled and clipped, and stacked into a history."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ipgym.core.errors import InputError, error_context
from ipgym.core.records import Array
from ipgym.envs.description.format import History, PolicyDescription, Term
from ipgym.envs.description.terms import TERM_NOISE, RawTerms
from ipgym.envs.terms.extra_terms import Context
from ipgym.envs.terms.observation_terms import HISTORY
from ipgym.envs.terms.observations import SensorErrors, add_noise, check_batch_memory, consecutive
from ipgym.simulation.physics import Readings


class DescribedObservations:
    """Builds the observations of a batch as a policy description lays them out.

    Attributes:
        widths: Each term's width in one frame. A repeated term is numbered, as in "command_2".
        terms: The slice of the observation that holds each term: all its frames if the history is by term,
            and else the newest, beside "history".
        latest: The observations, of shape (envs, size), overwritten in place.
        readings: MuJoCo's live arrays. The simulation sets this once its physics exists.
    """

    readings: Readings

    def __init__(self, context: Context, description: PolicyDescription, errors: SensorErrors) -> None:
        self._states, history, terms = context.states, description.history, description.observations
        with error_context(str(description.path)):
            self._raw = raw = RawTerms(description, context)
            parts = [term_columns(*pair) for pair in zip(terms, raw.widths, strict=True)]
        starts = np.cumsum([0, *raw.widths[:-1]])
        self._picked = np.concatenate([start + part[0] for start, part in zip(starts, parts, strict=True)])
        self._scale, self._low, self._high = np.concatenate([part[1:] for part in parts], axis=1)
        noise = np.repeat([TERM_NOISE.get(term.name, 0.0) for term in terms], raw.widths)
        self._noise = noise if errors.is_noisy else None
        self._biases, self._description = errors.biases, description
        self._raw_spans = [
            slice(start, start + width) for start, width in zip(starts, raw.widths, strict=True)
        ]

        self.widths = {name: len(part[0]) for name, part in zip(_term_names(terms), parts, strict=True)}
        size = history.length * len(self._picked)
        check_batch_memory(len(self._states), history.length, size)
        self.terms = _term_slices(self.widths, history)
        self.latest = np.zeros((len(self._states), size), np.float32)
        self._places, self._is_filled = (
            history_places(list(self.widths.values()), history),
            history.fill == "first",
        )

    @property
    def user_terms(self) -> list[str]:
        """The terms that a user's function computes."""
        return self._description.functions

    def run_kernels(self, env_mask: Array) -> None:
        """Do nothing: a description's terms are NumPy functions of the whole batch, which `update` calls."""

    def update(self, env_mask: Array, is_reset: bool) -> None:
        """Update these envs' observations. One that has diverged keeps its last."""
        values = np.concatenate(self._raw.read(self.readings), axis=1)
        if self._biases:
            for term, span in zip(self._description.observations, self._raw_spans, strict=True):
                self._biases.add_bias(term.name, values[:, span], env_mask, self._description.observed_joints)
        if self._noise is not None:
            add_noise(self._states, self._noise, values, env_mask)
        envs, places = np.flatnonzero(env_mask & ~self._states["diverged"]), self._places
        frame = np.clip(values[envs][:, self._picked] * self._scale, self._low, self._high)
        stacked = self.latest[envs]
        if len(places) > 1:
            stacked[:, places[1:]] = frame[:, None] * self._is_filled if is_reset else stacked[:, places[:-1]]
        stacked[:, places[0]] = frame
        self.latest[envs] = stacked

    def restore(self, latest: Array) -> None:
        """Go back to an observation that was saved with the present states."""
        self.latest[:] = latest


def term_columns(term: Term, width: int) -> tuple[Array, Array, Array, Array]:
    """The elements that a term picks from its `width`, and the scale and the two bounds of each."""
    if term.index and max(term.index) >= width:
        raise InputError(
            f"index {max(term.index)} is beyond {term.name}, whose elements are 0 to {width - 1}"
        )
    picked = np.array(term.index or range(width))

    def for_each(key: str, values: Sequence[float]) -> Array:
        if len(values) not in (1, count := len(picked)):
            raise InputError(
                f"the {key} of {term.name} has {len(values)} values for {count} elements: "
                f"give {count}, or one number"
            )
        return np.broadcast_to(values, count)

    low, high = term.clip or ((-math.inf,), (math.inf,))
    return picked, for_each("scale", term.scale), for_each("clip", low), for_each("clip", high)


def _term_names(terms: Sequence[Term]) -> list[str]:
    """A distinct name for each term. A user's function goes by its own."""
    uses, names = Counter({HISTORY: 1}), []
    for term in terms:
        name = stem = term.name.rpartition(":")[2]
        while uses[name]:
            uses[stem] += 1
            name = f"{stem}_{uses[stem]}"
        uses[name] += 1
        names.append(name)
    return names


def history_places(widths: Sequence[int], history: History) -> Array:
    """`places[age, column]`: where in the observation a frame's column lies, `age` steps after it was new."""
    length = history.length
    blocks = widths if history.layout == "by_term" else [sum(widths)]
    starts = length * np.cumsum([0, *blocks[:-1]])
    places = np.hstack(
        [
            start + np.arange(length * width).reshape(length, width)
            for start, width in zip(starts, blocks, strict=True)
        ]
    )
    return places if history.newest == "first" else places[::-1]


def _term_slices(widths: dict[str, int], history: History) -> dict[str, slice]:
    if history.layout == "by_term" or history.length == 1:
        return consecutive({name: history.length * width for name, width in widths.items()})
    earlier = {HISTORY: (history.length - 1) * sum(widths.values())}
    return consecutive(widths | earlier if history.newest == "first" else earlier | widths)
