"""Links across faces, each with the integral along it of a cost that is linear in every triangle."""

import numpy as np

from ...errors import LimitExceededError
from ...kernels.arrays import Array, Floats, Ints
from ...kernels.compiled import grown, kernel, routine, signed
from ...kernels.vectors import Vector, at, inner, outer, scaled, squared_gap
from ...work import Workers
from ..faces.fans import Fans
from ..faces.gates import Sheet, left_node_of, sheet_for_nodes, sheet_for_points
from ..faces.lookout import GATE, LINK_HEAD, LINK_VIEW, PARENT, Lookout, look_around, new_lookout
from ..faces.shortcuts import has_too_many_slivers
from ..faces.views import MAX_VIEWS, VIEW, right_node_of, unfold_beyond
from ..graph import Graph, Links, build_graph, tails_of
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


@routine
def _copy_views(triangles: Triangles, lookout: Lookout, count: int, views: Array) -> None:
    """As much of each as `mean_cost` reads."""
    for index in range(count):
        view, wedges, gate = views[index], lookout.wedges, max(lookout.tags[GATE, index], 0)
        view.left = complex(wedges[0, index], wedges[1, index])
        view.right = complex(wedges[2, index], wedges[3, index])
        view.side, view.left_node, view.parent = (
            gate >> 1,
            left_node_of(triangles, gate),
            lookout.tags[PARENT, index],
        )


@kernel
def _links_in_sight(sheet: Sheet, costs: Floats, ends: Ints, origins: Floats, origin_costs: Floats) -> Links:
    """The row, head and cost of each link from `ends`, which are nodes, or `~triangle` for points."""
    positions, triangles, lookout, views = (
        sheet.positions,
        sheet.triangles,
        new_lookout(),
        np.empty(MAX_VIEWS, VIEW),
    )
    rows, heads, totals, used = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), 0
    for row in range(len(ends)):
        end, origin = signed(ends[row]), at(origins, row)
        found, count = look_around(sheet, ends[row : row + 1], origins[row : row + 1], lookout)
        _copy_views(triangles, lookout, count, views)
        room = used + found + 3
        rows, heads, totals = grown(rows, room), grown(heads, room), grown(totals, room)
        for corner in range(3 if end < 0 else 0):
            head = triangles.corners[3 * ~end + corner]
            length = np.sqrt(squared_gap(origin, at(positions, head)))
            rows[used], heads[used], totals[used] = row, head, length * (origin_costs[row] + costs[head]) / 2
            used += 1
        for link in range(found):
            head, view = lookout.links[LINK_HEAD, link], signed(lookout.links[LINK_VIEW, link])
            place, end_costs = at(positions, head), (origin_costs[row], costs[head])
            cost = mean_cost(positions, triangles, costs, views, view, place, end_costs)
            rows[used], heads[used], totals[used] = row, head, lookout.lengths[0, link] * cost
            used += 1
    return rows[:used], heads[:used], totals[:used]


def costed_graph(shape: Shape, fans: Fans, costs: Floats, edges: Graph, workers: Workers) -> Graph:
    """The links of the `surface` metric with their costs; those of `edges` have theirs already."""
    if has_too_many_slivers(shape, fans):
        raise LimitExceededError(
            "This mesh has too many long, thin triangles for costs across faces. "
            'Use metric="edges", or remesh it with more even triangles.'
        )
    positions, sheet = shape.positions, sheet_for_nodes(shape, fans, len(shape.positions))

    def link(chunk: slice) -> Links:
        nodes = np.arange(chunk.start, chunk.stop, dtype=np.int32)
        rows, heads, totals = _links_in_sight(sheet, costs, nodes, positions[chunk], costs[chunk])
        return nodes[rows], heads, totals

    tails, heads = tails_of(edges), edges.neighbors.astype(np.int32)
    links = [(tails[tails < heads], heads[tails < heads], edges.lengths[tails < heads])]
    links += workers.map(link, workers.split(len(positions), _LEAST_CHUNK, _LARGEST_CHUNK))
    return build_graph(len(positions), links)


def costed_ports(shape: Shape, costs: Floats, triangles: Ints, points: Floats) -> Ports:
    """The ports of points in their triangles, with costs in place of lengths."""
    at_points = values_at(shape.positions, shape.triangles.corners, costs, triangles, points)
    rows, heads, totals = _links_in_sight(sheet_for_points(shape), costs, ~triangles, points, at_points)
    order = np.lexsort((totals, heads, rows))  # a node may be in sight by several ways
    cheapest = order[(np.diff(rows[order], prepend=-1) | np.diff(heads[order], prepend=-1)) != 0]
    offsets = np.searchsorted(rows[cheapest], np.arange(len(points) + 1)).astype(np.uint32)
    return Ports(offsets, heads[cheapest].astype(np.uint32), totals[cheapest], points, triangles)
