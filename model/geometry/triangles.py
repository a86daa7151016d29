"""Triangles and which of them meet along each edge. Neither winding nor manifoldness is assumed.

Side `3 * triangle + corner` runs from that corner to the next one.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Flags, Floats, Ints, Longs
from ..kernels.compiled import inlined, kernel


class Triangles(NamedTuple):
    corners: Ints
    """[3m], the node at which each side starts."""
    mates: Ints
    """[3m], the next side on the same edge, in a cycle: a boundary side is its own mate."""
    faces: Ints
    """[m], each triangle's number among the user's faces."""


@inlined
def _known_positive(side: int) -> int:
    """Tells the compiler so, which spares each use as an index the check for a negative one."""
    return side & 0x7FFFFFFF


@inlined
def next_side(side: int) -> int:
    return _known_positive(side + 1 - 3 * (np.uint32(side) % np.uint32(3) == 2))


@inlined
def previous_side(side: int) -> int:
    return _known_positive(side - 1 + 3 * (np.uint32(side) % np.uint32(3) == 0))


@kernel
def group_by(keys: Ints, key_count: int) -> Ints:
    """A stable argsort of small whole numbers, in linear time."""
    starts = np.zeros(key_count + 1, np.int64)
    for key in keys:
        starts[key + 1] += 1
    for key in range(key_count):  # numba's own sums would import SciPy into every command
        starts[key + 1] += starts[key]
    order = np.empty(len(keys), np.int32)
    for index, key in enumerate(keys):
        order[starts[key]] = index
        starts[key] += 1
    return order


def side_ends(triangles: Triangles) -> Ints:
    """The node at which each side ends."""
    return np.roll(triangles.corners.reshape(-1, 3), -1, axis=1).ravel()


def corners_from(triangles: Triangles, sides: Longs) -> Ints:
    """[sides, 3]: the nodes at which each side starts and ends, and the one opposite."""
    return triangles.corners[sides[:, None] // 3 * 3 + (sides[:, None] + np.arange(3)) % 3]


@kernel
def _lowest_corners(nodes: Ints, node_count: int) -> tuple[Ints, int]:
    """Each triangle's lowest node, or `node_count` if it repeats one, and how many do not."""
    lowest, proper = np.empty(len(nodes), np.int32), 0
    for row in range(len(nodes)):
        first, second, third = nodes[row, 0], nodes[row, 1], nodes[row, 2]
        is_proper = (first != second) & (second != third) & (third != first)
        lowest[row] = min(first, second, third) if is_proper else node_count
        proper += is_proper
    return lowest, proper


@kernel
def _low_ends(corners: Ints) -> Ints:
    low = np.empty(len(corners), np.int32)
    for side in range(0, len(corners), 3):
        first, second, third = corners[side], corners[side + 1], corners[side + 2]
        low[side], low[side + 1], low[side + 2] = min(first, second), min(second, third), min(third, first)
    return low


@kernel
def _link_mates(corners: Ints, low: Ints, order: Ints, node_count: int) -> tuple[Ints, bool]:
    """The mates, and whether a triangle may repeat another: it has a crowded edge, or its mate's apex."""
    mates = np.empty(len(low), np.int32)
    latest, latest_low = np.zeros(node_count, np.int32), np.full(node_count, -1, np.int32)
    for index in range(len(order)):
        side = _known_positive(order[index])
        high = _known_positive(corners[side] + (corners[next_side(side)] - low[side]))
        # Half of the sides have an earlier mate, at random, so arithmetic is quicker than a branch.
        other = _known_positive(side + (latest[high] - side) * (latest_low[high] == low[side]))
        mates[side] = side
        mates[side], mates[other] = mates[other], side
        latest[high], latest_low[high] = side, low[side]
    may_repeat = False
    for side in range(0, len(mates), 3):
        mate = _known_positive(mates[side])
        may_repeat |= (mate != side) & (
            (mates[mate] != side) | (corners[previous_side(mate)] == corners[side + 2])
        )
    return mates, may_repeat


@kernel
def _repeats(corners: Ints, mates: Ints, node_count: int) -> Flags:
    """The triangles that have the corners of an earlier one."""
    repeated = np.zeros(len(corners) // 3, np.bool_)
    apex_seen_from = np.full(node_count, -1, np.int32)
    for last in range(len(mates)):
        if mates[last] > last:
            continue
        side = last
        while True:
            side = mates[side]
            apex = corners[previous_side(side)]
            repeated[side // 3] |= apex_seen_from[apex] == last
            apex_seen_from[apex] = last
            if side == last:
                break
    return repeated


def connect(nodes: Ints, faces: Ints, node_count: int) -> Triangles:
    """Connect the triangles `nodes` [m, 3], leaving out those that repeat a corner or another triangle."""
    nodes = np.require(nodes, np.int32, ["C", "W"])
    lowest, proper = _lowest_corners(nodes, node_count)
    kept = group_by(lowest, node_count + 1)[:proper]  # neighbours on the surface lie near in memory
    corners = nodes.take(kept, axis=0).ravel()
    low = _low_ends(corners)
    mates, may_repeat = _link_mates(corners, low, group_by(low, node_count), node_count)
    if may_repeat and (repeated := _repeats(corners, mates, node_count)).any():
        return connect(nodes[kept[~repeated]], faces[kept[~repeated]], node_count)
    return Triangles(corners, mates, faces.take(kept))


def one_side_per_edge(triangles: Triangles) -> Flags:
    return triangles.mates <= np.arange(len(triangles.mates), dtype=np.int32)


def count_non_manifold_edges(triangles: Triangles) -> int:
    crowded = triangles.mates[triangles.mates] != np.arange(len(triangles.mates))
    return int(np.count_nonzero(crowded & one_side_per_edge(triangles)))


def areas(positions: Floats, triangles: Triangles) -> Floats:
    first, second, third = (positions[triangles.corners[corner::3]] for corner in range(3))
    return np.linalg.norm(np.cross(second - first, third - first), axis=1) / 2
