"""A shape's first few searches do not wait for tables that would make them faster but no different."""

import numpy as np

from ..geometry.faces.shortcuts import shortcut_graph
from ..geometry.search import shortest_routes
from ..geometry.space import Space
from ..kernels.arrays import Ints
from ..lazy import is_built
from ..tables.metric import MetricTables
from ..tables.shared import Tables
from .locations import Located

# About as many searches without the table take as long as building it.
_SEARCHES_WORTH_ANCHORS = 4
_SEARCHES_WORTH_SHORTCUTS = 2


def _shortcuts_among(shared: Tables, nodes: Ints) -> Space:
    return shared.space_on(shortcut_graph(shared.shape, shared.fans, shared.workers, nodes))


def _shortcuts_between(shared: Tables, pair: Located) -> Space:
    """No route leaves the ellipsoid that has its ends as foci and its length as the long axis. So the
    shortcuts along the shortest edge path give a length, and those in its ellipsoid hold the answer."""
    edges, positions = shared.space_on(shared.edge_graph), shared.shape.positions
    along_edges = shortest_routes(edges, pair.ports, pair.ends, shared.scratches).nodes
    if not len(along_edges):
        return edges
    nearby = _shortcuts_among(shared, along_edges)
    length = shortest_routes(nearby, pair.ports, pair.ends, shared.scratches).lengths[0]
    offsets = [positions - (positions[end] if end >= 0 else pair.ports.points[~end]) for end in pair.ends[0]]
    detours = sum(np.sqrt(np.einsum("nx,nx->n", offset, offset)) for offset in offsets)
    inside = np.union1d(np.flatnonzero(detours <= length * (1 + 1e-6)), along_edges)
    return _shortcuts_among(shared, inside.astype(np.int32))


def space_for_search(tables: MetricTables, pairs: Located) -> Space:
    tables.searches += len(pairs.ends)
    if tables.searches > _SEARCHES_WORTH_ANCHORS or is_built(tables, "space"):
        return tables.space
    is_early = len(pairs.ends) == 1 and tables.searches <= _SEARCHES_WORTH_SHORTCUTS
    if is_early and tables.metric == "surface" and not tables.has_costs and not is_built(tables, "graph"):
        return _shortcuts_between(tables.shared, pairs)
    return tables.bare_space()
