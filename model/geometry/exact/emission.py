"""Where windows begin: at sources, and at the nodes round which a shortest path can bend.

A path bends at a saddle or a boundary only into the *shadow*: the directions that are more than a straight
angle from the way in, on both sides. Sources and irregular nodes send windows all round.
"""

import numpy as np

from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import inner, outer, scaled, squared_gap
from ..triangles import next_side, previous_side
from .arrivals import accepts, position_of, reaches_corner
from .front import Front, Query, added_leg, added_window
from .mesh import Mesh, place_on
from .rings import AHEAD, next_corner, survey_fan
from .windows import LEAST_WIDTH, MARGIN, ROUNDING, is_open, unit

_MOST_DOUBT = 1e-4
"""A node that knows the direction of its arrival less well than this angle sends windows all round."""


@inlined
def most_windows_from(mesh: Mesh, slot: int) -> int:
    offsets = mesh.fans.offsets
    return 2 * (offsets[slot + unsigned(1)] - offsets[slot] if slot < len(mesh.positions) else 3)


@inlined
def _open(
    front: Front, origin: int, exit: int, start: complex, along: complex, left: complex, right: complex
) -> None:
    """Begin a window, or two if the wedge is wider than a right angle."""
    middle = unit((right - left) * 1j) if inner(left, right) < 0 else right
    for _ in range(2):
        if is_open(left, middle):
            window = added_window(front)
            window.start, window.along, window.left, window.right = start, along, left, middle
            window.offset = window.nearest = front.distances[origin]
            window.exit, window.origin, window.steps, window.mirrored = exit, origin, 0, False
            window.marker, window.leg = -1, added_leg(front, window, exit, signed(-1))
        left, middle = middle, right


@inlined
def _offer_to_points(mesh: Mesh, query: Query, front: Front, origin: int, triangle: int) -> None:
    slot = front.first_point[triangle]
    while slot:
        gap = np.sqrt(squared_gap(position_of(mesh, query, origin), position_of(mesh, query, slot)))
        if accepts(mesh, query, front, unsigned(slot), front.distances[origin] + gap, origin):
            front.arrivals[slot].corner = 3 * triangle
        slot = front.next_point[slot]


@routine
def _emit_from_point(mesh: Mesh, query: Query, front: Front, slot: int) -> None:
    triangle, point = (
        signed(query.point_triangles[signed(slot) - len(mesh.positions)]),
        position_of(mesh, query, slot),
    )
    _offer_to_points(mesh, query, front, slot, triangle)
    for side in range(3 * triangle, 3 * triangle + 3):
        gap = np.sqrt(squared_gap(point, position_of(mesh, query, mesh.sides[side].node)))
        reaches_corner(mesh, query, front, side, gap, slot, AHEAD, np.inf)
        right = -place_on(mesh, side, point)
        left = right + mesh.sides[side].length
        _open(front, slot, side, left, -AHEAD, unit(left), unit(right))


@inlined
def _open_corner(
    mesh: Mesh, front: Front, node: int, corner: int, spoke: complex, left: complex, right: complex
) -> None:
    """Begin a window across the corner whose second edge has the direction `spoke`."""
    back = mesh.sides[previous_side(corner)]
    _open(front, node, next_side(corner), scaled(spoke, back.length), -spoke * back.turn, left, right)


@inlined
def _offer_along_edge(
    mesh: Mesh, query: Query, front: Front, node: int, corner: int, is_second: bool, penalty: float
) -> None:
    """To the other end of the first or the second edge of a node's corner."""
    other = previous_side(corner) if is_second else next_side(corner)
    side = mesh.sides[other if is_second else corner]
    distance, spoke = (front.distances[node] + side.length) * penalty, -side.turn if is_second else -AHEAD
    reaches_corner(mesh, query, front, other, distance, node, spoke, ROUNDING)


@inlined
def _emit_into_shadow(
    mesh: Mesh, query: Query, front: Front, node: int, size: int, forward: bool, excess: complex
) -> None:
    """Walk round a node from its arrival, and cover the directions from straight ahead, which is 1, to
    `excess`, or if that is 0 to the boundary. The shadow is widened by the doubt in the arrival's direction.
    """
    arrival = front.arrivals[node]
    corner, widening = signed(arrival.corner), unit(complex(1, arrival.doubt))
    spoke = (arrival.spoke if forward else arrival.spoke.conjugate() * mesh.sides[corner].turn) * widening
    excess, in_shadow = excess * widening * widening, spoke.imag >= 0 and spoke.real > 0
    for _ in range(size):
        corner, forward = next_corner(mesh, corner, forward)
        if corner < 0:
            return
        before, spoke = spoke, spoke * mesh.sides[unsigned(corner)].turn
        if not in_shadow and not before.imag < 0 <= spoke.imag:
            continue
        is_last = outer(spoke, excess) < 0
        left, right, second = excess if is_last else spoke, before if in_shadow else AHEAD, spoke
        if not forward:
            left, right, second = right.conjugate(), left.conjugate(), before.conjugate()
        _open_corner(mesh, front, node, corner, second, left, right)
        if is_last:
            return
        _offer_along_edge(mesh, query, front, node, corner, forward, 1.0)
        in_shadow = True


@inlined
def _emit_from_node(mesh: Mesh, query: Query, front: Front, node: int) -> None:
    arrival, first, last = (
        front.arrivals[node],
        mesh.fans.offsets[node],
        mesh.fans.offsets[node + unsigned(1)],
    )
    all_round, excess = True, AHEAD
    if arrival.doubt <= _MOST_DOUBT and not mesh.irregular[node]:
        all_round, excess = survey_fan(mesh, signed(arrival.corner), last - first)
    # Other nodes pass their distance on too, which helps to drop windows early. The penalty lets a window
    # win a tie, since a shadow must be cast from the direction of rays that are there.
    penalty = 1.0 if all_round else 1 + MARGIN
    for index in range(first, last):
        corner = signed(mesh.fans.corners[unsigned(index)])
        for edge in range(2 if mesh.sides[previous_side(corner)].across < 0 else 1):
            _offer_along_edge(mesh, query, front, node, corner, edge == 1, penalty)
        if len(query.points):
            _offer_to_points(mesh, query, front, node, corner // 3)
        if all_round:
            turn = mesh.sides[unsigned(corner)].turn
            _open_corner(mesh, front, node, corner, turn, turn, AHEAD)
    for way in range(0 if all_round else 2 if excess == 0 else excess.imag > LEAST_WIDTH):
        _emit_into_shadow(mesh, query, front, node, last - first, way == 0, excess)


@routine
def emit(mesh: Mesh, query: Query, front: Front, count: int) -> None:
    """Pass on the distances of the first `count` slots of `front.emitting`."""
    for index in range(count):
        slot = unsigned(front.emitting[index])
        front.is_queued[slot] = False
        if slot < len(mesh.positions):
            _emit_from_node(mesh, query, front, slot)
        else:
            _emit_from_point(mesh, query, front, slot)
