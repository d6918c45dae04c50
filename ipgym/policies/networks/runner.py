"""Running a network on a batch, fast, and so that a row's result depends on that row alone.

A matrix product rounds differently for different shapes. So the rows always go through the network in blocks
of one fixed size, the last of which is padded, and the blocks are shared among threads. Most files ask for a
block of one row. A larger one is used only if, on probe inputs, it agrees with the file run row by row, and
gives a row the same bits at any place in the block and beside any other rows.
"""

import dataclasses
import itertools
import warnings
from collections.abc import Iterator

import numpy as np

from ipgym.core.errors import error_context
from ipgym.core.records import Array
from ipgym.policies.networks.base import Call, Function, Memory, Network, find_action

_PROBE_STEPS = 3  # enough for a memory that is laid out wrongly to show in the actions
_MAX_LAYOUTS = 32


class NetworkRunner:
    """Runs a network on any number of rows. It keeps no memory itself: that is passed in and returned.

    Args:
        network: What `load_network` returned.
        input_width: The length of an observation.
        output_width: The length of an action, to tell it from other outputs. None if it is not known.

    Attributes:
        output_width: The length of the action that the network gives, which may not be the one asked for.
        block_size: How many rows go through the network in one call.
        is_repeatable: Whether it was seen to give the same actions twice for the same observations.

    Raises:
        InputError: If the network does not run on such observations, or its action cannot be found.
    """

    def __init__(self, network: Network, input_width: int, output_width: int | None = None) -> None:
        self.network, self.input_width = network, input_width
        with error_context(str(network.path)):
            call = network.prepare(input_width)
            action = find_action(call.outputs, output_width)
        self.output_width, self.is_repeatable = call.outputs[action][1], False
        self._block = network.pool.map(lambda call: self._choose_block(call, action), [call])[0]
        self.block_size = self._block.rows

    def initial_memory(self, count: int) -> Memory:
        """The memory of so many rows at the start of an episode. Each array's first axis is the row."""
        return self._block.initial_memory(count)

    def run(self, observations: Array, memory: Memory, threads: int = 0) -> tuple[Array, Memory]:
        """Take one step.

        Args:
            observations: Of shape (rows, input_width).
            memory: From `initial_memory` or from the last step. It is not changed.
            threads: The most threads to use; 0 for one on each core. The result does not depend on it.

        Returns:
            The actions, of shape (rows, output_width), and the next memory.
        """
        count, size = len(observations), self.block_size
        if not count:
            return np.zeros((0, self.output_width), np.float32), memory
        arrays = [observations, *memory]
        if count % size:
            padded_rows = np.arange(count + -count % size).clip(max=count - 1)
            arrays = [array[padded_rows] for array in arrays]
        blocks = [[array[start : start + size] for array in arrays] for start in range(0, count, size)]
        results = self.network.pool.map(self._block.step, blocks, threads)
        actions, *next_memory = (np.concatenate(parts)[:count] for parts in zip(*results, strict=True))
        return actions, tuple(next_memory)

    def _choose_block(self, call: Call, action: int) -> "_Block":
        """The first way of running several rows at once that passes the checks, or else one row at a time."""
        single = _SingleRow(call.function, 1, call.states, (), action, call.rows)
        probes = _probes(max(self.network.block_size, call.rows), self.input_width)
        try:
            expected = np.concatenate(
                [single.roll_out(row) for row in np.split(probes, len(probes[0]), 1)], 1
            )
            is_repeatable = np.array_equal(single.roll_out(probes[:, :1]), expected[:, :1], equal_nan=True)
        except Exception:  # It refuses values that no robot would give it, so nothing can be checked.
            return single
        if not is_repeatable:
            warnings.warn(
                f"{self.network.path} gives different actions for the same observations, so a trial will not "
                "replay exactly. If it samples its actions, export their mean instead",
                stacklevel=1,
            )
            return single
        self.is_repeatable = True
        blocks = _candidate_blocks(call, action, self.network.block_size)
        return next(
            (block for block in blocks if _is_faithful(block, probes, expected, call.precision)), single
        )


@dataclasses.dataclass(frozen=True)
class _Block:
    """A way to call a network on a fixed number of rows.

    Attributes:
        function: Calls the network.
        rows: How many rows it is given.
        states: One row's state tensors at the start of an episode.
        axes: The batch axis of each state tensor, as the network takes it.
        action: Which of the outputs is the action.
    """

    function: Function
    rows: int
    states: Memory
    axes: tuple[int, ...]
    action: int

    def initial_memory(self, count: int) -> Memory:
        return tuple(np.repeat(state[None], count, axis=0) for state in self.states)

    def step(self, arrays: list[Array]) -> list[Array]:
        """From the observations and the memory, to the actions and the next memory, all rows first."""
        observations, *memory = arrays
        states = [part.swapaxes(0, axis) for part, axis in zip(memory, self.axes, strict=True)]
        outputs, next_states = self.function(observations, states)
        next_memory = (state.swapaxes(0, axis) for state, axis in zip(next_states, self.axes, strict=True))
        return [outputs[self.action].reshape(self.rows, -1), *next_memory]

    def roll_out(self, observations: Array) -> Array:
        """The actions for observations of shape (steps, rows, width), from the start of an episode."""
        memory, actions = list(self.initial_memory(self.rows)), []
        for step_observations in observations:
            action, *memory = self.step([step_observations, *memory])
            actions.append(action)
        return np.array(actions)


@dataclasses.dataclass(frozen=True)
class _SingleRow(_Block):
    """The network called just as its file says, for one row. A fixed batch is filled with copies of it."""

    copies: int

    def step(self, arrays: list[Array]) -> list[Array]:
        observation, *memory = arrays
        outputs, states = self.function(observation.repeat(self.copies, 0), [part[0, ...] for part in memory])
        return [outputs[self.action].reshape(self.copies, -1)[:1], *(state[None] for state in states)]


def _candidate_blocks(call: Call, action: int, block_size: int) -> Iterator[_Block]:
    """A dynamic batch, then the file's own, with each choice of the states' batch axes."""
    dynamic = call.with_dynamic_batch()
    functions = [(dynamic, block_size)] if dynamic else []
    functions += [(call.function, call.rows)] if call.rows > 1 else []
    choices = [[axis for axis, size in enumerate(state.shape) if size == call.rows] for state in call.states]
    for function, rows in functions:
        for axes in itertools.islice(itertools.product(*choices), _MAX_LAYOUTS):
            pairs = zip(call.states, axes, strict=True)
            states = tuple(state.swapaxes(0, axis)[0, ...] for state, axis in pairs)
            yield _Block(function, rows, states, axes, action)


def _probes(rows: int, width: int) -> Array:
    """Observations of shape (steps, rows, width), from small to large."""
    noise = np.random.default_rng(0).standard_normal((_PROBE_STEPS, rows, width))
    return (noise * np.resize([1.0, 0.1, 0.5, 2.0, 0.01], rows)[:, None]).astype(np.float32)


def _is_faithful(block: _Block, probes: Array, expected: Array, precision: float) -> bool:
    """Whether a block gives the expected actions, with bits that depend on nothing but a row's own inputs."""
    probes, expected = probes[:, : block.rows], expected[:, : block.rows]
    tolerance = precision**0.5 * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    try:
        actions = block.roll_out(probes)
        if actions.shape != expected.shape or not np.allclose(
            actions, expected, 0, tolerance, equal_nan=True
        ):
            return False
        for shift, filler in enumerate([None, None, 0.0, 1000.0, np.nan], start=1):
            moved, moved_actions = np.roll(probes, shift, axis=1), np.roll(actions, shift, axis=1)
            is_kept = (np.arange(block.rows) % 2 == shift % 2) | (filler is None)
            moved[:, ~is_kept] = filler or 0.0
            if not np.array_equal(
                block.roll_out(moved)[:, is_kept], moved_actions[:, is_kept], equal_nan=True
            ):
                return False
    except Exception:  # Each runtime has its own errors for a shape that does not fit.
        return False
    return True
