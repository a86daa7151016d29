"""What the tables say about a pair of nodes: the decoder's inputs."""

from typing import Any, NamedTuple

UPPER, ANCHORED, STRAIGHT, PORTAL_BOUND, CUT_BOUND, OVER_ANCHOR, RUNNER_UP = range(7)
"""Columns for relative differences from the route. Of the upper bound; of the lower bounds from the anchors,
the straight line, the best portal's block and the cuts; of the ways over an anchor and the next portal."""
SHORTER_EDGE, LONGER_EDGE, NEAR_LEG = range(7, 10)
"""Columns for shares of the route: the edges at its ends, and the nearer end's way to the best portal."""
FIRST_SIDE, PER_SIDE = 10, 4
"""For the gap on each side of the best portal, the more promising first: the relative difference of the way
across it, its width's share, and the slope along it of the distance from the nearer and the further end."""
KIND, HAS_COSTS = 18, 19
RATIOS = 20

LARGEST_SHARE = 100.0
SHORTEST_ROUTE = 512**2
"""In a block's units. Below it the rounding of the codes would show."""
FLAT = 1e-9
"""Added to a height that may be zero, in a block's units."""


class Traits(NamedTuple):
    """What the decoder is told about a metric."""

    kind: float
    """1 where routes are pulled taut across faces, -1 along a mesh's edges, and 0 along a cloud's links."""
    has_costs: float
    slack: float
    """No distance is below this share of the graph's."""


class Evidence(NamedTuple):
    """Arrays or tensors with a row for each pair. Where `upper` is `inf` the portals say nothing."""

    ratios: Any
    """[pairs, RATIOS], in float32."""
    lower: Any
    route: Any
    """The way across the best gap between two portals, as if the surface were flat there."""
    upper: Any
    """The length of a real route, over a portal or an anchor."""
