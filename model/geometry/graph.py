"""The weighted graph that every metric is made of."""

from typing import NamedTuple

import numpy as np

from ..kernels import simd
from ..kernels.arrays import Floats, Indices, Ints
from ..kernels.compiled import inlined, kernel
from ..kernels.vectors import at, squared_gap


class Graph(NamedTuple):
    """Links in CSR form: those of node `i` are `offsets[i] .. offsets[i + 1]`. Each has its reverse."""

    offsets: Indices
    neighbors: Indices
    lengths: Floats


@inlined
def prefetch_links(graph: Graph, node: int, count: int) -> None:
    """Start to load a node's first `count` links. The same count each time keeps the loop predictable."""
    first = graph.offsets[node]
    for link in range(0, count, 16):
        simd.prefetch(graph.neighbors, first + link)
        simd.prefetch(graph.lengths, first + link)
        simd.prefetch(graph.lengths, first + link + 8)


@inlined
def usual_degree(graph: Graph) -> int:
    return len(graph.neighbors) // (len(graph.offsets) - 1) + 4


def tails_of(graph: Graph) -> Ints:
    """The node that each link leaves."""
    return np.repeat(np.arange(len(graph.offsets) - 1, dtype=np.int32), np.diff(graph.offsets))


@kernel
def build_graph(node_count: int, tails: Ints, heads: Ints, lengths: Floats) -> Graph:
    """Join each tail and head both ways. Loops are dropped; of repeated links the shortest stays."""
    starts = np.zeros(node_count + 1, np.int64)
    for link in range(len(tails)):
        starts[tails[link] + 1] += 1
        starts[heads[link] + 1] += 1
    starts = np.cumsum(starts)
    filled = starts[:-1].copy()
    neighbors = np.empty(starts[-1], np.uint32)
    weights = np.empty(starts[-1])
    for link in range(len(tails)):
        for tail, head in ((tails[link], heads[link]), (heads[link], tails[link])):
            neighbors[filled[tail]] = head
            weights[filled[tail]] = lengths[link]
            filled[tail] += 1

    offsets = np.zeros(node_count + 1, np.uint32)
    place = np.full(node_count, -1, np.int64)
    kept = 0
    for node in range(node_count):
        for link in range(starts[node], starts[node + 1]):
            neighbor = neighbors[link]
            if place[neighbor] >= offsets[node]:
                weights[place[neighbor]] = min(weights[place[neighbor]], weights[link])
            elif neighbor != node:
                place[neighbor] = kept
                neighbors[kept], weights[kept] = neighbor, weights[link]
                kept += 1
        offsets[node + 1] = kept
    return Graph(offsets, neighbors[:kept].copy(), weights[:kept].copy())


@inlined
def separation(positions: Floats, first: int, second: int) -> float:
    return np.sqrt(squared_gap(at(positions, first), at(positions, second)))


@kernel
def separations(positions: Floats, tails: Ints, heads: Ints) -> Floats:
    lengths = np.empty(len(tails))
    for link in range(len(tails)):
        lengths[link] = separation(positions, tails[link], heads[link])
    return lengths


def straight_graph(positions: Floats, tails: Ints, heads: Ints) -> Graph:
    """A graph whose links are as long as the straight line between their ends."""
    return build_graph(len(positions), tails, heads, separations(positions, tails, heads))


@kernel
def label_components(graph: Graph) -> Ints:
    """A number from 0 up for each node, the same for nodes that are connected."""
    labels = np.full(len(graph.offsets) - 1, -1, np.int32)
    stack = np.empty(len(labels), np.uint32)
    count = 0
    for root in range(len(labels)):
        if labels[root] >= 0:
            continue
        labels[root], stack[0], size = count, root, 1
        while size:
            size -= 1
            node = stack[size]
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                neighbor = graph.neighbors[link]
                if labels[neighbor] < 0:
                    labels[neighbor], stack[size] = count, neighbor
                    size += 1
        count += 1
    return labels
