"""The array that a matrix is written to, which may be a file that is larger than the memory."""

import mmap
from typing import Any

import numpy as np

from ..errors import InvalidQueryError
from ..kernels.arrays import Array, Floats, Longs
from ..work import checkpoint, slices

_MAPPED_BYTES = 2**26
"""The span of a file that a thread writes before it hands the pages back."""
_TILE = 256
"""The side of the squares that are mirrored. Two of them fit in a core's cache."""
_TILES_AT_ONCE = 8


def checked_output(shape: tuple[int, int], dtype: Any, out: Any) -> Array:
    """`out` if it can take the matrix, or without one a new array."""
    if out is not None and not isinstance(out, np.ndarray):
        raise InvalidQueryError(f"`out` must be a NumPy array or memory map, not {type(out).__name__}.")
    wanted = dtype if dtype is not None else np.float64 if out is None else out.dtype
    try:
        is_float = np.dtype(wanted).type in (np.float32, np.float64)
    except TypeError:
        is_float = False
    if not is_float:
        raise InvalidQueryError(f"A matrix is float32 or float64, not {wanted!r}.")
    if out is None:
        return np.empty(shape, wanted)
    if out.dtype != wanted:
        raise InvalidQueryError(f"`dtype` is {np.dtype(wanted)}, but `out` holds {out.dtype}. Leave one out.")
    if out.shape != shape:
        raise InvalidQueryError(f"`out` must have the shape {shape}, a row per source, not {out.shape}.")
    if not out.flags.writeable:
        raise InvalidQueryError("`out` is read-only. Open a memory map with the mode r+ or w+.")
    return out


def release_pages(matrix: Array) -> None:
    """Leave what was written to a mapped file with the system, so that it no longer counts as our memory."""
    # A private map's changes live only in its pages.
    if not (isinstance(matrix, np.memmap) and matrix.mode in ("r+", "w+") and hasattr(mmap, "MADV_DONTNEED")):
        return
    owner: Any = matrix
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap):
        owner.madvise(mmap.MADV_DONTNEED)


def write_rows(matrix: Array, rows: Longs, block: Floats) -> None:
    try:
        with np.errstate(over="raise", under="raise"):
            for columns in slices(block.shape[1], max(_MAPPED_BYTES // max(abs(matrix.strides[1]), 1), 1)):
                matrix[rows, columns] = block[:, columns].astype(matrix.dtype, copy=False)
                release_pages(matrix)
    except FloatingPointError:
        raise InvalidQueryError(
            "These distances lie outside the range of float32. Ask for float64."
        ) from None


def make_symmetric(matrix: Array) -> None:
    """Give each cell and its mirror image the lesser of the two, which differ by rounding or by a walk."""
    tiles = slices(len(matrix), _TILE)
    groups = [tiles[group] for group in slices(len(tiles), _TILES_AT_ONCE)]
    cells = np.asarray(matrix)
    for index, row_tiles in enumerate(groups):
        for column_tiles in groups[index:]:
            checkpoint()
            for rows in row_tiles:
                for columns in (tile for tile in column_tiles if tile.start >= rows.start):
                    upper, lower = cells[rows, columns], cells[columns, rows].copy().T
                    if not np.array_equal(upper, lower):
                        least = np.minimum(upper, lower)
                        cells[rows, columns], cells[columns, rows] = least, least.T
            release_pages(matrix)
