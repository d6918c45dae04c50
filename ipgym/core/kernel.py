"""The decorator for kernels: functions that Numba compiles.

Set `NUMBA_DISABLE_JIT=1` to run them as plain Python, where `print` and `breakpoint` work.
"""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event

from ipgym.core.interpreting import with_record_attributes

Function = TypeVar("Function", bound=Callable[..., Any])
_log = logging.getLogger("ipgym")

try:
    from numba.core.cpu import CPUTargetOptions

    from ipgym.core.kernel_cache import KernelCache

    _HAS_NUMBA_INTERNALS = hasattr(CPUTargetOptions, "_nrt") and hasattr(KernelCache, "_load_overload")
except (ImportError, AttributeError):
    _HAS_NUMBA_INTERNALS = False
if not _HAS_NUMBA_INTERNALS:
    _log.warning("ipgym cannot cache its kernels with Numba %s, so each process compiles", numba.__version__)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, inline: bool = False, nogil: bool = False) -> Callable[[Function], Function]: ...
def kernel(
    function: Callable[..., Any] | None = None, /, *, inline: bool = False, nogil: bool = False
) -> Callable[..., Any]:
    """Compile a function with Numba on first use, and cache the result on disk.

    Arithmetic follows IEEE 754: dividing by zero gives infinity or NaN, and does not raise.

    Args:
        function: The function, when this is written as a bare `@kernel`.
        inline: Inline it into its callers and turn off Numba's reference counting, which halves the time of
            the small kernels that every step runs. Such a kernel can neither allocate nor return an array.
        nogil: Release the GIL during a call from Python, so that a `ThreadPool` can run several at once.

    Returns:
        The compiled function, or a decorator if only options were given.
    """
    if function is None:
        return functools.partial(kernel, inline=inline, nogil=nogil)
    if numba.config.DISABLE_JIT:
        return with_record_attributes(function)
    if not _HAS_NUMBA_INTERNALS:
        return numba.njit(error_model="numpy", nogil=nogil)(function)
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": inline, "_nrt": not inline}
    compiled = numba.njit(**options, **({"nogil": True} if nogil else {}))(function)
    with contextlib.suppress(RuntimeError, AttributeError):  # No folder is writable, or the internals differ.
        compiled._cache = KernelCache(compiled)
    return compiled


def with_fixed_types(function: Function) -> Function:
    """Skip Numba's dispatch on argument types, which for one env takes longer than a kernel does.

    Every call must pass arguments of the types that the first call passed: nothing checks them.
    """
    if numba.config.DISABLE_JIT:
        return function
    entry = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(Function, call)


class _CompileNotice(event.Listener):
    """Says, once in a process, why it is slow to start."""

    _is_given = False

    def on_start(self, started: Any) -> None:
        if not self._is_given and started.data["dispatcher"].py_func.__module__.startswith("ipgym."):
            self._is_given = True
            _log.warning("ipgym is compiling what this needs for the first time...")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
