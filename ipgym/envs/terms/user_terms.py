"""Users' own observation and reward terms: NumPy functions of the state records of the whole batch."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ipgym.core.errors import InputError
from ipgym.core.imports import import_function
from ipgym.core.records import Array

TermFunction: TypeAlias = Callable[[np.recarray], ArrayLike] | str
"""A function of the states that gives a row for each env, or its name as "module:function"."""


class UserTerm:
    """Calls a user's term on the live, read-only states, and checks what it returns."""

    def __init__(self, name: str, function: TermFunction, states: Any) -> None:
        self.name = name
        self._function = import_function(function) if isinstance(function, str) else function
        if not callable(self._function):
            raise InputError(f"term {name!r} must be a function or 'module:function'; got {function!r}")
        self._states = states

    def values(self, size: int | None = None) -> Array:
        """The term's values, of shape (envs, size). If `size` is given they must have it, and be finite."""
        count = len(self._states)
        values = np.asarray(self._function(self._states), np.float64)
        if values.shape[:1] != (count,) or size not in (None, values.size // count):
            expected = f"({count},)" if size == 1 else f"({count}, {size or 'size'})"
            raise InputError(
                f"term {self.name!r} must return shape {expected}, a row per env; got {values.shape}"
            )
        if size is not None and not np.isfinite(values).all():
            raise InputError(f"term {self.name!r} returned NaN or infinity")
        return values.reshape(count, -1)
