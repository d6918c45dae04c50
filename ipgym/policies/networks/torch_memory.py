"""The memory that a TorchScript module keeps in its own buffers and attributes: finding and swapping it."""

import copy
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ipgym.core.errors import InputError
from ipgym.core.records import Array

_TENSOR_TO_NUMBER = ("aten::Bool", "aten::Float", "aten::item", "aten::is_nonzero")


class ModuleMemory(NamedTuple):
    """The attributes of a module that `forward` may write to, as arrays that can be kept for each row.

    Attributes:
        paths: Each attribute's name, after those of the submodules that lead to it.
        values: What the file holds in each.
        is_boxed: Whether each is kept in an array of one object, as not all are tensors of a fixed shape.
    """

    paths: list[tuple[str, ...]]
    values: list[Any]
    is_boxed: bool

    @classmethod
    def of(cls, module: Any) -> "ModuleMemory":
        """Find them in the module's graph, since a trial run would miss one that seldom changes."""
        paths = sorted({_up_to_value(module, path) for path in _written_attributes(module.inlined_graph)})
        values = [_clone(_get(module, path)) for path in paths]
        are_tensors = all(isinstance(value, torch.Tensor) for value in values)
        return cls(paths, values, is_boxed=not are_tensors or branches_on_values(module))

    def initial(self) -> list[Array]:
        """The memory as the file has it."""
        return [*map(_box if self.is_boxed else to_array, self.values)]

    def read(self, module: Any) -> list[Array]:
        return [(_box if self.is_boxed else to_array)(_get(module, path)) for path in self.paths]

    def write(self, module: Any, arrays: Sequence[Array]) -> None:
        """Give the module copies of these arrays, which it may then change in place."""
        for path, initial, array in zip(self.paths, self.values, arrays, strict=True):
            value = _clone(array.item()) if self.is_boxed else to_tensor(array, initial.dtype)
            _get(module, path[:-1]).setattr(path[-1], value)


def to_tensor(array: Array, dtype: torch.dtype) -> torch.Tensor:
    """A contiguous copy in torch's own memory, whose alignment, and so whose rounding, is always the same."""
    source = torch.from_numpy(array if array.flags.writeable and array.flags.c_contiguous else array.copy())
    return source.to(dtype, copy=True)


def to_array(tensor: torch.Tensor) -> Array:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()


def branches_on_values(module: Any) -> bool:
    """Whether `forward` turns a tensor into a number, so that one row might choose a branch for all."""
    return any(
        node.kind() in _TENSOR_TO_NUMBER and isinstance(node.inputsAt(0).type(), torch.TensorType)
        for node in _nodes(module.inlined_graph)
    )


def _clone(value: Any) -> Any:
    if isinstance(value, list):
        return [_clone(item) for item in value]
    return value.detach().clone() if isinstance(value, torch.Tensor) else copy.deepcopy(value)


def _box(value: Any) -> Array:
    box = np.empty((), object)
    box[()] = value
    return box


def _get(module: Any, path: Sequence[str]) -> Any:
    """An attribute, or a submodule without its Python wrapper, which is slow to look through."""
    return functools.reduce(lambda owner, name: owner.getattr(name), path, module._c)


def _up_to_value(module: Any, path: tuple[str, ...]) -> tuple[str, ...]:
    """The path as far as the first attribute that is not a submodule: an object is kept whole."""
    heads = (path[:length] for length in range(1, len(path) + 1))
    return next((head for head in heads if not isinstance(_get(module, head), torch.ScriptModule)), path)


def _nodes(block: Any) -> Iterator[Any]:
    """Every node that may run in evaluation mode. A normaliser updates its statistics only in training."""
    for node in block.nodes():
        yield node
        blocks = list(node.blocks())
        is_skipped = node.kind() == "prim::If" and _is_false(node.input())
        for inner in blocks[1:] if is_skipped else blocks:
            yield from _nodes(inner)


def _is_false(condition: Any) -> bool:
    """Whether a condition is False, `self.training`, or `self.training and ...`."""
    node = condition.node()
    if node.kind() == "prim::If":
        otherwise = list(list(node.blocks())[1].outputs())
        return _is_false(node.input()) and _is_false(otherwise[condition.offset()])
    return condition.toIValue() is False or (node.kind() == "prim::GetAttr" and node.s("name") == "training")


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
