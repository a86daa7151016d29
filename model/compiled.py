"""How kernels are compiled: serial, without the GIL, and cached on disk under a hash of their source."""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from platformdirs import user_cache_path

from graphwalks.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

_ROUTINE: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_source_hashes: dict[str, str] = {}


def source_hash(name: str) -> str:
    """A hash of a module and of all that it imports from this package.

    numba looks at a kernel's own file alone, and would keep stale code when a callee elsewhere changes.
    """
    if name not in _source_hashes:
        module = sys.modules[name]
        digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
        origins = {
            value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", ""))
            for value in vars(module).values()
        }
        for origin in sorted(origins - {name}):
            if origin.startswith("graphwalks."):
                digest.update(source_hash(origin).encode())
        _source_hashes[name] = digest.hexdigest()[:16]
    return _source_hashes[name]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may allocate. With no writable folder it is not cached."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    config: Any = numba.config
    users_folder = config.CACHE_DIR
    root = Path(users_folder or user_cache_path("graphwalks"))
    config.CACHE_DIR = str(root / source_hash(function.__module__))
    with suppress(OSError):
        os.makedirs(config.CACHE_DIR, exist_ok=True)
    if os.access(config.CACHE_DIR, os.W_OK):
        compiled.enable_caching()
    config.CACHE_DIR = users_folder
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate, and so counts no references."""
    return cast(Function, numba.njit(function, **_ROUTINE))


def inlined(function: Function) -> Function:
    """Compile a small routine into its callers."""
    return cast(Function, numba.njit(function, forceinline=True, **_ROUTINE))


@numba.njit
def grown(array: Array, size: int) -> Array:
    """`array`, or a longer copy of it if it has fewer than `size` entries."""
    if size <= len(array):
        return array
    longer = np.empty(max(size, 2 * len(array)), array.dtype)
    for index in range(len(array)):
        longer[index] = array[index]
    return longer
