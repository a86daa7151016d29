"""Paths, loops and isolines as the sources of a field.

A line stands for its own points and, across faces, for the place on each segment that is nearest to each node
around it. So the distance is that to the line, however long its segments are.
"""

from typing import Any

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.faces.shortcuts import ports_of
from ..kernels.arrays import Floats, Ints
from ..measure_results import Isoline, holds_lines
from ..results import Path, Point
from ..tables.metric import MetricTables
from ..tables.shared import Tables
from ..work import check_size
from .locations import locate

__all__ = ["holds_lines", "without_lines"]

_FOOT_REACH = 4
"""In lengths of a segment. From further away, its ends or its middle are within 0.2% of its nearest place."""
_MAX_HALVINGS = 12


def _as_points(rows: Floats) -> list[Point]:
    return [Point(*row) for row in rows.tolist()]


def _short_segments(shared: Tables, points: Floats) -> tuple[Floats, Floats, Ints]:
    """The start and the step of each segment, halved until it fits the triangle at its middle, and that."""
    positions, corners = shared.shape.positions, shared.shape.triangles.corners.reshape(-1, 3)
    starts, steps = points[:-1], np.diff(points, axis=0)
    for halvings in range(_MAX_HALVINGS + 1):
        check_size(len(starts))
        triangles = shared.locator.nearest(starts + steps / 2)[0]
        extents = np.linalg.norm(np.ptp(positions[corners[triangles]], axis=1), axis=1)
        is_long = np.linalg.norm(steps, axis=1) > extents
        if halvings == _MAX_HALVINGS or not is_long.any():
            break
        steps[is_long] /= 2
        starts, steps = np.r_[starts, starts[is_long] + steps[is_long]], np.r_[steps, steps[is_long]]
    return starts, steps, triangles


def _places_along(shared: Tables, points: Floats) -> Floats:
    shape, (starts, steps, triangles) = shared.shape, _short_segments(shared, points)
    middles = starts + steps / 2
    ports = ports_of(shape, triangles, middles)
    rows = np.repeat(np.arange(len(starts)), np.diff(ports.offsets))
    squares = np.vecdot(steps, steps)[rows]
    along = np.vecdot(shape.positions[ports.neighbors] - starts[rows], steps[rows])
    has_foot = (along > 0) & (along < squares) & (ports.lengths**2 < _FOOT_REACH**2 * squares)
    feet = starts[rows[has_foot]] + (along[has_foot] / squares[has_foot])[:, None] * steps[rows[has_foot]]
    return np.concatenate([starts, middles, feet, points[-1:]])


def _locations_of(tables: MetricTables, line: Path | Isoline) -> list[Any]:
    if isinstance(line, Path) and line.vertices is not None and tables.metric != "surface":
        return line.vertices.tolist()
    points = _as_points(line.points)
    if tables.metric != "surface" or len(points) < 2:
        return points
    locate(tables, np.array(points, object), "line")  # refuses one that is not of this shape
    return _as_points(_places_along(tables.shared, np.asarray(line.points, np.float64)))


def without_lines(tables: MetricTables, sources: Any) -> tuple[list[Any], Ints]:
    """Locations in place of `sources`, and the position in `sources` of each, followed by -1."""
    items = [sources] if isinstance(sources, Path | Isoline) else sources
    parts = [_locations_of(tables, item) if isinstance(item, Path | Isoline) else [item] for item in items]
    if not any(parts):
        raise InvalidQueryError("The source is a line with no points, such as a path that did not arrive.")
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return [location for part in parts for location in part], np.append(owners, -1).astype(np.int32)
