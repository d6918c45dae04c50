"""The memory that a TorchScript module keeps in its own buffers and attributes: finding and swapping it."""

import copy
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from ipgym.core.errors import InputError
from ipgym.core.records import Array

_TENSOR_TO_NUMBER = ("aten::Bool", "aten::Float", "aten::item", "aten::is_nonzero")


class ModuleMemory:
    """The attributes of a module that `forward` may write to, as arrays that can be kept for each row.

    They are read from its graph, since a trial run would miss one that changes only now and then.

    Attributes:
        paths: Each attribute's name, after those of the submodules that lead to it.
        is_boxed: For each, whether it is held in an array of one object: it is not a tensor of a fixed shape.
    """

    def __init__(self, module: Any) -> None:
        self.paths = sorted(
            {_up_to_value(module, path) for path in _written_attributes(module.inlined_graph)}
        )
        self._initial = [copy.deepcopy(_get(module, path)) for path in self.paths]
        self.is_boxed = [not isinstance(value, torch.Tensor) for value in self._initial]

    def initial(self) -> list[Array]:
        """The memory as the file has it."""
        return self._to_arrays(self._initial)

    def read(self, module: Any) -> list[Array]:
        return self._to_arrays([_get(module, path) for path in self.paths])

    def write(self, module: Any, arrays: Sequence[Array]) -> None:
        """Give the module copies of these arrays, which it may then change in place."""
        for path, initial, is_boxed, array in zip(
            self.paths, self._initial, self.is_boxed, arrays, strict=True
        ):
            value = copy.deepcopy(array.item()) if is_boxed else to_tensor(array, initial.dtype)
            _get(module, path[:-1])._c.setattr(path[-1], value)

    def _to_arrays(self, values: Sequence[Any]) -> list[Array]:
        pairs = zip(values, self.is_boxed, strict=True)
        return [_box(value) if is_boxed else to_array(value) for value, is_boxed in pairs]


def to_tensor(array: Array, dtype: torch.dtype) -> torch.Tensor:
    """A contiguous copy in torch's own memory, whose alignment, and so whose rounding, is always the same."""
    return torch.from_numpy(np.array(array, order="C")).to(dtype, copy=True)


def to_array(tensor: torch.Tensor) -> Array:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()


def branches_on_values(module: Any) -> bool:
    """Whether `forward` turns a tensor into a number, so that one row might choose a branch for all."""
    return any(
        node.kind() in _TENSOR_TO_NUMBER and isinstance(node.inputsAt(0).type(), torch.TensorType)
        for node in _nodes(module.inlined_graph)
    )


def _box(value: Any) -> Array:
    box = np.empty((), object)
    box[()] = value
    return box


def _get(module: Any, path: Sequence[str]) -> Any:
    return functools.reduce(getattr, path, module)


def _up_to_value(module: Any, path: tuple[str, ...]) -> tuple[str, ...]:
    """The path as far as the first attribute that is not a submodule: an object is kept whole."""
    heads = (path[:length] for length in range(1, len(path) + 1))
    return next((head for head in heads if not isinstance(_get(module, head), torch.jit.ScriptModule)), path)


def _nodes(block: Any) -> Iterator[Any]:
    for node in block.nodes():
        yield node
        for inner in node.blocks():
            yield from _nodes(inner)


def _written_attributes(graph: Any) -> Iterator[tuple[str, ...]]:
    """The path of each attribute that is assigned to, or that an in-place operation may reach."""
    for node in _nodes(graph):
        if node.kind() == "prim::SetAttr":
            yield from _attribute_of(node)
        elif "!" in node.schema():  # A schema marks an argument that is written to as in "Tensor(a!) self".
            arguments = torch._C.parse_schema(node.schema()).arguments
            for argument, value in zip(arguments, node.inputs(), strict=False):
                if argument.alias_info and argument.alias_info.is_write:
                    yield from _attributes_behind(value)


def _attribute_of(node: Any) -> Iterator[tuple[str, ...]]:
    """The path that a GetAttr or SetAttr node names, unless it is in an object made during the call."""
    owner, path = node.inputsAt(0), [node.s("name")]
    while owner.node().kind() == "prim::GetAttr":
        path.insert(0, owner.node().s("name"))
        owner = owner.node().inputsAt(0)
    if owner.node().kind() == "prim::Param":
        yield tuple(path)


def _attributes_behind(written: Any) -> Iterator[tuple[str, ...]]:
    """The attributes that a value may be, or be a view of."""
    is_tensor = isinstance(written.type(), torch.TensorType)
    pending, seen = [written], set()
    while pending:
        if (value := pending.pop()).unique() in seen:
            continue
        seen.add(value.unique())
        kind = (node := value.node()).kind()
        if kind == "prim::GetAttr":
            yield from _attribute_of(node)
        elif kind == "prim::Constant" and isinstance(value.type(), torch.TensorType):
            raise InputError(
                "tracing turned its memory into a constant, which cannot be cleared at a reset: register the "
                "memory as a buffer, or export it with torch.jit.script"
            )
        elif kind in ("prim::If", "prim::Loop"):
            pending += [*node.inputs(), *(output for block in node.blocks() for output in block.outputs())]
        elif node.schema() == "(no schema)":  # It packs, unpacks or casts. A new list is no attribute itself.
            pending += node.inputs() if is_tensor or kind != "prim::ListConstruct" else []
        elif any(result.alias_info for result in torch._C.parse_schema(node.schema()).returns):
            pending.append(node.inputsAt(0))
