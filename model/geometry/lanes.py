"""Many sweeps at once: a node's distances to all sources are one vector, relaxed in one instruction."""

import numpy as np

from graphwalks import simd
from graphwalks.arrays import Array, Floats, Indices, Ints, Longs
from graphwalks.compiled import kernel
from graphwalks.geometry.graph import Graph
from graphwalks.geometry.ports import Ports, port, port_count

LANES = 32
ORDERS = 4
"""Outward orders worth their own sweeps: four need about half the passes of one, eight little fewer."""
_TILE = 64
"""Targets whose rows stay in the cache while every lane reads them."""


@kernel
def relax_lanes(
    graph: Graph, ports: Ports, sources: Ints, orders: Indices, scale: float, far: float, table: Array
) -> None:
    """Fill `table` [nodes, LANES] with distances times `scale`: source `i` goes to lane `i % LANES`.

    An integer table rounds each link down. `far` stands for unreached. The nodes are visited along and
    against each of `orders` in turn until nothing changes. Any orders give the same result; under
    outward ones a path has few turning points, and each costs a pass.
    """
    table[:] = far
    stale = np.zeros(len(table), np.bool_)
    for position, source in enumerate(sources):
        for index in range(port_count(ports, source)):
            node, length = port(ports, source, index)
            table[node, position % LANES] = length * scale
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                stale[graph.neighbors[link]] = True

    passes, changed = 0, True
    while changed:
        order, changed = orders[passes // 2 % len(orders)], False
        for step in range(len(order)):
            node = order[step if passes % 2 else len(order) - 1 - step]
            if not stale[node]:
                continue
            stale[node] = False
            known = best = simd.load(table, node, LANES)
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                length = min(graph.lengths[link] * scale, far)
                best = simd.minimum(best, simd.load(table, graph.neighbors[link], LANES) + length)
            if simd.any_below(best, known):
                simd.store(table, node, best)
                changed = True
                for link in range(graph.offsets[node], graph.offsets[node + 1]):
                    stale[graph.neighbors[link]] = True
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
