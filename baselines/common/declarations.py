"""What a controller's class declares: its constructor's arguments, and the record type of its memory."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

Overrides: TypeAlias = Mapping[str, float] | None
"""Parameter values by name, to use in the place of some or all of those in the gait file."""


def struct(base: np.dtype | None = None, /, **fields: DTypeLike) -> np.dtype:
    """The NumPy record type with these fields, in this order. An array field is given as (type, shape).

    Those of `base` come last, because Numba mistakes a record type for another whose fields it begins with.
    """
    inherited = [] if base is None else [(name, base[name]) for name in base.names or ()]
    return np.dtype([*fields.items(), *inherited], align=True)
