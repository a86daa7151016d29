"""Swept distances between points inside faces, corrected where the graph's detour over a node would show.

Two points are close if their swept distance is within the sum of their reaches, their longest ports.
"""

import numpy as np

from ..geometry.measures.blends import values_at
from ..geometry.measures.sightings import Costs, marks_of, sight_marks
from ..geometry.ports import Ports
from ..kernels.arrays import Floats, Ints
from ..tables.metric import MetricTables
from ..work import checkpoint
from .locations import Located

_LEAST_CHUNK, _LARGEST_CHUNK = 16, 256


def both_hold_points(sources: Located, targets: Located) -> bool:
    return bool(len(sources.ports.points)) and sources.ends.min() < 0 and targets.ends.min() < 0


def _costs_at(tables: MetricTables, ports: Ports) -> Costs:
    shape, costs, ones = tables.shared.shape, tables.shared.costs, np.ones(len(ports.points))
    if costs is None:
        return Costs(np.empty(0), ones, ones)
    at_points = values_at(shape.positions, shape.triangles.corners, costs, ports.triangles, ports.points)
    return Costs(
        costs, at_points, np.minimum.reduceat(costs[ports.neighbors], ports.offsets[:-1].astype(int))
    )


class ClosePoints:
    """The points among `sought`, to be seen from other points that have the same ports."""

    def __init__(self, tables: MetricTables, sought: Located) -> None:
        self._tables, self._ports, shape = tables, sought.ports, tables.shared.shape
        self._costs = _costs_at(tables, sought.ports)
        self._marks = marks_of(shape.positions, shape.triangles, sought.ports, self._costs, sought.ends)
        self._port_reaches = np.maximum.reduceat(sought.ports.lengths, sought.ports.offsets[:-1].astype(int))
        self._sought_reaches = self._reaches(sought.ends)

    def _reaches(self, ends: Ints) -> Floats:
        return np.where(ends < 0, self._port_reaches[~np.minimum(ends, -1)], -np.inf)

    def _look(self, origins: Ints, limits: Floats, matrix: Floats) -> Ints:
        shape = self._tables.shared.shape
        return sight_marks(
            shape.positions, shape.triangles, self._ports, self._costs, origins, self._marks, limits, matrix
        )

    def correct_rows(self, origins: Ints, matrix: Floats) -> None:
        """Lower the close cells of `matrix` [origins, sought]."""
        is_close = matrix <= self._reaches(origins)[:, None] + self._sought_reaches
        rows = np.flatnonzero(is_close.any(axis=1))
        swept = matrix[rows]
        seen = swept.copy()
        self._look(origins[rows], swept.max(axis=1, where=is_close[rows], initial=0), seen)
        matrix[rows] = np.where(is_close[rows], seen, swept)

    def correct_sought(self, origins: Ints, distances: Floats, nearest: Ints) -> None:
        """Lower each sought one's distance to the nearest origin, and change `nearest` unless empty."""
        for row in np.flatnonzero(origins < 0):
            checkpoint()
            seen = distances[None].copy()
            self.correct_rows(origins[row : row + 1], seen)
            if len(nearest):
                nearest[seen[0] < distances] = row
            distances[:] = seen[0]

    def correct_nearest(self, origins: Ints, distances: Floats, nearest: Ints) -> None:
        """Lower each origin's distance to the nearest that is sought, and change `nearest` unless empty."""
        close = np.flatnonzero(distances <= self._reaches(origins) + self._sought_reaches.max())

        def correct(chunk: slice) -> None:
            rows = close[chunk]
            limits = distances[rows]
            seen = self._look(origins[rows], limits, np.empty((len(rows), 0)))
            distances[rows] = limits
            if len(nearest):
                nearest[rows] = np.where(seen >= 0, seen, nearest[rows])

        workers = self._tables.workers
        list(workers.map(correct, workers.split(len(close), _LEAST_CHUNK, _LARGEST_CHUNK)))
