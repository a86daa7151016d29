"""Distances are offered to slots, which keep the shortest way and wait to pass it on."""

import numpy as np

from ...kernels.compiled import inlined, signed, unsigned
from ...kernels.vectors import Vector, at, inner, outer, squared_gap
from .front import Front, Query
from .mesh import Mesh
from .windows import LEAST_WIDTH, ROUNDING, Record, larger, smaller

_TIE = 10 * ROUNDING
_NEARLY_PARALLEL = 1e-5
"""Ways that part at a wider angle cannot tie at two nodes in a row."""


@inlined
def position_of(mesh: Mesh, query: Query, slot: int) -> Vector:
    row = signed(slot) - len(mesh.positions)
    return at(mesh.positions, slot) if row < 0 else at(query.points, row)


@inlined
def goal_of(query: Query) -> Vector:
    return query.goal[0], query.goal[1], query.goal[2]


@inlined
def touch(mesh: Mesh, query: Query, front: Front, slot: int) -> None:
    counts, remaining = front.counts[0], 0.0
    front.touched[unsigned(counts.touched)] = slot
    counts.touched += 1
    if len(query.goal):
        remaining = np.sqrt(squared_gap(position_of(mesh, query, slot), goal_of(query))) - query.goal[3]
    front.remaining[slot] = larger(0.0, remaining)


@inlined
def enqueue(front: Front, slot: int) -> None:
    counts = front.counts[0]
    front.queue[unsigned(counts.queued)] = slot
    counts.queued += not front.is_queued[slot]
    front.is_queued[slot] = True


@inlined
def accepts(mesh: Mesh, query: Query, front: Front, slot: int, distance: float, origin: int) -> bool:
    """Offer a slot a distance by way of `origin`. If it is taken, the caller completes the arrival.

    Of equal distances, that of the first source wins.
    """
    known = front.distances[slot]
    if distance > known * (1 + ROUNDING):
        return False
    arrival, source = front.arrivals[slot], front.arrivals[origin].source
    if distance >= known * (1 - ROUNDING) and source >= arrival.source:
        return False
    if known == np.inf:
        touch(mesh, query, front, slot)
    if slot < len(mesh.positions):
        enqueue(front, slot)
    front.distances[slot] = smaller(known, distance)
    arrival.origin, arrival.source, arrival.leg = origin, source, -1
    return True


@inlined
def _angle_to_an_edge(mesh: Mesh, corner: int, spoke: complex) -> float:
    """Between the way into a corner and the nearer of its edges, if that is a small angle."""
    first = spoke * mesh.sides[corner].turn.conjugate()
    return smaller(abs(first.imag) if first.real < 0 else 1.0, abs(spoke.imag) if spoke.real < 0 else 1.0)


@inlined
def _angle_to_rival(mesh: Mesh, arrival: Record, corner: int, spoke: complex) -> float:
    """At least the angle between two ways to a node if they are nearly parallel, and otherwise 0."""
    if corner == arrival.corner:
        angle = abs(outer(spoke, arrival.spoke)) if inner(spoke, arrival.spoke) > 0 else 1.0
    else:
        angle = _angle_to_an_edge(mesh, corner, spoke)
        angle += _angle_to_an_edge(mesh, signed(arrival.corner), arrival.spoke)
    return angle if LEAST_WIDTH < angle < _NEARLY_PARALLEL else 0.0


@inlined
def reaches_corner(
    mesh: Mesh,
    query: Query,
    front: Front,
    corner: int,
    distance: float,
    origin: int,
    spoke: complex,
    doubt: float,
) -> bool:
    """`accepts` for the node at a corner, which also records the direction of the way in.

    Rounding cannot tell which of two nearly parallel ways is shorter. If nodes in a row chose differently,
    each would leave a gap in the other's shadow. So a tie widens the doubt until it covers both.
    """
    node = unsigned(mesh.sides[unsigned(corner)].node)
    arrival, known, rival = front.arrivals[node], front.distances[node], 0.0
    if distance > known * (1 + _TIE):
        return False
    if distance >= known * (1 - _TIE) and arrival.doubt < np.inf:
        rival = _angle_to_rival(mesh, arrival, corner, spoke)
        doubt = larger(doubt, arrival.doubt + rival)
    if accepts(mesh, query, front, node, distance, origin):
        arrival.corner, arrival.spoke, arrival.doubt = corner, spoke, doubt
        return True
    if rival > arrival.doubt:
        arrival.doubt = 2 * rival  # with room to spare, so that a node is not queued again and again
        enqueue(front, node)
    return False
