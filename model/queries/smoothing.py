"""Values per vertex, averaged under a Gaussian in geodesic distance and weighted by vertex area."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.lanes import LANES
from ..geometry.measures.nearby import lanes_within
from ..geometry.ports import NO_PORTS
from ..geometry.triangles import areas
from ..inputs.options import Options, non_negative
from ..kernels.arrays import Array, Floats, Ints, aligned_empty
from ..tables.metric import MetricTables
from ..tables.shared import Tables
from ..work import checkpoint, slices
from .locations import Located
from .neighborhoods import node_rows
from .node_values import node_means

REACH = 4.0
"""Where the Gaussian is cut off, in standard deviations. A plane holds 0.03% of its weight beyond that."""
FWHM_PER_SIGMA = float(np.sqrt(8 * np.log(2)))
_CLOUD_NEIGHBORS = 12
"""A cloud's point stands for its share of the disc that holds this many others."""
_FEWEST_BLOCKS, _MOST_BLOCKS = 4, 64


def checked_sigma(sigma: Any, fwhm: Any) -> float:
    if (sigma is None) == (fwhm is None):
        raise InvalidQueryError("Give either `sigma` or `fwhm`.")
    return non_negative(sigma, "sigma") if fwhm is None else non_negative(fwhm, "fwhm") / FWHM_PER_SIGMA


def _node_areas(shared: Tables) -> Floats:
    """In units of the largest, so that no scale overflows a float32."""
    shape, used = shared.shape, shared.used_nodes
    sizes: Array
    if len(shared.definition.faces):
        corner_areas = areas(shape.positions, shape.triangles).repeat(3)
        sizes = np.bincount(shape.triangles.corners, corner_areas, len(shape.positions))
    else:
        sizes, rank = np.zeros(len(shape.positions)), min(_CLOUD_NEIGHBORS + 1, len(used))
        sizes[used] = shared.node_tree.query(shared.node_tree.data, [rank])[0][:, 0] ** 2 if rank else 0
    return sizes / (sizes.max() or 1)


def _blocks(
    tables: MetricTables, nodes: Ints, sigma: float, options: Options
) -> Iterator[tuple[Array, Array]]:
    """For each `LANES` of the nodes: those in reach, and their distances in sigmas [in reach, LANES]."""
    blocks = slices(len(nodes), LANES)
    if options.method in ("auto", "search"):
        table = aligned_empty((len(tables.graph.offsets), LANES), np.float32)
        with tables.shared.scratches.borrow() as scratch:
            for block in blocks:
                near = lanes_within(tables.graph, nodes[block], 1 / sigma, REACH, table, scratch)
                yield near, table[1 : len(near) + 1]
        return
    for block in blocks:
        sources = Located(nodes[block], nodes[block], np.zeros(len(nodes[block])), NO_PORTS)
        sizes, members, distances = node_rows(
            tables, sources, REACH * sigma, len(tables.shared.shape.positions), options
        )
        near, rows = np.unique(members, return_inverse=True)
        table = np.full((len(near), LANES), REACH)
        table[rows, np.repeat(np.arange(len(sizes)), sizes)] = distances / sigma
        yield near, table


def smoothed(tables: MetricTables, values: Array, sigma: float, options: Options) -> Array:
    shared, shape, maps = tables.shared, tables.shared.shape, values.reshape(len(values), -1)
    if np.isinf(values).any():
        vertex = np.isinf(maps).any(axis=1).argmax()
        raise InvalidQueryError(f"`values[{vertex}]` is infinite. Make it NaN to leave it out.")
    if sigma < np.finfo(float).tiny or not values.size:
        return values.copy()
    means = node_means(shape, maps)
    known, sizes = ~np.isnan(means), _node_areas(shared).astype(values.dtype)[:, None]
    if (known == known[:, :1]).all():  # then the maps share their weights
        known = known[:, :1]
    # One product gives the weighted sums and the weights that they are divided by.
    terms = np.hstack([means, known], dtype=values.dtype)
    terms[np.isnan(terms)] = 0
    terms *= sizes
    wanted, width = np.flatnonzero(known.any(axis=1)).astype(np.int32), maps.shape[1]

    def smooth_chunk(chunk: slice) -> None:
        nodes, sums = wanted[chunk.start * LANES : chunk.stop * LANES], []
        for near, distances in _blocks(tables, nodes, sigma, options):
            checkpoint()
            weights = np.exp(-0.5 * distances * distances)
            weights *= distances < REACH
            sums.append(weights.T @ terms.take(near, axis=0))
        totals, weights = np.hsplit(np.concatenate(sums)[: len(nodes)], [width])
        means[nodes] = np.divide(totals, weights, out=means[nodes], where=weights > 0)

    _ = shared.exact if options.method == "exact" else tables.graph  # built now, on every thread
    # Whole blocks, so that the sums are rounded alike on any number of threads.
    chunks = tables.workers.split(-(-len(wanted) // LANES), _FEWEST_BLOCKS, _MOST_BLOCKS)
    list(tables.workers.map(smooth_chunk, chunks))
    result = means[shape.node_of]
    result[np.isnan(maps)] = np.nan
    return result.reshape(values.shape)
