"""Fields, distances to the nearest of several sources, and matrices."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..inputs.options import Options
from ..kernels.arrays import Array, Floats, Longs
from ..results import NearestSources
from ..tables.metric import MetricTables
from ..work import slices
from .close_points import ClosePoints, both_hold_points
from .exact import exact_nearest, exact_rows
from .locations import Located, pair_up
from .matrix_output import make_symmetric, write_rows
from .routing import pair_lengths
from .swept_rows import Result, in_whole_units, swept, swept_rows

MAX_ROUTED_TARGETS = 64
"""Under `auto`, up to this many named targets each get a path, and more are read from one sweep."""
_FEW_TARGETS = 16
"""Up to this many searches are quicker than one sweep."""
_BY_PAIRS = ("walk", "estimate")
"""The methods that answer a matrix cell by cell."""
_FEW_POINTS = 256
"""Each source that looks round for close points also costs a pass over all targets."""
_PAIRS_AT_ONCE = 2**18
_SLOW_TO_MIRROR = 1024
"""From this many rows on, it pays to round the links so that a symmetric matrix needs no second pass."""
_TURNING_GAIN = 2
"""A file is slow to write by columns, so it is swept from the targets only for this many times fewer."""


def matrix_rows(
    tables: MetricTables,
    sources: Located,
    targets: Located,
    options: Options,
    use: Callable[[Longs, Floats], Result],
) -> Iterator[Result]:
    """`use(rows, distances [rows, targets])` for blocks that hold each row once, called on any thread."""
    if options.method == "exact":
        yield from exact_rows(tables, sources, targets, use)
        return
    if options.method not in _BY_PAIRS:
        yield from swept_rows(tables, sources, targets, use)
        return
    width = len(targets.ends)
    for chunk in slices(len(sources.ends), max(_PAIRS_AT_ONCE // width, 1)):
        rows, columns = np.divmod(np.arange(chunk.start * width, chunk.stop * width), width)
        lengths = pair_lengths(tables, pair_up(sources, rows, targets, columns), options)
        yield use(rows[::width], lengths.reshape(-1, width))


def _filled_by_counting(tables: MetricTables, sources: Located, options: Options, matrix: Array) -> bool:
    """A large float32 matrix among vertices is swept in whole units, and is then symmetric by itself."""
    is_swept_here = options.method in ("auto", "search") and not tables.engine.gpu
    suits = matrix.dtype == np.float32 and len(matrix) >= _SLOW_TO_MIRROR and sources.ends.min() >= 0
    counting = (
        in_whole_units(tables, sources) if is_swept_here and suits and tables.metric != "hops" else None
    )
    if counting is None:
        return False

    def write(rows: Longs, block: Floats) -> None:
        write_rows(matrix, rows, np.multiply(block, counting.unit, out=block))

    list(swept_rows(counting.tables, sources, sources, write, counting.dtype))
    return True


def distance_matrix(
    tables: MetricTables, sources: Located, targets: Located, options: Options, out: Array | None = None
) -> Array:
    """Fill and return `out`, which `checked_output` has passed, or else a new array."""
    height, width = len(sources.ends), len(targets.ends)
    matrix = np.empty((height, width)) if out is None else out
    if not matrix.size:
        return matrix
    is_symmetric = np.array_equal(sources.ends, targets.ends)
    if is_symmetric and _filled_by_counting(tables, sources, options, matrix):
        return matrix
    gain = _TURNING_GAIN if isinstance(matrix, np.memmap) else 1
    if options.method not in _BY_PAIRS and height > gain * width:
        list(matrix_rows(tables, targets, sources, options, partial(write_rows, matrix.T)))
    else:
        list(matrix_rows(tables, sources, targets, options, partial(write_rows, matrix)))
    if is_symmetric:
        make_symmetric(matrix)
    return matrix


def _nearest_by_rows(
    tables: MetricTables, sources: Located, targets: Located, options: Options
) -> NearestSources:
    def least_of(rows: Longs, block: Floats) -> tuple[Floats, Longs]:
        return block.min(axis=0), rows[block.argmin(axis=0)]

    distances, origins = np.full(len(targets.ends), np.inf), np.full(len(targets.ends), -1, np.int32)
    for least, rows in matrix_rows(tables, sources, targets, options, least_of):
        nearer = least < distances
        distances[nearer], origins[nearer] = least[nearer], rows[nearer]
    return NearestSources(distances, origins)


def nearest_sources(
    tables: MetricTables, sources: Located, targets: Located, options: Options, with_origins: bool = True
) -> NearestSources:
    if not len(targets.ends):
        return NearestSources(np.empty(0), np.empty(0, np.int32))
    if options.method == "exact":
        return exact_nearest(tables, sources, targets, with_origins)
    if options.method == "walk":
        return _nearest_by_rows(tables, sources, targets, options)
    distances, origins, _ = swept(tables, sources.ends, targets, with_origins)
    if both_hold_points(sources, targets):
        # Looking round is the costly part, so it is done from the smaller side.
        if (sources.ends < 0).sum() <= min(_FEW_POINTS, (targets.ends < 0).sum()):
            ClosePoints(tables, targets).correct_sought(sources.ends, distances, origins)
        else:
            ClosePoints(tables, sources).correct_nearest(targets.ends, distances, origins)
    return NearestSources(distances, origins)


def named_distances(tables: MetricTables, source: Located, targets: Located, options: Options) -> Floats:
    """From one source, the length of the path to each of a few targets, or the field at each of many."""
    count = len(targets.ends)
    is_same_swept = options.method == "search" and tables.metric != "surface" and count > _FEW_TARGETS
    if is_same_swept or (options.method == "auto" and count > MAX_ROUTED_TARGETS):
        return nearest_sources(tables, source, targets, options, with_origins=False).distances
    return pair_lengths(
        tables, pair_up(source, np.zeros(count, np.int64), targets, np.arange(count)), options
    )
