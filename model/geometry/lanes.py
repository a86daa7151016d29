"""Many sweeps at once: a node's distances to all sources are one vector, relaxed in one instruction."""

import numpy as np

from graphwalks import simd
from graphwalks.arrays import Array, Indices, Ints
from graphwalks.compiled import kernel
from graphwalks.geometry.graph import Graph, port, port_count

LANES = 32


@kernel
def relax_lanes(
    graph: Graph, ports: Graph, sources: Ints, orders: Indices, scale: float, far: float, table: Array
) -> int:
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

    passes, changed, work = 0, True, 0
    while changed:
        order, changed = orders[passes // 2 % len(orders)], False
        for step in range(len(order)):
            node = order[step if passes % 2 else len(order) - 1 - step]
            if not stale[node]:
                continue
            stale[node] = False
            work += 1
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
    return work, passes
