"""How kernels are compiled: serial, without the GIL, and cached on disk under a hash of their source."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from .arrays import Array
from .disk_cache import DiskCache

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


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may allocate."""
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy")
    compiled._cache = DiskCache(function)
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
