"""Array types and layouts that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Indices = NDArray[np.uint32]
"""Unsigned, which spares kernels the check for a negative index."""
Flags = NDArray[np.bool_]
Array = NDArray[Any]
Arrays = dict[str, Array]

_CACHE_LINE = 64


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array that starts on a cache line, so that no row of a table straddles one more than it must."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def aligned(array: Array) -> Array:
    """`array` in the one form that kernels are compiled for: contiguous, writable and on a cache line."""
    if array.flags.c_contiguous and array.flags.writeable and array.ctypes.data % _CACHE_LINE == 0:
        return array
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def offsets_of(counts: Array) -> Longs:
    """Where each row starts, and the last one ends, when rows of these sizes lie end to end."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def spans(starts: Array, counts: Array) -> Longs:
    """The ranges `start .. start + count`, end to end."""
    offsets = offsets_of(counts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)
