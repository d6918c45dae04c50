"""Running a TorchScript file. Loading one runs the code in it."""

import contextlib
import copy
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ipgym.core.errors import InputError, error_context
from ipgym.core.records import Array
from ipgym.policies.networks.base import Call, Network, blank_observations, last_line
from ipgym.policies.networks.threads import WorkerPool
from ipgym.policies.networks.torch_memory import ModuleMemory, branches_on_values, to_array, to_tensor
from ipgym.policies.networks.torch_setup import RnnShapeCheck, load_module, use_one_torch_thread
from ipgym.policies.networks.torch_signature import (
    Shape,
    Signature,
    find_next_states,
    flatten_result,
    likely_state_shapes,
)


class TorchScriptNetwork(Network):
    """A TorchScript module. Its memory may be inside it, in further arguments of `forward`, or both."""

    pool = WorkerPool(use_one_torch_thread)
    block_size = 32

    def __init__(self, path: Path, content: bytes) -> None:
        super().__init__(path)
        self._module = module = load_module(path, content)
        with error_context(str(path)):
            self._signature, self._memory = Signature(module), ModuleMemory.of(module)
        self._weights = dict(module.state_dict())
        floats = (tensor.dtype for tensor in self._weights.values() if tensor.is_floating_point())
        self._dtype = next(module.parameters(), torch.zeros(0, dtype=next(floats, torch.float32))).dtype
        self._may_batch = not branches_on_values(module)
        self._idle_modules: list[Any] = []
        self._safe_shapes: set[tuple[Any, ...]] = set()

    def prepare(self, width: int) -> Call:
        return self.pool.map(self._prepare, [width])[0]

    def _prepare(self, width: int) -> Call:
        """Try each rank of the observation, and each likely shape of the state arguments."""
        signature, errors = self._signature, []
        choices = (
            [()] if signature.is_state_optional else likely_state_shapes(self._weights, signature.num_states)
        )
        for shapes, rank in itertools.product(choices, (2, 1, 3)):
            try:
                return self._try(blank_observations(1, width), rank, shapes)
            except Exception as error:  # The module may raise anything.
                errors.append(error)
        if ours := [error for error in errors if isinstance(error, InputError)]:
            raise ours[0]
        with_states = " with any likely shape of memory" if signature.num_states else ""
        cause = f": {last_line(errors[0])}" if errors else ""
        raise InputError(f"its {signature.text} does not run on {width} values{with_states}{cause}")

    def _try(self, observation: Array, rank: int, shapes: Sequence[Shape]) -> Call:
        """The call with an observation of this rank and state arguments of these shapes, if it runs.

        With no shapes, the state arguments are None, and the results show what their shapes are.
        """
        memory, arguments = self._memory, [np.zeros(shape, np.float32) for shape in shapes]
        results, kept = self._forward(observation, rank, arguments, memory, memory.initial())
        if not shapes and 0 < (count := self._signature.num_states) < len(results):
            call = self._try(observation, rank, [array.shape for _, array in results[-count:]])
            if not np.allclose(call.function(observation, call.states)[0][0], results[0][1], atol=1e-6):
                raise InputError("a memory of None is not a memory of zeros, so its start is not known")
            return call
        if (renewed := find_next_states([array.shape for _, array in results], shapes)) is None:
            raise InputError(
                f"its {self._signature.text} must return the action, then one new tensor for each memory"
            )
        if [(x.shape, x.dtype) for x in kept] != [(x.shape, x.dtype) for x in memory.initial()]:
            memory = memory._replace(is_boxed=True)
        if memory.paths:
            self._require_swappable(observation, rank, arguments, memory)

        def function(rank: int, rows: Array, states: Sequence[Array]) -> tuple[list[Array], list[Array]]:
            results, kept = self._forward(rows, rank, states[: len(shapes)], memory, states[len(shapes) :])
            outputs = [array for index, (_, array) in enumerate(results) if index not in renewed]
            return outputs, [*(results[index][1] for index in renewed), *kept]

        return Call(
            function=functools.partial(function, rank),
            rows=1,
            states=(*(np.zeros_like(results[index][1]) for index in renewed), *memory.initial()),
            outputs=[
                (name, array.size) for index, (name, array) in enumerate(results) if index not in renewed
            ],
            with_dynamic_batch=lambda: functools.partial(function, max(rank, 2)) if self._may_batch else None,
            precision=max(torch.finfo(self._dtype).eps, torch.finfo(torch.float32).eps),
        )

    def _require_swappable(
        self, observation: Array, rank: int, arguments: Sequence[Array], memory: ModuleMemory
    ) -> None:
        """Refuse a module that acts otherwise when its memory is taken out and put back between calls."""
        plain, twin, kept = copy.deepcopy(self._module), copy.deepcopy(self._module), memory.initial()
        for _ in range(3):
            results, kept = self._forward(observation, rank, arguments, memory, kept)
            expected, repeated = (
                self._call(one, observation, rank, arguments)[0][1] for one in (plain, twin)
            )
            if np.array_equal(expected, repeated) and not np.allclose(results[0][1], expected, atol=1e-6):
                raise InputError(
                    "its memory cannot be kept apart for each env, perhaps because two attributes share one "
                    "tensor: give it one name, or make it an argument and a result of forward"
                )

    def _forward(
        self,
        observations: Array,
        rank: int,
        arguments: Sequence[Array],
        memory: ModuleMemory,
        kept: Sequence[Array],
    ) -> tuple[list[tuple[str, Array]], list[Array]]:
        """Call the module with `kept` as the memory inside it: its results, and that memory afterwards."""
        shapes = (rank, *(array.shape for array in (observations, *arguments, *kept)))
        with self._borrow_module() as module:
            if shapes not in self._safe_shapes:
                memory.write(module, kept)
                with RnnShapeCheck():
                    self._call(module, observations, rank, arguments)
                self._safe_shapes.add(shapes)
            memory.write(module, kept)
            return self._call(module, observations, rank, arguments), memory.read(module)

    def _call(
        self, module: Any, observations: Array, rank: int, arguments: Sequence[Array]
    ) -> list[tuple[str, Array]]:
        shaped = {1: observations[0], 2: observations, 3: observations[:, None]}[rank]
        # The optimiser would rewrite the graph after a few calls, and so change its rounding.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            states = self._signature.state_arguments([to_tensor(array, self._dtype) for array in arguments])
            result = module.forward(to_tensor(shaped, self._dtype), **states)
        return [(name, to_array(tensor)) for name, tensor in flatten_result(result)]

    @contextlib.contextmanager
    def _borrow_module(self) -> Iterator[Any]:
        """A module that no other thread is using, if it has memory inside."""
        if not self._memory.paths:
            yield self._module
            return
        try:
            module = self._idle_modules.pop()
        except IndexError:
            module = copy.deepcopy(self._module)
        try:
            yield module
        finally:
            self._idle_modules.append(module)

    def _likely_widths(self) -> Iterable[int]:
        """The weights' sizes; and, unless state shapes must be tried with each, any other of up to 1024."""
        sizes = [size for tensor in self._weights.values() for size in reversed(tensor.shape)]
        return [*sizes, *range(2, 1025)] if self._signature.is_state_optional else sizes
