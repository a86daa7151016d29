"""What a line of sight meets in each triangle, worked out once for all the lines that cross it.

A *gate* is a side by which a triangle is entered. Its code is `2 * side` if the side starts at the viewer's
left, and one more otherwise, since faces may be wound either way.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Array, Floats
from ...kernels.compiled import inlined, kernel, routine, signed, unsigned
from ...kernels.vectors import at, beyond, cross, dot, minus
from ..shape import Shape
from ..triangles import Triangles, next_side, previous_side
from .fans import Fans

_GATE = np.dtype([("place", "c16"), ("apex", "i4"), ("left", "i4"), ("right", "i4")], align=True)
"""The node across the triangle, where it lies `beyond` the gate, and the gates to its left and right."""

NO_GATE = -1
"""At a boundary. A lower code is `NO_GATE - 1 - gate`, for leaving by a side that several triangles share."""
_WORTH_A_TABLE = 1 / 8
"""From this share of the nodes, looking round crosses as many gates as there are."""


class Sheet(NamedTuple):
    """A surface to look across."""

    positions: Floats
    triangles: Triangles
    fans: Fans
    heights: Floats
    """For each node, the squared height of its thinnest triangle. With none, any may be a sliver."""
    gates: Array
    """By code. With none, each is worked out when it is met, which suits a few places."""


@inlined
def gate_code(triangles: Triangles, side: int, left_node: int) -> int:
    return 2 * signed(side) + (triangles.corners[unsigned(side)] != left_node)


@inlined
def left_node_of(triangles: Triangles, gate: int) -> int:
    return triangles.corners[next_side(gate >> 1) if gate & 1 else gate >> 1]


@inlined
def gate_after(triangles: Triangles, side: int, left_node: int) -> int:
    """The gate for a line that leaves a triangle by `side`."""
    mate = signed(triangles.mates[unsigned(side)])
    if triangles.mates[unsigned(mate)] != side:
        return NO_GATE - 1 - gate_code(triangles, side, left_node)
    return gate_code(triangles, mate, left_node) if mate != side else NO_GATE


@routine
def _work_out(positions: Floats, triangles: Triangles, gate: int) -> tuple[complex, int, int, int]:
    corners, side = triangles.corners, gate >> 1
    after, before = next_side(side), previous_side(side)
    left, right, apex = corners[unsigned(side)], corners[after], corners[before]
    if gate & 1:
        left, right, after, before = right, left, before, after
    place = beyond(at(positions, left), at(positions, right), at(positions, apex))
    return place, signed(apex), gate_after(triangles, before, left), gate_after(triangles, after, apex)


@inlined
def gate_at(sheet: Sheet, gate: int) -> tuple[complex, int, int, int]:
    """The fields of a `_GATE`."""
    if not len(sheet.gates):
        return _work_out(sheet.positions, sheet.triangles, signed(gate))
    found = sheet.gates[unsigned(gate)]
    return found.place, signed(found.apex), signed(found.left), signed(found.right)


@kernel
def _fill_gates(positions: Floats, triangles: Triangles, gates: Array) -> None:
    for code in range(len(gates)):
        gate = gates[code]
        gate.place, gate.apex, gate.left, gate.right = _work_out(positions, triangles, code)


@kernel
def _lower_heights(positions: Floats, triangles: Triangles, heights: Floats) -> None:
    corners = triangles.corners
    for first in range(0, len(corners), 3):
        start = at(positions, corners[first])
        one = minus(at(positions, corners[first + 1]), start)
        other = minus(at(positions, corners[first + 2]), start)
        third, normal = minus(one, other), cross(one, other)
        base = max(dot(one, one), dot(other, other), dot(third, third))
        height = dot(normal, normal) / base if base > 0 else 0.0
        for corner in range(first, first + 3):
            heights[corners[corner]] = min(heights[corners[corner]], height)


def sheet_for_points(shape: Shape) -> Sheet:
    """Costs nothing to make."""
    no_fans = Fans(np.empty(0, np.int64), np.empty(0, np.int32))
    return Sheet(shape.positions, shape.triangles, no_fans, np.empty(0), np.empty(0, _GATE))


def sheet_for_nodes(shape: Shape, fans: Fans, count: int) -> Sheet:
    """For looking round from `count` nodes."""
    heights, is_tabled = np.full(len(shape.positions), np.inf), count > _WORTH_A_TABLE * len(shape.positions)
    gates = np.empty(2 * len(shape.triangles.corners) if is_tabled else 0, _GATE)
    _lower_heights(shape.positions, shape.triangles, heights)
    _fill_gates(shape.positions, shape.triangles, gates)
    return Sheet(shape.positions, shape.triangles, fans, heights, gates)
