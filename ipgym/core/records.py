"""Record arrays: how kernels get many named values in one argument."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a record array. A kernel reads and writes its fields as attributes."""
Boxed: TypeAlias = Any
"""A record in an array with no axes, which `[()]` opens. It enters a kernel ten times faster."""


def layout(fields: Iterable[tuple[str, DTypeLike, tuple[int, ...]]]) -> np.dtype:
    """The type of a record with these names, types and shapes."""
    return _shared(np.dtype(list(fields), align=True))


@functools.cache
def _shared(dtype: np.dtype) -> np.dtype:
    """Numba knows a type at once by its identity. An equal copy it compares field by field, at every call."""
    return dtype


def record_type(shapes: Mapping[str, tuple[int, ...]], dtype: type = np.float64) -> np.dtype:
    """The type of a record whose fields have these shapes, packed in this order."""
    return layout((name, dtype, shape) for name, shape in shapes.items())


def record(**values: ArrayLike) -> Record:
    """One record that holds these values, each with its own type and shape."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    dtype = layout((name, array.dtype, array.shape) for name, array in arrays.items())
    return np.array([tuple(array[()] for array in arrays.values())], dtype)[0]


def box(bare: Record) -> Boxed:
    """A copy of a record, for a kernel that Python calls at every step."""
    return np.array(bare)


def columns(records: Array, dtype: type = np.float64) -> Array:
    """A live (n, width) view of records whose fields all have one type."""
    return records.view(dtype).reshape(len(records), -1)
