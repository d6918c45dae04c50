"""The disk cache of compiled kernels. This is the only module that subclasses Numba's internals.

Numba freezes a kernel's callees and constants into its machine code, but its own cache misses a change to
them in another file. It also numbers a function's cache files through an index, so that two processes which
compile it for different robots can each be given the other's code.
"""

import contextlib
import enum
import functools
import hashlib
import pickle
import sys
import types
import uuid
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted

_LIBRARIES = sys.stdlib_module_names | {"numba", "numpy"}
_CONSTANTS = (int, float, complex, str, bytes, type(None), np.generic, np.dtype, enum.Enum)


class KernelCache(FunctionCache):
    """Numba's cache, with its index replaced by one self-checking file for each signature."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(function := compiled.py_func)
        name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
        self._cache_file = _CacheFiles(Path(self._cache_path, name), compiled)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own first imports all of its compiler, which takes longer than the rest of a start."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


class _CacheFiles:
    """Each file begins with a digest of all that its code depends on, and is ignored if that has changed."""

    def __init__(self, stem: Path, compiled: Any) -> None:
        self._stem, self._kernel = stem, compiled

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
        return Path(f"{self._stem}.{_digest((signature, processor, sys.version_info[:2]))[:16]}.nbc")

    def _stamp(self, key: tuple[Any, ...]) -> bytes:
        # A signature does not show the field names of a named tuple, nor the members of an enum.
        classes = _describe([getattr(argument, "instance_class", None) for argument in key[0]], (), [])
        return _digest((_dependencies(self._kernel), classes, numba.__version__)).encode()


def _dependencies(compiled: Any) -> list[str]:
    """The digests of a kernel and of all the kernels that it calls, directly or not."""
    kernels = [compiled]
    for caller in kernels:
        kernels += [callee for callee in _inspect(caller)[1] if callee not in kernels]
    return [_inspect(found)[0] for found in kernels]


@functools.cache
def _inspect(compiled: Any) -> tuple[str, list[Any]]:
    """A digest of a kernel's bytecode, options and constants, and the kernels that it names."""
    function, callees = compiled.py_func, list[Any]()
    code = function.__code__  # Without its docstring, whose edits then cost no compiling.
    code = code.replace(co_consts=(None, *code.co_consts[1:])) if function.__doc__ else code
    names = _names_in(code)
    scope = [*map(function.__globals__.get, names), *(c.cell_contents for c in function.__closure__ or ())]
    parts = [code, names, scope, function.__defaults__, sorted(compiled.targetoptions.items())]
    return _digest((function.__module__, _describe(parts, names, callees))), callees


def _names_in(code: types.CodeType) -> tuple[str, ...]:
    """The globals and attributes that some code names, with those of its comprehensions."""
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return sum(map(_names_in, inner), code.co_names)


def _describe(value: Any, names: tuple[str, ...], callees: list[Any]) -> Any:
    """What the compiler sees of a value, as plain data. Any kernel in it is added to `callees`.

    Of a module, it sees only the attributes that are among `names`.
    """
    if isinstance(value, np.ndarray | np.void):  # Field by field, since a record's padding holds garbage.
        fields = [_describe(value[name], names, callees) for name in value.dtype.names or ()]
        return value.dtype, value.shape, fields or value.tobytes()
    if isinstance(value, _CONSTANTS):
        return value
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", ()), [_describe(item, names, callees) for item in value]
    if isinstance(value, types.CodeType):
        arguments = value.co_varnames[: value.co_argcount]
        return value.co_code, arguments, _describe(value.co_consts, names, callees)
    if isinstance(value, types.ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
        return [_describe(vars(value).get(n), tuple(m for m in names if m != n), callees) for n in names]
    if isinstance(value, type):
        return value, [vars(value).get(part) for part in ("_fields", "_field_defaults", "_member_map_")]
    if is_jitted(value):
        callees.append(value)
    return sorted(value) if isinstance(value, frozenset) else getattr(value, "__name__", None)


def _digest(data: object) -> str:
    return hashlib.sha256(repr(data).encode()).hexdigest()
