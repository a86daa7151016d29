"""Finds the triangles that a link of the shortcut graph crosses, which the graph does not store."""

import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.compiled import inlined, routine
from ...kernels.vectors import Vector, at, inner, modulus, outer, scaled
from ..triangles import Triangles
from .fans import Fans
from .strips import FULL, PathQuery
from .views import View, apex_of, continue_view, look_around, open_views, unfold_beyond

_AIMED_VIEWS = 256
"""An aimed search that takes more gives way to the slower one that made the link."""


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


@routine
def _aim(
    query: PathQuery, fans: Fans, start: int, origin: Vector, goal: int, reach: float, views: Array
) -> int:
    """The view in which `goal` is seen nearest, if within `reach`, or -1: A* with `length` as the bound."""
    positions, triangles = query.positions, query.triangles
    place = at(positions, goal) if goal >= 0 else query.target
    count = open_views(positions, triangles, fans, start, origin, views)
    bounded, current = 0, 0
    while count < _AIMED_VIEWS:
        for index in range(bounded, count):
            views[index].length = _bound(positions, triangles, views[index], place)
        least = np.inf
        for index in range(count):
            current = index if views[index].length <= least else current
            least = min(least, views[index].length)
        if least >= reach:
            break
        while True:
            view, bounded = views[current], count
            apex = unfold_beyond(positions, triangles, view, at(positions, apex_of(triangles, view)))
            view.length = _sighting(query, view, goal, apex)
            if view.length <= least:
                return current
            if view.length < np.inf:
                break
            past_right, past_left = outer(view.right_limit, apex) <= 0, outer(apex, view.left_limit) <= 0
            if past_right or not past_left:
                limit = view.right_limit if past_right else apex
                count = continue_view(triangles, views, count, current, apex, True, limit, 0.0)
            if not past_right:
                limit = view.left_limit if past_left else apex
                count = continue_view(triangles, views, count, current, apex, False, limit, 0.0)
            if count != bounded + 1 or count >= _AIMED_VIEWS or not (past_left or past_right):
                break
            current = bounded  # the wedge is as it was, so its old bound will do
    return -1


@routine
def _replay(query: PathQuery, fans: Fans, start: int, origin: Vector, goal: int, views: Array) -> int:
    """The view that gave the shortest link from `start` to `goal`, or -1."""
    best, found = np.inf, -1
    for index in range(look_around(query.positions, query.triangles, fans, start, origin, views)):
        if views[index].length < best and apex_of(query.triangles, views[index]) == goal:
            best, found = views[index].length, index
    return found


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


@inlined
def _write_steps(views: Array, found: int, backward: bool, head: int, steps: Array) -> int:
    """Write the steps from the origin to what a view sees, or the other way, and return their number."""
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
    origin = at(positions, start) if start >= 0 else query.target if backward else query.source
    shared = _shared_triangle(triangles, fans, start, goal)
    if shared >= 0:
        steps[0].code, steps[0].node = ~shared, head
        return 1

    found = _aim(query, fans, start, origin, goal, np.inf, views)
    if found < 0:
        reverse_length = np.inf
        if start >= 0:
            found = _replay(query, fans, goal, at(positions, goal), start, views)
            reverse_length = views[found].length if found >= 0 else np.inf
        found = _replay(query, fans, start, origin, goal, views)
        if reverse_length < (views[found].length if found >= 0 else np.inf):
            found, backward = _replay(query, fans, goal, at(positions, goal), start, views), True
    return _write_steps(views, found, backward, head, steps) if found >= 0 else 0


@routine
def sight_line(
    query: PathQuery, fans: Fans, first: int, last: int, reach: float, views: Array, steps: Array
) -> int:
    """Write the steps of the shortest straight line between a query's ends, and return their number.

    It is 0 if a brief search finds none that is shorter than `reach`.
    """
    found = _aim(query, fans, first, query.source, last, reach, views)
    return _write_steps(views, found, False, last, steps) if found >= 0 else 0
