"""Telling an ONNX graph's observation from its state tensors, and finding the output that renews each."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ipgym.core.errors import InputError
from ipgym.policies.networks.base import is_memory_name

_DIRECTION_WORDS = {
    *("in", "input", "prev", "previous", "past", "last", "old", "init", "initial"),
    *("out", "output", "next", "new", "present", "updated", "final"),
}


class Port(NamedTuple):
    """An input or an output of a graph. A size that the file leaves open is None."""

    name: str
    shape: tuple[int | None, ...]
    dtype: str

    def __str__(self) -> str:
        return f"{self.name} [{', '.join(str(size or '?') for size in self.shape)}]"

    def could_feed(self, other: "Port") -> bool:
        """Whether this output may have the shape of that input. An output's shape may be unstated."""
        pairs = zip(self.shape, other.shape, strict=False)
        sizes_agree = all(None in pair or pair[0] == pair[1] for pair in pairs)
        return not self.shape or (len(self.shape) == len(other.shape) and sizes_agree)


class Ports(NamedTuple):
    """A graph's inputs and outputs, by their role. `next_states` follows `states`."""

    observation: Port
    states: list[Port]
    next_states: list[Port]
    outputs: list[Port]

    @property
    def rows(self) -> int:
        """The size of the batch that the graph takes; 1 if it takes any."""
        shape = self.observation.shape
        return (shape[0] or 1) if len(shape) > 1 else 1

    @property
    def row_shape(self) -> tuple[int, ...]:
        """The shape of one observation, with -1 for a width that the file leaves open."""
        *leading, width = self.observation.shape or (None,)
        return *(size or 1 for size in leading[1:]), width or -1

    @property
    def width(self) -> int | None:
        """The length of one observation, if the file states it."""
        return None if -1 in self.row_shape else math.prod(self.row_shape)


def match_ports(inputs: Sequence[Port], outputs: Sequence[Port], links: Collection[tuple[str, str]]) -> Ports:
    """Pair each input but one with the output that renews it.

    Two go together if they are named alike, as h_in and h_out; if `links` has their names; or if one is named
    as a memory, and no others have their shape.
    """
    rules: list[Callable[[Port, Port], bool]] = [
        lambda state, output: _stem(state.name) == _stem(output.name) != "",
        lambda state, output: (state.name, output.name) in links,
        lambda state, output: _loose_stem(state.name) == _loose_stem(output.name) != "",
        lambda state, output: (
            bool(output.shape)
            and not (_is_observation(state) or "action" in output.name.lower())
            and (is_memory_name(state.name) or is_memory_name(output.name))
        ),
    ]
    unpaired, free = list(inputs), list(outputs)
    pairs: dict[Port, Port] = {}
    for rule in rules:
        fits = [(a, b) for a in unpaired for b in free if b.could_feed(a) and rule(a, b)]
        only_fits = [(a, b) for a, b in fits if sum(a == c or b == d for c, d in fits) == 1]
        if len(only_fits) == len(unpaired):  # The observation is echoed, as after its normalisation.
            only_fits = [(a, b) for a, b in only_fits if len(unpaired) > 1 and not _is_observation(a)]
        pairs |= dict(only_fits)
        unpaired = [port for port in inputs if port not in pairs]
        free = [port for port in outputs if port not in pairs.values()]
    if len(unpaired) != 1:
        raise InputError(
            f"cannot tell what to feed its inputs, {', '.join(map(str, inputs)) or 'none'}, from its "
            f"outputs, {', '.join(map(str, outputs))}. One input must be the whole observation, and any "
            "other a memory with an output of its shape and name, as h_in has h_out"
        )
    return Ports(unpaired[0], list(pairs), list(pairs.values()), free)


def _is_observation(port: Port) -> bool:
    return "obs" in port.name.lower()


def _stem(name: str) -> str:
    """A name without the words that say which way it goes: "h" for "h_in" and for "nextH"."""
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name))
    stem = "".join(word for word in words if word not in _DIRECTION_WORDS)
    return "" if stem.isdecimal() else stem  # An exporter's own numbers say nothing.


def _loose_stem(name: str) -> str:
    """The stem without a mark of the time step: "h" for "h0", "hn" and "h_t"."""
    return re.sub(r"(?<=.)(t?\d+|[ntxy])$", "", _stem(name))
