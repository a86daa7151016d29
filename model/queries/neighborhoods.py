"""The vertices around sources, by radius or by count."""

import numpy as np

from ..geometry.sweep import balls
from ..inputs.options import Options
from ..kernels.arrays import Floats, Ints, Longs, offsets_of
from ..results import Neighborhoods
from ..tables.metric import MetricTables
from ..work import check_size, item_limit
from .locations import Located, pair_up
from .routing import pair_lengths

Rows = tuple[Longs, Ints, Floats]
"""Each row's size, then its members and their distances, end to end."""

_WALK_MARGIN = 1.05
"""A straightened walk may be a little shorter than the sweep that names the candidates."""


def _filtered(rows: Rows, radius: float, count: int) -> Rows:
    sizes, members, distances = rows
    row_of = np.repeat(np.arange(len(sizes)), sizes)
    rank = np.arange(len(members)) - offsets_of(sizes)[row_of]
    kept = (rank < count) & (distances <= radius) & (distances < np.inf)
    return np.bincount(row_of[kept], minlength=len(sizes)), members[kept], distances[kept]


def _swept(tables: MetricTables, sources: Located, radius: float, count: int) -> Rows:
    graph, scratches, workers = tables.graph, tables.shared.scratches, tables.workers
    room, size = item_limit(), 0
    parts: list[Rows] = [(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0))]

    def sweep_chunk(chunk: slice) -> Rows:
        with scratches.borrow() as scratch:
            return balls(graph, sources.ports, sources.ends[chunk], radius, count, room, scratch)

    for part in workers.map(sweep_chunk, workers.split(len(sources.ends), 8, 128)):
        size += len(part[1])
        check_size(size)
        parts.append(part)
    sizes, nodes, distances = map(np.concatenate, zip(*parts, strict=True))
    return sizes, nodes, distances


def _walked(tables: MetricTables, sources: Located, radius: float, count: int, options: Options) -> Rows:
    """No walk beats a sweep, so only the nodes that a sweep finds need to be walked to."""
    sizes, nodes, _ = _swept(tables, sources, radius * _WALK_MARGIN, 2 * count)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    targets = Located(nodes, nodes, np.zeros(len(nodes)), sources.ports)
    lengths = pair_lengths(tables, pair_up(sources, rows, targets, np.arange(len(nodes))), options)
    order = np.lexsort((lengths, rows))
    return _filtered((sizes, nodes[order], lengths[order]), radius, count)


def _as_vertices(tables: MetricTables, sources: Located, rows: Rows, count: int) -> Rows:
    shape, (sizes, nodes, distances) = tables.shared.shape, rows
    if len(shape.node_of) == len(shape.vertex_of):
        return sizes, shape.vertex_of[nodes], distances
    vertices, copies = shape.vertices_at(nodes)
    offsets = offsets_of(copies)[offsets_of(sizes)]
    sizes = np.diff(offsets)
    check_size(int(np.minimum(sizes, count).sum()))
    # A source goes ahead of its welded twins.
    own = np.flatnonzero(vertices == np.repeat(sources.vertices, sizes))
    firsts = offsets[np.searchsorted(offsets, own, side="right") - 1]
    vertices[own], vertices[firsts] = vertices[firsts], vertices[own]
    return _filtered((sizes, vertices, np.repeat(distances, copies)), np.inf, count)


def neighborhoods(
    tables: MetricTables, sources: Located, radius: float, count: int, options: Options
) -> Neighborhoods:
    if options.method == "walk":
        rows = _walked(tables, sources, radius, count, options)
    else:
        rows = _swept(tables, sources, radius, count)
    sizes, vertices, distances = _as_vertices(tables, sources, rows, count)
    return Neighborhoods(offsets_of(sizes), vertices, distances, len(tables.shared.shape.node_of))
