"""The arguments and results of a TorchScript `forward`. The file states their types, but not their shapes."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import torch

from ipgym.core.errors import InputError
from ipgym.policies.networks.base import is_memory_name

Shape = tuple[int, ...]


class Signature:
    """A `forward` that takes the observation, then any state tensors, alone or in tuples.

    Attributes:
        num_states: How many state tensors it takes.
        is_state_optional: Whether each of them may be None.
    """

    def __init__(self, module: Any) -> None:
        schema = module.forward.schema
        _, *arguments = schema.arguments
        self.text = f"forward({', '.join(f'{item.name}: {item.type.annotation_str}' for item in arguments)})"
        has_rnn = any("weight_hh" in name for name in module.state_dict())
        self._types = {
            item.name: item.type
            for item in arguments[1:]
            if _count_tensors(item.type)
            and (is_memory_name(item.name) or (has_rnn and not item.has_default_value()))
        }
        others = [item for item in arguments[1:] if item.name not in self._types]
        takes_tensor = arguments and isinstance(arguments[0].type, torch.TensorType)
        if not takes_tensor or not all(item.has_default_value() for item in others):
            raise InputError(
                f"cannot tell what to feed its {self.text}. The first argument must be the whole "
                "observation, and any other a memory that it returns, with a name such as h or hidden_state"
            )
        self.num_states = sum(map(_count_tensors, self._types.values()))
        self.is_state_optional = all(isinstance(kind, torch.OptionalType) for kind in self._types.values())

    def state_arguments(self, states: Sequence[torch.Tensor]) -> dict[str, Any]:
        """The keyword arguments that hold these tensors, or that are None if there are none."""
        tensors = iter(states)
        return {name: _pack(kind, tensors) if states else None for name, kind in self._types.items()}


def _count_tensors(kind: Any) -> int:
    """How many tensors a value of this type holds; 0 if it holds anything else."""
    if isinstance(kind, torch.TupleType | torch.OptionalType):
        counts = [_count_tensors(part) for part in cast(Any, kind).containedTypes()]
        return sum(counts) if all(counts) else 0
    return int(isinstance(kind, torch.TensorType))


def _pack(kind: Any, tensors: Iterator[torch.Tensor]) -> Any:
    if isinstance(kind, torch.OptionalType):
        return _pack(kind.getElementType(), tensors)
    if isinstance(kind, torch.TupleType):
        return tuple(_pack(part, tensors) for part in kind.elements())
    return next(tensors)


def flatten_result(result: Any, name: str = "output") -> Iterator[tuple[str, torch.Tensor]]:
    """Each tensor in what `forward` returned, with its key or its place as its name."""
    if isinstance(result, torch.Tensor):
        yield name, result
    elif isinstance(result, Mapping) or hasattr(result, "_asdict"):
        for key, item in (result if isinstance(result, Mapping) else result._asdict()).items():
            yield from flatten_result(item, str(key))
    elif isinstance(result, tuple | list):
        for index, item in enumerate(result):
            yield from flatten_result(item, f"{name}[{index}]")


def likely_state_shapes(weights: Mapping[str, torch.Tensor], count: int) -> Iterator[tuple[Shape, ...]]:
    """The shapes that `count` state tensors may have for one row, going by the sizes of the weights."""
    recurrent = [tensor for name, tensor in weights.items() if "weight_hh" in name]
    sizes = [tensor.shape[-1] for tensor in recurrent]
    sizes += [size for tensor in weights.values() for size in tensor.shape if size > 1]
    sizes = list(dict.fromkeys(sizes))
    layers = max(len(recurrent), 1)
    choices = [(size,) * count for size in sizes]
    choices += itertools.permutations(sizes[:8], 2) if count == 2 else []  # as in an LSTM with a projection
    for widths, leading in itertools.product(choices, dict.fromkeys([(layers, 1), (1,), (1, layers), ()])):
        yield tuple((*leading, width) for width in widths)


def find_next_states(results: Sequence[Shape], states: Sequence[Shape]) -> list[int] | None:
    """Which results renew the states: the only ones of their shapes, in their order. None if that is unclear.

    The first result is left out if it would be one too many, since that is where the action goes.
    """
    found = [index for index, shape in enumerate(results) if shape in states]
    found = found[1:] if len(found) > len(states) and found[0] == 0 else found
    is_match = [results[index] for index in found] == list(states) and len(found) < len(results)
    return found if is_match else None
