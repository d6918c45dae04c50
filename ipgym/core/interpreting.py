"""Running kernels as plain Python: to debug them, or for one call that is not worth seconds of compiling."""

import functools
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba.extending import is_jitted


class _Record(np.record):  # type: ignore[misc]
    """A record whose fields are attributes, as in Numba. Unlike in `np.record`, a field hides a built-in."""

    def __getattribute__(self, name: str) -> Any:
        if name in super().__getattribute__("dtype").fields:
            return _as_records(self[name])
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def _as_records(value: Any) -> Any:
    """A view in which records have attributes. Anything else is returned as it is."""
    if type(value) is _Record or not isinstance(value, np.ndarray | np.void) or not value.dtype.names:
        return value
    array = np.asarray(value).view((_Record, value.dtype))
    return array if isinstance(value, np.ndarray) else array[()]


def with_record_attributes(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let a kernel's Python function read records as Numba does, and overflow as silently."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_as_records, arguments), **keywords)

    return call


def interpreted(kernel: Any) -> Callable[..., Any]:
    """A kernel with nothing compiled. It is about a hundred times slower, and agrees to rounding."""
    if not is_jitted(kernel):
        return kernel
    return with_record_attributes(lambda *arguments: _plain(kernel)(*arguments))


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
