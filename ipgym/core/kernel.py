"""The one decorator for compiled code."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent


def kernel(function: Function) -> Function:
    """Compile `function` on first use, with IEEE arithmetic, and keep the result on disk if possible."""
    compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile anew in each process.
        compiled._cache = _SharedSourceCache(function)
    return cast(Function, compiled)


class _SharedSourceCache(FunctionCache):
    """Numba's cache, made stale by a change to any kernel: Numba alone misses callees in other files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = (_fingerprint(_PACKAGE), _fingerprint(Path(function.__code__.co_filename).parent))
        self._cache_file = IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)


@functools.cache
def _fingerprint(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text)).hexdigest()
