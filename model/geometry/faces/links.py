"""Which of the nodes in sight of a place are worth a link, and how far it pays to look for them.

The rules have no branches, since they are applied to vectors of views.
"""

from typing import NamedTuple

import numpy as np

from ...kernels import simd
from ...kernels.compiled import inlined
from ...kernels.simd import Vector
from ...kernels.vectors import inner, modulus, outer
from .views import EDGE_ON, is_wider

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


class Wedge(NamedTuple):
    """The gate's ends in the plane, the nodes that bound the wedge, and the routes to those by links."""

    left: Vector
    right: Vector
    left_limit: Vector
    right_limit: Vector
    left_route: Vector
    right_route: Vector


@inlined
def least_saving(links: int) -> float:
    """The share that a link must save, from a place that has so many."""
    crowding = links * (1 / _MANY_LINKS)
    return min(_LEAST_SAVING * max(1.0, crowding * crowding), _GREATEST_LOSS)


@inlined
def _is_worth_following(
    left: Vector, right: Vector, gate_left: Vector, gate_right: Vector, squared_height: Vector
) -> Vector:
    """Whether a node behind a gate may be ill served by the nodes `left` and `right` that bound the wedge.

    Among even triangles, what lies in a narrow wedge is well beyond those two, and the way by them is nearly
    straight. Beside slivers it may be level with them, and then the way costs the whole sideways step.
    """
    slope, to_left, to_right = outer(right, left) / inner(right, left), inner(left, left), inner(right, right)
    is_roomy = slope * slope * simd.maximum(to_left, to_right) > _HEIGHTS_PER_WEDGE**2 * squared_height
    gate, area = gate_left - gate_right, outer(gate_right, gate_left)
    by_left, by_right = area / outer(left, gate), area / outer(right, gate)
    to_gate = simd.minimum(to_left * by_left * by_left, to_right * by_right * by_right)
    # A way that turns at distance n toward a point at distance d, an angle a off, loses a²n / 2(d - n).
    safe_ratio = 1 + (slope - _GREATEST_LOSS) * (slope - _GREATEST_LOSS) * (0.5 / _GREATEST_LOSS)
    may_be_level = simd.minimum(to_left, to_right) * safe_ratio * safe_ratio > to_gate
    return is_wider(left, right, _WIDE) | ((slope > HAIRLINE) & is_roomy & may_be_level)


@inlined
def _detour(apex: Vector, length: Vector, stop: Vector, first_leg: Vector, share: Vector) -> Vector:
    """The way to `apex` by the node `stop`, or inf if a link would save more than `share` of it."""
    detour = first_leg + modulus(apex - stop)
    return simd.where(
        detour - length <= simd.minimum(share * length, _LOSS_PER_LEG * first_leg), detour, np.inf
    )


@inlined
def judge(wedge: Wedge, apex: Vector, squared_height: Vector, saving: Vector) -> tuple[Vector, ...]:
    """Whether the node across a gate gets a link, and whether to look on to its left and to its right.

    Then the node that bounds the new wedges on its side, and the way to that: the link, if there is one.
    """
    gate_left, gate_right, left, right, left_route, right_route = wedge
    rightward, length = is_wider(apex, right, EDGE_ON), modulus(apex)
    is_seen = rightward & is_wider(left, apex, EDGE_ON)
    detour = simd.minimum(
        _detour(apex, length, left, left_route, saving), _detour(apex, length, right, right_route, saving)
    )
    is_linked = is_seen & (detour == np.inf)
    limit = simd.where(is_seen, apex, simd.where(rightward, left, right))
    route = simd.where(is_seen, detour, simd.where(rightward, left_route, right_route))
    goes_left = (is_seen | ~rightward) & _is_worth_following(left, limit, gate_left, apex, squared_height)
    goes_right = rightward & _is_worth_following(limit, right, apex, gate_right, squared_height)
    return is_linked, goes_left, goes_right, limit, simd.where(is_linked, length, route)
