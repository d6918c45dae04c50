"""Keeping compiled kernels on disk.

Numba's own cache misses a change to a callee in another file. It also numbers a function's files through an
index, so that two processes which compile it for different bodies can each be given the other's code.
"""

import contextlib
import functools
import hashlib
import pickle
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

_PACKAGE = Path(__file__).parent.parent


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = _fingerprint(_PACKAGE) + _fingerprint(Path(function.__code__.co_filename).parent)
        self._cache_file = _Files(Path(self._cache_path, self._impl.filename_base), sources)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first imports all of its compiler, which takes longer than the rest of a start."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


class _Files:
    """One for each signature, named after it. Each begins with a digest of all that its code depends on."""

    def __init__(self, stem: Path, sources: str) -> None:
        self._stem, self._sources = stem, sources

    def load(self, key: tuple[Any, ...]) -> Any:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            stamp, _, compiled = self._path(key).read_bytes().partition(b"\n")
            if stamp == self._stamp(key):
                return pickle.loads(compiled)
        return None

    def save(self, key: tuple[Any, ...], compiled: Any) -> None:
        draft = self._stem.with_name(f"{uuid.uuid4().hex}.draft")
        with contextlib.suppress(OSError):  # A full disk costs the next process its time, and no more.
            try:
                draft.write_bytes(self._stamp(key) + b"\n" + dumps(compiled))
                draft.replace(self._path(key))
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, key: tuple[Any, ...]) -> Path:
        signature, processor, _ = key
        return Path(f"{self._stem}.{_digest(repr((signature, processor)).encode())[:16]}.nbc")

    def _stamp(self, key: tuple[Any, ...]) -> bytes:
        return _digest(repr((key[-1], self._sources, numba.__version__)).encode()).encode()


@functools.cache
def _fingerprint(folder: Path) -> str:
    """Of the files that hold a kernel, and of the one that says how they are compiled."""
    sources = (path.read_bytes() for path in sorted(folder.rglob("*.py")))
    return _digest(b"".join(text for text in sources if b"\n@kernel\n" in text or b"\ndef kernel(" in text))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
