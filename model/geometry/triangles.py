"""Triangles and which of them meet along each edge. Neither winding nor manifoldness is assumed.

Side `3 * triangle + corner` runs from that corner to the next one.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Flags, Floats, Ints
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
    starts = np.cumsum(starts)
    order = np.empty(len(keys), np.int32)
    for index, key in enumerate(keys):
        order[starts[key]] = index
        starts[key] += 1
    return order


def side_ends(triangles: Triangles) -> Ints:
    """The node at which each side ends."""
    return _ends(triangles.corners)


def _ends(corners: Ints) -> Ints:
    return np.roll(corners.reshape(-1, 3), -1, axis=1).ravel()


@kernel
def _link_mates(low: Ints, high: Ints, order: Ints, node_count: int) -> Ints:
    mates = np.empty(len(low), np.int32)
    latest = np.full(node_count, -1, np.int32)
    for side in order:
        other = latest[high[side]]
        if other >= 0 and low[other] == low[side]:
            mates[side], mates[other] = mates[other], side
        else:
            mates[side] = side
        latest[high[side]] = side
    return mates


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
    first, second, third = nodes.T
    proper = np.flatnonzero((first != second) & (second != third) & (third != first))
    lowest = np.minimum(np.minimum(first, second), third)
    kept = proper[group_by(lowest[proper], node_count)]  # neighbours on the surface lie near in memory
    corners = nodes.take(kept, axis=0).ravel()
    ends = _ends(corners)
    low, high = np.minimum(corners, ends), np.maximum(corners, ends)
    mates = _link_mates(low, high, group_by(low, node_count), node_count)
    repeated = _repeats(corners, mates, node_count)
    if repeated.any():
        return connect(nodes[kept[~repeated]], faces[kept[~repeated]], node_count)
    return Triangles(corners, mates, faces[kept])


def one_side_per_edge(triangles: Triangles) -> Flags:
    return triangles.mates <= np.arange(len(triangles.mates), dtype=np.int32)


def count_non_manifold_edges(triangles: Triangles) -> int:
    crowded = triangles.mates[triangles.mates] != np.arange(len(triangles.mates))
    return int(np.count_nonzero(crowded & one_side_per_edge(triangles)))


def areas(positions: Floats, triangles: Triangles) -> Floats:
    first, second, third = (positions[triangles.corners[corner::3]] for corner in range(3))
    return np.linalg.norm(np.cross(second - first, third - first), axis=1) / 2
