"""A shape's first few searches do not wait for tables that would make them faster but no different."""

import numpy as np

from graphwalks.geometry.routes import Routes, no_routes
from graphwalks.geometry.search import Effort, finish_routes
from graphwalks.geometry.space import Space
from graphwalks.locations import Located
from graphwalks.tables import MetricTables, Tables

# About as many searches without the table take as long as building it.
_SEARCHES_WORTH_ANCHORS = 4
_SEARCHES_WORTH_SHORTCUTS = 2


def _shortest(shared: Tables, space: Space, pair: Located) -> Routes:
    with shared.scratches.borrow() as scratch:
        return finish_routes(space, pair.ports, pair.ends, no_routes(1), Effort(0.0, 0, True), scratch)[0]


def _shortcuts_between(shared: Tables, pair: Located) -> Space:
    """No route leaves the ellipsoid that has its ends as foci and its length as the long axis. So the
    shortcuts along the shortest edge path give a length, and those in its ellipsoid hold the answer."""
    edges, positions = shared.space_on(shared.edge_graph), shared.shape.positions
    along_edges = _shortest(shared, edges, pair).nodes
    if not len(along_edges):
        return edges
    length = _shortest(shared, shared.space_on(shared.shortcut_graph(along_edges)), pair).lengths[0]
    offsets = [positions - (positions[end] if end >= 0 else pair.ports.points[~end]) for end in pair.ends[0]]
    detours = sum(np.sqrt(np.einsum("nx,nx->n", offset, offset)) for offset in offsets)
    inside = np.union1d(np.flatnonzero(detours <= length * (1 + 1e-6)), along_edges)
    return shared.space_on(shared.shortcut_graph(inside.astype(np.int32)))


def space_for_search(tables: MetricTables, pairs: Located) -> Space:
    tables.searches += len(pairs.ends)
    if tables.searches > _SEARCHES_WORTH_ANCHORS or tables.is_built("space"):
        return tables.space
    is_early = len(pairs.ends) == 1 and tables.searches <= _SEARCHES_WORTH_SHORTCUTS
    if is_early and tables.metric == "surface" and not tables.is_built("graph"):
        return _shortcuts_between(tables.shared, pairs)
    return tables.shared.space_on(tables.graph)
