"""The one decorator for compiled code."""

import contextlib
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from ipgym.core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_LEAN = (
    *("ipgym.core.", "ipgym.balance.", "ipgym.simulation."),
    *("ipgym.envs.episodes", "ipgym.envs.observation_terms", "ipgym.envs.reward_terms"),
)
"""Every step runs these for every body, so they are inlined and count no references to their arrays.

That halves their time. In return, they can neither make nor return an array.
"""


def kernel(function: Function) -> Function:
    """Compile `function` on first use, with IEEE arithmetic, and keep the result on disk if possible."""
    is_lean = function.__module__.startswith(_LEAN)
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "forceinline": is_lean, "_nrt": not is_lean}
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile anew in each process.
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def unchecked(function: Function) -> Function:
    """A kernel for a caller whose arguments always have the types that they have in its first call.

    Numba then need not look at them, which for one body takes longer than the kernel does.
    """
    entry = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or cast(Any, function).compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(Function, call)


class _Notice(event.Listener):
    """Says, once in a process, why it is slow to start."""

    _is_given = False

    def on_start(self, started: Any) -> None:
        if not self._is_given and started.data["dispatcher"].py_func.__module__.startswith("ipgym."):
            self._is_given = True
            logging.getLogger("ipgym").warning("ipgym is compiling what this needs for the first time...")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
