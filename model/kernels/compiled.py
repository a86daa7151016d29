"""How kernels are compiled: serial, without the GIL, and cached on disk under a hash of their source."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from .arrays import Array
from .borrowing import Borrowing
from .disk_cache import CHECKS_BOUNDS, cache_on_disk
from .linking import LinkOnly

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNEL: Any = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
ROUTINE: Any = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": LinkOnly,
}

signed = cast(Callable[[Any], int], np.int64)
"""numba compiles a routine again for each literal or narrower integer that it is called with."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""For an index, which then needs no check for a negative value."""


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It may allocate."""
    compiled = numba.njit(function, **_KERNEL, **options)
    cache_on_disk(compiled)
    return cast(Function, compiled)


def borrowing_kernel(function: Function) -> Function:
    """A kernel that costs less to call. It must return no part of an argument, which nothing would keep."""
    return kernel(function, pipeline_class=Borrowing)


def is_cached(compiled: Any) -> bool:
    return bool(compiled.overloads) or compiled._cache.has_entries()


def direct(compiled: Function) -> Function:
    """Call a kernel without numba's look at the arguments' types, which takes as long as a short path.

    Every call must pass the types of the first, in contiguous arrays. With bounds checks that is asserted.
    """
    dispatcher: Any = compiled
    first: list[Any] = []

    def call(*arguments: Any) -> Any:
        if not first or CHECKS_BOUNDS:
            types = tuple(map(numba.typeof, arguments))
            first[:] = first or [dispatcher.compile(types), types]
            assert types == first[1], f"{dispatcher.__name__} was first called with other types"
        return first[0](*arguments)

    return cast(Function, call)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate, and so counts no references."""
    return cast(Function, numba.njit(function, **ROUTINE))


def _allocating(function: Function) -> Function:
    return cast(Function, numba.njit(function, **ROUTINE | {"_nrt": True}))


def inlined(function: Function) -> Function:
    """Compile a small routine into its callers."""
    return cast(Function, numba.njit(function, forceinline=True, **ROUTINE))


def loosely_rounded(function: Function) -> Function:
    """Like `inlined`, and free to fuse and reorder its arithmetic. For what only a network reads."""
    return cast(Function, numba.njit(function, forceinline=True, fastmath={"contract", "reassoc"}, **ROUTINE))


@_allocating
def grown(array: Array, size: int) -> Array:
    """`array`, or a longer copy of it if it has fewer than `size` entries."""
    if size <= len(array):
        return array
    longer = np.empty(max(size, 2 * len(array)), array.dtype)
    for index in range(len(array)):
        longer[index] = array[index]
    return longer
