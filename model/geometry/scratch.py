"""Working memory that queries reuse, so that one costs what it touches and not the size of the shape."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphwalks.arrays import Floats, Indices, Ints, Longs
from graphwalks.compiled import inlined


class Scratch(NamedTuple):
    """An entry per node. Between queries both distances are `inf` and `marks` is 0; the rest is free."""

    distances: Floats
    far_distances: Floats
    """Distances to the far end of a query."""
    marks: NDArray[np.uint8]
    origins: Ints
    """What a node was reached from."""
    estimates: Ints
    slots: Ints
    heap: Longs
    touched: Indices
    waiting: Indices
    ready: Indices
    route: Ints


def new_scratch(node_count: int) -> Scratch:
    size = node_count + 8  # branch-free loops write, and the heap reads, a little past the last entry
    return Scratch(
        distances=np.full(size, np.inf),
        far_distances=np.full(size, np.inf),
        marks=np.zeros(size, np.uint8),
        origins=np.empty(size, np.int32),
        estimates=np.empty(size, np.int32),
        slots=np.empty(size, np.int32),
        heap=np.empty(size, np.int64),
        touched=np.empty(size, np.uint32),
        waiting=np.empty(size, np.uint32),
        ready=np.empty(size, np.uint32),
        route=np.empty(size, np.int32),
    )


@inlined
def forget(scratch: Scratch, touched_count: int) -> None:
    """Restore the distances of the touched nodes."""
    for index in range(touched_count):
        scratch.distances[scratch.touched[index]] = np.inf
