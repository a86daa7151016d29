"""From a slot back to its source, stretch by straight stretch.

A stretch is found by replaying the window that arrived from where it began, which takes the same side of
every node as the window did. Following the ray backward would have to guess at ties and at forks.
"""

import numpy as np

from ...kernels.arrays import Floats, Ints, Longs
from ...kernels.compiled import inlined, kernel, routine, signed
from ...kernels.vectors import Vector, at, inner, minus, modulus, moved, outer, put, scaled, squared_gap
from ..triangles import next_side, previous_side
from .arrivals import position_of
from .front import Front, Query
from .mesh import Mesh
from .windows import LEAST_WIDTH, ROUNDING, Record, larger, passes_left, smaller, turned_over, unfolded, unit


@inlined
def _aim_of(arrival: Record) -> complex:
    """The direction of the arrival, or the nearest one that its window had."""
    if outer(arrival.right, arrival.place) <= 0:
        return arrival.right
    return arrival.left if outer(arrival.place, arrival.left) <= 0 else unit(arrival.place)


@inlined
def _point_on(mesh: Mesh, exit: int, along_edge: float, slack: float) -> Vector:
    """The point so far from the edge's left end, or the end that it is but for rounding."""
    side = mesh.sides[exit]
    left, right = at(mesh.positions, mesh.sides[next_side(exit)].node), at(mesh.positions, side.node)
    if along_edge <= slack:
        return left
    return (
        right
        if along_edge >= side.length - slack
        else moved(left, minus(right, left), along_edge / side.length)
    )


@routine
def _replay(mesh: Mesh, front: Front, arrival: Record, points: Floats, triangles: Ints) -> None:
    """Write where the window crossed each of its `steps + 1` edges, and the triangle before that."""
    # Until they are overwritten, the last entries of `triangles` hold the sides chosen at forks, in order.
    leg, fork = front.legs[arrival.leg], len(triangles)
    while leg.parent >= 0:
        fork -= 1
        triangles[fork], leg = leg.side, front.legs[leg.parent]
    sides, mates, exit, start, along = (
        mesh.sides,
        mesh.triangles.mates,
        signed(leg.side),
        leg.start,
        leg.along,
    )
    aim, middle, whole, travelled = (
        _aim_of(arrival),
        arrival.left + arrival.right,
        modulus(arrival.place),
        0.0,
    )
    for step in range(len(triangles)):
        entry, length = signed(mates[exit]), sides[exit].length
        if mates[entry] != exit and fork < len(triangles):
            entry, fork = signed(triangles[fork]), fork + 1
        # A ray that runs along an edge could cross it anywhere. The earliest place never doubles back.
        slack, sine, cosine = ROUNDING * (whole + length), abs(outer(along, aim)), inner(along, aim)
        travelled = larger(travelled, inner(start, aim) + smaller(0.0, cosine * length))
        travelled = smaller(whole, larger(travelled, (outer(along, start) - slack) / sine))
        along_edge = inner(scaled(aim, travelled) - start, along)
        put(points, step, _point_on(mesh, exit, along_edge, LEAST_WIDTH * whole))
        triangles[step] = exit // 3
        if sides[entry].node == sides[exit].node:
            start, along = turned_over(start, along, length)
            aim, middle = aim.conjugate(), middle.conjugate()
        apex, left_along, right_along = unfolded(sides, entry, start, along)
        if passes_left(apex, middle, along):
            exit, along = previous_side(entry), left_along
        else:
            exit, start, along = next_side(entry), apex, right_along


@inlined
def _size_of_line(front: Front, slot: int) -> int:
    size = 1
    while front.arrivals[slot].origin >= 0:
        arrival = front.arrivals[slot]
        size, slot = size + (arrival.steps + 2 if arrival.leg >= 0 else 1), signed(arrival.origin)
    return size


@routine
def _trace(mesh: Mesh, query: Query, front: Front, slot: int, points: Floats, triangles: Ints) -> int:
    """Write the line to a slot and the triangle after each point. Returns its size once repeats are gone."""
    last = len(triangles) - 1
    triangles[last] = -1
    while True:
        arrival = front.arrivals[slot]
        put(points, last, position_of(mesh, query, slot))
        if arrival.origin < 0:
            break
        last -= 1
        triangles[last] = arrival.corner // 3
        if arrival.leg >= 0:
            first = last - arrival.steps - 1
            _replay(mesh, front, arrival, points[first + 1 : last + 1], triangles[first:last])
            last = first
        slot = signed(arrival.origin)
    size = 0
    for index in range(len(triangles)):
        if index + 1 == len(triangles) or squared_gap(at(points, index), at(points, index + 1)) > 0:
            put(points, size, at(points, index))
            triangles[size] = triangles[index]
            size += 1
    return size


@kernel
def line_sizes(front: Front, slots: Ints) -> Longs:
    """The most points that the line to each slot can have."""
    sizes = np.zeros(len(slots), np.int64)
    for row in range(len(slots)):
        if front.distances[slots[row]] < np.inf:
            sizes[row] = _size_of_line(front, signed(slots[row]))
    return sizes


@kernel
def trace_lines(
    mesh: Mesh, query: Query, front: Front, slots: Ints, offsets: Longs, points: Floats, faces: Ints
) -> Longs:
    """Write each slot's line at its offset, with the user's face after each point. Returns their ends."""
    stops = np.empty(len(slots), np.int64)
    for row in range(len(slots)):
        first, last = offsets[row], offsets[row + 1]
        if first < last:
            last = first + _trace(
                mesh, query, front, signed(slots[row]), points[first:last], faces[first:last]
            )
        for index in range(first, last - 1):
            faces[index] = mesh.triangles.faces[faces[index]]
        stops[row] = last
    return stops
