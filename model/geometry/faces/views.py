"""What can be seen in a straight line from a place on the surface, found by unfolding triangles.

A *view* is a wedge of sight from the origin of the plane through a *gate*, the side of a triangle.
The node across that triangle either lies outside the wedge, or is seen and splits it in two.
"""

from typing import Any

import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.compiled import inlined, routine, signed
from ...kernels.vectors import Vector, at, inner, lay_out, outer, unfold
from ..triangles import Triangles, next_side, previous_side
from .fans import Fans

VIEW = np.dtype(
    [
        ("left", "c16"),  # the gate's ends in the plane
        ("right", "c16"),
        ("left_limit", "c16"),  # the nodes that bound the wedge
        ("right_limit", "c16"),
        ("length", "f8"),  # in an aimed search, a bound on the way to the goal
        ("side", "i4"),  # the gate, as a side of the triangle that is entered
        ("exit", "i4"),  # the gate, as a side of the triangle that is left
        ("left_node", "i4"),
        ("parent", "i4"),  # the view that this one continues, or -1
        ("ways", "i4"),  # the product, over the gates so far, of the triangles to choose from
    ],
    align=True,
)
View = Any

MAX_VIEWS = 2**16
"""The most views from one place. It takes slivers of about 1:5,000 to need more."""

EDGE_ON = 1e-10
"""The tangent of an angle that rounding can account for."""
_AT_ORIGIN = 1e-24
"""An end of a gate is at the origin if its squared distance is a smaller share of the other end's."""
_MOST_WAYS = 128
"""Each edge with three or more triangles multiplies the views, so a line crosses only a few of them."""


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
def is_wider(left: complex, right: complex, slope: float) -> bool:
    """Whether the angle from the ray `right` leftward to the ray `left` has a tangent above `slope`."""
    return outer(right, left) > slope * inner(right, left)


@inlined
def has_far_side(left: complex, right: complex) -> bool:
    """A gate that is seen edge-on has none, and rounding could let a line of sight through beside it."""
    to_left, to_right = inner(left, left), inner(right, right)
    return (
        is_wider(left, right, EDGE_ON) & (to_left > _AT_ORIGIN * to_right) & (to_right > _AT_ORIGIN * to_left)
    )


@routine
def choices_at(triangles: Triangles, side: int, ways: int) -> int:
    """How many triangles a line enters from a side that several share, or 0 if it has had too many `ways`."""
    mate, choices = triangles.mates[side], 0
    while mate != side:
        mate, choices = triangles.mates[mate], choices + 1
    return 0 if ways > 1 and ways * choices > _MOST_WAYS else choices


@routine
def _branch(triangles: Triangles, views: Array, count: int) -> int:
    """Like `_enter`, at an edge with more than two triangles."""
    draft = views[count]
    side, choices = draft.exit, choices_at(triangles, signed(draft.exit), signed(draft.ways))
    draft.ways *= choices
    for _ in range(min(choices, len(views) - 1 - count)):
        side = triangles.mates[side]
        views[count] = draft
        views[count].side = side
        count += 1
    return count


@inlined
def _enter(triangles: Triangles, views: Array, count: int) -> int:
    """Turn `views[count]`, which leaves a triangle, into a view for each other triangle on that edge."""
    draft = views[count]
    if not has_far_side(draft.left, draft.right):
        return count
    draft.side = triangles.mates[np.uint32(draft.exit)]
    if triangles.mates[np.uint32(draft.side)] != draft.exit:
        return _branch(triangles, views, count)
    return count + ((draft.side != draft.exit) & (count < len(views) - 1))


@inlined
def open_view(
    positions: Floats, triangles: Triangles, origin: Vector, side: int, views: Array, count: int
) -> int:
    """Look through a side of the triangle in which `origin` lies. Returns the new number of views."""
    view, left_node = views[count], triangles.corners[side]
    right_node = triangles.corners[next_side(side)]
    left, right = lay_out(origin, at(positions, left_node), at(positions, right_node))
    view.left, view.right, view.left_limit, view.right_limit = left, right, left, right
    view.exit, view.left_node, view.parent, view.ways = side, left_node, -1, 1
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
) -> int:
    """Look on, to one side of a view's apex; `limit` bounds the new wedge on the side of the apex."""
    old, new = views[parent], views[count]
    starts_left = triangles.corners[old.side] == old.left_node
    new.exit = previous_side(old.side) if starts_left == leftward else next_side(old.side)
    new.parent, new.ways = parent, old.ways
    if leftward:
        new.left, new.left_limit, new.right, new.right_limit = old.left, old.left_limit, apex, limit
        new.left_node = old.left_node
    else:
        new.left, new.left_limit, new.right, new.right_limit = apex, limit, old.right, old.right_limit
        new.left_node = apex_of(triangles, old)
    return _enter(triangles, views, count)


@inlined
def range_around(fans: Fans, end: int) -> tuple[int, int]:
    """The range of indices for `side_around`, at a node or at a point of the triangle `~end`."""
    return (fans.offsets[end], fans.offsets[end + 1]) if end >= 0 else (3 * ~end, 3 * ~end + 3)


@inlined
def side_around(fans: Fans, end: int, index: int) -> int:
    """One of the sides through which an end first looks."""
    return next_side(fans.corners[index]) if end >= 0 else index


@routine
def open_views(
    positions: Floats, triangles: Triangles, fans: Fans, end: int, origin: Vector, views: Array
) -> int:
    """Look all round from a node, or from a point of the triangle `~end`."""
    count = signed(0)
    first, last = range_around(fans, end)
    for index in range(first, last):
        count = open_view(positions, triangles, origin, side_around(fans, end, index), views, count)
    return count
