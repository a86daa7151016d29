"""A* on the anchors' bound: it finds shortest routes, and proves or replaces proposed ones."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Flags, Floats, Ints
from ..kernels.compiled import borrowing_kernel, direct, routine, signed, unsigned
from .anchors import Anchors, goal_of, is_sparse, lower_units, prefetch_row, prefetch_rows_around, row_of
from .graph import Graph, prefetch_links, usual_degree
from .heap import entry_for, node_in, priority_in, remove_top, rise
from .ports import Ports, port, port_count
from .routes import Routes, append_route, no_routes, trace_back
from .scratch import Scratch, ScratchPool, forget
from .space import Space, bound_between, connected

_ROUNDING = 1e-12
"""A route must be this much shorter to count as another: the same links may add up in another order."""
_FENCED, _FREE = np.True_, np.False_  # Python's own would each be compiled separately


class Effort(NamedTuple):
    tolerance: float = 0.0
    rings: int = 0
    """How far the corridor reaches from a route, in links."""
    fills_gaps: bool = True
    """Whether to search where no route was proposed."""


@routine
def _search(
    graph: Graph,
    anchors: Anchors,
    ports: Ports,
    ends: Ints,
    cutoff: float,
    fenced: np.bool_,
    scratch: Scratch,
) -> tuple[float, int]:
    """The length of the shortest route, if that is below `cutoff`, and its size in `scratch.route`.

    Otherwise the size is 0, and the length is a lower bound of at least `cutoff`. A `fenced` search stays
    on marked nodes. Of equal routes the same one comes back with any anchors, or none.
    """
    distances, origins, heap, slots = scratch.distances, scratch.origins, scratch.heap, scratch.slots
    source, target, winners, degree = ends[0], ends[1], scratch.waiting, usual_degree(graph)
    goal, looks_ahead = goal_of(anchors, ports, target), is_sparse(graph) and not fenced
    for index in range(port_count(ports, target)):
        node, length = port(ports, target, index)
        scratch.far_distances[node] = length
    size, touched, last, beyond = 0, 0, -1, np.inf
    for index in range(port_count(ports, source)):
        node, length = port(ports, source, index)
        distances[node], origins[node], scratch.touched[touched] = length, -1, node
        scratch.estimates[node] = lower_units(row_of(anchors, node), goal)
        rise(heap, slots, size, entry_for(length + scratch.estimates[node] * anchors.unit, node))
        size, touched = size + 1, touched + 1

    while size and priority_in(heap[0]) <= cutoff:
        node = node_in(heap[0])
        remove_top(heap, slots, size)
        size -= 1
        prefetch_links(graph, node_in(heap[0]) if size else node, degree)
        here = distances[node]
        if scratch.far_distances[node] < np.inf:
            total = here + scratch.far_distances[node]
            beyond = min(beyond, total)
            if total < cutoff or (total == cutoff and signed(node) < last):
                cutoff, last = total, signed(node)
        count = 0
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            winners[unsigned(count)] = link
            count += here + graph.lengths[link] <= distances[graph.neighbors[link]]
        for index in range(count):
            prefetch_row(anchors, graph.neighbors[winners[index]])
            if looks_ahead:
                prefetch_rows_around(anchors, graph, graph.neighbors[winners[index]])
        for index in range(count):
            neighbor = graph.neighbors[winners[index]]
            offer, known = here + graph.lengths[winners[index]], distances[neighbor]
            if fenced and not scratch.marks[neighbor]:
                continue
            if offer == known:
                if here < offer and signed(node) < origins[neighbor]:
                    origins[neighbor] = node
                continue
            if known == np.inf:
                scratch.estimates[neighbor], slots[neighbor] = (
                    lower_units(row_of(anchors, neighbor), goal),
                    -1,
                )
                scratch.touched[unsigned(touched)] = neighbor
                touched += 1
            distances[neighbor], origins[neighbor] = offer, node
            priority, slot = offer + scratch.estimates[neighbor] * anchors.unit, signed(slots[neighbor])
            if slot < 0:
                if priority > cutoff * (1 + _ROUNDING):
                    beyond = min(beyond, priority)
                    continue
                slot, size = size, size + 1
                prefetch_links(graph, neighbor, 1)
            rise(heap, slots, slot, entry_for(priority, neighbor))

    if size:
        beyond = min(beyond, priority_in(heap[0]))
    forget(scratch, touched)
    for index in range(port_count(ports, target)):
        scratch.far_distances[port(ports, target, index)[0]] = np.inf
    return (cutoff, trace_back(origins, last, scratch.route)) if last >= 0 else (beyond, 0)


@routine
def _mark_corridor(graph: Graph, route: Ints, rings: int, scratch: Scratch) -> int:
    """Mark the nodes within `rings` links of a route, list them in `scratch.ready` and count them."""
    count, start = 0, 0
    for node in route:
        scratch.ready[count] = node
        count += not scratch.marks[node]
        scratch.marks[node] = 1
    for _ in range(rings):
        ring, start = scratch.ready[start:count], count
        for node in ring:
            for link in range(graph.offsets[node], graph.offsets[node + 1]):
                scratch.ready[unsigned(count)] = neighbor = graph.neighbors[link]
                count += not scratch.marks[neighbor]
                scratch.marks[neighbor] = 1
    return count


@borrowing_kernel
def finish_routes(
    space: Space, ports: Ports, pairs: Ints, proposed: Routes, effort: Effort, scratch: Scratch
) -> tuple[Routes, Floats, Flags]:
    """The final routes, their proven relative excess (NaN for none), and which ones a search replaced.

    A proposal that the anchors do not prove is shortened in its corridor. If that is not enough, a search
    looks for a route shorter by the tolerance; finding none is the proof.
    """
    graph, anchors, slack = space.graph, space.anchors, 1 + max(effort.tolerance, _ROUNDING)
    offsets, nodes = np.zeros(len(pairs) + 1, np.int64), np.empty(len(proposed.nodes), np.int32)
    lengths, excess = proposed.lengths.copy(), np.full(len(pairs), np.nan)
    searched = np.zeros(len(pairs), np.bool_)
    for row, ends in enumerate(pairs):
        route, length = proposed.nodes[proposed.offsets[row] : proposed.offsets[row + 1]], lengths[row]
        if not len(route):
            searched[row] = effort.fills_gaps
        if len(route) or (effort.fills_gaps and connected(space, ports, ends)):
            bound = bound_between(space, ports, ends)
            if effort.rings and len(route) and length > bound * slack:
                marked = _mark_corridor(graph, route, effort.rings, scratch)
                shorter, size = _search(graph, anchors, ports, ends, length, _FENCED, scratch)
                for index in range(marked):
                    scratch.marks[scratch.ready[index]] = 0
                if size:
                    length, route = shorter, scratch.route[:size]
            if length > bound * slack:
                bound, size = _search(graph, anchors, ports, ends, length / slack, _FREE, scratch)
                if size:
                    length, route, searched[row] = bound, scratch.route[:size], True
            lengths[row] = length
            excess[row] = min(length / bound - 1, effort.tolerance) if length > bound else 0.0
        nodes = append_route(offsets, nodes, row, route)
    return Routes(offsets, nodes[: offsets[-1]], lengths), excess, searched


_finish_routes = direct(finish_routes)


def shortest_routes(space: Space, ports: Ports, pairs: Ints, scratches: ScratchPool) -> Routes:
    """By search alone, on the caller's thread."""
    pairs = np.ascontiguousarray(pairs, np.int32)
    with scratches.borrow() as scratch:
        return _finish_routes(space, ports, pairs, no_routes(len(pairs)), Effort(), scratch)[0]
