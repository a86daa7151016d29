"""Routes across faces, pulled taut."""

from typing import NamedTuple

import numpy as np

from ..geometry.faces.fans import Fans
from ..geometry.faces.straighten import straighten
from ..geometry.ports import Ports
from ..geometry.routes import Routes
from ..geometry.triangles import Triangles
from ..kernels.arrays import Floats, Ints, Longs
from ..kernels.compiled import direct

_straighten = direct(straighten)
_BETWEEN_NODES = np.full((1, 2), -1, np.int32), np.zeros((1, 2, 3))


class Polylines(NamedTuple):
    """Line `i` is `points[starts[i] : stops[i]]`, and `faces` holds the face after each point."""

    starts: Longs
    stops: Longs
    points: Floats
    faces: Ints
    lengths: Floats


def _end_places(ports: Ports, pairs: Ints) -> tuple[Ints, Floats]:
    """The triangle and the position of each end that is a point, and -1 for each that is a node."""
    if len(pairs) == 1 and not len(ports.points):
        return _BETWEEN_NODES
    triangles, places, inside = np.full(pairs.shape, -1, np.int32), np.zeros((*pairs.shape, 3)), pairs < 0
    triangles[inside], places[inside] = ports.triangles[~pairs[inside]], ports.points[~pairs[inside]]
    return triangles, places


def straightened(
    positions: Floats, triangles: Triangles, fans: Fans, ports: Ports, pairs: Ints, routes: Routes
) -> Polylines:
    offsets, points, faces, lengths = _straighten(
        positions, triangles, fans, routes.offsets, routes.nodes, *_end_places(ports, pairs)
    )
    return Polylines(offsets[:-1], offsets[1:], points, faces, lengths)


def replaced(lines: Polylines, rows: Longs, others: Polylines) -> Polylines:
    if len(rows) == len(lines.lengths):
        return others
    starts, stops, lengths = lines.starts.copy(), lines.stops.copy(), lines.lengths.copy()
    starts[rows], stops[rows] = others.starts + len(lines.points), others.stops + len(lines.points)
    lengths[rows] = others.lengths
    points, faces = np.concatenate([lines.points, others.points]), np.concatenate([lines.faces, others.faces])
    return Polylines(starts, stops, points, faces, lengths)
