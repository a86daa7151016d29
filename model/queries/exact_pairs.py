"""Pairs under `method="exact"`. Those that share a source share a propagation."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..geometry.exact.solver import Reached
from ..kernels.arrays import Floats, Ints, Longs, offsets_of, spans
from ..tables.metric import MetricTables
from ..work import check_size
from .locations import Located

Result = TypeVar("Result")
Lines = tuple[Longs, Longs, Floats, Ints, Floats]
"""The fields of `Polylines`."""

_MOST_SOURCES = 16
_REVERSAL_GAIN = 2
"""Pairs are solved from their targets if there are this many times fewer of those."""


def _runs_backward(ends: Ints) -> bool:
    return len(ends) > 1 and _REVERSAL_GAIN * len(np.unique(ends[:, 1])) <= len(np.unique(ends[:, 0]))


def _by_source(
    tables: MetricTables, pairs: Located, backward: bool, read: Callable[[Reached], Result]
) -> Iterator[tuple[Longs, Result]]:
    """For each distinct source, its rows of `pairs`, and what `read` makes of their propagation."""
    solver, (sources, targets) = tables.shared.exact, pairs.ends.T[::-1] if backward else pairs.ends.T
    order = np.argsort(sources, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(sources[order])) + 1) if len(order) else []

    def solve(rows: Longs) -> tuple[Longs, Result]:
        with solver.reach(sources[rows[:1]], targets[rows], pairs.ports, len(groups) == 1) as reached:
            return rows, read(reached)

    chunks = tables.workers.split(len(groups), 1, _MOST_SOURCES)
    for part in tables.workers.map(lambda chunk: list(map(solve, groups[chunk])), chunks):
        yield from part


def exact_lengths(tables: MetricTables, pairs: Located) -> Floats:
    lengths = np.empty(len(pairs.ends))
    for rows, distances in _by_source(
        tables, pairs, _runs_backward(pairs.ends), lambda reached: reached.distances
    ):
        lengths[rows] = distances
    return lengths


def _reversed(starts: Longs, stops: Longs, points: Floats, faces: Ints) -> tuple[Longs, Longs, Floats, Ints]:
    sizes = stops - starts
    offsets, backward = offsets_of(sizes), -spans(1 - stops, sizes)
    faces = faces[backward - 1]
    faces[offsets[1:][sizes > 0] - 1] = -1
    return offsets[:-1], offsets[1:], points[backward], faces


def exact_lines(tables: MetricTables, pairs: Located) -> Lines:
    count, backward, size = len(pairs.ends), _runs_backward(pairs.ends), 0
    starts, stops, lengths = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    points, faces = [np.empty((0, 3))], [np.empty(0, np.int32)]
    for rows, (distances, lines) in _by_source(
        tables, pairs, backward, lambda reached: (reached.distances, reached.lines())
    ):
        lines = _reversed(*lines) if backward else lines
        starts[rows], stops[rows], lengths[rows] = lines[0] + size, lines[1] + size, distances
        points.append(lines[2])
        faces.append(lines[3])
        size += len(lines[2])
        check_size(size)
    return starts, stops, np.concatenate(points), np.concatenate(faces), lengths
