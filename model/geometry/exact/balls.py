"""The nodes around each of many sources, and the directions in which the ways to them set out."""

import numpy as np

from ...kernels.arrays import Floats, Ints, Longs
from ...kernels.compiled import grown, kernel, routine, signed
from ...kernels.vectors import Vector, at, dot, magnitude, minus, moved
from ..triangles import next_side, previous_side
from .arrivals import position_of
from .front import Front, Query
from .mesh import Mesh
from .propagation import DONE, advance, forget
from .windows import NEAR_MISS, unit

_NO_DIRECTION = (0.0, 0.0, 0.0)


@routine
def _normalised(vector: Vector) -> Vector:
    return moved(_NO_DIRECTION, vector, 1 / magnitude(vector)) if magnitude(vector) > 0 else _NO_DIRECTION


@routine
def _departure(mesh: Mesh, query: Query, front: Front, slot: int) -> tuple[int, Vector]:
    """The triangle and the direction of the first stretch of the way to a slot that has a length."""
    at_source = NEAR_MISS * front.distances[slot]
    if at_source == 0:
        return -1, _NO_DIRECTION
    while front.distances[front.arrivals[slot].origin] > at_source:
        slot = signed(front.arrivals[slot].origin)
    arrival = front.arrivals[slot]
    if arrival.leg < 0:
        step = minus(position_of(mesh, query, slot), position_of(mesh, query, signed(arrival.origin)))
        return arrival.corner // 3, _normalised(step)
    leg = front.legs[arrival.leg]
    while leg.parent >= 0:
        leg = front.legs[leg.parent]
    axis = previous_side(signed(leg.side)) if arrival.origin < len(mesh.positions) else signed(leg.side)
    start = at(mesh.positions, mesh.sides[axis].node)
    along = _normalised(minus(at(mesh.positions, mesh.sides[next_side(axis)].node), start))
    apex = minus(at(mesh.positions, mesh.sides[previous_side(axis)].node), start)
    across, direction = _normalised(moved(apex, along, -dot(apex, along))), unit(arrival.place)
    return axis // 3, moved(moved(_NO_DIRECTION, along, direction.real), across, direction.imag)


@kernel
def balls(
    mesh: Mesh, query: Query, front: Front, work: int, with_departures: bool
) -> tuple[int, Longs, Ints, Floats, Ints, Floats]:
    """Around each source in turn, the nodes within the radius, nearest first and no more than are enough.

    Returns a status, the sizes of the balls that it finished, and end to end their nodes, distances, first
    triangles and first directions. After about so much `work` it pauses; resume with the other sources.
    """
    sizes, used, row, status = np.zeros(len(query.sources), np.int64), 0, 0, DONE
    nodes, distances, triangles, directions = (
        np.empty(0, np.int32),
        np.empty(0),
        np.empty(0, np.int32),
        np.empty(0),
    )
    most_work = front.counts[0].work + work
    while row < len(sizes):
        one = Query(query.sources[row : row + 1], *query[1:])
        status = advance(mesh, one, front, most_work)
        if status != DONE:
            break
        found, members, size = np.empty(front.counts[0].touched), front.emitting, 0
        for index in range(len(found)):
            slot = front.touched[index]
            found[size], members[size] = front.distances[slot], slot
            size += slot < len(mesh.positions) and found[size] <= query.radius
        sizes[row] = min(size, query.enough)
        nodes, distances = grown(nodes, used + sizes[row]), grown(distances, used + sizes[row])
        if with_departures:
            triangles, directions = (
                grown(triangles, used + sizes[row]),
                grown(directions, 3 * (used + sizes[row])),
            )
        for index in np.argsort(found[:size], kind="mergesort")[: sizes[row]]:
            nodes[used], distances[used] = members[index], found[index]
            if with_departures:
                triangles[used], direction = _departure(mesh, one, front, signed(members[index]))
                directions[3 * used], directions[3 * used + 1], directions[3 * used + 2] = direction
            used += 1
        most_work -= front.counts[0].work
        forget(mesh, one, front)
        row += 1
    return status, sizes[:row], nodes[:used], distances[:used], triangles[:used], directions[: 3 * used]
