"""Closed loops pulled taut, as a tape is for a girth."""

import numpy as np

from ..errors import InvalidQueryError
from ..geometry.faces.shortcuts import ports_of
from ..geometry.graph import label_components, separations, straight_graph
from ..geometry.measures.boundary import boundary_edges
from ..geometry.measures.loops import taut_loop
from ..geometry.ports import NO_PORTS, Ports
from ..geometry.routes import Routes
from ..geometry.search import shortest_routes
from ..inputs.options import checked_options
from ..kernels.arrays import Array, Flags, Floats, Ints, spans
from ..kernels.compiled import direct
from ..results import Path
from ..tables.metric import MetricTables
from ..tables.shared import Tables
from ..work import checkpoint
from .locations import Located
from .paths import Paths, joined

FEWEST_LOCATIONS = 3
_INSET = 1e-6
"""The share by which a point moves toward its triangle's centre, so that it lies in that triangle alone."""
_LEAST_TURN, _TURN_ROUND_A_HOLE = 0.01, 1.5 * np.pi
"""A rim that turns a loop by less than the first does not hold it. One that turns it by more than the second
is a hole in a sheet, which the loop may go round. Between the two it is the open end of a tapering tube."""
_SMALL_HOLE = 0.15
"""A loop that is down to this share of its length has met a flaw in a scan, not the hole that was meant."""
_REVERSED = -0.8
"""Faces whose normals agree less than this are wound differently, rather than folded so sharply."""
_RIM_SHARE = 0.9
"""A rim that is shorter than this share of the loop is a hole beside it."""
_LONGEST_ARC = 1 / 3
"""The share of a loop that a shortest route replaces at once. Near a half it could go the other way round."""
_IDLE_ROUNDS = 8
_PHASE_STEP = (5**0.5 - 1) / 2
"""Irrational, so that each round holds the loop at new places."""
_LINKS_OF_A_FACE, _LINKS_OF_A_GAP = 3, 8
_FLAT_RISE = 0.3
"""A tube's links rise from its loop's plane by about 0.6 of their length, and a sheet's by 0."""
_ROUNDING = 1e-12
_taut_loop = direct(taut_loop)

_SHRINKS = (
    "The loop shrinks to nothing when it is pulled taut: it goes round no limb, waist or handle, or it slips "
    "off the end of one. Place the locations, in order, all the way round a narrow part. To measure with the "
    "tape held in place, ask for a path with waypoints."
)


def _closed_pairs(values: Array) -> Array:
    return np.concatenate([values[:1], values[1:].repeat(2), values[:1]]).reshape(-1, 2)


def _legs(tables: MetricTables, ends: Ints, ports: Ports) -> Routes:
    """The shortest route from each end to the next, and from the last to the first."""
    legs = shortest_routes(tables.space, ports, _closed_pairs(ends), tables.shared.scratches)
    if legs.lengths.max() == np.inf:
        leg = int(legs.lengths.argmax())
        raise InvalidQueryError(
            f"No path joins `locations[{leg}]` and `locations[{(leg + 1) % len(ends)}]`, so there is no loop."
        )
    if not legs.lengths.any():
        raise InvalidQueryError(_SHRINKS)
    return legs


def _inset(shared: Tables, stops: Located) -> tuple[Ints, Ports]:
    """Ends and ports, with each point strictly inside its triangle, or if that is flat at a corner."""
    shape, ends, triangles = shared.shape, stops.ends.copy(), stops.ports.triangles
    if not len(triangles):
        return ends, NO_PORTS
    nodes = shape.triangles.corners.reshape(-1, 3)[triangles]
    corners = shape.positions[nodes]
    places = stops.ports.points + _INSET * (corners.mean(axis=1) - stops.ports.points)
    edges = np.roll(corners, -1, axis=1) - corners
    is_flat = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1) <= _INSET * (edges**2).sum(
        axis=(1, 2)
    )
    for row in np.flatnonzero(is_flat):
        ends[ends == ~row] = nodes[row, np.linalg.norm(corners[row] - places[row], axis=1).argmin()]
    return ends, ports_of(shape, triangles, places)


def _on_a_long_rim(shared: Tables, length: float) -> Flags:
    """The nodes of the rims that could be a loop's own. The edge of what is avoided is a wall, not a rim."""
    shape, definition = shared.shape, shared.definition
    tails, heads = boundary_edges(shape.triangles)
    rims = label_components(straight_graph(shape.positions, tails, heads))
    perimeters = np.bincount(rims[tails], separations(shape.positions, tails, heads), rims.max() + 1)
    on_rim = perimeters[rims] >= _RIM_SHARE * length
    if definition.avoid is not None:
        nodes = shape.node_of[definition.faces]
        on_rim[nodes[shape.nodes_among(definition.avoid)[nodes].any(axis=1)]] = False
    return on_rim


def _touches_boundary(shared: Tables, nodes: Ints) -> bool:
    fans, mates = shared.fans, shared.shape.triangles.mates
    corners = fans.corners[spans(fans.offsets[nodes], fans.offsets[nodes + 1] - fans.offsets[nodes])]
    sides = (corners - corners % 3)[:, None] + np.arange(3)
    return bool((mates[sides] == sides).any())


def _turns(shared: Tables, points: Floats, faces: Ints) -> Floats:
    """The angle by which a closed polyline turns within the surface at the end of each segment."""
    corners = shared.definition.vertices[shared.definition.faces[faces]]
    normals, headings = np.cross(*np.diff(corners, axis=1).swapaxes(0, 1)), np.diff(points, axis=0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    next_normals, next_headings = np.roll(normals, -1, axis=0), np.roll(headings, -1, axis=0)
    normals += np.where(np.vecdot(normals, next_normals)[:, None] < _REVERSED, -next_normals, next_normals)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    sines = np.abs(np.vecdot(np.cross(headings, next_headings), normals))
    rises = np.vecdot(headings, normals) * np.vecdot(next_headings, normals)
    return np.arctan2(sines, np.vecdot(headings, next_headings) - rises)


def _across_faces(tables: MetricTables, stops: Located) -> Path:
    shared, shape = tables.shared, tables.shared.shape
    ends, ports = _inset(shared, stops)
    legs, inside = _legs(tables, ends, ports), ends < 0
    places = shape.positions[np.maximum(ends, 0)]
    if len(ports.points):
        places[inside], ends[inside] = ports.points[~ends[inside]], ~ports.triangles[~ends[inside]]
    points, faces, pins = _taut_loop(shape.positions, shape.triangles, shared.fans, legs, ends, places)
    steps = np.diff(points, axis=0)
    length = float(np.sqrt(np.vecdot(steps, steps)).sum())
    if length <= _INSET * legs.lengths.sum():
        raise InvalidQueryError(_SHRINKS)
    if _touches_boundary(shared, pins[pins >= 0]):
        held = (pins >= 0) & _on_a_long_rim(shared, length)[pins]
        turn = _turns(shared, points, faces)[held].sum()
        is_hole = turn >= _TURN_ROUND_A_HOLE
        if turn > _LEAST_TURN and (not is_hole or length < _SMALL_HOLE * legs.lengths.sum()):
            x, y, z = points[1:][held][0]
            fate = "shrinks onto the rim of a small hole" if is_hole else "slips off an open end of the shape"
            raise InvalidQueryError(
                f"The loop {fate}, at ({x:g}, {y:g}, {z:g}), where it is {length:g} long. "
                "To measure with the tape held in place, ask for a path with waypoints."
            )
    return Path(length, points, None, faces, "search", True, None, float(stops.snaps.max()))


def _spread_stops(tables: MetricTables, nodes: Ints, phase: float) -> Ints:
    """Nodes of a closed route, from the share `phase` of it on, with no long arc between two of them."""
    nodes = np.roll(nodes, -int(phase * len(nodes)))
    following, costs = np.roll(nodes, -1), tables.shared.costs
    steps = separations(tables.shared.shape.positions, nodes, following)
    if tables.metric == "hops":
        steps = np.sign(steps)
    elif costs is not None:
        steps *= costs[nodes] + costs[following]
    along, chosen = np.concatenate([[0], np.cumsum(steps)]), [0]
    while chosen[-1] < len(nodes):
        furthest = np.searchsorted(along, along[chosen[-1]] + _LONGEST_ARC * along[-1], side="right") - 1
        chosen.append(max(int(furthest), chosen[-1] + 1))
    return nodes[chosen[:-1]]


def _is_round_a_gap(tables: MetricTables, legs: Routes) -> bool:
    """Whether a loop only rings a gap between links, such as a face: it is small, and its links lie flat."""
    nodes, graph = np.delete(legs.nodes, legs.offsets[1:] - 1), tables.graph
    if not _LINKS_OF_A_FACE < len(nodes) <= _LINKS_OF_A_GAP:
        return len(nodes) <= _LINKS_OF_A_FACE
    positions, starts = tables.shared.shape.positions, graph.offsets[nodes].astype(np.int64)
    normal = np.linalg.svd(positions[nodes] - positions[nodes].mean(axis=0))[2][-1]
    degrees = graph.offsets[nodes + 1] - starts
    links = positions[graph.neighbors[spans(starts, degrees)]] - positions[nodes.repeat(degrees)]
    return bool(np.abs(links @ normal).sum() < _FLAT_RISE * np.linalg.norm(links, axis=1).sum())


def _along_links(tables: MetricTables, stops: Located) -> Path:
    """Birkhoff's shortening: arcs of the loop give way to shortest routes, until none is shorter."""
    legs, length, idle, phase = _legs(tables, stops.ends, stops.ports), np.inf, 0, 0.0
    while idle < _IDLE_ROUNDS:
        checkpoint()
        phase = (phase + _PHASE_STEP) % 1
        nodes = _spread_stops(tables, legs.nodes, phase)
        legs = _legs(tables, nodes, NO_PORTS)
        idle = 0 if legs.lengths.sum() < length * (1 - _ROUNDING) else idle + 1
        length = min(length, legs.lengths.sum())
    if _is_round_a_gap(tables, legs):
        raise InvalidQueryError(_SHRINKS)
    pairs = _closed_pairs(nodes)
    located = Located(pairs, tables.shared.shape.vertex_of[pairs], np.zeros(pairs.shape), NO_PORTS)
    closed = joined(list(Paths(tables, located, checked_options({"method": "search"}))))
    return closed._replace(route_bound=None, snap_distance=float(stops.snaps.max()))


def loop_through(tables: MetricTables, stops: Located) -> Path:
    if len(stops.ends) < FEWEST_LOCATIONS:
        raise InvalidQueryError(f"A loop needs at least {FEWEST_LOCATIONS} locations, in order round it.")
    is_straight = tables.metric == "surface" and tables.shared.costs is None
    return _across_faces(tables, stops) if is_straight else _along_links(tables, stops)
