"""Batches of routes through a graph."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints, Longs, offsets_of, spans
from ..kernels.compiled import grown, inlined, kernel


class Routes(NamedTuple):
    """Route `i` is `nodes[offsets[i] : offsets[i + 1]]`. One that was not found is empty and `inf` long."""

    offsets: Longs
    nodes: Ints
    lengths: Floats


@lru_cache(8)
def no_routes(count: int) -> Routes:
    return Routes(np.zeros(count + 1, np.int64), np.empty(0, np.int32), np.full(count, np.inf))


def routes_at(routes: Routes, rows: Longs) -> Routes:
    sizes = routes.offsets[rows + 1] - routes.offsets[rows]
    return Routes(offsets_of(sizes), routes.nodes[spans(routes.offsets[rows], sizes)], routes.lengths[rows])


def with_rows(routes: Routes, rows: Longs, others: Routes) -> Routes:
    """`routes`, with `others` in the place of its `rows`."""
    offsets = np.concatenate([routes.offsets[:-1], others.offsets + len(routes.nodes)])
    both = Routes(offsets, np.append(routes.nodes, others.nodes), np.append(routes.lengths, others.lengths))
    picks = np.arange(len(routes.lengths))
    picks[rows] = len(picks) + np.arange(len(rows))
    return routes_at(both, picks)


@kernel
def append_route(offsets: Longs, nodes: Ints, row: int, route: Ints) -> Ints:
    """Make `route` the row after those written so far. Returns `nodes`, or a longer copy."""
    offsets[row + 1] = offsets[row] + len(route)
    nodes = grown(nodes, offsets[row + 1])
    for index, node in enumerate(route):
        nodes[offsets[row] + index] = node
    return nodes


@inlined
def trace_back(origins: Ints, node: int, route: Ints) -> int:
    """Write the nodes that led to `node` into `route`, first to last, and return their number."""
    size = 0
    while node >= 0:
        route[size], node = node, origins[node]
        size += 1
    for index in range(size // 2):
        route[index], route[size - 1 - index] = route[size - 1 - index], route[index]
    return size
