"""Many sweeps at once: a node's distances to all sources are one vector, relaxed in one instruction."""

import numpy as np

from ..kernels import simd
from ..kernels.arrays import Array, Flags, Floats, Indices, Ints, Longs
from ..kernels.compiled import inlined, kernel, unsigned
from .graph import Graph, prefetch_links, usual_degree
from .ports import Ports, port, port_count

LANES = 32
_GROWTH = 1.15
_LOOK_AHEAD = 4
_TILE = 64
"""Targets whose rows stay in the cache while every lane reads them."""


@inlined
def _relax(graph: Graph, node: int, scale: float, far: float, table: Array, stale: Flags) -> None:
    here, stale[node] = simd.load(table, node, LANES), False
    for link in range(graph.offsets[node], graph.offsets[node + 1]):
        neighbor = graph.neighbors[link]
        offer, known = here + min(graph.lengths[link] * scale, far), simd.load(table, neighbor, LANES)
        simd.store(table, neighbor, simd.minimum(offer, known))
        stale[neighbor] |= simd.count(offer < known) != 0


@kernel
def relax_lanes(
    graph: Graph, ports: Ports, sources: Ints, orders: Indices, scale: float, far: float, table: Array
) -> None:
    """Fill `table` [nodes, LANES] with distances times `scale`: source `i` goes to lane `i % LANES`.

    An integer table rounds each link down. `far` stands for unreached. The nodes are visited along and
    against each of `orders` in turn until nothing changes. Any orders give the same result; under
    outward ones a path has few turning points, and each costs a pass. The start of the orders is settled
    first, so that no correction near the sources has to cross the whole shape.
    """
    table[:] = far
    stale = np.zeros(len(table), np.bool_)
    for position, source in enumerate(sources):
        for index in range(port_count(ports, source)):
            node, length = port(ports, source, index)
            table[node, position % LANES], stale[node] = length * scale, True
    window, passes, degree = orders.shape[1], 0, usual_degree(graph)
    while window and not stale[orders[0, window - 1]]:
        window -= 1
    while window < orders.shape[1] or not passes:
        window, changed = min(int(window * _GROWTH) + 256, orders.shape[1]), True
        while changed:
            order, changed = orders[passes // 2 % len(orders), :window], False
            for step in range(window):
                node = order[unsigned(window - 1 - step if passes % 2 else step)]
                if stale[node]:
                    ahead = min(step + _LOOK_AHEAD, window - 1)
                    prefetch_links(
                        graph, order[unsigned(window - 1 - ahead if passes % 2 else ahead)], degree
                    )
                    _relax(graph, node, scale, far, table, stale)
                    changed = True
            passes += 1


@kernel
def read_lanes(table: Floats, ports: Ports, targets: Ints, rows: Longs, matrix: Floats) -> None:
    """Write each lane's distances to `targets` into its row of `matrix`."""
    for first in range(0, len(targets), _TILE):
        for lane, row in enumerate(rows):
            for column in range(first, min(first + _TILE, len(targets))):
                best = np.inf
                for index in range(port_count(ports, targets[column])):
                    node, length = port(ports, targets[column], index)
                    best = min(best, table[node, lane] + length)
                matrix[row, column] = best
