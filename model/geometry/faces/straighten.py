"""Pulls routes of the shortcut graph taut, into locally shortest polylines on the mesh.

A route starts as a strip pinned at each of its nodes. Each pass releases the pins that the path can come
off, and finds the shortest path through the strips so joined, which may catch on other nodes. No pass
lengthens the path (Xin and Wang, "Efficiently determining a locally exact shortest path", 2007).
"""

from typing import NamedTuple

import numpy as np

from ...kernels import simd
from ...kernels.arrays import Array, Floats, Ints, Longs
from ...kernels.compiled import borrowing_kernel, grown, kernel, routine, signed
from ...kernels.vectors import at, dot, squared_gap
from ..graph import separation
from ..triangles import Triangles, next_side
from .fans import Fans
from .funnel import POST, Funnel, pull_taut
from .retrace import retrace, sight_line
from .strips import FULL, STEP, PathQuery, append_step, offset_of, triangle_of
from .turns import SPOKE, go_round
from .views import MAX_VIEWS, VIEW

NO_LINK = -2
FIRST_ROOM = 2048
_FEW_NODES = 4
_MAX_PASSES = 20_000
_MANY_PASSES, _NEGLIGIBLE = 64, 1e-9
"""A bend moves along a row of collinear nodes one node a pass, for ever less gain. Giving up at this share of
the length leaves under a millionth, and keeps the work from growing with the square of a long path."""
_LEAST_GAIN = 1e-13
"""A stretch of path that shortens by a smaller share has only been moved by rounding, and is left alone."""
_SAME_PLACE, _ROUNDING = 1e-11, 4e-16


class Workspace(NamedTuple):
    """Working arrays, each with room for a whole strip."""

    path: Array
    spare: Array
    stretch: Array
    spokes: Array
    funnel: Funnel


@kernel
def new_workspace(room: int) -> Workspace:
    funnel = Funnel(np.empty(room + 3, POST), np.empty(2 * room + 8, np.int32))
    return Workspace(
        np.empty(room, STEP), np.empty(room, STEP), np.empty(room, STEP), np.empty(room, SPOKE), funnel
    )


@routine
def _prefetch_fans(triangles: Triangles, fans: Fans, nodes: Ints) -> None:
    """Start to load the triangles around all the nodes at once, which retracing would wait for in turn."""
    for node in nodes:
        simd.prefetch(fans.corners, fans.offsets[node])
    for node in nodes:
        for index in range(fans.offsets[node], fans.offsets[node + 1]):
            simd.prefetch(triangles.corners, fans.corners[index])
            simd.prefetch(triangles.mates, fans.corners[index])


@routine
def pin_route(
    query: PathQuery, fans: Fans, nodes: Ints, first: int, last: int, views: Array, work: Workspace
) -> int:
    """Write the strip from the end `first` through the nodes to the end `last`, and return its size."""
    _prefetch_fans(query.triangles, fans, nodes)
    count, tail, start = signed(0), first, query.source
    for index in range(len(nodes) + 1):
        head = signed(nodes[index]) if index < len(nodes) else last
        if head == tail:
            continue
        size = retrace(query, fans, tail, head, views, work.stretch)
        if size == 0:
            return NO_LINK
        if size == FULL or count + size >= len(work.path):
            return FULL
        end = at(query.positions, head) if head >= 0 else query.target
        count, _ = pull_taut(query, work.stretch[:size], start, end, work.funnel, work.path, count)
        tail, start = head, end
    return count


@routine
def _release_pins(
    query: PathQuery, path: Array, count: int, out: Array, work: Workspace
) -> tuple[int, float]:
    """One pass from `path` to `out`. Returns the new size, and how much shorter the path got."""
    stretch, start = work.stretch, query.source
    used = size = signed(0)
    copied, scanned, old_length, gain = 0, 0, 0.0, 0.0
    for pin in range(count):
        if path[pin].code >= 0:
            continue
        old_length += path[pin].share
        if size + pin - scanned >= len(stretch):
            return FULL, 0.0
        is_joined, is_loose = scanned > copied, path[pin].loose and pin < count - 1
        if is_joined or is_loose:
            for index in range(scanned, pin):
                # Once a gate has stood, none after it in the same straight piece can cancel out.
                if index < scanned + 2 or size == 0 or stretch[size - 1].code != path[index - 1].code:
                    size = append_step(query.triangles, stretch, size, signed(path[index].code))
                else:
                    stretch[size].code, size = path[index].code, size + 1
        scanned = pin + 1
        if is_loose:
            released, size = go_round(query, path, count, pin, work.spokes, stretch, size)
            if released:
                continue
        if size == FULL or used + (size + 1 if is_joined else scanned - copied) >= len(out):
            return FULL, 0.0

        end = at(query.positions, path[pin].node) if pin < count - 1 else query.target
        if is_joined:
            size = append_step(query.triangles, stretch, size, signed(path[pin].code))
            stretch[size - 1].node, before = path[pin].node, used
            used, length = pull_taut(query, stretch[:size], start, end, work.funnel, out, used)
            if length < old_length * (1 - _LEAST_GAIN):
                gain += old_length - length
                out[before - (before > 0)].loose = True
            else:
                for index in range(before, used):
                    out[index].loose = False
        else:
            for index in range(copied, scanned):
                out[used], used = path[index], used + 1
            out[used - 1].loose = False
        start, copied, size, old_length = end, scanned, 0, 0.0
    return used, gain


@routine
def length_of(path: Array, count: int) -> float:
    length = 0.0
    for index in range(count):
        length += path[index].share if path[index].code < 0 else 0.0
    return length


@routine
def tighten(query: PathQuery, count: int, work: Workspace) -> int:
    """Shorten `work.path` until nothing more is gained, and return its size."""
    path, spare = work.path, work.spare
    negligible = _NEGLIGIBLE * length_of(path, count)
    for done in range(_MAX_PASSES):
        count, gain = _release_pins(query, path, count, spare, work)
        path, spare = spare, path
        if gain <= (negligible if done > _MANY_PASSES else 0):
            break
    for index in range(count):
        work.path[index] = path[index]
    return count


@routine
def _solve(
    query: PathQuery, fans: Fans, route: Ints, first: int, last: int, views: Array, work: Workspace
) -> int:
    """Leave the straightened route in `work.path`, and return its size."""
    count = pin_route(query, fans, route, first, last, views, work)
    if count > 0:
        count = tighten(query, count, work)
    if count > 1 and len(route) <= _FEW_NODES:
        # Across a few large faces, the nodes that a route had to visit say little of the best way round.
        length = length_of(work.path, count)
        size = sight_line(query, fans, first, last, length * (1 - _SAME_PLACE), views, work.stretch)
        if size > 0:
            steps, source, target = work.stretch[:size], query.source, query.target
            count, _ = pull_taut(query, steps, source, target, work.funnel, work.path, signed(0))
    return count


@routine
def rounding_gap(positions: Floats, triangles: Triangles, fans: Fans, route: Ints) -> float:
    """The distance below which places along a route differ only by rounding."""
    start, extent = route[0], 0.0
    for index in range(fans.offsets[start], fans.offsets[start + 1]):
        extent = max(extent, separation(positions, start, triangles.corners[next_side(fans.corners[index])]))
    for index in range(1, len(route)):
        extent += separation(positions, route[index - 1], route[index])
    return _SAME_PLACE * extent + _ROUNDING * np.sqrt(dot(at(positions, start), at(positions, start)))


@routine
def write_polyline(query: PathQuery, path: Array, count: int, coordinates: Floats, faces: Ints) -> float:
    """Write the `count + 1` points of a path and the face after each, and return its length."""
    length, previous = 0.0, query.source
    for index in range(count + 1):
        point = offset_of(query, path, count, index - 1, (0.0, 0.0, 0.0))
        coordinates[3 * index], coordinates[3 * index + 1], coordinates[3 * index + 2] = point
        faces[index] = query.triangles.faces[triangle_of(path[index].code)] if index < count else -1
        length, previous = length + np.sqrt(squared_gap(point, previous)), point
    return length


@borrowing_kernel
def straighten(
    positions: Floats,
    triangles: Triangles,
    fans: Fans,
    offsets: Longs,
    nodes: Ints,
    end_triangles: Ints,
    end_positions: Floats,
) -> tuple[Longs, Floats, Ints, Floats]:
    """Straighten the routes `nodes[offsets[i] : offsets[i + 1]]`, whose nodes are joined by shortcut links.

    Where `end_triangles` [n, 2] is not -1, that end is the point `end_positions` [n, 2, 3] in that
    triangle, and one of its ports joins it to the route. Returns the polylines' offsets [n + 1], their
    points [p, 3], the user's face in which the segment after each point lies (-1 after the last), and
    their lengths [n]. An empty route has no points and is infinitely long.
    """
    starts, lengths = np.empty(len(offsets), np.int64), np.empty(len(offsets) - 1)
    coordinates, faces, used = np.empty(0), np.empty(0, np.int32), signed(0)
    starts[0] = 0
    views, work = np.empty(MAX_VIEWS, VIEW), new_workspace(signed(FIRST_ROOM))
    for row in range(len(lengths)):
        route, ends = nodes[offsets[row] : offsets[row + 1]], end_triangles[row]
        starts[row + 1], lengths[row] = used, np.inf
        if len(route) == 0:
            continue
        source = at(end_positions[row], signed(0)) if ends[0] >= 0 else at(positions, route[0])
        target = at(end_positions[row], signed(1)) if ends[1] >= 0 else at(positions, route[-1])
        query = PathQuery(
            positions, triangles, source, target, rounding_gap(positions, triangles, fans, route) ** 2
        )
        first = signed(~ends[0] if ends[0] >= 0 else route[0])
        last = signed(~ends[1] if ends[1] >= 0 else route[-1])
        while True:
            count = _solve(query, fans, route, first, last, views, work) if first != last else 0
            if count == NO_LINK:
                raise ValueError("A route steps between nodes that no link joins.")
            if count != FULL:
                break
            work = new_workspace(4 * len(work.path))
        if count == 0 and source != target:  # within one triangle, or apart only by rounding
            triangle = ~min(first, last) if min(first, last) < 0 else fans.corners[fans.offsets[first]] // 3
            work.path[0].code, count = ~triangle, 1
        coordinates, faces = grown(coordinates, 3 * (used + count + 1)), grown(faces, used + count + 1)
        lengths[row] = write_polyline(query, work.path, count, coordinates[3 * used :], faces[used:])
        starts[row + 1] = used = used + count + 1
    return starts, coordinates[: 3 * used].reshape(used, 3), faces[:used], lengths
