"""Paths across faces under costs. The shortest line near a route may cost more than the route itself."""

import numpy as np

from ..geometry.measures.blends import numbered_triangles, values_at
from ..geometry.ports import Ports
from ..geometry.routes import Routes
from ..geometry.triangles import Triangles
from ..kernels.arrays import Floats, Ints, offsets_of
from ..tables.shared import Tables
from .polylines import Polylines, straightened


def _link_by_link(
    shared: Tables, numbered: Triangles, ports: Ports, pairs: Ints, routes: Routes
) -> Polylines:
    """Each route as it is: every link, and the way from each end that is a point, is drawn on its own."""
    sizes, shape = np.diff(routes.offsets), shared.shape
    pieces = offsets_of(sizes + 1)
    firsts, lasts = pieces[:-1], pieces[1:] - 1
    piece_sizes, piece_ends = np.full(pieces[-1], 2), np.zeros((pieces[-1], 2), np.int32)
    piece_sizes[firsts] = piece_sizes[lasts] = np.minimum(sizes, 1)
    piece_ends[firsts, 0], piece_ends[lasts, 1] = pairs.T
    links = Routes(offsets_of(piece_sizes), routes.nodes.repeat(2), np.zeros(len(piece_sizes)))
    lines = straightened(shape.positions, numbered, shared.fans, ports, piece_ends, links)
    kept = lines.faces >= 0  # each piece starts where the last one ended
    kept[lines.stops[lasts[sizes > 0]] - 1] = True
    before = offsets_of(kept)
    starts, stops = before[lines.starts[firsts]], before[lines.stops[lasts]]
    return Polylines(starts, stops, lines.points[kept], lines.faces[kept], routes.lengths)


def _costs_of(shared: Tables, costs: Floats, lines: Polylines) -> Floats:
    """The lines lie end to end, and have triangles for faces."""
    tails, shape = np.flatnonzero(lines.faces >= 0), shared.shape
    steps = lines.points[tails + 1] - lines.points[tails]
    middles = lines.points[tails] + steps / 2
    at_middles = values_at(shape.positions, shape.triangles.corners, costs, lines.faces[tails], middles)
    rows = np.searchsorted(lines.stops, tails, side="right")
    totals = np.bincount(rows, np.linalg.norm(steps, axis=1) * at_middles, len(lines.stops))
    return np.where(lines.stops > lines.starts, totals, np.inf)


def cheapest_lines(shared: Tables, costs: Floats, ports: Ports, pairs: Ints, routes: Routes) -> Polylines:
    """Each route pulled taut, or as it is if that costs less. Their `lengths` are costs."""
    shape, numbered = shared.shape, numbered_triangles(shared.shape.triangles)
    taut = straightened(shape.positions, numbered, shared.fans, ports, pairs, routes)
    held = _link_by_link(shared, numbered, ports, pairs, routes)
    taut_costs, held_costs = _costs_of(shared, costs, taut), _costs_of(shared, costs, held)
    is_held, triangles = held_costs < taut_costs, np.concatenate([taut.faces, held.faces])
    faces = np.full_like(triangles, -1)
    faces[triangles >= 0] = shape.triangles.faces[triangles[triangles >= 0]]
    return Polylines(
        np.where(is_held, held.starts + len(taut.points), taut.starts),
        np.where(is_held, held.stops + len(taut.points), taut.stops),
        np.concatenate([taut.points, held.points]),
        faces,
        np.minimum(taut_costs, held_costs),
    )
