"""Pulls a closed path taut, into a locally shortest loop on the mesh.

The straightener holds a path's ends, so a loop is held at one place, its *base*, tightened, and then held at
another of its pins. A loop with no other pin is moved within its closed strip of triangles instead. No step
lengthens it, and it ends when letting go of the base gains nothing.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Floats, Ints
from ...kernels.compiled import inlined, kernel, routine, signed
from ...kernels.vectors import Vector, at
from ..faces.fans import Fans
from ..faces.straighten import (
    FIRST_ROOM,
    NO_LINK,
    Workspace,
    length_of,
    new_workspace,
    pin_route,
    rounding_gap,
    tighten,
    write_polyline,
)
from ..faces.strips import FULL, STEP, PathQuery, triangle_of
from ..faces.turns import go_round
from ..faces.views import MAX_VIEWS, VIEW
from ..routes import Routes
from ..triangles import Triangles, next_side
from .repull import pull_again

_LEAST_GAIN = 1e-11
"""A loop that shortens by a smaller share has only been moved by rounding."""
_MAX_MOVES = 100_000


class _Buffers(NamedTuple):
    ring: Array
    """Steps on their way to `pull_again`, with room for two laps."""
    strip: Array
    """The gates of a closed strip."""
    saved: Array
    candidates: Array


@inlined
def _held_at(query: PathQuery, base: Vector) -> PathQuery:
    """Only for routines: a kernel would release the arrays in it, which were never counted."""
    return PathQuery(query.positions, query.triangles, base, base, query.tiny)


@routine
def _copy(steps: Array, start: int, stop: int, out: Array, used: int) -> int:
    for index in range(start, stop):
        out[used + index - start] = steps[index]
    return used + stop - start


@routine
def _middle_pin(path: Array, count: int) -> int:
    """The pin that is most steps from the base, or -1 if the base is the only one."""
    best = -1
    for index in range(count - 1):
        if path[index].code < 0 and (best < 0 or abs(2 * index - count) < abs(2 * best - count)):
            best = index
    return best


@routine
def _through(query: PathQuery, size: int, gate: int, node: int, buffers: _Buffers, work: Workspace) -> int:
    """Write the shortest loop in the closed strip through `node`, a corner of the triangle before `gate`."""
    ring, strip = buffers.ring, buffers.strip
    _copy(strip, signed(0), gate, ring, _copy(strip, gate, size, ring, signed(0)))
    ring[size].code, ring[size].node = ~triangle_of(strip[gate].code), node
    return pull_again(_held_at(query, at(query.positions, node)), ring, size + 1, work)


@routine
def _slide(query: PathQuery, count: int, buffers: _Buffers, work: Workspace) -> tuple[int, int]:
    """Move a loop whose only pin is its base to a node where it is shorter; -1 if there is none.

    The loops through the two ends of a gate enclose the strip's shortest, so one of them meets each of its
    pins. Returns the new size and base.
    """
    path, ring, strip, corners = work.path, buffers.ring, buffers.strip, query.triangles.corners
    limit, size = (
        length_of(path, count) * (1 - _LEAST_GAIN),
        _copy(path, signed(0), count - 1, strip, signed(0)),
    )
    if path[count - 1].node >= 0:
        laps = _copy(path, signed(0), count, ring, _copy(path, signed(0), count, ring, signed(0)))
        released, size = go_round(query, ring, laps, count - 1, work.spokes, strip[: len(path) - 1], size)
        if not released:
            return (FULL if size == FULL else count), -1
    if size == 0:
        return 0, -1
    _copy(path, signed(0), count, buffers.saved, signed(0))
    middle = size // 2
    for node in (signed(corners[strip[middle].code]), signed(corners[next_side(strip[middle].code)])):
        steps = _through(query, size, middle, node, buffers, work)
        if steps == FULL or length_of(path, steps) < limit:
            return steps, node
        _copy(path, signed(0), steps, buffers.candidates, signed(0))
        for index in range(steps - 1):
            pin = buffers.candidates[index]
            for gate in range(size if pin.code < 0 else 0):
                if triangle_of(strip[gate].code) == ~pin.code:
                    tried = _through(query, size, gate, signed(pin.node), buffers, work)
                    if tried == FULL or length_of(path, tried) < limit:
                        return tried, signed(pin.node)
    return _copy(buffers.saved, signed(0), count, path, signed(0)), -1


@routine
def _let_go(query: PathQuery, count: int, buffers: _Buffers, work: Workspace) -> tuple[int, Vector]:
    """Tighten the loop in `work.path`. Returns its size, 0 if nothing is left of it, and its last base."""
    path, ring, length = work.path, buffers.ring, np.inf
    for _ in range(_MAX_MOVES):
        count = tighten(query, count, work) if count > 0 else count
        if count <= 0:
            break
        was, length, pin = length, length_of(path, count), _middle_pin(path, count)
        if pin < 0:
            count, node = _slide(query, count, buffers, work)
            if node < 0:
                break
            query, length = _held_at(query, at(query.positions, node)), np.inf
            continue
        if length >= was * (1 - _LEAST_GAIN):
            break
        query, was_at_node = _held_at(query, at(query.positions, path[pin].node)), path[count - 1].node >= 0
        path[count - 1].loose = True
        _copy(path, signed(0), pin + 1, ring, _copy(path, pin + 1, count, ring, signed(0)))
        if was_at_node:
            _copy(ring, signed(0), count, path, signed(0))
        else:
            count = pull_again(query, ring, count, work)
    return count, query.source


@routine
def _join_legs(
    query: PathQuery,
    fans: Fans,
    legs: Routes,
    stops: Ints,
    places: Floats,
    views: Array,
    ring: Array,
    work: Workspace,
) -> int:
    """Write to `work.path` the loop that is held at the first stop and at those that are nodes."""
    used, are_nodes = signed(0), True
    for leg in range(len(stops)):
        following = (leg + 1) % len(stops)
        first, last = signed(stops[leg]), signed(stops[following])
        are_nodes &= first >= 0
        if first == last:  # at one node or in one triangle, so nothing is crossed
            continue
        ends = PathQuery(query.positions, query.triangles, at(places, leg), at(places, following), query.tiny)
        route = legs.nodes[legs.offsets[leg] : legs.offsets[leg + 1]]
        count = pin_route(ends, fans, route, first, last, views, work)
        if count > 0 and min(first, last) < 0:  # a point's route makes a detour over a node
            count = tighten(ends, count, work)
        if count < 0 or used + count >= len(work.path):
            return min(count, FULL)
        used = _copy(work.path, signed(0), count, ring, used)
    return (
        _copy(ring, signed(0), used, work.path, signed(0))
        if are_nodes
        else pull_again(query, ring, used, work)
    )


@kernel
def taut_loop(
    positions: Floats, triangles: Triangles, fans: Fans, legs: Routes, stops: Ints, places: Floats
) -> tuple[Floats, Ints, Ints]:
    """Pull taut the loop whose leg `i` runs from stop `i` to the next.

    A stop is a node, or `~triangle` if its place lies strictly inside that triangle. Returns the closed
    polyline's points [k + 1, 3], the user's face of each segment [k], and the node at which each segment
    ends or -1 [k]. A loop that shrinks to nothing has no segment.
    """
    views, room, base = np.empty(MAX_VIEWS, VIEW), signed(FIRST_ROOM), at(places, 0)
    query = PathQuery(
        positions, triangles, base, base, rounding_gap(positions, triangles, fans, legs.nodes) ** 2
    )
    while True:
        work = new_workspace(room)
        buffers = _Buffers(
            np.empty(2 * room, STEP), np.empty(room, STEP), np.empty(room, STEP), np.empty(room, STEP)
        )
        count = _join_legs(query, fans, legs, stops, places, views, buffers.ring, work)
        if count == NO_LINK:
            raise ValueError("A route steps between nodes that no link joins.")
        count, base = _let_go(query, count, buffers, work)
        if count != FULL:
            break
        room *= 4
    coordinates, faces, pins = (
        np.empty(3 * count + 3),
        np.empty(count + 1, np.int32),
        np.empty(count, np.int32),
    )
    write_polyline(
        PathQuery(positions, triangles, base, base, query.tiny), work.path, count, coordinates, faces
    )
    for index in range(count):
        pins[index] = max(work.path[index].node, -1) if work.path[index].code < 0 else -1
    return coordinates.reshape(count + 1, 3), faces[:count], pins
