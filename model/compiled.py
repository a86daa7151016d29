"""How kernels are compiled: serial, without the GIL, and cached on disk under a hash of their source."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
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

signed = cast(Callable[[Any], int], np.int64)
"""numba compiles a routine again for each literal or narrower integer that it is called with."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""For an index, which then needs no check for a negative value."""


@cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """The source of a module of this package, if it is one, and the names that it may import from it."""
    file = Path(__file__).parent / f"{name.partition('.')[2].replace('.', '/')}.py"
    source = file.read_bytes() if file.is_file() else b""
    imports = re.findall(r"from (graphwalks\S*) import (\w*)", source.decode())
    return source, [name for origin, first in imports for name in (origin, f"{origin}.{first}")]


@cache
def source_hash(name: str) -> str:
    """A hash of a module and of all that it imports from this package.

    numba looks at a kernel's own file alone, and would keep stale code when a callee elsewhere changes.
    """
    names = [name]
    for found in names:
        names += [each for each in dict.fromkeys(_read_module(found)[1]) if each not in names]
    return hashlib.sha256(b"".join(_read_module(each)[0] for each in names)).hexdigest()[:16]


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


def _allocating(function: Function) -> Function:
    return cast(Function, numba.njit(function))


def inlined(function: Function) -> Function:
    """Compile a small routine into its callers."""
    return cast(Function, numba.njit(function, forceinline=True, **_ROUTINE))


@_allocating
def grown(array: Array, size: int) -> Array:
    """`array`, or a longer copy of it if it has fewer than `size` entries."""
    if size <= len(array):
        return array
    longer = np.empty(max(size, 2 * len(array)), array.dtype)
    for index in range(len(array)):
        longer[index] = array[index]
    return longer
