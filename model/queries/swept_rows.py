"""The rows of a distance matrix, a block at a time, so that memory does not grow with their number."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple, TypeVar

import numpy as np

from ..geometry.anchors import FAR
from ..geometry.lanes import LANES, read_lanes, relax_lanes
from ..geometry.measures.read_nodes import read_nodes
from ..geometry.sweep import distances_to, outward_order
from ..kernels.arrays import Floats, Ints, Longs, aligned_empty
from ..tables.metric import MetricTables
from .close_points import ClosePoints, both_hold_points
from .locations import Located

Result = TypeVar("Result")

_SWEEPS_PER_BLOCK = 8
"""A block of lanes takes about as long as this many sweeps of the whole shape."""
_FEW_SOURCES = 24
"""Fewer than this are swept one by one."""
_BEACONS = 6
"""Sources whose distances serve as coordinates for the others."""
_DENSE_SHARE = 1 / 8
"""With this share of the nodes as sources, a block lies so close that one outward order serves it."""
_UNITS_PER_LINK = 2**16
"""The fewest in a link that is rounded, which then changes by less than 1e-5 of itself."""
_WHOLE_FLOATS = 2**53
_DIAMETER_BOUND = 2.01
"""No two nodes are further apart than twice the furthest from a third, and rounding adds a little."""
_GPU_CELLS = 2**25
"""The cells that are fetched from a card at once."""


def swept(
    tables: MetricTables, sources: Ints, targets: Located, with_origins: bool = False
) -> tuple[Floats, Ints, int]:
    """Each target's distance to the nearest source, that source if asked, and how many nodes were reached."""
    with tables.shared.scratches.borrow() as scratch:
        return distances_to(tables.graph, targets.ports, sources, targets.ends, with_origins, scratch)


class Counting(NamedTuple):
    """A metric whose links are whole numbers of a unit, so that their sums are the same in any order."""

    tables: MetricTables
    unit: float
    dtype: type[np.int32 | np.float64]


def in_whole_units(tables: MetricTables, sources: Located) -> Counting | None:
    """For distances between nodes that will be kept as float32. None if some link is too short to round."""
    graph = tables.graph
    with tables.shared.scratches.borrow() as scratch:
        furthest = outward_order(graph, sources.ports, _one_per_component(tables, sources)[0], scratch)[1]
    shortest = graph.lengths.min(where=graph.lengths > 0, initial=np.inf)
    for dtype, most in ((np.int32, FAR), (np.float64, _WHOLE_FLOATS)):
        unit = _DIAMETER_BOUND * furthest / most
        if 0 < _UNITS_PER_LINK * unit <= shortest:
            counted = copy(tables)
            counted.graph = graph._replace(lengths=np.rint(graph.lengths / unit))
            return Counting(counted, unit, dtype)
    return None


def swept_rows(
    tables: MetricTables,
    sources: Located,
    targets: Located,
    use: Callable[[Longs, Floats], Result],
    dtype: type[np.int32 | np.float64] = np.float64,
) -> Iterator[Result]:
    """`use(rows, distances [rows, targets])` for blocks that hold each row once, called on any thread.

    `dtype` is that of the lanes. Integers are twice as quick, and only for the tables of a `Counting`.
    """
    shared, graph, ports = tables.shared, tables.graph, sources.ports
    node_count, workers, gpu = len(graph.offsets) - 1, shared.workers, shared.engine.gpu
    far, is_dense = (
        float(FAR) if dtype is np.int32 else np.inf,
        len(sources.ends) >= _DENSE_SHARE * node_count,
    )
    close = ClosePoints(tables, targets) if both_hold_points(sources, targets) else None

    def finish(rows: Longs, block: Floats) -> Result:
        if close:
            close.correct_rows(sources.ends[rows], block)
        return use(rows, block)

    def sweep_each(rows: Longs) -> Result:
        return finish(
            rows, np.stack([swept(tables, sources.ends[row : row + 1], targets)[0] for row in rows])
        )

    def sweep_together(rows: Longs) -> Result:
        with shared.scratches.borrow() as scratch:
            roots = _one_per_component(tables, sources.at(rows))[: 1 if is_dense else None]
            orders = [outward_order(shared.edge_graph, ports, column, scratch)[0] for column in roots]
        table, block = aligned_empty((node_count, LANES), dtype), np.empty((len(rows), len(targets.ends)))
        relax_lanes(graph, ports, sources.ends[rows], np.stack(orders), 1.0, far, table)
        if targets.ends.min() >= 0:
            read_nodes(table, far, targets.ends, block)
        else:
            read_lanes(table, ports, targets.ends, np.arange(len(rows)), block)
        return finish(rows, block)

    first, _, reached = swept(tables, sources.ends[:1], targets)
    yield finish(np.arange(1), first[None])
    left = np.arange(1, len(sources.ends))
    while gpu and len(left):
        rows = left[: max(_GPU_CELLS // len(targets.ends), LANES)]
        block = np.empty((len(rows), len(targets.ends)))
        if not gpu.fill_matrix(graph, sources.ends[rows], targets.ends, reached, block):
            break
        yield finish(rows, block)
        left = left[len(rows) :]
    if len(left) < _FEW_SOURCES or LANES * reached <= _SWEEPS_PER_BLOCK * node_count:
        yield from workers.map(sweep_each, [left[chunk] for chunk in workers.split(len(left), 1, LANES)])
    else:
        blocks = _clustered_blocks(tables, sources.at(left))
        yield from workers.map(sweep_together, [left[block] for block in blocks])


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
