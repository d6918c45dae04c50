"""NumPy structured arrays ("records"), which pass many named values to a kernel in one argument."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any
"""One element of a record array. A kernel reads and writes its fields as attributes."""
Boxed: TypeAlias = Any
"""A record wrapped in a 0-d array, which Numba takes in ten times faster. `boxed[()]` is the record."""


def layout(fields: Iterable[tuple[str, DTypeLike, tuple[int, ...]]]) -> np.dtype:
    """The structured dtype with these (name, type, shape) fields."""
    return _shared(np.dtype(list(fields), align=True))


@functools.cache
def _shared(dtype: np.dtype) -> np.dtype:
    """One instance of each dtype: Numba compares an equal copy field by field, at every call."""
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
    """Copy a record into a 0-d array (see `Boxed`), for a kernel that Python calls at every step."""
    return np.array(bare)


def columns(records: Array, dtype: type = np.float64) -> Array:
    """A 2D view, (records, values), of records whose fields all have one type."""
    return records.view(dtype).reshape(len(records), -1)
