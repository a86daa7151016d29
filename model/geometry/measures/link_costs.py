"""Links across faces, each with the integral along it of a cost that is linear in every triangle."""

import numpy as np

from ...errors import LimitExceededError
from ...kernels.arrays import Array, Floats, Ints
from ...kernels.compiled import grown, kernel, routine, signed
from ...kernels.vectors import Vector, at, inner, outer, scaled, squared_gap
from ...work import Workers
from ..faces.fans import Fans
from ..faces.links import least_heights, look_around
from ..faces.shortcuts import has_too_many_slivers
from ..faces.views import MAX_VIEWS, VIEW, apex_of, right_node_of, unfold_beyond
from ..graph import Graph, build_graph, tails_of
from ..ports import Ports
from ..shape import Shape
from ..triangles import Triangles
from .blends import values_at

_LEAST_CHUNK, _LARGEST_CHUNK = 256, 4096


@routine
def mean_cost(
    positions: Floats,
    triangles: Triangles,
    costs: Floats,
    views: Array,
    index: int,
    end: Vector,
    end_costs: tuple[float, float],
) -> float:
    """The mean along the line of sight from the origin to `end`, in the triangle that a view enters."""
    flat = unfold_beyond(positions, triangles, views[index], end)
    total, along, cost = 0.0, 1.0, end_costs[1]
    while index >= 0:
        view = views[index]
        gate = view.right - view.left
        share = outer(flat, view.left) / outer(gate, flat)
        share = min(share, 1.0) if share > 0 else 0.0
        crossing = inner(view.left + scaled(gate, share), flat) / inner(flat, flat)
        crossing = min(crossing, along) if crossing > 0 else 0.0
        at_gate = costs[view.left_node] * (1 - share) + costs[right_node_of(triangles, view)] * share
        total += (along - crossing) * (cost + at_gate) / 2
        along, cost, index = crossing, at_gate, signed(view.parent)
    return total + along * (cost + end_costs[0]) / 2


@kernel
def _links_in_sight(
    positions: Floats,
    triangles: Triangles,
    fans: Fans,
    heights: Floats,
    costs: Floats,
    ends: Ints,
    origins: Floats,
    origin_costs: Floats,
) -> tuple[Ints, Ints, Floats]:
    """The row, head and cost of each link from `ends`, which are nodes, or `~triangle` for points."""
    views = np.empty(MAX_VIEWS, VIEW)
    rows, heads, totals, used = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), 0
    for row in range(len(ends)):
        end, origin = signed(ends[row]), at(origins, row)
        count = look_around(positions, triangles, fans, heights, end, origin, views)
        room = used + count + 3
        rows, heads, totals = grown(rows, room), grown(heads, room), grown(totals, room)
        for corner in range(3 if end < 0 else 0):
            head = triangles.corners[3 * ~end + corner]
            length = np.sqrt(squared_gap(origin, at(positions, head)))
            rows[used], heads[used], totals[used] = row, head, length * (origin_costs[row] + costs[head]) / 2
            used += 1
        for index in range(count):
            if views[index].length < np.inf:
                head = apex_of(triangles, views[index])
                place, end_costs = at(positions, head), (origin_costs[row], costs[head])
                cost = mean_cost(positions, triangles, costs, views, index, place, end_costs)
                rows[used], heads[used], totals[used] = row, head, views[index].length * cost
                used += 1
    return rows[:used], heads[:used], totals[:used]


def costed_graph(shape: Shape, fans: Fans, costs: Floats, edges: Graph, workers: Workers) -> Graph:
    """The links of the `surface` metric with their costs; those of `edges` have theirs already."""
    if has_too_many_slivers(shape, fans):
        raise LimitExceededError(
            "This mesh has too many long, thin triangles for costs across faces. "
            'Use metric="edges", or remesh it with more even triangles.'
        )
    positions, heights = shape.positions, least_heights(shape.positions, shape.triangles)

    def link(chunk: slice) -> tuple[Ints, Ints, Floats]:
        nodes = np.arange(chunk.start, chunk.stop, dtype=np.int32)
        rows, heads, totals = _links_in_sight(
            positions, shape.triangles, fans, heights, costs, nodes, positions[chunk], costs[chunk]
        )
        return nodes[rows], heads, totals

    tails, heads = tails_of(edges), edges.neighbors.astype(np.int32)
    links = [(tails[tails < heads], heads[tails < heads], edges.lengths[tails < heads])]
    links += workers.map(link, workers.split(len(positions), _LEAST_CHUNK, _LARGEST_CHUNK))
    return build_graph(len(positions), *map(np.concatenate, zip(*links, strict=True)))


def costed_ports(shape: Shape, fans: Fans, costs: Floats, triangles: Ints, points: Floats) -> Ports:
    """The ports of points in their triangles, with costs in place of lengths."""
    at_points = values_at(shape.positions, shape.triangles.corners, costs, triangles, points)
    rows, heads, totals = _links_in_sight(
        shape.positions, shape.triangles, fans, np.empty(0), costs, ~triangles, points, at_points
    )
    order = np.lexsort((totals, heads, rows))  # a node may be in sight by several ways
    cheapest = order[(np.diff(rows[order], prepend=-1) | np.diff(heads[order], prepend=-1)) != 0]
    offsets = np.searchsorted(rows[cheapest], np.arange(len(points) + 1)).astype(np.uint32)
    return Ports(offsets, heads[cheapest].astype(np.uint32), totals[cheapest], points, triangles)
