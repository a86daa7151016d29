"""The weighted graph that every metric is made of."""

from typing import NamedTuple

import numpy as np

from ..kernels import simd
from ..kernels.arrays import Floats, Indices, Ints, Longs, aligned_empty, offsets_of
from ..kernels.compiled import inlined, kernel, unsigned
from ..kernels.vectors import at, squared_gap

Links = tuple[Ints, Ints, Floats]
"""Tails, heads and lengths."""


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
def _file_links(links: Links, slots: Longs, lows: Indices, lengths: Floats) -> None:
    """Put each link in the next slot of its higher end. With no room in `lows`, only count them there."""
    tails, heads, given = links
    for link in range(len(tails)):
        high = unsigned(max(tails[link], heads[link]))
        slot = unsigned(slots[high])
        slots[high] += 1
        if len(lows):
            lows[slot], lengths[slot] = min(tails[link], heads[link]), given[link]


@kernel
def _drop_repeats(stops: Longs, lows: Indices, lengths: Floats, degrees: Longs, latest: Longs) -> None:
    """Close up filed links over loops and repeats, and count the rest at both ends. `latest` starts at -1."""
    start = kept = 0
    for high in range(len(stops)):
        first = kept
        for link in range(unsigned(start), unsigned(stops[high])):
            low, length = lows[link], lengths[link]
            # Half of the shortcuts are repeats, at random, so arithmetic is quicker than a branch.
            is_new = (latest[low] < first) & (low != high)
            slot = unsigned(kept + (latest[low] - kept) * (latest[low] >= first))
            lows[unsigned(kept)], lengths[unsigned(kept)] = low, length
            lengths[slot] = min(lengths[slot], length)
            latest[low] = slot if low != high else -1
            degrees[low] += is_new
            kept += is_new
        start, stops[high] = stops[high], kept
        degrees[high] += kept - first


@kernel
def _lay_out_links(stops: Longs, lows: Indices, lengths: Floats, slots: Longs, graph: Graph) -> None:
    """Write each row's links to higher nodes, which come in order, and from those its links to lower ones."""
    start = 0
    for high in range(len(stops)):
        slots[high] = graph.offsets[high] + stops[high] - start
        for link in range(unsigned(start), unsigned(stops[high])):
            slot = unsigned(slots[lows[link]])
            graph.neighbors[slot], graph.lengths[slot] = high, lengths[link]
            slots[lows[link]] += 1
        start = stops[high]
    for low in range(len(stops)):
        slots[low] = graph.offsets[low]
    for low in range(len(stops)):
        for link in range(unsigned(slots[low]), unsigned(graph.offsets[low + 1])):
            slot = unsigned(slots[graph.neighbors[link]])
            graph.neighbors[slot], graph.lengths[slot] = low, graph.lengths[link]
            slots[graph.neighbors[link]] += 1


def build_graph(node_count: int, parts: list[Links]) -> Graph:
    """Join each tail and head both ways. Loops are dropped; of repeated links the shortest stays.

    Each node's neighbours are in order, however the links came. `parts` is emptied, to free them early.
    """
    counts = np.zeros(node_count, np.int64)
    for links in parts:
        _file_links(links, counts, np.empty(0, np.uint32), np.empty(0))
    slots = offsets_of(counts)
    stops, lows, lengths = slots[:-1], np.empty(slots[-1], np.uint32), np.empty(slots[-1])
    while parts:
        _file_links(parts.pop(), stops, lows, lengths)
    degrees = np.zeros(node_count, np.int64)
    _drop_repeats(stops, lows, lengths, degrees, np.full(node_count, -1, np.int64))
    offsets = offsets_of(degrees).astype(np.uint32)
    graph = Graph(
        offsets, aligned_empty((offsets[-1],), np.uint32), aligned_empty((offsets[-1],), np.float64)
    )
    _lay_out_links(stops, lows, lengths, counts, graph)
    return graph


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
    return build_graph(len(positions), [(tails, heads, separations(positions, tails, heads))])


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
