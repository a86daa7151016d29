"""Shortest distances from a set of sources, outward until the question is answered.

There is no priority queue. Each round relaxes the waiting nodes within a stride of the nearest one,
and a node that improves later waits again, so the result is exact whatever the stride.
"""

import numpy as np

from ..kernels.arrays import Floats, Indices, Ints, Longs
from ..kernels.compiled import grown, inlined, kernel, routine, unsigned
from .graph import Graph, prefetch_links, usual_degree
from .ports import Ports, port, port_count
from .scratch import Scratch, forget

_WAITING, _LOGGED = 1, 2
_LOOK_AHEAD = 6
_FEWEST_ROUNDS, _LINKS_PER_ROUND = 3, 6
"""The front is taken in this many rounds at least, and in one for every so many links of a usual node."""
_SHRINK, _GROW = 0.8, 1.25
_FIRST_STRIDE = 0.1
"""A stride grows at once to this share of the way to some waiting node, since it starts from 0."""


@inlined
def _seed(ports: Ports, sources: Ints, radius: float, scratch: Scratch) -> int:
    waiting = 0
    for source in sources:
        for index in range(port_count(ports, source)):
            node, length = port(ports, source, index)
            if length < scratch.distances[node] and length <= radius:
                scratch.distances[node] = length
                scratch.waiting[waiting] = node
                waiting += scratch.marks[node] == 0
                scratch.marks[node] = _WAITING
    return waiting


@inlined
def _relax(graph: Graph, node: int, radius: float, scratch: Scratch, waiting: int) -> int:
    """Offer a node's distance to its neighbours. Which offers win is unpredictable: list those unbranched."""
    distances, marks, here, winners = scratch.distances, scratch.marks, scratch.distances[node], scratch.heap
    count = 0
    for link in range(graph.offsets[node], graph.offsets[node + 1]):
        winners[unsigned(count)] = link
        count += here + graph.lengths[link] < distances[graph.neighbors[link]]
    for index in range(count):
        neighbor, offer = (
            graph.neighbors[unsigned(winners[index])],
            here + graph.lengths[unsigned(winners[index])],
        )
        if offer <= radius:
            distances[neighbor], scratch.waiting[unsigned(waiting)] = offer, neighbor
            waiting += ~marks[neighbor] & _WAITING
            marks[neighbor] |= _WAITING
    return waiting


@inlined
def _distance_to(ports: Ports, end: int, scratch: Scratch) -> tuple[float, int]:
    """An end's distance so far, and the node that gives it."""
    best, through = np.inf, -1
    for index in range(port_count(ports, end)):
        node, length = port(ports, end, index)
        if scratch.distances[node] + length < best:
            best, through = scratch.distances[node] + length, node
    return best, through


@inlined
def _count_within(scratch: Scratch, touched: int, distance: float) -> int:
    count = 0
    for index in range(touched):
        count += scratch.distances[scratch.touched[index]] < distance
    return count


@routine
def sweep(
    graph: Graph, ports: Ports, sources: Ints, targets: Ints, radius: float, count: int, scratch: Scratch
) -> int:
    """Fill `scratch.distances`, and list the nodes reached in `scratch.touched`, roughly nearest first.

    It stops at `radius`, when the `count` nearest nodes are final, or when all `targets` (if any) are.
    Returns the number of nodes reached; the caller must `forget` them.
    """
    distances, marks = scratch.distances, scratch.marks
    waiting = _seed(ports, sources, radius, scratch)
    touched, answered, stride, degree = 0, 0, 0.0, usual_degree(graph)
    while waiting:
        nearest = np.inf
        for index in range(waiting):
            nearest = min(nearest, distances[scratch.waiting[index]])
        while answered < len(targets) and _distance_to(ports, targets[answered], scratch)[0] < nearest:
            answered += 1
        if 0 < answered == len(targets) or (
            touched >= count and _count_within(scratch, touched, nearest) >= count
        ):
            break

        ready, later, limit = 0, 0, nearest + stride
        for index in range(waiting):
            node = scratch.waiting[index]
            scratch.ready[unsigned(ready)] = scratch.waiting[unsigned(later)] = node
            is_ready = distances[node] <= limit
            ready += is_ready
            later += not is_ready
        # Meshes are far from even, so the stride adapts until a round takes a fair share of the front.
        # The share is smaller where links are many, since a node that must wait again costs more there.
        if ready * max(_FEWEST_ROUNDS, degree // _LINKS_PER_ROUND) >= waiting:
            stride *= _SHRINK
        else:
            stride = max(stride * _GROW, (distances[scratch.waiting[0]] - nearest) * _FIRST_STRIDE)
        waiting = later
        for index in range(ready):
            node = scratch.ready[index]
            scratch.touched[unsigned(touched)] = node
            touched += marks[node] < _LOGGED
            marks[node] = _LOGGED
            prefetch_links(graph, scratch.ready[min(index + _LOOK_AHEAD, ready - 1)], degree)
            waiting = _relax(graph, node, radius, scratch, waiting)

    for index in range(waiting):
        scratch.touched[touched] = scratch.waiting[index]
        touched += marks[scratch.waiting[index]] < _LOGGED
    for index in range(touched):
        marks[scratch.touched[index]] = 0
    return touched


@routine
def _trace_origins(graph: Graph, ports: Ports, sources: Ints, touched: int, scratch: Scratch) -> None:
    """Set `origins` to the first source that is nearest, by following tight links out of each in turn."""
    distances, origins, stack = scratch.distances, scratch.origins, scratch.ready
    for index in range(touched):
        origins[scratch.touched[index]] = -1
    for position, source in enumerate(sources):
        size = 0
        for index in range(port_count(ports, source)):
            node, length = port(ports, source, index)
            if origins[node] < 0 and distances[node] == length:
                origins[node], stack[size] = position, node
                size += 1
        while size:
            size -= 1
            node = stack[size]
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                neighbor = graph.neighbors[link]
                if distances[node] + graph.lengths[link] == distances[neighbor] and origins[neighbor] < 0:
                    origins[neighbor], stack[size] = position, neighbor
                    size += 1


@kernel
def distances_to(
    graph: Graph, ports: Ports, sources: Ints, targets: Ints, with_origins: bool, scratch: Scratch
) -> tuple[Floats, Ints, int]:
    """Each target's distance to the nearest source, that source's position (if asked; -1 for none), and how
    many nodes the sweep reached."""
    node_count = len(graph.offsets) - 1
    awaited = targets if len(targets) < node_count else targets[:0]
    touched = sweep(graph, ports, sources, awaited, np.inf, node_count + 1, scratch)
    if with_origins:
        _trace_origins(graph, ports, sources, touched, scratch)
    distances = np.empty(len(targets))
    origins = np.empty(len(targets) if with_origins else 0, np.int32)
    for index, target in enumerate(targets):
        distances[index], through = _distance_to(ports, target, scratch)
        if with_origins:
            origins[index] = scratch.origins[through] if through >= 0 else -1
    forget(scratch, touched)
    return distances, origins, touched


@kernel
def outward_order(graph: Graph, ports: Ports, sources: Ints, scratch: Scratch) -> tuple[Indices, float]:
    """The nodes that the sources reach, roughly nearest first, and the distance of the furthest."""
    touched = sweep(graph, ports, sources, sources[:0], np.inf, len(graph.offsets), scratch)
    furthest = 0.0
    for index in range(touched):
        furthest = max(furthest, scratch.distances[scratch.touched[index]])
    forget(scratch, touched)
    return scratch.touched[:touched].copy(), furthest


@kernel
def balls(
    graph: Graph, ports: Ports, sources: Ints, radius: float, count: int, room: int, scratch: Scratch
) -> tuple[Longs, Ints, Floats]:
    """Around each source in turn, the nodes within `radius`, nearest first and at most `count` of them.

    Returns each ball's size, then the nodes and distances end to end. It stops early, with fewer sizes
    than sources, once it holds more than `room` nodes.
    """
    sizes = np.zeros(len(sources), np.int64)
    nodes, distances, used = np.empty(0, np.int32), np.empty(0), 0
    for row in range(len(sources)):
        if used > room:
            return sizes[:row], nodes[:used], distances[:used]
        touched = sweep(graph, ports, sources[row : row + 1], sources[:0], radius, count, scratch)
        sizes[row] = min(touched, count)
        nodes, distances = grown(nodes, used + sizes[row]), grown(distances, used + sizes[row])
        found = np.empty(touched)
        for index in range(touched):
            found[index] = scratch.distances[scratch.touched[index]]
        for index in np.argsort(found, kind="mergesort")[:count]:
            nodes[used], distances[used] = scratch.touched[index], found[index]
            used += 1
        forget(scratch, touched)
    return sizes, nodes[:used], distances[:used]
