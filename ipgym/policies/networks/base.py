"""What the ONNX and TorchScript back ends have in common: `Network`, and the `Call` that it offers."""

import abc
import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from ipgym.core.errors import InputError
from ipgym.core.records import Array
from ipgym.policies.networks.threads import WorkerPool

Memory: TypeAlias = tuple[Array, ...]
"""What a network remembers between calls, such as an LSTM's two states. It is empty for most networks."""

Function: TypeAlias = Callable[[Array, Sequence[Array]], tuple[Sequence[Array], Sequence[Array]]]
"""From observations of shape (rows, width) and the state tensors, to the other outputs and the next states.

It changes neither argument, keeps nothing, and may be called from several threads at once.
"""


class Call(NamedTuple):
    """A network, ready to be called as its file says.

    Attributes:
        function: Calls it.
        rows: The size of the batch that it takes.
        states: The state tensors at the start of an episode, shaped as `function` takes them.
        outputs: The name and the width of each output that is not a state.
        with_dynamic_batch: Gives a function that may take a batch of any size, or None. Nothing has
            checked that it does.
        precision: The machine epsilon of the numbers that it computes with.
    """

    function: Function
    rows: int
    states: Memory
    outputs: list[tuple[str, int]]
    with_dynamic_batch: Callable[[], Function | None]
    precision: float


class Network(abc.ABC):
    """An open network file.

    Attributes:
        path: The file.
        pool: The threads on which it runs.
        block_size: How many rows to try in one call: enough to fill the runtime's SIMD loops, whose last,
            partial pass rounds differently.
    """

    pool: WorkerPool
    block_size: int

    def __init__(self, path: Path) -> None:
        self.path = path

    @abc.abstractmethod
    def prepare(self, width: int) -> Call:
        """Try the network on observations of this width. If it does not run, raise `InputError`."""

    @abc.abstractmethod
    def _likely_widths(self) -> Iterable[int]:
        """The input widths that are worth trying."""

    @functools.cached_property
    def input_width(self) -> int | None:
        """The length of one observation: the one that the file states, or else the only one that runs."""
        width = next(filter(self._accepts, dict.fromkeys(self._likely_widths())), None)
        return None if width is None or self._accepts(width + 1) or self._accepts(width - 1) else width

    @functools.cached_property
    def output_width(self) -> int | None:
        """The length of one action, or None if the file does not say which output that is or how long."""
        if self.input_width is not None:
            with contextlib.suppress(InputError):
                outputs = self.prepare(self.input_width).outputs
                return outputs[find_action(outputs, None)][1]
        return None

    def _accepts(self, width: int) -> bool:
        if width < 2:  # One number would be broadcast against a normaliser of any width.
            return False
        try:
            self.prepare(width)
        except InputError:
            return False
        return True


_ACTION_NAMES = ("action", "actions", "continuous_actions", "action_mean", "mean_action", "mean", "mu")


def find_action(outputs: Sequence[tuple[str, int]], width: int | None) -> int:
    """The index of the action among the outputs: the only one, or the only one of its name or width."""
    tests: list[Callable[[str, int], bool]] = [
        lambda name, size: True,
        lambda name, size: name.lower() in _ACTION_NAMES[:3],
        lambda name, size: name.lower() in _ACTION_NAMES and width in (None, size),
        lambda name, size: size == width,
    ]
    for test in tests:
        if len(found := [index for index, output in enumerate(outputs) if test(*output)]) == 1:
            return found[0]
    listed = ", ".join(f"{name} ({size} values)" for name, size in outputs) or "none"
    raise InputError(
        f"cannot tell which output is the action of {width} joints. Besides any memory it has: {listed}. "
        'Export it with the action alone, or name that output "actions"'
    )


def is_memory_name(name: str) -> bool:
    """Whether a tensor's name suggests a recurrent state, as "h_in" and "lstm_state" do."""
    return bool(
        re.search(r"hid|state|cell|mem|rnn|lstm|gru|carry|(?<![a-z])[hc][xsnt]?(?![a-z])", name.lower())
    )


def blank_observations(rows: int, width: int) -> Array:
    """Observations on which to try a network. They are not zero, since it may divide by their norm."""
    return np.full((rows, width), 0.1, np.float32)


def last_line(error: Exception) -> str:
    """The cause of a runtime's error, without the traceback that TorchScript puts before it."""
    return (str(error).strip() or type(error).__name__).splitlines()[-1]
