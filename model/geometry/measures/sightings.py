"""Straight lines across unfolded triangles between points inside faces.

A graph joins two points only by way of a node, and that detour shows when they are close. A shortest path
that meets no node is a line of sight, so the lesser of the two is as good as the graph is between nodes.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Floats, Ints
from ...kernels.compiled import inlined, kernel, routine, signed
from ...kernels.vectors import Vector, at, dot, inner, minus, modulus, outer, scaled, squared_gap
from ..faces.fans import Fans
from ..faces.views import MAX_VIEWS, VIEW, View, apex_of, continue_view, open_views, unfold_beyond
from ..ports import Ports
from ..triangles import Triangles, next_side
from .link_costs import mean_cost

_ROUNDING = 1e-12
_OWN_TRIANGLE = -1


class Costs(NamedTuple):
    """Without costs, `nodes` is empty and the others are 1."""

    nodes: Floats
    points: Floats
    """At each point of the ports."""
    least: Floats
    """Among the nodes that each point sees."""


class _Eye(NamedTuple):
    """What stays fixed while one point looks round."""

    positions: Floats
    triangles: Triangles
    node_costs: Floats
    views: Array
    origin: Vector
    cost: float
    least_cost: float


class Marks(NamedTuple):
    """Points to look for, in the order of their triangles, and in each along its longest side."""

    sides: Ints
    """That longest side."""
    along: Floats
    points: Floats
    costs: Floats
    columns: Ints
    """Each one's position among the ends that were given."""


def marks_of(positions: Floats, triangles: Triangles, ports: Ports, costs: Costs, ends: Ints) -> Marks:
    """The points among `ends`."""
    columns = np.flatnonzero(ends < 0).astype(np.int32)
    points, holders = ports.points[~ends[columns]], ports.triangles[~ends[columns]]
    corners = positions[triangles.corners.reshape(-1, 3)[holders]]
    edges = np.roll(corners, -1, axis=1) - corners
    lengths = np.linalg.norm(edges, axis=2)
    longest = np.arange(len(points)), lengths.argmax(axis=1)
    along = np.vecdot(points - corners[longest], edges[longest]) / lengths[longest].clip(np.finfo(float).tiny)
    order = np.lexsort((along, holders))
    return Marks(
        (3 * holders + longest[1]).astype(np.int32)[order],
        along[order],
        points[order],
        costs.points[~ends[columns[order]]],
        columns[order],
    )


@routine
def _first_from(marks: Marks, triangle: int, along: float) -> int:
    """The first mark at or beyond a place along a triangle."""
    low, high = 0, len(marks.sides)
    while low < high:
        middle = (low + high) // 2
        holder = marks.sides[middle] // 3
        is_before = holder < triangle or (holder == triangle and marks.along[middle] < along)
        low, high = (middle + 1, high) if is_before else (low, middle)
    return low


@inlined
def _gap_to_gate(view: View) -> float:
    gate = view.right - view.left
    share = -inner(view.left, gate) / inner(gate, gate)
    return modulus(view.left + scaled(gate, min(share, 1.0) if share > 0 else 0.0))


@routine
def _measure(eye: _Eye, marks: Marks, mark: int, index: int) -> float:
    """The length or the cost of the line of sight to a mark through a view, or inf if there is none."""
    positions, triangles, point = eye.positions, eye.triangles, at(marks.points, mark)
    end_costs = eye.cost, marks.costs[mark]
    if index == _OWN_TRIANGLE:
        return np.sqrt(squared_gap(eye.origin, point)) * (end_costs[0] + end_costs[1]) / 2
    view = eye.views[index]
    flat = unfold_beyond(positions, triangles, view, point)
    if not min(outer(view.right_limit, flat), outer(flat, view.left_limit)) >= -_ROUNDING * inner(flat, flat):
        return np.inf
    if not len(eye.node_costs):
        return modulus(flat)
    return modulus(flat) * mean_cost(positions, triangles, eye.node_costs, eye.views, index, point, end_costs)


@routine
def _scan(
    eye: _Eye, marks: Marks, triangle: int, index: int, limit: float, nearest: int, row: Floats
) -> tuple[float, int]:
    """Measure the marks of a triangle, outward from the origin's place along it as far as `limit`."""
    positions, triangles, first = eye.positions, eye.triangles, _first_from(marks, triangle, -np.inf)
    if first == len(marks.sides) or marks.sides[first] // 3 != triangle:
        return limit, nearest
    start = at(positions, triangles.corners[marks.sides[first]])
    end = at(positions, triangles.corners[next_side(marks.sides[first])])
    if index == _OWN_TRIANGLE:
        along = dot(minus(eye.origin, start), minus(end, start))
    else:
        flat = unfold_beyond(positions, triangles, eye.views[index], start)
        along = inner(flat, flat - unfold_beyond(positions, triangles, eye.views[index], end))
    along /= np.sqrt(squared_gap(start, end))
    middle = _first_from(marks, triangle, along)
    for step in (1, -1):
        mark = middle if step == 1 else middle - 1
        while first <= mark < len(marks.sides) and marks.sides[mark] // 3 == triangle:
            if abs(marks.along[mark] - along) * eye.least_cost > limit:
                break
            length, column = _measure(eye, marks, mark, index), signed(marks.columns[mark])
            if len(row):
                row[column] = min(row[column], length)
            elif length < limit or (length == limit and column < nearest):
                limit, nearest = length, column
            mark += step
    return limit, nearest


@routine
def _look_past_apex(eye: _Eye, index: int, count: int) -> int:
    """Continue a view on each side of its apex that it covers, and return the new number of views."""
    positions, triangles, view = eye.positions, eye.triangles, eye.views[index]
    apex = unfold_beyond(positions, triangles, view, at(positions, apex_of(triangles, view)))
    past_right, past_left = outer(view.right_limit, apex) <= 0, outer(apex, view.left_limit) <= 0
    if past_right or not past_left:
        bound = view.right_limit if past_right else apex
        count = continue_view(triangles, eye.views, count, index, apex, True, bound)
    if not past_right:
        bound = view.left_limit if past_left else apex
        count = continue_view(triangles, eye.views, count, index, apex, False, bound)
    return count


@kernel
def sight_marks(
    positions: Floats,
    triangles: Triangles,
    ports: Ports,
    costs: Costs,
    origins: Ints,
    marks: Marks,
    limits: Floats,
    matrix: Floats,
) -> Ints:
    """Look from each of the points `origins` for the marks within its limit.

    With a column for each end, `matrix` is lowered to the length of each line of sight. With no columns,
    each limit is lowered to the nearest mark's distance, and that mark's column is returned, or -1.
    """
    views, no_fans = np.empty(MAX_VIEWS, VIEW), Fans(np.empty(0, np.int64), np.empty(0, np.int32))
    nearests = np.empty(len(origins), np.int32)
    for row in range(len(origins)):
        point, cells = ~origins[row], matrix[row]
        origin, own = at(ports.points, point), signed(ports.triangles[point])
        eye = _Eye(positions, triangles, costs.nodes, views, origin, costs.points[point], costs.least[point])
        limit, nearest = _scan(eye, marks, own, signed(_OWN_TRIANGLE), limits[row], signed(-1), cells)
        index, count = signed(0), open_views(positions, triangles, no_fans, ~own, origin, views)
        while index < count:
            if _gap_to_gate(views[index]) * eye.least_cost <= limit:
                limit, nearest = _scan(
                    eye, marks, signed(views[index].side // 3), index, limit, nearest, cells
                )
                count = _look_past_apex(eye, index, count)
            index += 1
        limits[row], nearests[row] = limit, nearest
    return nearests
