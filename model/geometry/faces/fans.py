"""The triangles around each node."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Ints, Longs, offsets_of
from ..triangles import Triangles, group_by


class Fans(NamedTuple):
    """Node `i` is at the corners `corners[offsets[i] : offsets[i + 1]]`, each `3 * triangle + corner`."""

    offsets: Longs
    corners: Ints


def fans_of(triangles: Triangles, node_count: int) -> Fans:
    counts = np.bincount(triangles.corners, minlength=node_count)
    return Fans(offsets_of(counts), group_by(triangles.corners, node_count))
