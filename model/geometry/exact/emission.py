"""Where windows begin: at sources, and at the nodes round which a shortest path can bend.

A path bends at a saddle only into its *shadow*, the directions that are more than a straight angle from the
way in on both sides. Sources and irregular nodes send windows all round.
"""

import numpy as np

from ...kernels.compiled import inlined, routine, signed, unsigned
from ...kernels.vectors import inner, outer, scaled, squared_gap
from ..triangles import next_side, previous_side
from .front import Front, Query, accepts, added_leg, added_window, position_of
from .mesh import Mesh, place_on
from .windows import LEAST_WIDTH, MARGIN, is_open, unit

_STRAIGHT_BACK = complex(-1, 0)
_AHEAD = complex(1, 0)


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
def _offer_straight(
    mesh: Mesh, query: Query, front: Front, origin: int, corner: int, distance: float, spoke: complex
) -> None:
    """To a corner of a triangle that holds `origin`."""
    node = unsigned(mesh.sides[corner].node)
    if accepts(mesh, query, front, node, distance, origin):
        front.arrivals[node].corner, front.arrivals[node].spoke = corner, spoke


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
        _offer_straight(mesh, query, front, slot, side, gap, _AHEAD)
        right = -place_on(mesh, side, point)
        left = right + mesh.sides[side].length
        _open(front, slot, side, left, _STRAIGHT_BACK, unit(left), unit(right))


@inlined
def _excess_round(mesh: Mesh, first: int, size: int) -> complex:
    """The angle round a node less a full turn, as a direction: 1 if it is not positive, and -1 if it is large
    or the node's `size` triangles are not one ring."""
    corner, direction, half_turns = first, _AHEAD, 0
    for step in range(size):
        if step and corner == first:
            return _STRAIGHT_BACK
        direction = direction * mesh.sides[unsigned(corner)].turn
        half_turns += (direction.imag < 0) != (half_turns & 1)
        corner = signed(mesh.sides[previous_side(corner)].across)
    if half_turns < 2:
        return _AHEAD
    return direction if half_turns == 2 and direction.real > 0 else _STRAIGHT_BACK


@inlined
def _open_corner(
    mesh: Mesh, front: Front, node: int, corner: int, spoke: complex, left: complex, right: complex
) -> None:
    """Begin a window across the corner whose second edge has the direction `spoke`."""
    back = mesh.sides[previous_side(corner)]
    _open(front, node, next_side(corner), scaled(spoke, back.length), -spoke * back.turn, left, right)


@inlined
def _emit_into_shadow(mesh: Mesh, query: Query, front: Front, node: int, size: int, excess: complex) -> None:
    """The shadow runs from the direction 1, straight ahead, to the direction `excess`."""
    sides, arrival = mesh.sides, front.arrivals[node]
    corner, spoke, right = signed(arrival.corner), arrival.spoke, _AHEAD
    for _ in range(size):
        corner = signed(sides[previous_side(corner)].across)
        spoke = spoke * sides[unsigned(corner)].turn
        if spoke.imag < 0 and right == _AHEAD:
            continue
        is_last = outer(spoke, excess) <= 0
        _open_corner(mesh, front, node, corner, spoke, excess if is_last else spoke, right)
        if is_last:
            return
        back = previous_side(corner)
        distance = front.distances[node] + sides[back].length
        _offer_straight(mesh, query, front, node, back, distance, -sides[back].turn)
        right = spoke


@inlined
def _emit_from_node(mesh: Mesh, query: Query, front: Front, node: int) -> None:
    sides, arrival, distance = mesh.sides, front.arrivals[node], front.distances[node]
    first, last = mesh.fans.offsets[node], mesh.fans.offsets[node + unsigned(1)]
    has_direction = arrival.origin >= 0 and (arrival.leg >= 0 or arrival.origin < len(mesh.positions))
    excess = _STRAIGHT_BACK
    if has_direction and not mesh.irregular[node]:
        excess = _excess_round(mesh, signed(arrival.corner), last - first)
    all_round = excess.real < 0
    # Other nodes pass their distance on too, which helps to drop windows early. The penalty lets a window
    # win a tie, since a shadow must be cast from the direction of rays that are there.
    penalty = 1.0 if all_round else 1 + MARGIN
    for index in range(first, last):
        corner = signed(mesh.fans.corners[unsigned(index)])
        side, back = sides[unsigned(corner)], previous_side(corner)
        _offer_straight(
            mesh, query, front, node, next_side(corner), (distance + side.length) * penalty, _STRAIGHT_BACK
        )
        if len(query.points):
            _offer_to_points(mesh, query, front, node, corner // 3)
        if all_round:
            _offer_straight(mesh, query, front, node, back, distance + sides[back].length, -sides[back].turn)
            _open_corner(mesh, front, node, corner, side.turn, side.turn, _AHEAD)
    if excess.imag > LEAST_WIDTH:
        _emit_into_shadow(mesh, query, front, node, last - first, excess)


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
