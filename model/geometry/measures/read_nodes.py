"""`read_lanes` for targets that are all nodes, as those of a dense matrix are."""

import numpy as np

from ...kernels import simd
from ...kernels.arrays import Array, Floats, Ints
from ...kernels.compiled import kernel, unsigned
from ..lanes import LANES

_TILE = 64
"""Targets whose rows stay in the cache while every lane reads them."""
_CACHE_LINE = 64


@kernel
def read_nodes(table: Array, far: float, targets: Ints, block: Floats) -> None:
    """Write each lane's distances to `targets` into its row of `block`, with inf for `far`."""
    for first in range(0, len(targets), _TILE):
        stop = min(first + _TILE, len(targets))
        for column in range(stop, min(stop + _TILE, len(targets))):
            for lane in range(0, LANES, _CACHE_LINE // table.itemsize):
                simd.prefetch(table, targets[column] * LANES + lane)
        for lane in range(len(block)):
            for column in range(first, stop):
                distance = table[unsigned(targets[unsigned(column)]), unsigned(lane)]
                block[unsigned(lane), unsigned(column)] = distance if distance < far else np.inf
