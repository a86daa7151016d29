"""Values per vertex as users pass them, and their means over welded vertices."""

from typing import Any

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.shape import Shape
from ..inputs.arguments import as_array, vertex_values
from ..kernels.arrays import Array, offsets_of, spans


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


def node_means(shape: Shape, values: Array) -> Array:
    """A new array with a row per node: the mean over those of its vertices that have a value."""
    means = values[shape.vertex_of]
    if len(means) < len(values):
        offsets, members = shape.members
        welded = np.flatnonzero(np.diff(offsets) > 1)
        sizes = np.diff(offsets)[welded]
        twins, firsts = values[members[spans(offsets[welded], sizes)]], offsets_of(sizes)[:-1]
        with np.errstate(invalid="ignore"):
            known = ~np.isnan(twins)
            sums = np.add.reduceat(np.where(known, twins, 0), firsts, dtype=np.float64)
            means[welded] = sums / np.add.reduceat(known, firsts, dtype=np.float64)
    return means
