"""What can be seen in a straight line from a place on the surface, found by unfolding triangles.

A *view* is a wedge of sight from the origin of the plane through a *gate*, the side of a triangle.
The node across that triangle either lies outside the wedge, or is seen and splits it in two.
"""

from typing import Any

import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.compiled import inlined, routine
from ...kernels.vectors import Vector, at, inner, lay_out, modulus, outer, unfold
from ..triangles import Triangles, next_side, previous_side
from .fans import Fans

VIEW = np.dtype(
    [
        ("left", "c16"),  # the gate's ends in the plane
        ("right", "c16"),
        ("left_limit", "c16"),  # the nodes that bound the wedge
        ("right_limit", "c16"),
        ("left_route", "f8"),  # how far those are by way of the links made so far
        ("right_route", "f8"),
        ("length", "f8"),  # of the link to the node across the triangle, or inf for none
        ("side", "i4"),  # the gate, as a side of the triangle that is entered
        ("exit", "i4"),  # the gate, as a side of the triangle that is left
        ("left_node", "i4"),
        ("parent", "i4"),  # the view that this one continues, or -1
    ],
    align=True,
)
View = Any

MAX_VIEWS = 4096
"""The work spent on one place, however many slivers lie around it."""

_NARROWEST = np.tan(np.radians(12.0))
_LEAST_SAVING = 0.004
"""A node in sight gets a link if the way by a node that bounds its wedge is longer by this share."""
_MANY_LINKS = 40
"""Past this many links from one place the saving asked of the next one rises steeply."""
_MOST_LEGS = 12
_EDGE_ON = 1e-10


@inlined
def apex_of(triangles: Triangles, view: View) -> int:
    return triangles.corners[previous_side(view.side)]


@inlined
def right_node_of(triangles: Triangles, view: View) -> int:
    return triangles.corners[view.side] ^ triangles.corners[next_side(view.side)] ^ view.left_node


@inlined
def unfold_beyond(positions: Floats, triangles: Triangles, view: View, point: Vector) -> complex:
    left, right = at(positions, view.left_node), at(positions, right_node_of(triangles, view))
    return unfold(left, right, point, view.left, view.right)


@inlined
def _is_wider(left: complex, right: complex, slope: float) -> bool:
    """Whether the angle from the ray `right` leftward to the ray `left` has a tangent above `slope`."""
    return outer(right, left) > slope * inner(right, left)


@inlined
def _enter(triangles: Triangles, views: Array, count: int) -> int:
    """Turn `views[count]`, which leaves a triangle, into a view for each other triangle on that edge."""
    draft = views[count]
    # Seen edge-on, a gate has no far side, and rounding could let a line of sight through beside it.
    if not _is_wider(draft.left, draft.right, _EDGE_ON):
        return count
    first, side = count, triangles.mates[draft.exit]
    while side != draft.exit and count < len(views) - 1:
        if count > first:
            views[count] = draft
        views[count].side = side
        count += 1
        side = triangles.mates[side]
    return count


@inlined
def open_view(
    positions: Floats, triangles: Triangles, origin: Vector, side: int, views: Array, count: int
) -> int:
    """Look through a side of the triangle in which `origin` lies. Returns the new number of views."""
    view, left_node = views[count], triangles.corners[side]
    right_node = triangles.corners[next_side(side)]
    left, right = lay_out(origin, at(positions, left_node), at(positions, right_node))
    view.left, view.right, view.left_limit, view.right_limit = left, right, left, right
    view.left_route, view.right_route = modulus(left), modulus(right)
    view.exit, view.left_node, view.parent = side, left_node, -1
    return _enter(triangles, views, count)


@inlined
def continue_view(
    triangles: Triangles,
    views: Array,
    count: int,
    parent: int,
    apex: complex,
    leftward: bool,
    limit: complex,
    route: float,
) -> int:
    """Look on, to one side of a view's apex; `limit` bounds the new wedge on the side of the apex."""
    old, new = views[parent], views[count]
    starts_left = triangles.corners[old.side] == old.left_node
    new.exit = previous_side(old.side) if starts_left == leftward else next_side(old.side)
    new.parent = parent
    if leftward:
        new.left, new.left_limit, new.left_route = old.left, old.left_limit, old.left_route
        new.right, new.right_limit, new.right_route = apex, limit, route
        new.left_node = old.left_node
    else:
        new.left, new.left_limit, new.left_route = apex, limit, route
        new.right, new.right_limit, new.right_route = old.right, old.right_limit, old.right_route
        new.left_node = apex_of(triangles, old)
    return _enter(triangles, views, count)


@inlined
def open_views(
    positions: Floats, triangles: Triangles, fans: Fans, end: int, origin: Vector, views: Array
) -> int:
    """Look all round from a node, or from a point of the triangle `~end`."""
    count = 0
    first, last = (fans.offsets[end], fans.offsets[end + 1]) if end >= 0 else (3 * ~end, 3 * ~end + 3)
    for index in range(first, last):
        side = next_side(fans.corners[index]) if end >= 0 else index
        count = open_view(positions, triangles, origin, side, views, count)
    return count


@inlined
def _detour(apex: complex, stop: complex, first_leg: float, share: float) -> float:
    """The way to `apex` by the node `stop`, or inf if a link would save more than `share` of it.

    That node may in turn leave the link to a third, and so on, so a very short first leg may add less.
    """
    detour, length = first_leg + modulus(apex - stop), modulus(apex)
    return detour if detour - length <= share * min(length, _MOST_LEGS * first_leg) else np.inf


@routine
def look_around(
    positions: Floats, triangles: Triangles, fans: Fans, end: int, origin: Vector, views: Array
) -> int:
    """Follow every view until it is narrow, and set its `length` if its apex is worth a link.

    Returns the number of views. They are taken in the order of their depth, so that if `views` runs out
    it is the furthest nodes that are missed.
    """
    count = open_views(positions, triangles, fans, end, origin, views)
    index, links = 0, 0
    while index < count:
        view = views[index]
        view.length = np.inf
        apex = unfold_beyond(positions, triangles, view, at(positions, apex_of(triangles, view)))
        left, right = view.left_limit, view.right_limit
        if outer(right, apex) <= _EDGE_ON * abs(inner(right, apex)):
            leftward, rightward, limit, route = True, False, right, view.right_route
        elif outer(apex, left) <= _EDGE_ON * abs(inner(apex, left)):
            leftward, rightward, limit, route = False, True, left, view.left_route
        else:
            leftward, rightward = _is_wider(left, apex, _NARROWEST), _is_wider(apex, right, _NARROWEST)
            limit, length = apex, modulus(apex)
            share = _LEAST_SAVING * max(1.0, (links / _MANY_LINKS) ** 2)
            route = min(
                _detour(apex, left, view.left_route, share), _detour(apex, right, view.right_route, share)
            )
            if route == np.inf:
                view.length = route = length
                links += 1
        if leftward:
            count = continue_view(triangles, views, count, index, apex, True, limit, route)
        if rightward:
            count = continue_view(triangles, views, count, index, apex, False, limit, route)
        index += 1
    return count
