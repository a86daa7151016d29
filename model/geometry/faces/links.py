"""Which of the nodes in sight of a place are worth a link, and how far it pays to look for them."""

import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.compiled import inlined, kernel, routine
from ...kernels.vectors import Vector, at, cross, dot, inner, minus, modulus, outer
from ..triangles import Triangles
from .fans import Fans
from .views import EDGE_ON, apex_of, continue_view, is_wider, open_views, unfold_beyond

_LEAST_SAVING, _GREATEST_LOSS = 0.004, 0.008
"""A node in sight gets a link if the way by a node that bounds its wedge is longer by such a share."""
_MANY_LINKS = 60
"""Past this many links from one place, that share rises from the first value to the second."""
_LOSS_PER_LEG = 0.02
"""That node may in turn leave the link to a third, and so on, so a leg may add only this share of itself."""

_WIDE = np.tan(np.radians(12.0))
HAIRLINE = 2 * _GREATEST_LOSS
"""A wedge whose tangent is below this is never followed."""
_HEIGHTS_PER_WEDGE = 3.0
"""A wedge that is no wider than this many of the triangles at its gate has no nodes close behind that."""


@kernel
def least_heights(positions: Floats, triangles: Triangles) -> Floats:
    """For each node, the squared height of its thinnest triangle."""
    heights, corners = np.full(len(positions), np.inf), triangles.corners
    for first in range(0, len(corners), 3):
        start = at(positions, corners[first])
        one = minus(at(positions, corners[first + 1]), start)
        other = minus(at(positions, corners[first + 2]), start)
        third, normal = minus(one, other), cross(one, other)
        base = max(dot(one, one), dot(other, other), dot(third, third))
        height = dot(normal, normal) / base if base > 0 else 0.0
        for corner in range(first, first + 3):
            heights[corners[corner]] = min(heights[corners[corner]], height)
    return heights


@inlined
def _is_worth_following(
    left: complex, right: complex, gate_left: complex, gate_right: complex, squared_height: float
) -> bool:
    """Whether a node behind a gate may be ill served by the nodes `left` and `right` that bound the wedge.

    Among even triangles, what lies in a narrow wedge is well beyond those two, and the way by them is nearly
    straight. Beside slivers it may be level with them, and then the way costs the whole sideways step.
    """
    if is_wider(left, right, _WIDE):
        return True
    slope, to_left, to_right = outer(right, left) / inner(right, left), inner(left, left), inner(right, right)
    if not (slope > HAIRLINE and slope**2 * max(to_left, to_right) > _HEIGHTS_PER_WEDGE**2 * squared_height):
        return False
    gate = gate_left - gate_right
    area = outer(gate_right, gate_left)
    to_gate = min(to_left * (area / outer(left, gate)) ** 2, to_right * (area / outer(right, gate)) ** 2)
    # A way that turns at distance n toward a point at distance d, an angle a off, loses a²n / 2(d - n).
    safe_ratio = 1 + (slope - _GREATEST_LOSS) ** 2 / (2 * _GREATEST_LOSS)
    return min(to_left, to_right) * safe_ratio**2 > to_gate


@inlined
def _detour(apex: complex, length: float, stop: complex, first_leg: float, share: float) -> float:
    """The way to `apex` by the node `stop`, or inf if a link would save more than `share` of it."""
    detour = first_leg + modulus(apex - stop)
    return detour if detour - length <= min(share * length, _LOSS_PER_LEG * first_leg) else np.inf


@routine
def look_around(
    positions: Floats,
    triangles: Triangles,
    fans: Fans,
    heights: Floats,
    end: int,
    origin: Vector,
    views: Array,
) -> int:
    """Follow every view while that pays, and set its `length` if its apex is worth a link.

    Returns the number of views, which is `len(views) - 1` if they ran out. With no `heights`, any triangle
    may be a sliver.
    """
    count = open_views(positions, triangles, fans, end, origin, views)
    index, links, share = -1, 0, _LEAST_SAVING
    while index + 1 < count:
        index += 1
        view = views[index]
        view.length, node = np.inf, apex_of(triangles, view)
        if node == end or ~(view.side // 3) == end:  # the line has gone round and is back where it began
            continue
        apex = unfold_beyond(positions, triangles, view, at(positions, node))
        left, right, height = view.left_limit, view.right_limit, heights[node] if len(heights) else 0.0
        if not is_wider(apex, right, EDGE_ON):
            leftward, rightward, limit, route = True, False, right, view.right_route
        elif not is_wider(left, apex, EDGE_ON):
            leftward, rightward, limit, route = False, True, left, view.left_route
        else:
            leftward, rightward, limit, length = True, True, apex, modulus(apex)
            route = min(
                _detour(apex, length, left, view.left_route, share),
                _detour(apex, length, right, view.right_route, share),
            )
            if route == np.inf:
                view.length = route = length
                links += 1
                share = min(_LEAST_SAVING * max(1.0, (links * (1 / _MANY_LINKS)) ** 2), _GREATEST_LOSS)
        if leftward and _is_worth_following(left, limit, view.left, apex, height):
            count = continue_view(triangles, views, count, index, apex, leftward, limit, route)
        if rightward and _is_worth_following(limit, right, apex, view.right, height):
            count = continue_view(triangles, views, count, index, apex, not rightward, limit, route)
    return count
