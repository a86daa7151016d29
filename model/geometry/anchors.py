"""Distances to a few far-flung nodes, which bound every other distance from below.

Links are rounded down to whole units before they are added up, so the triangle inequality holds exactly
in the table and no rounding can make a bound too high.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import simd
from ..kernels.arrays import Indices, Ints
from ..kernels.compiled import inlined, kernel, unsigned
from .graph import Graph
from .ports import Ports, port, port_count

ANCHORS = 64
FAR = 2**30 - 1
"""Above every distance in the table, and small enough that two such numbers add up in 32 bits."""
_USUAL_EDGES = 6


class Anchors(NamedTuple):
    table: Ints
    """[nodes, ANCHORS], in units. Each component has anchors of its own, in the same columns."""
    unit: float


NO_ANCHORS = Anchors(np.zeros((1, ANCHORS), np.int32), 0.0)
"""Bounds every distance by 0, which turns A* into Dijkstra's search."""


class Goal(NamedTuple):
    """An end's own row. That of a point between nodes is known only from above and from below."""

    at_most: simd.Vector
    at_least: simd.Vector


def unit_for(reach: float) -> float:
    """The unit for a graph whose nodes all lie within `reach` of one node of their component."""
    return reach / 2**28 or 1.0


@inlined
def _spread(graph: Graph, root: int, hops: Ints, queue: Indices) -> None:
    hops[root], queue[0], head, size = 0, root, 0, 1
    while head < size:
        node = queue[head]
        head += 1
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            neighbor = graph.neighbors[link]
            if hops[node] + 1 < hops[neighbor]:
                hops[neighbor], queue[size] = hops[node] + 1, neighbor
                size += 1


@inlined
def _furthest(members: Ints, hops: Ints) -> int:
    best, most = members[0], -1
    for node in members:
        if hops[np.uint32(node)] > most:
            best, most = node, hops[np.uint32(node)]
    return best


@kernel
def pick_anchors(graph: Graph, members: Ints, sizes: Ints) -> Ints:
    """[components, ANCHORS] farthest-point samples, for each component that has more than one node.

    `members` lists the nodes by component. Counting hops, not lengths, puts anchors where the detail is.
    """
    rows = 0
    for size in sizes:
        rows += size > 1
    picks = np.empty((rows, ANCHORS), np.int32)
    hops = np.full(len(members), FAR, np.int32)
    queue = np.empty(len(members), np.uint32)
    start, row = 0, 0
    for size in sizes:
        component = members[start : start + size]
        start += size
        if size == 1:
            continue
        _spread(graph, component[0], hops, queue)
        for column in range(ANCHORS):
            picks[row, column] = _furthest(component, hops)
            if column == 0:
                for node in component:
                    hops[node] = FAR
            _spread(graph, picks[row, column], hops, queue)
        row += 1
    return picks


@inlined
def row_of(anchors: Anchors, node: int) -> simd.Vector:
    return simd.load(anchors.table, np.int64(node) if anchors.unit else 0, ANCHORS)


@inlined
def prefetch_row(anchors: Anchors, node: int) -> None:
    for column in range(0, ANCHORS, 16):
        simd.prefetch(anchors.table, (np.int64(node) if anchors.unit else 0) * ANCHORS + column)


@inlined
def prefetch_rows_around(anchors: Anchors, graph: Graph, node: int) -> None:
    """Those of a node's neighbours in a mesh's graph of edges. A fixed count keeps the loop predictable."""
    for link in range(_USUAL_EDGES):
        prefetch_row(
            anchors, graph.neighbors[unsigned(min(graph.offsets[node] + link, len(graph.neighbors) - 1))]
        )


@inlined
def is_sparse(graph: Graph) -> bool:
    """Whether the rows two links ahead are few enough to be worth loading."""
    return len(graph.neighbors) <= (_USUAL_EDGES + 1) * len(graph.offsets)


@inlined
def goal_of(anchors: Anchors, ports: Ports, end: int) -> Goal:
    at_least = row_of(anchors, port(ports, end, 0)[0]) * 0
    at_most = at_least + FAR
    for index in range(port_count(ports, end)):
        node, length = port(ports, end, index)
        units = np.int32(min(length / anchors.unit, FAR // 2) if anchors.unit else 0)
        at_most = simd.minimum(at_most, row_of(anchors, node) + units)
        at_least = simd.maximum(at_least, row_of(anchors, node) - units)
    return Goal(at_most, at_least)


@inlined
def lower_units(row: simd.Vector, goal: Goal) -> int:
    """A lower bound on the distance from the node with this row to a goal in its component."""
    return max(simd.largest(simd.maximum(goal.at_most - row, row - goal.at_least)), 0)


@inlined
def lower_bound(anchors: Anchors, node: int, goal: Goal) -> float:
    return lower_units(row_of(anchors, node), goal) * anchors.unit


@inlined
def upper_units(row: simd.Vector, goal: Goal) -> int:
    """The length of the shortest detour over an anchor."""
    return simd.smallest(row + goal.at_most)
