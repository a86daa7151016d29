"""Fields, distances to regions, and matrices."""

import numpy as np

from ..geometry.lanes import LANES, read_lanes, relax_lanes
from ..geometry.sweep import distances_to, outward_order
from ..inputs.options import Options
from ..kernels.arrays import Floats, Ints, Longs, aligned_empty
from ..results import NearestSources
from ..tables.metric import MetricTables
from ..work import slices
from .locations import Located, pair_up
from .routing import pair_lengths

_FEW_TARGETS = 16
"""Up to this many searches are quicker than one sweep."""
_SWEEPS_PER_BLOCK = 8
"""A block of lanes takes about as long as this many sweeps of the whole shape."""
_FEW_SOURCES = 24
_BEACONS = 6
"""Sources whose distances serve as coordinates for the others."""
_CELLS_AT_ONCE = 2**18


def _sweep(
    tables: MetricTables, sources: Ints, targets: Located, with_origins: bool = False
) -> tuple[Floats, Ints, int]:
    with tables.shared.scratches.borrow() as scratch:
        return distances_to(tables.graph, targets.ports, sources, targets.ends, with_origins, scratch)


def _close_points(sources: Located, targets: Located, matrix: Floats) -> tuple[Longs, Longs]:
    """The cells between two points so near that the graph's detour over a node would show."""
    ports = sources.ports
    reaches = np.maximum.reduceat(ports.lengths, ports.offsets[:-1].astype(np.int64))
    row_reach, column_reach = (
        np.where(ends < 0, reaches[~np.minimum(ends, -1)], -np.inf) for ends in (sources.ends, targets.ends)
    )
    rows, columns = np.nonzero(matrix - row_reach[:, None] <= column_reach)
    return rows, columns


def _swept_rows(tables: MetricTables, sources: Located, targets: Located, matrix: Floats) -> None:
    shared, graph, ports = tables.shared, tables.graph, sources.ports
    node_count, workers = len(graph.offsets) - 1, shared.workers
    matrix[0], _, reached = _sweep(tables, sources.ends[:1], targets)
    gpu = shared.engine.gpu
    if gpu and gpu.fill_matrix(graph, sources.ends[1:], targets.ends, reached, matrix[1:]):
        return
    if len(matrix) < _FEW_SOURCES or LANES * reached <= _SWEEPS_PER_BLOCK * node_count:

        def sweep_each(chunk: slice) -> None:
            for row in range(chunk.start + 1, chunk.stop + 1):
                matrix[row] = _sweep(tables, sources.ends[row : row + 1], targets)[0]

        list(workers.map(sweep_each, workers.split(len(matrix) - 1, 1, LANES)))
        return

    def sweep_together(rows: Longs) -> None:
        with shared.scratches.borrow() as scratch:
            roots = _one_per_component(tables, sources.at(rows))
            orders = [outward_order(shared.edge_graph, ports, column, scratch)[0] for column in roots]
        table = aligned_empty((node_count, LANES), np.float64)
        relax_lanes(graph, ports, sources.ends[rows], np.stack(orders), 1.0, np.inf, table)
        read_lanes(table, ports, targets.ends, rows, matrix)

    list(workers.map(sweep_together, _clustered_blocks(tables, sources)))


def _clustered_blocks(tables: MetricTables, sources: Located) -> list[Longs]:
    """The sources in blocks that lie together, since those settle in few passes; the most central first."""
    edges, places = tables.shared.edge_graph, np.full((len(sources.ends), _BEACONS), np.inf)
    with tables.shared.scratches.borrow() as scratch:
        for column in range(_BEACONS):
            beacon = places.min(axis=1).argmax()
            ends = sources.ends[beacon : beacon + 1]
            places[:, column] = distances_to(edges, sources.ports, ends, sources.ends, False, scratch)[0]
    places = np.minimum(places, 2 * places[places < np.inf].max())

    def split(rows: Longs) -> list[Longs]:
        if len(rows) <= LANES:
            return [rows[np.abs(places[rows] - places[rows].mean(axis=0)).max(axis=1).argsort()]]
        rows = rows[places[rows, places[rows].std(axis=0).argmax()].argsort()]
        middle = -(-len(rows) // (2 * LANES)) * LANES
        return split(rows[:middle]) + split(rows[middle:])

    return split(np.arange(len(places)))


def _one_per_component(tables: MetricTables, sources: Located) -> Ints:
    """[2, components]: a node at the first and at the last source in each component that has one."""
    nodes, inside = sources.ends.copy(), sources.ends < 0
    nodes[inside] = sources.ports.neighbors[sources.ports.offsets[~nodes[inside]]]
    components = tables.shared.components[nodes]
    _, firsts, counts = np.unique(np.sort(components), return_index=True, return_counts=True)
    picks = np.stack([firsts, firsts + counts - 1])
    return nodes[np.argsort(components, kind="stable")][picks]


def distance_matrix(tables: MetricTables, sources: Located, targets: Located, options: Options) -> Floats:
    matrix = np.empty((len(sources.ends), len(targets.ends)))
    if not matrix.size:
        return matrix
    if options.method == "walk":
        for cells in slices(matrix.size, _CELLS_AT_ONCE):
            rows, columns = np.divmod(np.arange(cells.start, cells.stop), matrix.shape[1])
            matrix[rows, columns] = pair_lengths(tables, pair_up(sources, rows, targets, columns), options)
    else:
        if len(sources.ends) <= len(targets.ends):
            _swept_rows(tables, sources, targets, matrix)
        else:
            turned = matrix.reshape(matrix.shape[::-1])
            _swept_rows(tables, targets, sources, turned)
            matrix = turned.T
        if len(sources.ports.points):
            rows, columns = _close_points(sources, targets, matrix)
            pairs = pair_up(sources, rows, targets, columns)
            matrix[rows, columns] = pair_lengths(tables, pairs, options._replace(method="search"))
    if np.array_equal(sources.ends, targets.ends):
        for block in slices(len(matrix), 512):  # in strips, so that no second matrix is needed
            strip = np.minimum(matrix[block, block.start :], matrix[block.start :, block].T)
            matrix[block, block.start :], matrix[block.start :, block] = strip, strip.T
    return matrix


def nearest_sources(
    tables: MetricTables, sources: Located, targets: Located, options: Options, with_origins: bool = True
) -> NearestSources:
    if not len(targets.ends):
        return NearestSources(np.empty(0), np.empty(0, np.int32))
    if options.method == "walk":
        distances, origins = np.full(len(targets.ends), np.inf), np.full(len(targets.ends), -1, np.int32)
        columns = np.arange(len(targets.ends))
    else:
        distances, origins, _ = _sweep(tables, sources.ends, targets, with_origins)
        if not len(sources.ports.points) or sources.ends.min() >= 0:
            return NearestSources(distances, origins)
        columns = np.flatnonzero(targets.ends < 0)  # a point may be nearer to another than the graph shows
    for chunk in slices(len(columns), max(_CELLS_AT_ONCE // len(sources.ends), 1)):
        matrix = distance_matrix(tables, sources, targets.at(columns[chunk]), options)
        distances[columns[chunk]] = least = matrix.min(axis=0)
        if with_origins:
            origins[columns[chunk]] = np.where(least < np.inf, matrix.argmin(axis=0), -1)
    return NearestSources(distances, origins)


def named_distances(tables: MetricTables, source: Located, targets: Located, options: Options) -> Floats:
    """From one source, the length of the path to each target."""
    count = len(targets.ends)
    if options.method == "search" and tables.metric == "edges" and count > _FEW_TARGETS:
        return _sweep(tables, source.ends, targets)[0]
    return pair_lengths(
        tables, pair_up(source, np.zeros(count, np.int64), targets, np.arange(count)), options
    )
