"""Running a TorchScript file. Loading one runs the code in it."""

import contextlib
import copy
import functools
import io
import itertools
import threading
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ipgym.core.errors import InputError, error_context
from ipgym.core.files import ARCHIVE_ERRORS
from ipgym.core.records import Array
from ipgym.policies.networks.base import Call, Network, blank_observations, last_line
from ipgym.policies.networks.threads import WorkerPool
from ipgym.policies.networks.torch_memory import ModuleMemory, branches_on_values, to_array, to_tensor
from ipgym.policies.networks.torch_signature import (
    Shape,
    Signature,
    find_next_states,
    flatten_result,
    likely_state_shapes,
)

_THREAD_COUNT_LOCK = threading.Lock()


def _use_one_torch_thread() -> None:
    """Make torch compute on this thread alone, and leave its thread count elsewhere as it was.

    The count belongs to each thread, but setting it also sets the default for new ones. So a thread that ends
    at once sets it back.
    """
    with _THREAD_COUNT_LOCK:
        restorer = threading.Thread(target=torch.set_num_threads, args=[torch.get_num_threads()])
        torch.set_num_threads(1)
        restorer.start()
        restorer.join()


class TorchScriptNetwork(Network):
    """A TorchScript module. Its memory may be inside it, in further arguments of `forward`, or both."""

    pool = WorkerPool(_use_one_torch_thread)

    def __init__(self, path: Path, content: bytes) -> None:
        super().__init__(path)
        _require_torchscript(path, content)
        with error_context(str(path)):
            self._module = module = _load(content)
            self._signature, self._memory = Signature(module), ModuleMemory(module)
        self._weights = dict(module.state_dict())
        floats = (tensor.dtype for tensor in self._weights.values() if tensor.is_floating_point())
        self._dtype = next(module.parameters(), torch.zeros(0, dtype=next(floats, torch.float32))).dtype
        self._may_batch = not branches_on_values(module)
        self._idle_modules: list[Any] = []

    def prepare(self, width: int) -> Call:
        return self.pool.map(self._prepare, [width])[0]

    def _prepare(self, width: int) -> Call:
        """Try each rank of the observation, and each likely shape of the state arguments."""
        causes = []
        for rank, shapes in itertools.product((2, 1, 3), self._state_shapes()):
            try:
                return self._try(blank_observations(1, width), rank, shapes)
            except Exception as error:  # The module may raise anything.
                causes.append((not isinstance(error, InputError), last_line(error)))
        cause = min(causes, key=lambda cause: cause[0], default=(True, "it has no weights"))[1]
        with_states = " with any likely shape of memory" if self._signature.num_states else ""
        raise InputError(f"its {self._signature.text} does not run on {width} values{with_states}: {cause}")

    def _state_shapes(self) -> Iterator[tuple[Shape, ...]]:
        """Where the states may be None, that comes first: then the results show their shapes."""
        if self._signature.is_state_optional:
            yield ()
        else:
            yield from likely_state_shapes(self._weights, self._signature.num_states)

    def _try(self, observation: Array, rank: int, shapes: Sequence[Shape]) -> Call:
        """The call with an observation of this rank and state arguments of these shapes, if it runs."""
        arguments = [np.zeros(shape, np.float32) for shape in shapes]
        results, kept = self._forward(observation, rank, arguments, self._memory.initial())
        if not shapes and 0 < (count := self._signature.num_states) < len(results):
            call = self._try(observation, rank, [array.shape for _, array in results[-count:]])
            if not np.allclose(call.function(observation, call.states)[0][0], results[0][1], atol=1e-6):
                raise InputError("a memory of None is not a memory of zeros, so its start is not known")
            return call
        if (renewed := find_next_states([array.shape for _, array in results], shapes)) is None:
            raise InputError("it must return the action, and one new tensor for each further argument")
        for index, (before, after) in enumerate(zip(self._memory.initial(), kept, strict=True)):
            self._memory.is_boxed[index] |= (before.shape, before.dtype) != (after.shape, after.dtype)

        def function(rank: int, rows: Array, states: Sequence[Array]) -> tuple[list[Array], list[Array]]:
            results, kept = self._forward(rows, rank, states[: len(shapes)], states[len(shapes) :])
            outputs = [array for index, (_, array) in enumerate(results) if index not in renewed]
            return outputs, [*(results[index][1] for index in renewed), *kept]

        return Call(
            function=functools.partial(function, rank),
            rows=1,
            states=(*(np.zeros_like(results[index][1]) for index in renewed), *self._memory.initial()),
            outputs=[
                (name, array.size) for index, (name, array) in enumerate(results) if index not in renewed
            ],
            freed=lambda: functools.partial(function, max(rank, 2)) if self._may_batch else None,
            precision=max(torch.finfo(self._dtype).eps, torch.finfo(torch.float32).eps),
        )

    def _forward(
        self, observations: Array, rank: int, arguments: Sequence[Array], kept: Sequence[Array]
    ) -> tuple[list[tuple[str, Array]], list[Array]]:
        """Call the module with these state arguments and this memory inside: its results and next memory."""
        shaped = {1: observations[0], 2: observations, 3: observations[:, None]}[rank]
        # The optimiser would rewrite the graph after a few calls, and so change its rounding.
        with self._borrow_module() as module, torch.inference_mode(), torch.jit.optimized_execution(False):
            self._memory.write(module, kept)
            states = self._signature.state_arguments([to_tensor(array, self._dtype) for array in arguments])
            result = module.forward(to_tensor(shaped, self._dtype), **states)
            results = [(name, to_array(tensor)) for name, tensor in flatten_result(result)]
            return results, self._memory.read(module)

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


def _require_torchscript(path: Path, content: bytes) -> None:
    """Refuse a damaged archive, or a checkpoint. Neither is unpickled: only the archive's list is read."""
    names = []
    if content.startswith(b"PK"):
        try:
            names = zipfile.ZipFile(io.BytesIO(content)).namelist()
        except ARCHIVE_ERRORS:
            raise InputError(
                f"{path} is truncated or damaged ({len(content):,} bytes): download or export it again"
            ) from None
    if not any(name.endswith("/constants.pkl") for name in names):
        raise InputError(
            f"{path} is not TorchScript: it looks like a checkpoint or a state_dict, which holds weights but "
            "no network. Export the actor to ONNX, or with torch.jit.script(actor).save(FILE)"
        )


def _load(content: bytes) -> Any:
    try:
        with torch.inference_mode(False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*torch.jit.load")  # It is deprecated, and has no successor.
            module = torch.jit.load(io.BytesIO(content), map_location="cpu").eval()
    except Exception as error:
        raise InputError(f"torch {torch.__version__} cannot load it: {last_line(error)}") from None
    if not module._c._has_method("forward"):
        raise InputError("it has no forward method: export a module that maps an observation to an action")
    return module
