"""Finds the triangles that a link of the shortcut graph crosses, which the graph does not store."""

from typing import cast

import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.compiled import inlined, routine, signed
from ...kernels.vectors import Vector, at, inner, modulus, outer, scaled, squared_gap
from ..triangles import Triangles
from .fans import Fans
from .links import HAIRLINE
from .strips import FULL, PathQuery
from .views import View, apex_of, continue_view, is_wider, open_views, unfold_beyond

_AIMED_VIEWS = 1024
"""A search that takes more gives way to one that follows only the wedges in which links are made."""
_FIRST_ROUND = 0.001
"""The least share by which a round's limit exceeds the best bound."""
_BOUND_EVERY = 8
"""A wedge that does not split keeps its old bound, which holds still, for about this many triangles."""
_GRAZING, _SHORTER = 1e-14, 1e-12
_FORWARD = cast(bool, np.False_)  # Python's own would be compiled separately


@inlined
def _bound(positions: Floats, triangles: Triangles, view: View, goal: Vector) -> float:
    """No path through a view reaches `goal` in less: straight to the gate, then straight through space."""
    flat = unfold_beyond(positions, triangles, view, goal)
    if outer(view.right_limit, flat) < 0:
        ray = view.right_limit
    elif outer(flat, view.left_limit) < 0:
        ray = view.left_limit
    else:
        return modulus(flat)
    gate = view.right - view.left
    share = outer(ray, view.left) / outer(gate, ray)
    if not 0 <= share <= 1:
        return modulus(flat)
    crossing = view.left + scaled(gate, share)
    return modulus(crossing) + modulus(flat - crossing)


@inlined
def _sighting(query: PathQuery, view: View, goal: int, apex: complex) -> float:
    """How far away the end `goal` is, if it is in sight in the triangle that a view enters; else inf."""
    if goal < 0 and view.side // 3 == ~goal:
        flat = unfold_beyond(query.positions, query.triangles, view, query.target)
    elif goal == apex_of(query.triangles, view):
        flat = apex
    else:
        return np.inf
    rounding = -1e-12 * inner(flat, flat)
    return (
        modulus(flat)
        if min(outer(view.right_limit, flat), outer(flat, view.left_limit)) > rounding
        else np.inf
    )


@inlined
def _look_past(triangles: Triangles, views: Array, count: int, index: int, apex: complex) -> tuple[int, bool]:
    """Continue a view on each side of its apex. Returns the new count, and whether a side led nowhere."""
    view, has_ended = views[index], False
    past_right = not is_wider(apex, view.right_limit, _GRAZING)
    past_left = not (past_right | is_wider(view.left_limit, apex, _GRAZING))
    limit = view.right_limit if past_right else view.left_limit if past_left else apex
    for way in range(signed(past_left), 2 - signed(past_right)):
        before = count
        count = continue_view(triangles, views, count, index, apex, way == 0, limit)
        has_ended |= count == before
    return count, has_ended


@routine
def _aim(
    query: PathQuery, fans: Fans, start: int, goal: int, reach: float, narrowest: float, views: Array
) -> tuple[int, float, bool]:
    """The view in which `goal` is seen nearest within `reach`, or -1; how far that is; and whether any view
    ended on the way, so that from the other end more may be seen.

    This is A* in rounds, with `length` as each waiting view's bound. Wedges below `narrowest` are dropped.
    """
    positions, triangles = query.positions, query.triangles
    origin = at(positions, start) if start >= 0 else query.source
    place = at(positions, goal) if goal >= 0 else query.target
    count = open_views(positions, triangles, fans, start, origin, views)
    gates, least, chord = 0, np.inf, np.sqrt(squared_gap(origin, place))
    for index in range(count):
        gates += index == 0 or views[index].exit != views[index - 1].exit
        views[index].length = _bound(positions, triangles, views[index], place)
        least = min(least, views[index].length)
    found, is_partial = -1, start >= 0 and gates < fans.offsets[start + 1] - fans.offsets[start]
    while least < reach:
        limit, least, index = least + max(least - chord, _FIRST_ROUND * least), np.inf, -1
        while index + 1 < count:
            index += 1
            view = views[index]
            bound = view.length
            if not bound <= min(limit, reach):
                least = min(least, bound)
                continue
            view.length, node = np.inf, apex_of(triangles, view)
            if node == start:
                continue
            apex = unfold_beyond(positions, triangles, view, at(positions, node))
            length = _sighting(query, view, goal, apex)
            if length < reach:
                found, reach = index, length
            if length < np.inf:
                continue
            first = count
            count, has_ended = _look_past(triangles, views, count, index, apex)
            is_partial |= has_ended
            for child in range(first, count):
                new = views[child]
                if not is_wider(new.left_limit, new.right_limit, narrowest):
                    new.length = np.inf
                elif count == first + 1 and child % _BOUND_EVERY:
                    new.length = bound
                else:
                    new.length = _bound(positions, triangles, new, place)
        if count == len(views) - 1:
            return found, reach, True
    return found, reach, is_partial


@inlined
def _shared_triangle(triangles: Triangles, fans: Fans, start: int, goal: int) -> int:
    """A triangle that holds both `start` and the node `goal`, or -1."""
    first, last = (fans.offsets[start], fans.offsets[start + 1]) if start >= 0 else (0, 1)
    for index in range(first, last):
        triangle = fans.corners[index] // 3 if start >= 0 else ~start
        for corner in range(3 * triangle, 3 * triangle + 3):
            if triangles.corners[corner] == goal:
                return triangle
    return -1


@routine
def _write_steps(views: Array, found: int, backward: bool, head: int, steps: Array) -> int:
    """Write the steps from the origin to what a view sees, or the other way, and return their number."""
    if found < 0:
        return 0
    gates, index = 0, found
    while index >= 0:
        gates, index = gates + 1, views[index].parent
    if gates >= len(steps):
        return FULL
    index, last_triangle = found, views[found].side // 3
    for place in range(gates):
        if backward:
            steps[place].code, last_triangle = views[index].side, views[index].exit // 3
        else:
            steps[gates - 1 - place].code = views[index].exit
        index = views[index].parent
    steps[gates].code, steps[gates].node = ~last_triangle, head
    return gates + 1


@routine
def retrace(query: PathQuery, fans: Fans, tail: int, head: int, views: Array, steps: Array) -> int:
    """Write the steps of a link and return their number, or 0 if there is no such link.

    An end is a node, or `~triangle` for the query's source or target in that triangle.
    """
    positions, triangles = query.positions, query.triangles
    backward = head < 0
    start, goal = (head, tail) if backward else (tail, head)
    shared = _shared_triangle(triangles, fans, start, goal)
    if shared >= 0:
        steps[0].code, steps[0].node = ~shared, head
        return 1

    if backward:
        query = PathQuery(positions, triangles, query.target, query.source, query.tiny)
    found, length, is_partial = _aim(query, fans, start, goal, np.inf, _GRAZING, views[:_AIMED_VIEWS])
    size = _write_steps(views, found, backward, head, steps)
    # Beside triangles of no area, a line may be seen from one end alone. So look as the link's maker did.
    for turn in range(0 if found >= 0 and not is_partial else 2 if start >= 0 else 1):
        ends = (goal, start) if turn else (start, goal)
        found, length, _ = _aim(query, fans, ends[0], ends[1], length * (1 - _SHORTER), HAIRLINE, views)
        if found >= 0:
            size = _write_steps(views, found, backward or turn == 1, head, steps)
    return size


@routine
def sight_line(
    query: PathQuery, fans: Fans, first: int, last: int, reach: float, views: Array, steps: Array
) -> int:
    """Write the steps of the shortest straight line between a query's ends, and return their number.

    It is 0 if a brief search finds none that is shorter than `reach`.
    """
    found, _, _ = _aim(query, fans, first, last, reach, _GRAZING, views[:_AIMED_VIEWS])
    return _write_steps(views, found, _FORWARD, last, steps)
