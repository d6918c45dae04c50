"""Record arrays: how kernels get many named values in one argument."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a record array. A kernel reads and writes its fields as attributes."""
Boxed: TypeAlias = Any
"""A record in an array with no axes, which `[()]` opens. It enters a kernel ten times faster."""


def record_type(shapes: Mapping[str, tuple[int, ...]], dtype: type = np.float64) -> np.dtype:
    """The type of a record whose fields have these shapes, packed in this order."""
    return np.dtype([(name, dtype, shape) for name, shape in shapes.items()], align=True)


def record(**values: ArrayLike) -> Record:
    """One record that holds these values, each with its own type and shape."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    dtype = np.dtype([(name, array.dtype, array.shape) for name, array in arrays.items()], align=True)
    return np.array([tuple(array[()] for array in arrays.values())], dtype)[0]


def box(bare: Record) -> Boxed:
    """A copy of a record, for a kernel that Python calls at every step."""
    return np.array(bare)


def columns(records: Array, dtype: type = np.float64) -> Array:
    """A live (n, width) view of records whose fields all have one type."""
    return records.view(dtype).reshape(len(records), -1)
