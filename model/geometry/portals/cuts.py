"""Cuts a connected graph in two, and places portals along the cut."""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Indices, Ints
from ...kernels.compiled import kernel, unsigned
from ..graph import Graph
from ..ports import NO_PORTS
from ..scratch import Scratch
from ..sweep import distances_to

_LANDMARKS = 3
_SMALLEST_SHARE = 0.25
_FAR_SIDE_PRIORITY = 1e-6
"""Every crossing route has a node on the near side, so the far side gets only portals that are left over."""
_UNREACHED = 1e200


class Cut(NamedTuple):
    sides: Ints
    """[nodes], 0 for the near side and 1 for the far one."""
    coordinates: Floats
    """[_LANDMARKS, nodes], the distances from a few far-apart nodes."""
    orders: Indices
    """The nodes sorted by each of those."""


@kernel
def induced(graph: Graph, nodes: Ints, groups: Ints, places: Ints) -> Graph:
    """The links from `nodes` to nodes of the same group, with each node renumbered to its place."""
    room = 1
    for node in nodes:
        room += graph.offsets[node + 1] - graph.offsets[node]
    offsets, neighbors, lengths = (
        np.zeros(len(nodes) + 1, np.uint32),
        np.empty(room, np.uint32),
        np.empty(room),
    )
    used = 0
    for row, node in enumerate(nodes):
        group = groups[node]
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            neighbor = graph.neighbors[link]
            neighbors[unsigned(used)], lengths[unsigned(used)] = places[neighbor], graph.lengths[link]
            used += groups[neighbor] == group
        offsets[row + 1] = used
    return Graph(offsets, neighbors[:used], lengths[:used])


@kernel
def _best_split(graph: Graph, orders: Indices) -> Ints:
    """Of the balanced splits of any order, the one that cuts the fewest links for the pairs that it parts."""
    count = orders.shape[1]
    ranks, best, best_order, best_size = np.empty(count, np.int32), np.inf, 0, 0
    least = int(count * _SMALLEST_SHARE)
    for row, order in enumerate(orders):
        for rank, node in enumerate(order):
            ranks[node] = rank
        crossing = 0
        for rank in range(count - least):
            node, size = order[rank], rank + 1
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                crossing += 2 * (ranks[graph.neighbors[link]] > rank) - 1
            if size >= least and crossing < best * size * (count - size):
                best, best_order, best_size = crossing / (size * (count - size)), row, size
    for rank, node in enumerate(orders[best_order]):
        ranks[node] = rank >= best_size
    return ranks


def cut_in_two(edges: Graph, scratch: Scratch) -> Cut:
    """Cut along a level line of the distance from a landmark, or of the difference of two such distances."""
    nodes = np.arange(len(edges.offsets) - 1, dtype=np.int32)

    def distances_from(node: int) -> Floats:
        return distances_to(edges, NO_PORTS, nodes[node : node + 1], nodes, False, scratch)[0]

    keys, nearest = np.empty((2 * _LANDMARKS, len(nodes))), distances_from(0)
    for row in range(_LANDMARKS):
        keys[row] = distances_from(int(nearest.argmax()))
        nearest = np.minimum(nearest, keys[row]) if row else keys[0]
    for row in range(_LANDMARKS):
        keys[_LANDMARKS + row] = keys[row] - keys[(row + 1) % _LANDMARKS]
    orders = keys.argsort().astype(np.uint32)
    return Cut(_best_split(edges, orders), keys[:_LANDMARKS], orders[:_LANDMARKS])


@kernel
def band_of(edges: Graph, sides: Ints) -> tuple[Ints, Floats]:
    """The nodes that have an edge across the cut, and the longest such edge of each."""
    band, lengths, count = np.empty(len(sides), np.int32), np.empty(len(sides)), 0
    for node in range(len(sides)):
        longest = -1.0
        for link in range(edges.offsets[node], edges.offsets[node + 1]):
            if sides[edges.neighbors[link]] != sides[node]:
                longest = max(longest, edges.lengths[link])
        band[count], lengths[count] = node, longest
        count += longest >= 0
    return band[:count], lengths[:count]


@kernel
def spread_portals(edges: Graph, sides: Ints, band: Ints, most: int) -> Ints:
    """Farthest-point samples along the band. Each connected piece of it gets one before any gets two.

    An edge counts as the root of its length, which crowds the portals somewhat where the vertices crowd.
    """
    distances, waiting = np.full(len(sides), -1.0), np.zeros(len(sides), np.bool_)  # -1: off the band
    queue, portals = np.empty(len(band), np.int32), np.empty(most, np.int32)
    for node in band:
        distances[node] = _UNREACHED
    count = 0
    while True:
        furthest, best = 0, 0.0
        for node in band:
            priority = distances[node] * (_FAR_SIDE_PRIORITY if sides[node] else 1.0)
            if priority > best:
                furthest, best = node, priority
        if count == most or not best:
            return portals[:count]
        portals[count], distances[furthest], queue[0], head, size = furthest, 0.0, furthest, 0, 1
        while head < size:
            node = queue[head % len(band)]
            head, waiting[node] = head + 1, False
            for link in range(edges.offsets[node], edges.offsets[node + 1]):
                neighbor = edges.neighbors[link]
                offer = distances[node] + np.sqrt(edges.lengths[link])
                if offer < distances[neighbor]:
                    distances[neighbor] = offer
                    if not waiting[neighbor]:
                        queue[size % len(band)], waiting[neighbor] = neighbor, True
                        size += 1
        count += 1
