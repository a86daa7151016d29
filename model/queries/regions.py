"""Distances between the regions of a label map."""

from itertools import pairwise
from typing import Any, get_args

import numpy as np

from ..errors import InvalidQueryError
from ..inputs.options import Options
from ..inputs.vertex_values import numbered_regions
from ..kernels.arrays import Floats, Longs, offsets_of
from ..measure_results import Reduction
from ..tables.metric import MetricTables
from .distances import distance_matrix, matrix_rows, nearest_sources
from .locations import Located

REDUCTIONS = get_args(Reduction)


def _least(tables: MetricTables, members: Located, regions: list[slice], options: Options) -> Floats:
    matrix, starts = np.zeros((len(regions), len(regions))), np.array([region.start for region in regions])

    def fill(row: int) -> None:
        later = members.at(slice(regions[row].stop, None))
        field = nearest_sources(
            tables, members.at(regions[row]), later, options, with_origins=False
        ).distances
        least = np.minimum.reduceat(field, starts[row + 1 :] - regions[row].stop)
        matrix[row, row + 1 :] = matrix[row + 1 :, row] = least

    list(tables.workers.map(fill, range(len(regions) - 1)))
    return matrix


def _mean(tables: MetricTables, members: Located, regions: list[slice], options: Options) -> Floats:
    sums, starts = np.zeros((len(regions), len(regions))), np.array([region.start for region in regions])

    def add_up(rows: Longs, block: Floats) -> tuple[Longs, Floats]:
        return np.searchsorted(starts, rows, side="right") - 1, np.add.reduceat(block, starts, axis=1)

    for rows, totals in matrix_rows(tables, members, members, options, add_up):
        np.add.at(sums, rows, totals)
    sizes = np.diff(starts, append=len(members.ends))
    return (sums + sums.T) / (2 * np.outer(sizes, sizes))


def _center(tables: MetricTables, members: Located, options: Options) -> int:
    """Among the members that reach most others, the one whose distances to them add up to least."""
    missed, sums = np.empty(len(members.ends)), np.empty(len(members.ends))

    def add_up(rows: Longs, block: Floats) -> None:
        missed[rows], sums[rows] = np.isinf(block).sum(axis=1), block.sum(axis=1, where=block < np.inf)

    list(matrix_rows(tables, members, members, options, add_up))
    return int(np.lexsort((sums, missed))[0])


def _between_centers(
    tables: MetricTables, members: Located, regions: list[slice], options: Options
) -> Floats:
    rows = [region.start + _center(tables, members.at(region), options) for region in regions]
    centers = members.at(np.array(rows))
    return distance_matrix(tables, centers, centers, options)


def region_distances(
    tables: MetricTables, vertices: Located, labels: Any, reduce: Reduction, options: Options
) -> Floats:
    """`vertices` is every vertex. Those that are avoided or in no face belong to no region."""
    if reduce not in REDUCTIONS:
        raise InvalidQueryError(f"`reduce` must be min, mean or center, not {reduce!r}.")
    numbers, count = numbered_regions(labels, len(vertices.ends))
    rows = np.flatnonzero((numbers >= 0) & np.isin(vertices.ends, tables.shared.used_nodes))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    filled, sizes = np.unique(numbers[rows], return_counts=True)
    matrix = np.full((count, count), np.inf)
    np.fill_diagonal(matrix, 0)
    if len(filled):
        regions = [slice(*span) for span in pairwise(offsets_of(sizes).tolist())]
        measure = {"min": _least, "mean": _mean, "center": _between_centers}[reduce]
        matrix[np.ix_(filled, filled)] = measure(tables, vertices.at(rows), regions, options)
    return matrix
