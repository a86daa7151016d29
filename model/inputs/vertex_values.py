"""Values and labels for the vertices, as users pass them."""

import os
from typing import Any

import numpy as np

from ..errors import InvalidQueryError
from ..kernels.arrays import Array, Floats, Longs
from .arguments import as_array, reals, vertex_values


def checked_values(values: Any, vertex_count: int, max_axes: int = 2) -> Array:
    """Floats [vertices] or [vertices, maps], with NaN for what a masked array hides. float32 stays so."""
    array = as_array(vertex_values(values, vertex_count), "values", InvalidQueryError)
    if array.dtype.kind not in "biuf":
        raise InvalidQueryError(f"`values` must hold numbers, with NaN for a missing one, not {array.dtype}.")
    if not 1 <= array.ndim <= max_axes or len(array) != vertex_count:
        each = "one number or one row of numbers" if max_axes > 1 else "one number"
        raise InvalidQueryError(
            f"`values` needs {each} for each of {vertex_count} vertices, not {array.shape}."
        )
    array = array.astype(np.float32 if array.dtype.type is np.float32 else np.float64, copy=False)
    return np.where(np.ma.getmaskarray(values), np.nan, array) if np.ma.is_masked(values) else array


def numbered_regions(labels: Any, vertex_count: int) -> tuple[Longs, int]:
    """Each vertex's position among the distinct labels, or -1 for NaN, and the number of those labels."""
    if isinstance(labels, str | os.PathLike):
        from ..formats import read_labels

        labels = read_labels(labels, vertex_count)
    array = as_array(labels, "labels", InvalidQueryError)
    if array.shape != (vertex_count,):
        raise InvalidQueryError(
            f"`labels` needs one label for each of {vertex_count} vertices, not {array.shape}."
        )
    if array.dtype.kind not in "biufUS" or (array.dtype.kind == "f" and (np.trunc(array) < array).any()):
        raise InvalidQueryError(
            "`labels` must hold whole numbers or names, with NaN for a vertex in no region."
        )
    labelled = array == array
    distinct, numbers = np.unique(array[labelled], return_inverse=True)
    regions = np.full(vertex_count, -1)
    regions[labelled] = numbers
    return regions, len(distinct)


def checked_levels(levels: Any) -> Floats:
    array = reals(levels, "levels", InvalidQueryError)
    if array.ndim > 1 or not np.isfinite(array).all():
        raise InvalidQueryError("`levels` must be a finite number, or a flat list of them.")
    return array.reshape(-1)
