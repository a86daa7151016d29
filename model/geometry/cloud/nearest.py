"""The table of each point's nearest neighbours, from which a cloud's graph is made."""

import numpy as np
from scipy.spatial import KDTree

from ...kernels.arrays import Floats, Ints
from ...kernels.compiled import kernel
from ..graph import separation

NEAREST = 32
"""The fewest columns of a table."""
TIE = 1e-6
"""Lengths this close, relatively, are equal, so that neither rounding nor order decides on a grid."""

_ENTRIES_AT_ONCE = 1 << 19


def find_nearest(positions: Floats, count: int) -> Ints:
    """[points, count], nearest first. Rows end in -1 where points run out or tie for the last place."""
    tree = KDTree(positions, balanced_tree=False)
    nearest = np.empty((len(positions), count), np.int32)
    step = _ENTRIES_AT_ONCE // count + 1
    for start in range(0, len(positions), step):
        batch = tree.indices[start : start + step]
        distances, found = tree.query(positions[batch], count + 2)
        listed = distances[:, 1:-1] < distances[:, -1:] * (1 - TIE)
        listed[~listed[:, 0] & np.isfinite(distances[:, -1])] = True  # all tie, as at a sphere's centre
        nearest[batch] = np.where(listed, found[:, 1:-1], -1)
    return nearest


@kernel
def first(positions: Floats, nearest: Ints, point: int, count: int) -> Ints:
    """A point's `count` nearest neighbours, and any that tie with the last of them."""
    row = nearest[point]
    count = min(count, len(row))
    while count and row[count - 1] < 0:
        count -= 1
    if count:
        limit = separation(positions, point, row[count - 1]) * (1 + TIE)
        while count < len(row) and row[count] >= 0 and separation(positions, point, row[count]) <= limit:
            count += 1
    return row[:count]


@kernel
def reaches(positions: Floats, nearest: Ints) -> Floats:
    """The distance from each point to the last of its `NEAREST` neighbours."""
    lengths = np.zeros(len(positions))
    for point in range(len(positions)):
        others = first(positions, nearest, point, NEAREST)
        if len(others):
            lengths[point] = separation(positions, point, others[-1])
    return lengths
