"""Running a kernel as plain Python, for a single call that is not worth seconds of compiling."""

import functools
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba.extending import is_jitted


def interpreted(kernel: Any) -> Callable[..., Any]:
    """The same source, with nothing compiled. It is about a hundred times slower, and agrees to rounding."""

    def call(*arguments: Any) -> Any:
        return _plain(kernel)(*map(_with_attributes, arguments))

    return call


def _with_attributes(argument: Any) -> Any:
    has_fields = isinstance(argument, np.ndarray) and argument.dtype.names
    return argument.view(np.recarray) if has_fields else argument


@functools.cache
def _plain(value: Any) -> Any:
    """A kernel's Python function, in a scope where its callees are plain too. Likewise for a module."""
    if isinstance(value, types.ModuleType):
        return types.SimpleNamespace(**_plain_scope(vars(value), vars(value)))
    source = value.py_func
    return types.FunctionType(source.__code__, _plain_scope(source.__globals__, source.__code__.co_names))


def _plain_scope(scope: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return scope | {name: _plain(scope[name]) for name in names if _holds_kernels(scope.get(name))}


def _holds_kernels(value: Any) -> bool:
    return is_jitted(value) or (isinstance(value, types.ModuleType) and value.__name__.startswith("ipgym."))
