"""The rows of a distance matrix, a block at a time, so that memory does not grow with their number."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..geometry.lanes import LANES, read_lanes, relax_lanes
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
_GPU_CELLS = 2**25
"""The cells that are fetched from a card at once."""


def swept(
    tables: MetricTables, sources: Ints, targets: Located, with_origins: bool = False
) -> tuple[Floats, Ints, int]:
    """Each target's distance to the nearest source, that source if asked, and how many nodes were reached."""
    with tables.shared.scratches.borrow() as scratch:
        return distances_to(tables.graph, targets.ports, sources, targets.ends, with_origins, scratch)


def swept_rows(
    tables: MetricTables, sources: Located, targets: Located, use: Callable[[Longs, Floats], Result]
) -> Iterator[Result]:
    """`use(rows, distances [rows, targets])` for blocks that hold each row once, called on any thread."""
    shared, graph, ports = tables.shared, tables.graph, sources.ports
    node_count, workers, gpu = len(graph.offsets) - 1, shared.workers, shared.engine.gpu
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
            roots = _one_per_component(tables, sources.at(rows))
            orders = [outward_order(shared.edge_graph, ports, column, scratch)[0] for column in roots]
        table, block = (
            aligned_empty((node_count, LANES), np.float64),
            np.empty((len(rows), len(targets.ends))),
        )
        relax_lanes(graph, ports, sources.ends[rows], np.stack(orders), 1.0, np.inf, table)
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
