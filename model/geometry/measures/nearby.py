"""The distances from a block of nodes that lie together to all nodes near them, as the lanes of a vector."""

import numpy as np

from ...kernels import simd
from ...kernels.arrays import Indices, Ints, Singles
from ...kernels.compiled import kernel, unsigned
from ..graph import Graph
from ..lanes import LANES
from ..scratch import Scratch

_IDLE, _QUEUED = 1, 2


@kernel
def lanes_within(
    graph: Graph, sources: Ints, scale: float, far: float, table: Singles, scratch: Scratch
) -> Indices:
    """The nodes whose distance from one of the distinct `sources`, times `scale`, is below `far`.

    `table` [nodes + 1, LANES] gets those products, or `far`: row `i + 1` is for the `i`th node returned, and
    lane `j` for source `j`. Row 0 stands for every node that has not been reached.
    """
    marks, rows, queue, winners = scratch.marks, scratch.slots, scratch.waiting, scratch.heap
    table[: len(sources) + 1] = far
    for lane, source in enumerate(sources):
        table[lane + 1, lane], rows[source], marks[source] = 0.0, lane + 1, _QUEUED
        queue[lane] = scratch.touched[lane] = source
    first, last, reached = 0, len(sources), len(sources)
    while first != last:
        node, first = queue[unsigned(first)], first + 1 if first + 1 < len(queue) else 0
        here, marks[node], count = simd.load(table, rows[node], LANES), _IDLE, 0
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            neighbor, winners[unsigned(count)] = graph.neighbors[link], link
            known = simd.load(table, rows[neighbor] * (marks[neighbor] > 0), LANES)
            count += simd.count(here + graph.lengths[link] * scale < known) != 0
        for index in range(count):
            link = unsigned(winners[index])
            neighbor = graph.neighbors[link]
            mark = marks[neighbor]
            known = simd.load(table, rows[neighbor] * (mark > 0), LANES)
            if not mark:
                scratch.touched[unsigned(reached)], reached = neighbor, reached + 1
                rows[neighbor] = reached
            simd.store(table, rows[neighbor], simd.minimum(here + graph.lengths[link] * scale, known))
            queue[unsigned(last)], marks[neighbor] = neighbor, _QUEUED
            last += mark != _QUEUED
            last = last if last < len(queue) else 0
    nodes = np.empty(reached, np.uint32)
    for index in range(reached):
        nodes[index], marks[scratch.touched[index]] = scratch.touched[index], 0
    return nodes
