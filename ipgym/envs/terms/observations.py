"""The observation vector: which terms it holds, and their recent history."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ipgym.bodies.robot import Robot
from ipgym.core.errors import InputError, check_count, check_names, unknown_name_error
from ipgym.core.kernel import kernel, with_fixed_types
from ipgym.core.memory import check_memory
from ipgym.core.random import normal, scramble
from ipgym.core.records import Array, Record, box, columns, record_type
from ipgym.envs.options import Options
from ipgym.envs.randomize import choose_ranges
from ipgym.envs.terms.extra_terms import ExtraTerms
from ipgym.envs.terms.observation_terms import NOISE, PRESETS, TERMS, observe
from ipgym.envs.terms.user_terms import UserTerm
from ipgym.simulation.state import Field, shape_of

_BYTES_OF_AN_ENV = 250_000  # mostly MuJoCo's, which are taken after these
_BYTES_OF_AN_ENTRY = 24  # with its bounds in the space, and its copies in a step

HISTORY = "history"
"""The term that holds the earlier observations, newest first."""


class ObservationBuilder:
    def __init__(
        self,
        robot: Robot,
        body: Record,
        states: Array,
        readable: Array,
        options: Options,
        extras: Sequence[ExtraTerms],
    ) -> None:
        self._body, self._states = box(body), states
        self._writers = [
            with_fixed_types(observe),
            *(with_fixed_types(terms.observe) for terms in extras if terms.observe),
        ]
        extra = {name: field for terms in extras for name, field in terms.observations.items()}
        # Numba warns of a record that begins with all the fields of another.
        shapes = {name: shape_of(field, robot) for name, field in (extra | TERMS).items()}
        self._built_in = np.zeros(len(states), record_type(shapes, np.float32))
        self._columns = columns(self._built_in, np.float32)
        available = consecutive({name: math.prod(shape) for name, shape in shapes.items()})

        sources: dict[str, Sequence[int]] = {}
        self._user_terms = []
        for name, function in _chosen(options.observations, extra).items():
            if function is None:
                sources[name] = range(available[name].start, available[name].stop)
            else:
                self._user_terms.append(UserTerm(name, function, readable))
                with np.errstate(all="ignore"):  # The states are still all zero.
                    sources[name] = [0] * self._user_terms[-1].values().shape[1]
        self._sources = np.concatenate([list(source) for source in sources.values()])

        self._noise = None
        if "sensor_noise" in choose_ranges(options.randomize):
            self._noise = np.concatenate(
                [np.full(math.prod(shapes[name]), NOISE.get(name, 0.0)) for name in shapes]
            )

        sizes = {name: len(source) for name, source in sources.items()}
        self.depth = history = check_count("history", options.history, 1, 1000)
        if history > 1:
            sizes[HISTORY] = (history - 1) * len(self._sources)
        self.terms = consecutive(sizes)
        env_size = _BYTES_OF_AN_ENV + _BYTES_OF_AN_ENTRY * history * len(self._sources)
        check_memory(f"{len(states):,} envs with a history of {history}", len(states) * env_size)
        self.latest = np.zeros((len(states), history * len(self._sources)), np.float32)
        self._is_gathered = history == 1 and not self._user_terms
        self._is_in_place = self._is_gathered and np.array_equal(self._sources, range(len(self._sources)))
        if self._is_in_place:  # The default terms come first, so they need no copy.
            self.latest = self._columns[:, : len(self._sources)]

    def update(self, env_mask: Array, is_reset: bool) -> None:
        """Bring these rows of `latest` up to date. After a reset, the history repeats the first frame."""
        self._measure(env_mask)
        if self._is_in_place:
            return
        if self._is_gathered:
            self._columns.take(self._sources, 1, self.latest, "clip")
            return
        frame = self._columns.take(self._sources, 1)
        for term in self._user_terms:
            place = self.terms[term.name]
            frame[:, place] = term.values(place.stop - place.start)
        earlier = (
            np.tile(frame[env_mask], self.depth - 1) if is_reset else self.latest[env_mask, : -frame.shape[1]]
        )
        self.latest[env_mask] = np.concatenate([frame[env_mask], earlier], axis=1)

    def restore(self, latest: Array) -> None:
        """Go back to an observation that was saved with the present states."""
        self._measure(np.ones(len(self._states), bool))
        self.latest[:] = latest

    def _measure(self, env_mask: Array) -> None:
        for write in self._writers:
            write(self._states, self._body, self._built_in, env_mask)
        if self._noise is not None:
            _add_noise(self._states, self._noise, self._columns, env_mask)


@kernel
def _add_noise(states: Array, deviations: Array, values: Array, env_mask: Array) -> None:
    """The noise follows from the episode and the step alone, so a state is always seen the same way."""
    stream = np.zeros(1, np.uint64)
    for i in range(len(states)):
        if env_mask[i]:
            stream[0] = scramble(states[i].scene_stream[0] ^ scramble(np.uint64(states[i].steps)))
            for column, deviation in enumerate(deviations):
                if deviation:
                    values[i, column] += states[i].sensor_noise * deviation * normal(stream)


def _chosen(choice: Any, extra: Mapping[str, Field]) -> dict[str, Any]:
    """The terms in order. A built-in one maps to None, and a user's to its function.

    The task's `extra` terms follow those of a preset.
    """
    if isinstance(choice, str):
        if choice not in PRESETS:
            raise unknown_name_error("observation preset", choice, PRESETS)
        return dict.fromkeys([*PRESETS[choice], *extra])
    if isinstance(choice, Mapping):
        chosen = _merged(choice, extra)
    elif isinstance(choice, Sequence):
        check_names("observation term", choice, [*TERMS, *extra])
        chosen = dict.fromkeys(choice)
    else:
        raise InputError(
            f"observations must be 'default', 'plain', a list of terms or a dict; got {choice!r}"
        )
    if not chosen:
        raise InputError(f"observations must keep at least one term of: {', '.join(TERMS)}")
    return chosen


def _merged(changes: Mapping[str, Any], extra: Mapping[str, Field]) -> dict[str, Any]:
    chosen = _chosen(changes.get("preset", "default"), extra)
    for name, change in changes.items():
        if name == "preset":
            continue
        if change is None or isinstance(change, bool):
            check_names("observation term", [name], [*TERMS, *extra])
            if change:
                chosen[name] = None
            else:
                chosen.pop(name, None)
        elif name in TERMS or name in extra or name == HISTORY:
            raise InputError(f"{name!r} is a built-in observation term: give True or False, or another name")
        else:
            chosen[name] = change
    return chosen


def consecutive(sizes: Mapping[str, int]) -> dict[str, slice]:
    stops = np.cumsum(list(sizes.values())).tolist()
    return {name: slice(stop - size, stop) for (name, size), stop in zip(sizes.items(), stops, strict=True)}
