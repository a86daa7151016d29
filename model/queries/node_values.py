"""Values per vertex as values per node."""

import numpy as np

from ..geometry.shape import Shape
from ..kernels.arrays import Array, offsets_of, spans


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
