"""The vertices around sources, by radius or by count."""

import numpy as np

from ..geometry.sweep import balls
from ..inputs.options import Options
from ..kernels.arrays import Floats, Ints, Longs, offsets_of, spans
from ..results import Neighborhoods
from ..tables.metric import MetricTables
from ..work import check_size, item_limit
from .exact import exact_balls
from .locations import Located, pair_up
from .routing import pair_lengths

Rows = tuple[Longs, Ints, Floats]
"""Each row's size, then its members and their distances, end to end."""

_WALK_MARGIN = 1.05
"""A straightened walk may be a little shorter than the sweep that names the candidates."""
_WALK_SURPLUS = 2
"""Candidates for each of the nearest, since walks may rank them otherwise than the sweep does."""
_LEAST_CHUNK, _LARGEST_CHUNK = 8, 128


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

    for part in workers.map(sweep_chunk, workers.split(len(sources.ends), _LEAST_CHUNK, _LARGEST_CHUNK)):
        size += len(part[1])
        check_size(size)
        parts.append(part)
    sizes, nodes, distances = map(np.concatenate, zip(*parts, strict=True))
    return sizes, nodes, distances


def _walked(tables: MetricTables, sources: Located, radius: float, count: int, options: Options) -> Rows:
    """No walk beats a sweep, so only the nodes that a sweep finds need to be walked to."""
    sizes, nodes, _ = _swept(tables, sources, radius * _WALK_MARGIN, _WALK_SURPLUS * count)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    targets = Located(nodes, nodes, np.zeros(len(nodes)), sources.ports)
    lengths = pair_lengths(tables, pair_up(sources, rows, targets, np.arange(len(nodes))), options)
    order = np.lexsort((lengths, rows))
    return _filtered((sizes, nodes[order], lengths[order]), radius, count)


def _as_vertices(tables: MetricTables, sources: Located, rows: Rows, count: int) -> Rows:
    """Each node's welded vertices take its place, as many of them as the row has room for."""
    shape, (sizes, nodes, distances) = tables.shared.shape, rows
    if len(shape.node_of) == len(shape.vertex_of):
        return sizes, shape.vertex_of[nodes], distances
    member_offsets, members = shape.members
    starts, row_offsets = member_offsets[nodes], offsets_of(sizes)
    copies = member_offsets[nodes + 1] - starts
    before = offsets_of(copies)
    copies = np.minimum(copies, (count - before[:-1] + np.repeat(before[row_offsets[:-1]], sizes)).clip(0))
    check_size(int(copies.sum()))
    vertices, offsets = members[spans(starts, copies)], offsets_of(copies)[row_offsets]
    # A source goes ahead of its welded twins, or in place of the first if the row had no room for it.
    named = np.flatnonzero((sources.vertices >= 0) & (sizes > 0))
    own = np.flatnonzero(vertices == np.repeat(sources.vertices, np.diff(offsets)))
    vertices[own] = vertices[offsets[np.searchsorted(offsets, own, side="right") - 1]]
    vertices[offsets[named]] = sources.vertices[named]
    return np.diff(offsets), vertices, np.repeat(distances, copies)


def node_rows(tables: MetricTables, sources: Located, radius: float, count: int, options: Options) -> Rows:
    if options.method == "exact":
        return exact_balls(tables, sources, radius, count)[:3]
    if options.method == "walk":
        return _walked(tables, sources, radius, count, options)
    return _swept(tables, sources, radius, count)


def neighborhoods(
    tables: MetricTables, sources: Located, radius: float, count: int, options: Options
) -> Neighborhoods:
    rows = node_rows(tables, sources, radius, count, options)
    sizes, vertices, distances = _as_vertices(tables, sources, rows, count)
    return Neighborhoods(offsets_of(sizes), vertices, distances, len(tables.shared.shape.node_of))
