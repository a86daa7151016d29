"""Working memory that queries reuse, so that one costs what it touches and not the size of the shape."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.arrays import Floats, Indices, Ints, Longs
from ..kernels.compiled import inlined


class Scratch(NamedTuple):
    """An entry per node. Between queries both distances are `inf` and `marks` is 0; the rest is free."""

    distances: Floats
    far_distances: Floats
    """Distances to the far end of a query."""
    marks: NDArray[np.uint8]
    origins: Ints
    """What a node was reached from."""
    far_origins: Ints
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
        far_origins=np.empty(size, np.int32),
        estimates=np.empty(size, np.int32),
        slots=np.empty(size, np.int32),
        heap=np.empty(size, np.int64),
        touched=np.empty(size, np.uint32),
        waiting=np.empty(size, np.uint32),
        ready=np.empty(size, np.uint32),
        route=np.empty(2 * size, np.int32),
    )


class ScratchPool:
    """As many scratches as threads have ever worked on one shape at once."""

    def __init__(self, node_count: int) -> None:
        self._node_count = node_count
        self._idle: list[Scratch] = []

    def take(self) -> Scratch:
        try:
            return self._idle.pop()
        except IndexError:
            return new_scratch(self._node_count)

    def give_back(self, scratch: Scratch) -> None:
        """Not after an error, which may have left it dirty."""
        self._idle.append(scratch)

    @contextmanager
    def borrow(self) -> Iterator[Scratch]:
        scratch = self.take()
        yield scratch
        self.give_back(scratch)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for scratch in tuple(self._idle) for array in scratch)


@inlined
def forget(scratch: Scratch, touched_count: int) -> None:
    """Restore the distances of the touched nodes."""
    for index in range(touched_count):
        scratch.distances[scratch.touched[index]] = np.inf
