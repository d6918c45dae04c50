"""The observation vector: which terms it holds, and their recent history."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ipgym.core.errors import InputError, check_count, check_names, unknown_name_error
from ipgym.core.kernel import kernel, with_fixed_types
from ipgym.core.memory import check_memory
from ipgym.core.random import normal, scramble
from ipgym.core.records import Array, box, columns, record_type
from ipgym.envs.hardware import HardwareVariation
from ipgym.envs.options import ObservationsOption
from ipgym.envs.terms.extra_terms import Context, ExtraTerms, TermFunction, UserTerm
from ipgym.envs.terms.observation_terms import BODY_FRAME_TERMS, HISTORY, NOISE, PRESETS, TERMS, observe
from ipgym.simulation.state import Field, shape_of

_BYTES_PER_ENV = 250_000  # at most: with an `MjData` of its own, as a model with sleep or plugins needs
_BYTES_PER_ENTRY = 24  # with its bounds in the space, and its copies in a step

_Terms = dict[str, TermFunction | None]
"""Terms in order. One that a kernel computes maps to None, and a user's to its function."""


class SensorErrors(NamedTuple):
    """Whether observations have noise, and what biases them, if anything. By default they are clean."""

    is_noisy: bool = False
    biases: HardwareVariation | None = None


class ObservationBuilder:
    """Builds the observations of a batch from its states.

    Kernels write every built-in term into one record for each env. The chosen terms are gathered from there,
    users' terms are filled in, and earlier frames are appended.

    Attributes:
        terms: The slice of the observation that holds each term.
        latest: The observations, of shape (envs, size), overwritten in place.
    """

    def __init__(
        self,
        context: Context,
        extras: Sequence[ExtraTerms],
        choice: ObservationsOption,
        history: int,
        errors: SensorErrors,
    ) -> None:
        self._constants = box(context.constants)
        self._states = states = context.states
        kernels = [observe, *(group.observe for group in extras if group.observe)]
        self._kernels = [with_fixed_types(compute) for compute in kernels]
        extra: dict[str, Field] = {}
        task_terms: _Terms = {}
        for group in extras:
            extra |= group.observations
            task_terms |= {**dict.fromkeys(group.observations), **group.user_observations}
        # The extra terms go first, since Numba warns of a record that begins with all the fields of another.
        shapes = {name: shape_of(field, context.robot) for name, field in (extra | TERMS).items()}
        self._built_in = np.zeros(len(states), record_type(shapes, np.float32))
        self._columns = columns(self._built_in, np.float32)
        widths = {name: math.prod(shape) for name, shape in shapes.items()}
        available, driven = consecutive(widths), int(context.constants["num_driven"])
        for name in (name for name, field in TERMS.items() if field.shape == ("joints",)):
            # Under a policy description, the state has the held joints too, after the driven ones.
            available[name] = slice(available[name].start, available[name].start + driven)

        sources: dict[str, Sequence[int]] = {}  # the columns that each chosen term is gathered from
        self._user_terms = []
        for name, function in _choose_terms(choice, task_terms).items():
            if function is None:
                sources[name] = range(available[name].start, available[name].stop)
            else:
                self._user_terms.append(UserTerm(name, function, context.public_states))
                with np.errstate(all="ignore"):  # The states are still all zero.
                    sources[name] = [0] * self._user_terms[-1].values().shape[1]
        self._sources = np.concatenate([list(source) for source in sources.values()])

        self._noise = None
        if errors.is_noisy:
            unused = BODY_FRAME_TERMS.keys() - sources.keys()  # They are last, so no other's noise shifts.
            deviations = [NOISE.get(name, 0.0) * (name not in unused) for name in widths]
            self._noise = np.repeat(deviations, list(widths.values()))
        self._biases = errors.biases
        self._chosen_columns = {
            name: self._columns[:, available[name]] for name in sources.keys() - self.user_terms
        }

        sizes = {name: len(source) for name, source in sources.items()}
        self._history = history = check_count("history", history, 1, 1000)
        if history > 1:
            sizes[HISTORY] = (history - 1) * len(self._sources)
        self.terms = consecutive(sizes)
        check_batch_memory(len(states), history, history * len(self._sources))
        self.latest = np.zeros((len(states), history * len(self._sources)), np.float32)
        self._is_gathered = history == 1 and not self._user_terms  # whether one `take` builds it all
        self._is_in_place = self._is_gathered and np.array_equal(self._sources, range(len(self._sources)))
        if self._is_in_place:  # The default terms come first, so they need no copy.
            self.latest = self._columns[:, : len(self._sources)]

    @property
    def user_terms(self) -> list[str]:
        """The terms that a NumPy function computes."""
        return [term.name for term in self._user_terms]

    def run_kernels(self, env_mask: Array) -> None:
        """Compute these envs' built-in terms. Several threads may do so at once, with disjoint masks."""
        for compute in self._kernels:
            compute(self._states, self._constants, self._built_in, env_mask)
        if self._biases:
            for name, values in self._chosen_columns.items():
                self._biases.add_bias(name, values, env_mask)
        if self._noise is not None:
            add_noise(self._states, self._noise, self._columns, env_mask)

    def update(self, env_mask: Array, is_reset: bool) -> None:
        """Update these envs' observations, after `run_kernels`. A reset fills the history with its frame."""
        if self._is_in_place:
            return
        if self._is_gathered:
            self._columns.take(self._sources, 1, self.latest, "clip")
            return
        frame = self._columns.take(self._sources, 1)
        for term in self._user_terms:
            span = self.terms[term.name]
            frame[:, span] = term.values(span.stop - span.start)
        frame = frame[env_mask]
        earlier = np.tile(frame, self._history - 1) if is_reset else self.latest[env_mask, : -frame.shape[1]]
        self.latest[env_mask] = np.concatenate([frame, earlier], axis=1)

    def restore(self, latest: Array) -> None:
        """Go back to an observation that was saved with the present states."""
        self.run_kernels(np.ones(len(self._states), bool))
        self.latest[:] = latest


def check_batch_memory(num_envs: int, history: int, size: int) -> None:
    """Refuse a batch that would not fit in memory, with observations of this size."""
    check_memory(
        f"{num_envs:,} envs with a history of {history}",
        num_envs * (_BYTES_PER_ENV + _BYTES_PER_ENTRY * size),
    )


@kernel(nogil=True)
def add_noise(states: Array, deviations: Array, values: Array, env_mask: Array) -> None:
    """Add sensor noise. It depends only on the episode and the step, so a restored state is seen alike."""
    stream = np.zeros(1, np.uint64)
    for i in range(len(states)):
        if env_mask[i]:
            stream[0] = scramble(states[i].scene_stream[0] ^ scramble(np.uint64(states[i].steps)))
            for column, deviation in enumerate(deviations):
                if deviation:
                    values[i, column] += states[i].sensor_noise * deviation * normal(stream)


def _choose_terms(given: Any, task_terms: _Terms) -> _Terms:
    """The terms that the option `observations=given` asks for. The task's terms follow a preset's."""
    known = dict.fromkeys(TERMS) | task_terms
    if isinstance(given, str):
        if given not in PRESETS:
            raise unknown_name_error("observation preset", given, PRESETS)
        return dict.fromkeys(PRESETS[given]) | task_terms
    if isinstance(given, Mapping):
        chosen = _apply_changes(_choose_terms(given.get("preset", "default"), task_terms), given, known)
    elif isinstance(given, Sequence):
        check_names("observation term", given, known)
        chosen = {name: known[name] for name in given}
    else:
        presets = ", ".join(map(repr, PRESETS))
        raise InputError(f"observations must be {presets}, a list of terms or a dict; got {given!r}")
    if not chosen:
        raise InputError(f"observations must keep at least one term of: {', '.join(TERMS)}")
    return chosen


def _apply_changes(chosen: _Terms, changes: Mapping[str, Any], known: _Terms) -> _Terms:
    """`chosen`, with known terms added (True) or dropped (False, None), and users' functions added."""
    for name, change in changes.items():
        if name == "preset":
            continue
        if change is None or isinstance(change, bool):
            check_names("observation term", [name], known)
            if change:
                chosen[name] = known[name]
            else:
                chosen.pop(name, None)
        elif (name in known and name not in BODY_FRAME_TERMS) or name == HISTORY:
            raise InputError(f"{name!r} is a built-in observation term: give True or False, or another name")
        else:
            chosen[name] = change
    return chosen


def consecutive(sizes: Mapping[str, int], start: int = 0) -> dict[str, slice]:
    """The slices of parts with these sizes, laid end to end from `start`."""
    stops = (start + np.cumsum(list(sizes.values()))).tolist()
    return {name: slice(stop - size, stop) for (name, size), stop in zip(sizes.items(), stops, strict=True)}
